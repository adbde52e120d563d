// SPDX-License-Identifier: MIT
#include "bench/campaign.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/figures.h"
#include "bench/node.h"
#include "bench/repeats.h"
#include "bench/schema.h"
#include "bench/verdicts.h"

#define SAVE_INTERVAL_NS (10 * NS_PER_S)

static double seconds_since(uint64_t ns)
{
	return (double)(clock_ns(CLOCK_MONOTONIC) - ns) / NS_PER_S;
}

/* False if it is not to begin. */
static bool begin_activity(struct campaign *campaign, const char *text, uint64_t timed_ns)
{
	struct rig *rig = &campaign->rig;

	if (rig->is_stopped)
		return false;
	text_copy(campaign->activity, sizeof(campaign->activity), text);
	campaign->activity_ns = clock_ns(CLOCK_MONOTONIC);
	campaign->activity_s = (double)timed_ns / NS_PER_S;
	rig->is_stopped = !rig->wait(rig->context, 0);
	return !rig->is_stopped;
}

static int write_all(struct campaign *campaign, const char *text, const char *name, uint64_t passes,
		     uint64_t *total_bytes, struct error *error)
{
	struct rig *rig = &campaign->rig;
	uint64_t before = rig->written_bytes, bytes = passes * campaign->target.region_bytes;
	int code;

	if (rig->budget_bytes && before + bytes > rig->budget_bytes)
		rig->is_stopped = rig->is_over_budget = true;
	if (!begin_activity(campaign, text, 0))
		return 0;
	campaign->writing_bytes = bytes;
	code = rig_write_all(rig, &campaign->target, passes,
			     path_of("%s/raw/%s", campaign->folder.text, name).text, error);
	campaign->writing_bytes = 0;
	campaign->write_bytes_per_s = (double)bytes / seconds_since(campaign->activity_ns);
	*total_bytes += rig->written_bytes - before;
	if (!code && !rig->is_stopped && rig->written_bytes - before < bytes)
		code = error_set(error, -EIO, "fio-failed", "fio wrote only %s of %s",
				 bytes_figure((double)(rig->written_bytes - before)).text,
				 bytes_figure((double)bytes).text);
	return code ? error_set(error, code, error->id, "%s failed: %s", text, error->text) : 0;
}

static int prepare(struct campaign *campaign, const struct stint *stint, struct error *error)
{
	struct preparation *done = &campaign_run(campaign)->preparation;
	const char *category = stint->order.workload->category;
	int code = testbed_open(stint->target, error);

	if (!code && stint->target->may_write && !campaign->is_filled) {
		code = write_all(campaign, "filling", "fill", 1, &done->fill_bytes, error);
		campaign->is_filled = true;
	}
	if (code || !campaign_preconditions(campaign) ||
	    (campaign->conditioned && !strcmp(campaign->conditioned, category)))
		return code;
	code = write_all(campaign, path_of("preconditioning for %s", category).text,
			 path_of("precondition-%s", category).text, PRECONDITION_PASSES,
			 &done->precondition_bytes, error);
	campaign->conditioned = category;
	if (!code && !campaign->rig.is_stopped) {
		done->preconditionings++;
		done->covered_share = (double)done->region_bytes / (double)done->capacity_bytes;
	}
	return code;
}

static void name_result(struct result *result, const struct stint *stint)
{
	const struct workload *workload = stint->order.workload;

	RESULT_TEXT(result->name, workload->name);
	RESULT_TEXT(result->category, workload->category);
	RESULT_TEXT(result->origin, workload->origin);
	RESULT_TEXT(result->rung, stint->rung);
	RESULT_TEXT(result->target, stint->target->label);
	result->drive_count = stint->target->drives.count;
	result->load.jobs = stint->order.jobs;
}

static int measure(struct campaign *campaign, struct stint *stint, double ramp_s,
		   struct error *error)
{
	struct path stem = campaign_stem(campaign, stint, stint->done.count);
	struct result *result = shape_append(&result_shape, &stint->done);
	int code;

	if (!result)
		return error_no_memory(error);
	name_result(result, stint);
	result->ramp_s = ramp_s;
	code = rig_measure(&campaign->rig, &stint->order, stem.text, result, error);
	if (code) {
		shape_free(&result_shape, &stint->done.items[--stint->done.count]);
		return code;
	}
	stint->is_over = stint->done.count == stint->repeats || !result->is_finished;
	campaign->overhead_s = fmax(0, seconds_since(campaign->activity_ns) - campaign->activity_s);
	return campaign_save_repeat(campaign, stint, error);
}

/* Until it has `repeats`. */
static int run_stint(struct campaign *campaign, struct stint *stint, uint64_t repeats,
		     struct error *error)
{
	struct rig *rig = &campaign->rig;
	struct job_order ramp = stint->order;
	struct result named = { 0 };
	double ramp_s = 0;
	uint64_t before;
	int code;

