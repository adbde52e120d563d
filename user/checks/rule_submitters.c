// SPDX-License-Identifier: MIT
/* Submitting CPUs: one that submits nearly all I/O, or some too busy to keep the drives loaded. */
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "checks/rules.h"

#define HOT_QUEUE "hot-queue"
#define SATURATED "saturated-submitter"

#define MIN_IOS 300
#define DOMINANT_SHARE 0.8
#define SATURATED_SHARE 0.9
#define CROWDED_SHARE 0.75
#define SPARE_SHARE 0.5
#define CROWDED_TASKS 1.5 /* tasks that wait for the CPU */
#define HOT_DEPTH 4	  /* any one thread has one queue; it is worth a note once that is deep */
#define IDLE_DEPTH 0.5

/* The hardware queues, of all drives, that one set of CPUs submits to. */
struct submitter {
	const char *cpus;
	struct cpu_share load; /* of the busiest */
	double ios, depth;

	/* The drive to which these CPUs submit the most. */
	const struct profile *drive;
	int queue;
	double drive_ios, drive_share;
};

struct submitters {
	struct submitter *items;
	size_t count;
	double ios;
};

/* `list` is like "0-3,8". */
static struct cpu_share busiest_of(const struct window *window, const char *list)
{
	struct cpu_share busiest = { 0 };

