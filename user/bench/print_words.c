// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "bench/print.h"
#include "checks/wording.h"

struct sentence set_title(const struct result_set *set)
{
	const struct run *run = set->run;
	struct sentence title = { "" };

	if (set->run_count > 1)
		WRITE(title.text, "%s", counted(set->run_count, "fio output").text);
	else if (!strcmp(run->kind, "fio"))
		WRITE(title.text, "%s", run->source);
	else
		WRITE(title.text, "%s of %s on %s",
		      !strcmp(run->kind, "ladder")   ? "Ladder"
		      : !strcmp(run->kind, "accept") ? "Acceptance test"
						     : "Benchmark",
		      run->target, run->hostname);
	return title;
}

struct sentence set_verdict(const struct result_set *set)
{
	const struct run *run = set->run;
	struct sentence verdict = { "" };

	WRITE(verdict.text, "%s", counted(set->count, "result").text);
	if (!run->is_finished)
		WRITE(verdict.text, " of %" PRIu64 ": the run is not finished",
		      run->planned_results);
	if (set->invalid_count)
		WRITE(verdict.text, "; %zu failed a check, and must not be relied on",
		      set->invalid_count);
	else if (set->count)
		WRITE(verdict.text, "; no check failed");
	if (!strcmp(run->kind, "accept") && run->is_finished)
		WRITE(verdict.text, "; %s",
		      findings_have_problem(&run->findings)
			      ? "a drive needs attention"
			      : "no drive was found slow or down-trained");
	else if (findings_have_problem(&run->findings))
		WRITE(verdict.text, "; a drive needs attention");
	return verdict;
}

const char *rung_words(const char *rung)
{
	return !strcmp(rung, RUNG_DRIVE)    ? "one drive"
	       : !strcmp(rung, RUNG_DRIVES) ? "all drives, without md"
	       : !strcmp(rung, RUNG_ARRAY)  ? "raw array"
					    : "file system";
}

struct listing {
	struct strings *facts;
	char value[1024];
};

/* Adds the pending value under `name`, unless the value is empty. */
static void add_fact(struct listing *listing, const char *name)
{
	if (!listing->value[0])
		return;
	strings_add(listing->facts, name);
	strings_add(listing->facts, listing->value);
	listing->value[0] = '\0';
}

static void list_stack(struct listing *listing, const struct run *run)
{
	const struct run_filesystem *filesystem = &run->filesystem;

	for (size_t i = 0; i < run->arrays.count; i++) {
		const struct run_array *array = &run->arrays.items[i];

		WRITE(listing->value, "%s, %s of %" PRIu64 ", %s", array->name, array->level,
		      array->slots, bytes_figure((double)array->size_bytes).text);
		if (array->near_copies)
			WRITE(listing->value, ", near=%" PRIu64 " far=%" PRIu64, array->near_copies,
			      array->far_copies);
		if (array->chunk_bytes)
			WRITE(listing->value, ", %s chunks",
			      bytes_figure((double)array->chunk_bytes).text);
		if (array->consistency_policy[0])
			WRITE(listing->value, ", consistency policy %s", array->consistency_policy);
		add_fact(listing, "Array");
	}
	WRITE(listing->value, "%s", filesystem->type);
	if (filesystem->allocation_groups)
		WRITE(listing->value, ", %s, %s log",
		      counted(filesystem->allocation_groups, "allocation group").text,
		      bytes_figure((double)filesystem->log_bytes).text);
	if (filesystem->allocation_groups && !filesystem->stripe_unit_bytes)
		WRITE(listing->value, ", no stripe");
	if (filesystem->stripe_unit_bytes)
		WRITE(listing->value, ", stripe unit %s, stripe width %s",
		      bytes_figure((double)filesystem->stripe_unit_bytes).text,
		      bytes_figure((double)filesystem->stripe_width_bytes).text);
	if (filesystem->options[0])
		WRITE(listing->value, "; %s", filesystem->options);
	add_fact(listing, "File system");
}

static void list_preparation(struct listing *listing, const struct preparation *done)
{
	if (!done->region_bytes)
		return;
	WRITE(listing->value, "%s", bytes_figure((double)done->region_bytes).text);
	if (done->capacity_bytes)
		WRITE(listing->value, " of %s", bytes_figure((double)done->capacity_bytes).text);
	add_fact(listing, "Region");
	if (done->preconditionings)
		WRITE(listing->value, "%s, each writing it twice",
		      counted(done->preconditionings, "time").text);
	else
		WRITE(listing->value, "no");
	if (done->preconditionings && done->capacity_bytes)
		WRITE(listing->value, "; that covered %s of the capacity",
		      percent_figure(done->covered_share).text);
	add_fact(listing, "Preconditioned");
	WRITE(listing->value, "%s to fill, %s to precondition, %s in tests",
	      bytes_figure((double)done->fill_bytes).text,
	      bytes_figure((double)done->precondition_bytes).text,
	      bytes_figure((double)done->test_bytes).text);
	add_fact(listing, "Written");
}

static void list_origins(struct listing *listing, const struct result_set *set)
{
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += !strcmp(set->items[i].result->origin, "reconstructed") &&
			 !set->items[i].result->rung[0];
	if (count)
		WRITE(listing->value,
		      "%zu of %zu reconstructed, with parameters that their source does not state",
		      count, set->count);
	add_fact(listing, "Workloads");
}

static void list_tools(struct listing *listing, const struct result_set *set)
{
	const struct result *first = set->count ? set->items[0].result : NULL;
	const struct run *run = set->run;
	struct strings engines = { 0 };
	char engine_list[160];

	for (size_t i = 0; i < set->count && run->nvmescope_version[0]; i++)
		if (set->items[i].result->load.engine[0])
			strings_add_unique(&engines, set->items[i].result->load.engine);
	strings_summarize(&engines, engine_list, sizeof(engine_list));
	strings_free(&engines);
	WRITE(listing->value, "%s", run->fio_version);
	if (first && run->nvmescope_version[0] && first->load.engine[0])
		WRITE(listing->value, " with %s, direct, %s%s; percentiles are of %s latency",
		      engine_list, first->load.is_polled ? "polled" : "not polled",
		      first->load.has_huge_pages ? ", huge pages" : "", first->percentiles_of);
	add_fact(listing, "Load generator");
	if (first && !strcmp(run->kind, "ladder"))
		WRITE(listing->value, "%s in each job", first->name);
	add_fact(listing, "Load");
	if (run->stages[0])
		WRITE(listing->value, "%s; the CPU figures include the probes", run->stages);
	add_fact(listing, "Traced");
}

void set_list_facts(const struct result_set *set, bool of_settings, struct strings *facts)
{
	struct listing listing = { .facts = facts };
	const struct run *run = set->run;

	*facts = (struct strings){ 0 };
	for (size_t i = 0; of_settings && i < run->tuning.count; i++) {
		WRITE(listing.value, "%s", run->tuning.items[i].value);
		add_fact(&listing, run->tuning.items[i].name);
	}
	if (of_settings || set->run_count > 1)
		return;
	WRITE(listing.value, "%s", run->time);
	add_fact(&listing, "Time");
	if (run->kernel[0])
		WRITE(listing.value, "Linux %s, %s", run->kernel,
		      counted(run->cpu_count, "CPU").text);
	add_fact(&listing, "Machine");
	list_stack(&listing, run);
	list_preparation(&listing, &run->preparation);
	list_origins(&listing, set);
	list_tools(&listing, set);
}