	if (stint->is_over || stint->done.count >= repeats || rig->is_stopped)
		return 0;
	campaign->place = (size_t)(stint - campaign->stints.items) + 1;
	code = prepare(campaign, stint, error);
	before = rig->written_bytes;

	name_result(&named, stint);
	ramp.runtime_ns = stint->ramp_ns;
	if (!code && stint->ramp_ns &&
	    begin_activity(campaign, path_of("%s, ramp", result_label(&named).text).text,
			   stint->ramp_ns))
		code = rig_ramp(
			rig, &ramp, stint->settle_ns,
			path_of("%s.ramp", campaign_stem(campaign, stint, stint->done.count).text)
				.text,
			&ramp_s, error);
	while (!code && !stint->is_over && stint->done.count < repeats &&
	       begin_activity(campaign,
			      path_of("%s, repeat %zu of %" PRIu64, result_label(&named).text,
				      stint->done.count + 1, stint->repeats)
				      .text,
			      stint->order.runtime_ns))
		code = measure(campaign, stint, ramp_s, error);
	campaign_run(campaign)->preparation.test_bytes += rig->written_bytes - before;
	return code;
}

/* One drive that fails is a result, and no reason to leave the others untested. */
static int probe(struct campaign *campaign, struct error *error)
{
	bool has_top = campaign->target.path[0];
	const struct engine *engine = &campaign->rig.engine;
	int code = 0;

	for (size_t i = 0; i < (has_top ? 1 : campaign->part_count) && (!i || code); i++) {
		struct testbed *target = has_top ? &campaign->target : &campaign->parts[i];

		code = testbed_open(target, error);
		if (code)
			return code;
		code = rig_probe(&campaign->rig, target,
				 path_of("%s/raw/probe", campaign->folder.text).text, error);
	}
	campaign_run(campaign)->preparation.fill_bytes += campaign->rig.written_bytes;
	if (!code)
		return 0;
	return error_set(error, code, error->id, "%s%s%s does not work on %s (see --engine): %s",
			 engine->name, engine->is_polled ? " with --poll" : "",
			 engine->huge_page_bytes ? " with --huge-pages" : "",
			 campaign->target.label, error->text);
}

static int conclude(struct campaign *campaign)
{
	enum campaign_kind kind = campaign->wishes.kind;
	int code = kind == CAMPAIGN_RUN ? 0 : verdict_on_drives(&campaign->benchmarks);

	if (!code && kind == CAMPAIGN_LADDER)
		code = verdict_on_ladder(&campaign->benchmarks);
	campaign_run(campaign)->is_finished = !code;
	return code ? code : benchmarks_relate_to_one_drive(&campaign->benchmarks);
}

static int note_overrun(struct campaign *campaign)
{
	uint64_t bytes = rig_overrun_bytes(&campaign->rig);

	if (!bytes)
		return 0;
	return strings_add(&campaign_run(campaign)->notes,
			   path_of("fio wrote %s more than --max-write allows.",
				   bytes_figure((double)bytes).text)
				   .text);
}

int campaign_go(struct campaign *campaign, struct error *error)
{
	int code = probe(campaign, error);
	struct error unsaved;

	for (uint64_t round = 1; campaign_takes_turns(campaign) && round < MAX_REPEATS; round++)
		for (size_t i = 0; i < campaign->stints.count && !code; i++)
			code = run_stint(campaign, &campaign->stints.items[i], round, error);

	for (size_t i = 0; i < campaign->stints.count; i++) {
		struct stint *stint = &campaign->stints.items[i];

		if (!code)
			code = run_stint(campaign, stint, stint->repeats, error);
		if (stint->done.count &&
		    repeats_fold(&stint->done, &campaign->benchmarks.results) && !code)
			code = error_no_memory(error);
		if (!code && clock_ns(CLOCK_MONOTONIC) - campaign->saved_ns > SAVE_INTERVAL_NS)
			code = campaign_save(campaign, error);
	}
	run_note_wear_after(campaign_run(campaign), &campaign->inventory);
	if (note_overrun(campaign) && !code)
		code = error_no_memory(error);
	if (!code && !campaign->rig.is_stopped && conclude(campaign))
		code = error_no_memory(error);
	if (!code)
		return campaign_save(campaign, error);
	campaign_save(campaign, &unsaved);
	return code;
}

void campaign_free(struct campaign *campaign)
{
	for (size_t i = 0; i < campaign->stints.count; i++) {
		result_list *done = &campaign->stints.items[i].done;

		for (size_t k = 0; k < done->count; k++)
			shape_free(&result_shape, &done->items[k]);
		free(done->items);
	}
	for (size_t i = 0; i < campaign->part_count; i++)
		testbed_close(&campaign->parts[i]);
	if (campaign->lock >= 0)
		close(campaign->lock);
	free(campaign->parts);
	free(campaign->stints.items);
	free(campaign->workloads.items);
	testbed_close(&campaign->target);
	benchmarks_free(&campaign->benchmarks);
	inventory_free(&campaign->inventory);
}
