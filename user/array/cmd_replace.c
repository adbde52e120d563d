// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "array/cmd.h"
#include "array/print_rebuild.h"
#include "array/replacement_records.h"
#include "array/stored.h"
#include "plan/cmd_full_read.h"
#include "plan/executor.h"
#include "util/clock.h"
#include "util/signals.h"

#define POLL_NS (200 * NS_PER_MS)
#define PROGRESS_NS (30 * NS_PER_S)

struct request {
	struct replacement replacement;
	bool does_not_wait;
	const char *domain; /* may be NULL */
};

static void print_heading(FILE *stream, const void *subject)
{
	const struct replacement *replacement = subject;
	const struct identity *old = &replacement->old.identity;
	const struct drive *new_drive = &replacement->new_drive.drive;

	fprintf(stream, "%s: %s (serial %s, bay %s, %s) is replaced by %s (serial %s).\n",
		replacement->array, replacement->old.name, old->serial[0] ? old->serial : "-",
		old->bay[0] ? old->bay : "-", replacement->old.role, new_drive->name,
		new_drive->identity.serial[0] ? new_drive->identity.serial : "-");
	if (replacement->copies_old)
		fputs("The old drive is copied to the new one, and is removed only after the copy has finished.\n\n",
		      stream);
	else if (replacement->has_taken_over)
		fputs("The new drive has already taken over.\n\n", stream);
	else
		fputs("md rebuilds onto the new drive if a member is missing. Otherwise the new drive becomes a spare.\n\n",
		      stream);
}

static void add_heading(struct json document, const void *subject)
{
	const struct replacement *replacement = subject;
	struct json old, new_drive;

	json_add_string(document, "array", replacement->array);
	old = json_add_object(document, "old");
	json_add_string(old, "name", replacement->old.name);
	json_add_string(old, "role", replacement->old.role);
	json_add_unless_empty(old, "serial", replacement->old.identity.serial);
	json_add_unless_empty(old, "bay", replacement->old.identity.bay);
	new_drive = json_add_object(document, "new");
	json_add_string(new_drive, "name", replacement->new_drive.drive.name);
	json_add_unless_empty(new_drive, "serial", replacement->new_drive.drive.identity.serial);
}

static int wait_for_release(const struct replacement *replacement, struct error *error)
{
	uint64_t progress_ns = clock_ns(CLOCK_MONOTONIC) + PROGRESS_NS;

	for (;;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		struct array_health health;
		int result = replacement_poll(replacement, &health, error);

		if (result == -EAGAIN && now >= progress_ns) {
			say(sync_progress(replacement->array, &health).text);
			progress_ns = now + PROGRESS_NS;
		}
		array_health_free(&health);
		if (result != -EAGAIN)
			return result;
		if (signals_stop_requested())
			return error_set(
				error, -EINTR, "interrupted",
				"interrupted; md goes on copying: run the same command again to remove %s",
				replacement->old.name);
		signals_wait(now + POLL_NS, -1);
	}
}

static int update_records(struct invocation *invocation, struct replacement *replacement,
			  struct plan *plan)
{
	int lock, result;

	/* Nothing is brought up to date twice: the array may have changed since. */
	if (replacement->stored.is_finished)
		return 0;
	lock = verb_lock(invocation, ARRAYS_LOCK);
	if (lock < 0)
		return lock;
	replacement_plan_records(replacement, plan);
	result = verb_apply(invocation, plan, NULL);
	state_unlock(lock);
	replacement->stored.is_finished = !result;
	return result ? result : replacement_store(replacement, &invocation->error);
}

static int apply_replacement(struct invocation *invocation, struct request *request,
			     struct plan *plan)
{
	struct replacement *replacement = &request->replacement;
	int result = verb_apply(invocation, plan, NULL);

	if (result)
		return result;
	array_remember_drives(invocation->state_dir.text);
	if (request->does_not_wait && replacement->copies_old) {
		plan_note(
			plan, "copy-running", SEVERITY_INFO, replacement->array,
			"Run this command again to remove the old drive. 'nvmescope array rebuild' paces the copy.",
			"%s stays in %s until it has been copied.", replacement->old.name,
			replacement->array);
		return 0;
	}
	result = replacement->is_done ? 0 : wait_for_release(replacement, &invocation->error);
	if (result)
		return result;
	/* The new drive is now an array member, so checking it again would refuse it. */
	plan->drive_count = 0;
	replacement_plan_removal(replacement, plan);
	result = verb_apply(invocation, plan, NULL);
	array_remember_drives(invocation->state_dir.text);
	return result ? result : update_records(invocation, replacement, plan);
}

static void plan_start(struct replacement *replacement, struct plan *plan)
{
	replacement_review_domain(replacement, plan);
	replacement_plan_start(replacement, plan);
}

