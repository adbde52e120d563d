// SPDX-License-Identifier: MIT
/* `array plan` and `array create`. */
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "array/cmd.h"
#include "array/cmd_create_options.h"
#include "array/creation.h"
#include "array/print_layout.h"
#include "array/print_script.h"
#include "plan/cmd_full_read.h"
#include "plan/executor.h"
#include "sys/arrays.h"

struct drives {
	struct candidate *items;
	size_t count;
};

static int find_drives(const struct strings *names, struct drives *drives, struct error *error)
{
	drives->items = g_new0(struct candidate, names->count);
	for (; drives->count < names->count; drives->count++) {
		struct drive *drive = &drives->items[drives->count].drive;
		int result = drive_find(names->items[drives->count], drive, error);

		if (result)
			return result;
		for (size_t i = 0; i < drives->count; i++) {
			result = write_check_distinct(&drives->items[i].drive, drive, error);
			if (result)
				return result;
		}
	}
	return 0;
}

/*
 * Puts the drives in `list` (DEVICE,DEVICE...) in a failure domain. If `domain` is NULL, it marks
 * them for --wipe instead.
 */
static int mark_drives(const struct drives *drives, char *list, const char *domain,
		       struct error *error)
{
	for (const char *name; (name = strsep(&list, ","));) {
		struct candidate *at = drives->items, *end = at + drives->count;
		struct drive drive;
		int result = drive_find(name, &drive, error);

		if (result)
			return result;
		while (at < end && at->drive.number != drive.number)
			at++;
		if (at == end)
			return error_set(error, -EINVAL, "unknown-drive",
					 "%s: %s is not among the drives given",
					 domain ? "--domain" : "--wipe", name);
		if (domain && at->domain[0] && strcmp(at->domain, domain) != 0)
			return error_set(error, -EINVAL, "given-twice",
					 "--domain: %s is in both %s and %s", name, at->domain,
					 domain);
		if (domain)
			text_copy(at->domain, sizeof(at->domain), domain);
		at->may_hold_data |= !domain;
	}
	return 0;
}

/* Reports every refused drive at once, so that the user does not find them one run at a time. */
static int write_check_drives(const struct drives *drives, struct error *error)
{
	size_t refused = 0, with_data = 0;
	int last = 0;

	for (size_t i = 0; i < drives->count && last != -EPERM && last != -ETIMEDOUT; i++) {
		struct error why;
		int result = write_check_drive(&drives->items[i], &why);

		if (!result)
			continue;
		if (refused++)
			say_error(error);
		with_data += result == -ENOTEMPTY;
		last = result;
		*error = why;
	}
	if (with_data)
		text_append(error->text, sizeof(error->text),
			    "; use --wipe DEVICE to overwrite a drive and lose its data");
	return last;
}

static int collect_drives(const struct invocation *invocation, const struct create_options *options,
			  struct drives *drives, struct error *error)
{
	int result = find_drives(&invocation->operands, drives, error);

	if (result)
		return result;
	for (size_t i = 0; i < drives->count; i++) {
		drives->items[i].state_dir = invocation->state_dir.text;
		drives->items[i].is_only_planned = !options->builds || invocation->is_dry_run;
	}
	for (size_t i = 0; i < options->wipes.count; i++) {
		result = mark_drives(drives, options->wipes.items[i], NULL, error);
		if (result)
			return result;
	}
	for (size_t i = 0; i < options->domains.count; i++) {
		char *list = options->domains.items[i];
		const char *domain = strsep(&list, "=");

		result = mark_drives(drives, list, domain, error);
		if (result)
			return result;
	}
	return write_check_drives(drives, error);
}

static void print_layout(FILE *stream, const void *layout)
{
	layout_print(stream, layout);
}

static void add_layout(struct json document, const void *layout)
{
	layout_add_json(json_add_array(document, "arrays"), layout, true);
}

static int write_script(const char *path, const struct plan *plan, const struct token *token,
			struct error *error)
{
	struct output output = { 0 };
	int result = plan_finish(plan, error);

	if (result)
		return result;
	result = output_open_whole(&output, path, 0766, error);
	if (result)
		return output_close(&output, result, error);
	script_print(output.stream, plan, token);
	return output_close(&output, output_flush(&output, error), error);
}