	while (*list) {
		char *end;
		unsigned long first = strtoul(list, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (size_t cpu = first; cpu <= last && cpu < window->activity.cpu_count; cpu++)
			if (window->activity.cpus[cpu].is_online &&
			    window->activity.cpus[cpu].busy >= busiest.busy)
				busiest = window->activity.cpus[cpu];
		list = end + (*end != '\0');
	}
	return busiest;
}

static struct submitter *find_or_add(struct rule_context *context, struct submitters *all,
				     const char *cpus)
{
	for (size_t i = 0; i < all->count; i++)
		if (strcmp(all->items[i].cpus, cpus) == 0)
			return &all->items[i];
	all->items = g_renew(struct submitter, all->items, all->count + 1);
	all->items[all->count] =
		(struct submitter){ cpus, .load = busiest_of(context->window, cpus) };
	return &all->items[all->count++];
}

/* A queue that every CPU shares says nothing of who submits. */
static bool tells_cpus_apart(const struct hw_queues *queues)
{
	for (uint32_t i = 1; i < queues->count; i++)
		if (queues->items[i].cpus[0] &&
		    strcmp(queues->items[i].cpus, queues->items[0].cpus) != 0)
			return true;
	return false;
}

static void add_drive(struct rule_context *context, struct submitters *all,
		      const struct profile *drive)
{
	struct rows rest = rows_of_disk(context->by_queue, STAGE_DEVICE, drive->diskseq);
	double total = (double)rows_count(rest, ALL_OPS);

	while (rest.count) {
		int queue = rest.items[0]->key.queue;
		struct histogram done = rows_sum(rows_take(&rest, same_queue), ALL_OPS);
		double ios = (double)histogram_count(&done);
		struct submitter *submitter;

		if (queue < 0 || (uint32_t)queue >= drive->disk->queues.count)
			continue;
		submitter = find_or_add(context, all, drive->disk->queues.items[queue].cpus);
		all->ios += ios;
		submitter->ios += ios;
		submitter->depth += ratio((double)done.sum_ns, (double)context->by_queue->span_ns);
		if (submitter->drive && ios <= submitter->drive_ios)
			continue;
		submitter->drive = drive;
		submitter->queue = queue;
		submitter->drive_ios = ios;
		submitter->drive_share = ratio(ios, total);
	}
}

static const struct disk *disk_served(const struct submitter *submitter)
{
	return submitter->drive->array ? submitter->drive->array->disk : submitter->drive->disk;
}

static size_t spare_cpus(const struct window *window)
{
	size_t count = 0;

	for (size_t i = 0; i < window->activity.cpu_count; i++)
		count += window->activity.cpus[i].is_online &&
			 window->activity.cpus[i].busy <= SPARE_SHARE;
	return count;
}

/* A fabric's own workers are bound to the submitter's CPU, and always wait for it. */
static bool is_crowded(const struct rule_context *context, const struct submitter *submitter)
{
	return submitter->load.busy >= CROWDED_SHARE && submitter->load.waiting >= CROWDED_TASKS &&
	       spare_cpus(context->window) &&
	       (profile_is_pcie(submitter->drive) || !submitter->drive->disk->transport[0]);
}

static void check_hot_queue(struct rule_context *context, const struct submitters *all,
			    const struct submitter *submitter, enum severity severity)
{
	struct finding finding;

	if (submitter->ios < MIN_IOS || submitter->drive_share < DOMINANT_SHARE)
		return;
	if (severity == SEVERITY_WARNING
		    ? !is_crowded(context, submitter)
		    : submitter->ios < DOMINANT_SHARE * all->ios || submitter->depth < HOT_DEPTH)
		return;
	finding = finding_about(HOT_QUEUE, severity, disk_served(submitter));
	finding.weight = submitter->ios;
	WRITE(finding.evidence,
	      "%s gets its I/O from %s: queue %d of %s, which has %u queues, carries %s of the I/O, at a depth of %s.",
	      disk_phrase(disk_served(submitter)).text, cpus_phrase(submitter->cpus).text,
	      submitter->queue, submitter->drive->disk->name, submitter->drive->disk->queues.count,
	      percent(submitter->drive_share).text, format_number(submitter->depth).text);
	if (severity == SEVERITY_WARNING)
		WRITE(finding.evidence,
		      " That CPU is %s busy and has %s tasks waiting for it, with %s at least half idle.",
		      percent(submitter->load.busy).text,
		      format_number(submitter->load.waiting).text,
		      counted(spare_cpus(context->window), "other CPU").text);
	WRITE(finding.remedy, "%s",
	      severity == SEVERITY_WARNING
		      ? "Spread the submitting threads: look at their affinity and their cpuset."
		      : "If you need more I/O than one CPU can submit, use more threads.");
	suggest_trace(&finding, disk_served(submitter), "--by queue");
	rule_context_report(context, &finding);
}

static double deepest_drive(const struct rule_context *context)
{
	double depth = 0;

	FOR_EACH_PROFILE(drive, context)
		depth = fmax(depth, drive->is_array ? 0 : drive->mean_depth);
	return depth;
}

/* Only a note: any program that computes between its reads looks like this. */
static bool check_saturation(struct rule_context *context, const struct submitters *all)
{
	const struct submitter *busiest = NULL;
	double ios = 0, driver_ns = 0;
	struct finding finding;

	for (const struct submitter *each = all->items; each < all->items + all->count; each++) {
		if (each->load.busy < SATURATED_SHARE)
			continue;
		ios += each->ios;
		if (!busiest || each->ios > busiest->ios)
			busiest = each;
	}
	if (!busiest || ios < MIN_IOS || ios < DOMINANT_SHARE * all->ios ||
	    deepest_drive(context) >= IDLE_DEPTH)
		return false;
	finding = finding_about(SATURATED, SEVERITY_INFO, disk_served(busiest));
	WRITE(finding.evidence,
	      "%s is limited by the CPUs that submit to it: %s of the I/O comes from saturated CPUs, the most from %s at %s busy, while no drive has over %s requests in flight on average.",
	      disk_phrase(disk_served(busiest)).text, percent(ios / all->ios).text,
	      cpus_phrase(busiest->cpus).text, percent(busiest->load.busy).text,
	      format_number(deepest_drive(context)).text);
	for (int path = 0; path < PATH_COUNT; path++)
		driver_ns += (double)context->by_queue->cpu.paths[path].ns;
	if (driver_ns > 0)
		WRITE(finding.evidence, " The NVMe driver takes %s of the busy time.",
		      percent(ratio(driver_ns, (double)context->by_queue->cpu.busy_ns)).text);
	WRITE(finding.remedy,
	      "The limit is CPU time, not storage. Add threads or CPUs, or see where the time goes.");
	WRITE(finding.command, "perf top");
	if (strlen(busiest->cpus) <= MAX_QUOTED_CPU_LIST)
		WRITE(finding.command, " -C %s", shell_word(busiest->cpus).text);
	rule_context_report(context, &finding);
	return true;
}

/* The caller frees the items. */
static struct submitters find_submitters(struct rule_context *context)
{
	struct submitters all = { 0 };

	FOR_EACH_PROFILE(drive, context)
		if (drive->ios && tells_cpus_apart(&drive->disk->queues) &&
		    rule_context_has(context, HOT_QUEUE, BY_QUEUE))
			add_drive(context, &all, drive);
	return all;
}

void check_crowded_cpus(struct rule_context *context)
{
	struct submitters all;

	/* The target's workers are the ones that wait for those CPUs. */
	if (findings_find(&context->diagnosis->findings, "target-starved"))
		return;
	all = find_submitters(context);
	for (size_t i = 0; i < all.count; i++)
		check_hot_queue(context, &all, &all.items[i], SEVERITY_WARNING);
	g_free(all.items);
}

void check_submitters(struct rule_context *context)
{
	struct submitters all;

	if (!context->window->activity.cpu_count)
		rule_context_skip(context, SATURATED, NULL, "the CPUs were not watched");
	/* Beside a real problem, these two notes would only distract. */
	if (findings_have_problem(&context->diagnosis->findings))
		return;
	all = find_submitters(context);
	if (!check_saturation(context, &all))
		for (size_t i = 0; i < all.count; i++)
			check_hot_queue(context, &all, &all.items[i], SEVERITY_INFO);
	g_free(all.items);
}