static int replace(struct invocation *invocation, struct request *request,
		   const struct plan_heading *heading)
{
	struct replacement *replacement = &request->replacement;
	struct plan plan = { 0 };
	int result;

	plan_start(replacement, &plan);
	/* Report a hung member or a missing program before the long read, not after it. */
	result = plan_check_ready(&plan, &invocation->error);
	if (!result && !replacement->has_joined)
		result = read_in_full(&replacement->new_drive, 1, UINT64_MAX, &invocation->error);
	if (!result)
		result = replacement_store(replacement, &invocation->error);
	if (!result)
		result = verb_show_applied(invocation, &plan, heading,
					   apply_replacement(invocation, request, &plan));
	plan_free(&plan);
	return result;
}

static int show_or_confirm(struct invocation *invocation, struct request *request,
			   const struct plan_heading *heading)
{
	struct replacement *replacement = &request->replacement;
	struct plan whole = { 0 };
	int result;

	plan_start(replacement, &whole);
	if (!replacement->stored.is_finished &&
	    !(request->does_not_wait && replacement->copies_old)) {
		replacement_plan_removal(replacement, &whole);
		replacement_plan_records(replacement, &whole);
	}
	result = invocation->is_dry_run ? verb_show(invocation, &whole, SHOW_PLANNED, heading)
					: verb_confirm(invocation, &whole, heading);
	plan_free(&whole);
	return result;
}

static int prepare(struct invocation *invocation, const struct request *given,
		   struct request *request)
{
	struct replacement *replacement = &request->replacement;
	char *const *operands = invocation->operands.items;
	int result;

	*request = *given;
	text_copy(replacement->new_drive.domain, sizeof(replacement->new_drive.domain),
		  given->domain ? given->domain : "");
	result = drive_find(operands[1], &replacement->new_drive.drive, &invocation->error);
	if (result)
		return result;
	return replacement_prepare(replacement, operands[0], invocation->token,
				   invocation->state_dir.text, &invocation->error);
}

/* One array has one replacement at a time. If this had to wait, the array has changed meanwhile. */
static int lock_array(struct invocation *invocation, const struct request *given,
		      struct request *request)
{
	const struct path name = path_of("replace-%s", request->replacement.array);
	int lock = state_lock(invocation->state_dir.text, name.text, &invocation->error), result;

	if (lock != -EBUSY)
		return lock;
	lock = verb_lock(invocation, name.text);
	result = lock < 0 ? lock : prepare(invocation, given, request);
	if (result && lock >= 0)
		close(lock);
	return result ? result : lock;
}

static int plan_and_act(struct invocation *invocation, const void *given)
{
	struct request request;
	const struct replacement *replacement = &request.replacement;
	const struct plan_heading heading = { &replacement->stored.token, replacement,
					      print_heading, add_heading };
	int lock, result = prepare(invocation, given, &request);

	if (result)
		return result;
	if (invocation->is_dry_run || !invocation->token)
		return show_or_confirm(invocation, &request, &heading);
	lock = lock_array(invocation, given, &request);
	if (lock < 0)
		return lock;
	result = show_or_confirm(invocation, &request, &heading);
	if (!result)
		result = replace(invocation, &request, &heading);
	close(lock);
	return result;
}

static int run(struct invocation *invocation, void *request)
{
	struct drive new_drive;
	int result = drive_find(invocation->operands.items[1], &new_drive, &invocation->error);

	if (result)
		return result;
	return verb_run_with_token(invocation,
				   path_of("replace-%s", replacement_id(&new_drive).text).text,
				   plan_and_act, request);
}

static int parse_domain(const struct option_value *value, struct error *error)
{
	if (strlen(value->text) >= sizeof(((struct candidate *)0)->domain) ||
	    !text_is_printable(value->text) || strchr(value->text, '='))
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not the name of a failure domain", value->text);
	return option_parse_text(value, error);
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_DRY_RUN("show the plan and its token"),
	OPT_TOKEN("the plan's token; without it, replace asks at a terminal"),
	OPT_FLAG("wipe", replacement.new_drive.may_hold_data,
		 "erase NEW's signatures; its data is lost"),
	OPT_FLAG("no-wait", does_not_wait, "leave the copy running; run this again to remove OLD"),
	OPT_CUSTOM("domain", domain, "NAME", parse_domain,
		   "NEW's failure domain, as create's --domain named them"),
	OPT_PATH("inventory", replacement.inventory, "FILE", INVENTORY_HELP,
		 .file = OPTION_MERGED_FILE),
	OPT_LOCK_TIMEOUT,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command array_replace_verb = {
	.name = "replace",
	.summary = "put a new drive in the place of a member",
	.description =
		"Copies OLD, a member's name or serial, to the drive NEW, and then removes OLD.\n"
		"If OLD has failed, md rebuilds onto NEW or keeps it as a spare.\n",
	.examples = "  nvmescope array replace nvme3n1 nvme24n1 --dry-run\n",
	.options = option_rows,
	.operands = "OLD NEW",
	.least = 2,
	.most = 2,
	.size = sizeof(struct request),
	.run = run,
};
