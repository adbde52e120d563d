// SPDX-License-Identifier: MIT
/* One cgroup or initiator that fills a disk's queues while others wait behind it. */
#include <math.h>
#include <string.h>

#include "checks/baseline_latency.h"
#include "checks/rules.h"

#define NOISY_CGROUP "noisy-cgroup"
#define NOISY_INITIATOR "noisy-initiator"

#define MIN_SHARE 0.8
#define MIN_DEPTH 8
#define MIN_OVER_VICTIM 4
#define DELAYED_OVER_BASELINE 4
/* Writeback comes in bursts, and a victim completes most of its I/O between them. */
#define STALLED_OVER_BASELINE 16
#define STALLED_SHARE 0.25

struct owner {
	const char *name;
	struct histogram histogram;
	double load_ns; /* its time in flight, with a large request counted as several */
};

struct contention {
	struct owner noisy, victim;
	double share, depth;
};

static bool same_owner(const struct row_key *a, const struct row_key *b)
{
	return strcmp(a->owner, b->owner) == 0;
}

/* Namespaces on one disk compete. Those on files have no disk, and are kept apart. */
static bool same_backing(const struct row_key *a, const struct row_key *b)
{
	return a->diskseq == b->diskseq &&
	       (a->diskseq || (a->code == b->code && strcmp(a->subsystem, b->subsystem) == 0));
}

static double load_ns(struct rows rows, uint32_t ops)
{
	double sum = 0;

	for (size_t i = 0; i < rows.count; i++)
		if (row_has_op(rows.items[i], ops))
			sum += (double)rows.items[i]->histogram.sum_ns *
			       fmax(1, mean_bytes(&rows.items[i]->histogram) / BYTES_PER_REQUEST);
	return sum;
}

static struct owner owner_of(struct rows rows, uint32_t ops)
{
	return (struct owner){ rows.items[0]->key.owner, rows_sum(rows, ops), load_ns(rows, ops) };
}

static bool is_slow(const struct histogram *own, double baseline_ns, double span_ns)
{
	return percentile_ns(own, 50) >= DELAYED_OVER_BASELINE * baseline_ns ||
	       (mean_ns(own) >= STALLED_OVER_BASELINE * baseline_ns &&
		(double)own->sum_ns >= STALLED_SHARE * span_ns);
}

static bool is_delayed_by(const struct owner *victim, const struct owner *noisy, double baseline_ns,
			  double span_ns)
{
	const struct histogram *own = &victim->histogram, *other = &noisy->histogram;

	return owner_is_named(victim->name) && strcmp(victim->name, noisy->name) != 0 &&
	       histogram_count(own) >= MIN_SAMPLES && is_slow(own, baseline_ns, span_ns) &&
	       noisy->load_ns >= MIN_OVER_VICTIM * victim->load_ns && other->bytes > own->bytes;
}

/* `rows` are by owner, size and op: one disk's, or the sums of an array's `disk_count` members. */
static bool find_contention(struct rows rows, double span_ns, size_t disk_count,
			    struct contention *contention)
{
	struct owner *noisy = &contention->noisy, *victim = &contention->victim;

	*contention = (struct contention){ .noisy.name = "" };
	for (struct rows rest = rows; rest.count;) {
		const struct owner owner = owner_of(rows_take(&rest, same_owner), DATA_OPS);

		if (owner.load_ns > noisy->load_ns)
			*noisy = owner;
	}
	contention->share = ratio(noisy->load_ns, load_ns(rows, DATA_OPS));
	contention->depth = ratio((double)noisy->histogram.sum_ns, span_ns);
	if (!owner_is_named(noisy->name) || contention->share < MIN_SHARE ||
	    ratio(noisy->load_ns, span_ns) < MIN_DEPTH * (double)disk_count)
		return false;
	for (struct rows rest = rows; rest.count;) {
		const char *name = rest.items[0]->key.owner;
		/* The root cgroup's writes are mostly the kernel's own, for which nobody waits. */
		uint32_t ops = strcmp(name, "/") ? DATA_OPS : BIT(OP_READ);
		struct rows own = rows_take(&rest, same_owner);
		struct owner owner = owner_of(own, ops);

		if (is_delayed_by(&owner, noisy, rows_baseline_ns(own, ops), span_ns) &&
		    owner.histogram.sum_ns > victim->histogram.sum_ns)
			*victim = owner;
	}
	return victim->name;
}

