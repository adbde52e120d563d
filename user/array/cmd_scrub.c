// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "array/cmd.h"
#include "array/cmd_pacing.h"
#include "array/lookup.h"
#include "array/md_attribute.h"
#include "model/print_findings.h"
#include "plan/attribute.h"
#include "sys/resolve.h"
#include "sys/sysfs.h"
#include "util/signals.h"

#define DEFAULT_TARGET_NS (2 * NS_PER_MS)

struct request {
	struct pacing_options pacing;
	bool stops;
};

struct scrub {
	const struct disk *array;
	struct rebuild rebuild;
	bool has_run, has_started; /* the second: this command started the check */
	bool is_complete;
	uint64_t mismatched_sectors;
};

struct scrubs {
	struct scrub *items;
	size_t count;
};

static int check_can_start(const struct disk *array, struct error *error)
{
	if (!md_attribute_is(array, "sync_action", "idle"))
		return error_set(error, -EBUSY, "array-busy",
				 "%s is in the state '%s', so no check can start", array->name,
				 md_attribute_read(array, "sync_action").text);
	if (!md_attribute_is(array, "degraded", "0"))
		return error_set(error, -EBUSY, "array-busy",
				 "%s is degraded: replace its drive before a check adds load",
				 array->name);
	if (array_is_read_only(array->name) || !md_attribute_is(array, "sync_max", "max"))
		return error_set(
			error, -EBUSY, "array-busy",
			"%s is read-only, or its md/sync_max is set, so a check would not finish",
			array->name);
	return 0;
}

/* "idle" would also interrupt a rebuild that has just begun. */
static int before_stopping(const struct step *step, struct error *error)
{
	(void)error;
	return md_attribute_is(step->context, "sync_action", "check") ? 0 : STEP_NOT_NEEDED;
}

static void add_action(struct plan *plan, const struct disk *array, bool stops)
{
	const struct path now = md_attribute_read(array, "sync_action");
	const bool is_checking = !strcmp(now.text, "check");

	plan_append(
		plan,
		&(struct step){
			.kind = STEP_SET,
			.id = "check",
			.subject = array->name,
			.outcome = is_checking == stops ? OUTCOME_PLANNED : OUTCOME_UNCHANGED,
			.path = plan_text(plan, "%s", md_attribute_path(array, "sync_action").text),
			.old = now.text,
			.value = stops ? "idle" : "check",
			.before = stops ? before_stopping : NULL,
			.write = step_trigger,
			.context = (void *)array,
			.is_extra = true });
}

/* md would go on from where an interrupted check stopped, and count only the rest. */
static int start_check(struct rebuild *rebuild, struct error *error)
{
	struct scrub *scrub = rebuild->context;
	const struct disk *array = scrub->array;
	int result;

	if (md_attribute_is(array, "sync_action", "check"))
		return 0;
	result = check_can_start(array, error);
	if (!result)
		result = attribute_write(md_attribute_path(array, "sync_min").text, "0", false,
					 error);
	if (!result)
		result = attribute_write(md_attribute_path(array, "sync_action").text, "check",
					 false, error);
	scrub->has_started = !result;
	return result;
}

/* Without the governor, our check would run at md's own limits. Another's is left running. */
static int end_check(struct rebuild *rebuild, struct error *error)
{
	const struct scrub *scrub = rebuild->context;

	if (!scrub->has_started || !md_attribute_is(scrub->array, "sync_action", "check"))
		return 0;
	return attribute_write(md_attribute_path(scrub->array, "sync_action").text, "idle", false,
			       error);
}

static int run_check(struct invocation *invocation, const struct request *request,
		     struct scrub *scrub)
{
	const struct disk *array = scrub->array;
	const bool began_at_start = md_attribute_is(array, "sync_min", "0") &&
				    md_attribute_is(array, "sync_max", "max");
	struct rebuild *rebuild = &scrub->rebuild;
	int result;

	*rebuild = (struct rebuild){ request->pacing, .only_action = "check", .begin = start_check,
				     .end = end_check, .context = scrub };
	result = pacing_run(invocation, rebuild, array);
	scrub->has_run = !result;
	sysfs_read_u64(AT_FDCWD, md_attribute_path(array, "mismatch_cnt").text,
		       &scrub->mismatched_sectors);
	/* An interrupted check leaves its position in sync_min, and one that ends resets it. */
	scrub->is_complete = rebuild->summary.has_ended && !rebuild->summary.missing_slots &&
			     rebuild->done_bytes && (scrub->has_started || began_at_start) &&
			     md_attribute_is(array, "sync_min", "0") &&
			     md_attribute_is(array, "sync_action", "idle") &&
			     md_attribute_is(array, "last_sync_action", "check");
	return result;
}

static void note_result(const struct scrub *scrub, struct plan *plan)
{
	const char *name = scrub->array->name;

	if (scrub->mismatched_sectors)
		plan_note(
			plan, "array-mismatches", SEVERITY_WARNING, name,
			"Verify the data from above. md's 'repair' makes the copies equal, but cannot tell which is right. After --assume-clean, space that was never written may differ.",
			"The copies of %s differ in up to %" PRIu64 " sectors of 512 bytes.", name,
			scrub->mismatched_sectors);
	if (!scrub->is_complete)
		plan_note(plan, "check-incomplete", SEVERITY_WARNING, name,
			  "Run 'nvmescope array scrub' again.",
			  "The check of %s was not seen to cover all of it.", name);
}