static int check_and_apply(struct invocation *invocation, const struct layout *layout,
			   struct plan *plan)
{
	/* Report a missing program before the long read, not after it. */
	int result = plan_check_ready(plan, &invocation->error);

	if (result)
		return result;
	result = read_in_full(layout->drives, layout->drive_count, UINT64_MAX, &invocation->error);
	if (result)
		return result;
	return verb_apply(invocation, plan, NULL);
}

static int build(struct invocation *invocation, const struct layout *layout, struct plan *plan,
		 const struct plan_heading *heading)
{
	int result = verb_confirm(invocation, plan, heading);
	int lock;

	if (result)
		return result;
	lock = state_lock(invocation->state_dir.text, "create", &invocation->error);
	if (lock < 0)
		return lock;
	result = check_and_apply(invocation, layout, plan);
	if (plan_count(plan, OUTCOME_DONE))
		array_remember_drives(invocation->state_dir.text);
	if (!plan_count(plan, OUTCOME_PLANNED) && creation_shares_spares(layout) &&
	    !md_monitor_is_running())
		plan_note(
			plan, "no-monitor", SEVERITY_WARNING, layout->options->name,
			"Start mdmonitor.service, or 'mdadm --monitor --scan --daemonise'.",
			"mdadm's monitor is not running, so a spare can be used only by its own array.");
	state_unlock(lock);
	return verb_show_applied(invocation, plan, heading, result);
}

/* `script` may be NULL. A script on standard output replaces the table of steps. */
static int show(struct invocation *invocation, const struct plan *plan,
		const struct plan_heading *heading, const char *script)
{
	if (script) {
		int result = write_script(script, plan, heading->token, &invocation->error);

		if (result || !strcmp(script, "-"))
			return result;
	}
	return verb_show(invocation, plan, SHOW_PLANNED, heading);
}

static int plan_and_run(struct invocation *invocation, const struct create_options *options,
			const struct layout *layout)
{
	const struct token token = layout_token(layout);
	const struct plan_heading heading = { &token, layout, print_layout, add_layout };
	const char *dir = invocation->state_dir.text;
	struct plan plan = { 0 };
	int result;

	creation_plan(layout, dir, &plan);
	registration_plan(&options->registration, layout, dir, &plan);
	if (options->builds && !invocation->is_dry_run)
		result = build(invocation, layout, &plan, &heading);
	else
		result = show(invocation, &plan, &heading, options->script_path);
	plan_free(&plan);
	return result;
}

static int run(struct invocation *invocation, void *own)
{
	const struct create_options *options = own;
	struct layout layout = { 0 };
	struct drives drives = { 0 };
	int result = collect_drives(invocation, options, &drives, &invocation->error);

	if (result)
		goto out;
	result = layout_make(&layout, &options->layout, drives.items, drives.count,
			     &invocation->error);
	if (result)
		goto out;
	result = plan_and_run(invocation, options, &layout);
out:
	layout_free(&layout);
	g_free(drives.items);
	return result;
}

static int run_create(struct invocation *invocation, void *options)
{
	((struct create_options *)options)->builds = true;
	return run(invocation, options);
}

#define DRIVES_AND_OPTIONS                                                                  \
	.operands = "DEVICE DEVICE...", .least = 2, .most = MAX_LAYOUT_DRIVES,              \
	.size = sizeof(struct create_options), .set_defaults = create_options_set_defaults, \
	.check = create_options_check, .free = create_options_free

const struct command array_plan_verb = {
	.name = "plan",
	.summary = "check drives, and show the arrays that create would build",
	.description =
		"Checks the drives and shows the RAID-10 arrays that 'array create' would build\n"
		"from them. It changes nothing, and prints the token that create needs.\n",
	.examples = "  nvmescope array plan /dev/nvme{0..23}n1\n",
	.options = array_plan_rows,
	DRIVES_AND_OPTIONS,
	.run = run,
};

const struct command array_create_verb = {
	.name = "create",
	.summary = "build RAID-10 arrays with XFS",
	.description = "Builds the RAID-10 arrays that 'array plan' shows for the same drives and\n"
		       "options. It overwrites the drives.\n",
	.options = array_create_rows,
	DRIVES_AND_OPTIONS,
	.run = run_create,
};