static void report(struct rule_context *context, const struct row_key *key,
		   const struct contention *contention, bool is_on_members)
{
	bool is_target = key->stage == STAGE_TARGET;
	const char *kind = is_target ? "initiator" : "cgroup";
	const struct cgroup_names *names = &context->window->cgroup_names;
	const struct histogram *noisy = &contention->noisy.histogram;
	double span_s = (double)context->snapshot->span_ns / NS_PER_S;
	struct finding finding = { is_target ? NOISY_INITIATOR : NOISY_CGROUP, SEVERITY_WARNING,
				   .weight = contention->depth };

	WRITE(finding.subject, "%s", contention->noisy.name);
	WRITE(finding.subject_name, "%s", cgroup_names_find(names, finding.subject));
	WRITE(finding.evidence,
	      "The %s %s is delaying other users of %s: it has %s of the I/O in flight%s, %s requests on average, at %s IOPS and %sB/s. The median latency of %s's %s is %s, and the p99 is %s.",
	      kind, subject_with_name(&finding).text, key->diskseq ? key->device : key->subsystem,
	      percent(contention->share).text, is_on_members ? " on the members" : "",
	      format_number(contention->depth).text,
	      format_number(ratio((double)histogram_count(noisy), span_s)).text,
	      format_bytes(ratio((double)noisy->bytes, span_s)).text,
	      name_or_path(cgroup_names_find(names, contention->victim.name),
			   contention->victim.name),
	      counted(histogram_count(&contention->victim.histogram), "I/O").text,
	      format_ns(percentile_ns(&contention->victim.histogram, 50)).text,
	      format_ns(percentile_ns(&contention->victim.histogram, 99)).text);
	WRITE(finding.remedy, "%s",
	      is_target
		      ? "Lower that host's queue depth or rate, or move it to other drives."
		      : "Limit that cgroup with io.max, or protect the other cgroups with io.latency.");
	WRITE(finding.command, "nvmescope trace --by %s", kind);
	if (key->diskseq)
		WRITE(finding.command, " -d %s", shell_word(key->device).text);
	if (!is_on_members ||
	    !findings_find_about(&context->diagnosis->findings, finding.id, finding.subject))
		rule_context_report(context, &finding);
}

/* A member's I/O is judged at its array, and a faulty drive builds a queue whoever uses it. */
static bool should_report(const struct rule_context *context, const struct row_key *key)
{
	FOR_EACH_PROFILE(profile, context)
		if (profile->diskseq == key->diskseq)
			return !rule_context_blames(context, profile) &&
			       !(key->stage == STAGE_DEVICE && profile->array);
	return true;
}

/* By disk, owner, size and op alone. With `array`, all of the rows become that disk's. */
static void regroup(struct snapshot *into, struct rows rows, const struct disk *array)
{
	for (size_t i = 0; i < rows.count; i++) {
		struct row_key key = rows.items[i]->key;

		if (array)
			row_key_set_disk(&key, array);
		if (key.diskseq) {
			key.subsystem[0] = '\0';
			key.code = 0;
		}
		if (!key.is_background)
			snapshot_add(into, &key,
				     BY_DEVICE | BY_OP | BY_SIZE | BY_CGROUP | BY_INITIATOR,
				     &rows.items[i]->histogram);
	}
}

static void check_stage(struct rule_context *context, enum stage stage)
{
	struct snapshot owners = { 0 };

	regroup(&owners, rows_of_stage(context->snapshot, stage), NULL);
	for (struct rows rest = rows_of_stage(&owners, stage); rest.count;) {
		const struct row_key *key = &rest.items[0]->key;
		struct contention contention;

		if (find_contention(rows_take(&rest, same_backing),
				    (double)context->snapshot->span_ns, 1, &contention) &&
		    should_report(context, key))
			report(context, key, &contention, false);
	}
	snapshot_free(&owners);
}

/* At the array, a large bio is not counted until all of it has been written. */
static void check_members(struct rule_context *context, const struct profile *array)
{
	struct snapshot owners = { 0 };
	struct contention contention;
	size_t member_count = 0;
	struct rows rows;

	FOR_EACH_PROFILE(member, context) {
		if (!profile_has_member(array, member))
			continue;
		regroup(&owners, member->rows, array->disk);
		member_count++;
	}
	rows = rows_of_stage(&owners, STAGE_DEVICE);
	if (find_contention(rows, (double)context->snapshot->span_ns, member_count, &contention))
		report(context, &rows.items[0]->key, &contention, true);
	snapshot_free(&owners);
}

void check_noisy_owners(struct rule_context *context)
{
	const uint32_t groups = BY_DEVICE | BY_OP;

	if (rows_of_stage(context->snapshot, STAGE_TARGET).count &&
	    rule_context_has(context, NOISY_INITIATOR, groups | BY_INITIATOR))
		check_stage(context, STAGE_TARGET);
	if (rule_context_has(context, NOISY_CGROUP, groups | BY_CGROUP)) {
		check_stage(context, STAGE_ARRAY);
		check_stage(context, STAGE_DEVICE);
		FOR_EACH_PROFILE(array, context)
			if (array->is_array && !rule_context_blames(context, array))
				check_members(context, array);
	}
}