static void print_heading(FILE *stream, const void *subject)
{
	const struct scrubs *scrubs = subject;

	for (const struct scrub *scrub = scrubs->items; scrub < scrubs->items + scrubs->count;
	     scrub++) {
		if (!scrub->has_run)
			continue;
		rebuild_summary_print(stream, &scrub->rebuild.summary);
		fprintf(stream, "Mismatches: %" PRIu64 " sectors, in %s of %s.\n\n",
			scrub->mismatched_sectors, scrub->is_complete ? "all" : "what was checked",
			scrub->array->name);
	}
}

static void add_heading(struct json document, const void *subject)
{
	const struct scrubs *scrubs = subject;
	struct json list = json_add_array(document, "arrays");

	for (const struct scrub *scrub = scrubs->items; scrub < scrubs->items + scrubs->count;
	     scrub++) {
		struct json object;

		if (!scrub->has_run)
			continue;
		object = json_add_object(list, NULL);
		rebuild_summary_add_json(object, &scrub->rebuild.summary);
		json_add_bool(object, "complete", scrub->is_complete);
		json_add_u64(object, "mismatched_sectors", scrub->mismatched_sectors);
	}
}

/* One array at a time, since arrays may share drives or a PCIe link. */
static int run_checks(struct invocation *invocation, const struct request *request,
		      struct scrubs *scrubs, struct plan *plan)
{
	struct strings paced = { 0 };
	int result = array_recover_limits(invocation, &paced);

	strings_free(&paced);
	for (size_t i = 0; i < scrubs->count && !result; i++) {
		struct scrub *scrub = &scrubs->items[i];

		result = run_check(invocation, request, scrub);
		plan->steps[i].outcome = scrub->has_started ? OUTCOME_DONE : OUTCOME_UNCHANGED;
		if (!result)
			note_result(scrub, plan);
		/* Whoever stopped this check does not want the next one either. */
		if (signals_stop_requested() || (scrub->has_started && !scrub->is_complete))
			break;
	}
	return result;
}

static bool is_chosen(const struct disk *disk, const struct strings *named)
{
	return disk->state.sync_action[0] && (!named->count || strings_contain(named, disk->name));
}

static void choose_arrays(const struct invocation *invocation, const struct request *request,
			  const struct host *host, struct scrubs *scrubs, struct plan *plan)
{
	struct strings named = { 0 };
	struct error why;

	for (size_t i = 0; i < invocation->operands.count; i++) {
		const char *operand = invocation->operands.items[i];
		const struct path link = path_of("/dev/md/%s", operand);
		struct resolved found = { 0 };
		const struct disk *disk;

		if (plan_check(
			    plan,
			    resolve_device(host,
					   sysfs_exists(AT_FDCWD, link.text) ? link.text : operand,
					   &found, &why),
			    &why))
			break;
		disk = host_find(host, found.name);
		if (!disk || !disk->state.sync_action[0])
			plan_refuse(plan, -ENODEV, "no-such-array",
				    "%s is not a running redundant array", operand);
		strings_add(&named, found.name);
	}
	scrubs->items = g_new0(struct scrub, host->disk_count + 1);
	for (size_t i = 0; i < host->disk_count; i++) {
		const struct disk *disk = host->disks[i];
		int result;

		if (!is_chosen(disk, &named))
			continue;
		result = request->stops || md_attribute_is(disk, "sync_action", "check")
				 ? 0
				 : check_can_start(disk, &why);
		if (result && named.count)
			plan_check(plan, result, &why);
		if (result) {
			plan_note(plan, "not-checked", SEVERITY_WARNING, disk->name,
				  "Scrub it once that has changed.", "%s.", why.text);
			continue;
		}
		scrubs->items[scrubs->count++].array = disk;
		add_action(plan, disk, request->stops);
	}
	strings_free(&named);
}

static int run(struct invocation *invocation, void *own)
{
	const struct request *request = own;
	struct scrubs scrubs = { 0 };
	const struct plan_heading heading = { NULL, &scrubs, print_heading, add_heading };
	struct plan plan = { 0 };
	struct host host;
	int result = pacing_check_options(invocation, &request->pacing);

	if (result)
		return result;
	result = host_open(&host, "/", &invocation->error);
	if (!result)
		choose_arrays(invocation, request, &host, &scrubs, &plan);
	if (!result && (invocation->is_dry_run || request->stops || plan.result)) {
		result = verb_finish(invocation, &plan, &heading);
	} else if (!result) {
		result = verb_show_applied(invocation, &plan, &heading,
					   run_checks(invocation, request, &scrubs, &plan));
		invocation->has_problem = findings_have_problem(&plan.notes);
	}
	plan_free(&plan);
	g_free(scrubs.items);
	host_close(&host);
	return result;
}

static void set_defaults(void *own)
{
	struct request *request = own;

	*request = (struct request){ .pacing = DEFAULT_PACING };
	request->pacing.governor.target_ns = DEFAULT_TARGET_NS;
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_PACING(pacing, "the array's latency target (default: 2ms)"),
	OPT_FLAG("stop", stops, "stop the checks that are running, whoever started them"),
	OPT_DRY_RUN("only show which checks would start or stop"),
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command array_scrub_verb = {
	.name = "scrub",
	.summary = "compare an array's copies, within a latency target",
	.description =
		"Starts md's check of each ARRAY in turn, or of every redundant array, or follows\n"
		"one that is running. It is paced as 'array rebuild' paces a rebuild. Exits with\n"
		"3 if copies differ, or if an array was not checked to its end.\n",
	.examples = "  nvmescope array scrub data0 --p99 1ms\n",
	.options = option_rows,
	.operands = "[ARRAY]...",
	.most = 1024,
	.size = sizeof(struct request),
	.set_defaults = set_defaults,
	.run = run,
};
