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
	size_t missing; /* named, but not found */
	int missing_result;
	struct error why_missing;
};

/* A drive that has died must not fail the repeat of a finished create, so it is only counted. */
static int find_drives(const struct strings *names, struct drives *drives, struct error *error)
{
	drives->items = g_new0(struct candidate, names->count);
	for (size_t named = 0; named < names->count; named++) {
		struct drive *drive = &drives->items[drives->count].drive;
		int result = drive_find(names->items[named], drive, error);

		if (result == -ENOENT || result == -ENODEV) {
			if (!drives->missing++) {
				drives->missing_result = result;
				drives->why_missing = *error;
			}
			continue;
		}
		if (result)
			return result;
		for (size_t i = 0; i < drives->count; i++) {
			result = write_check_distinct(&drives->items[i].drive, drive, error);
			if (result)
				return result;
		}
		drives->count++;
	}
	return 0;
}

/*
 * Puts the drives in `list` (DEVICE,DEVICE...) in a failure domain. If `domain` is NULL, it marks
 * them for --wipe instead.
 */
static int mark_drives(const struct drives *drives, const char *text, const char *domain,
		       struct error *error)
{
	g_autofree char *copy = g_strdup(text);
	char *list = copy;

	for (const char *name; (name = strsep(&list, ","));) {
		struct candidate *at = drives->items, *end = at + drives->count;
		struct drive drive;
		int result = drive_find(name, &drive, error);

		if (drives->missing && (result == -ENOENT || result == -ENODEV))
			continue;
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
		const char *text = options->domains.items[i], *equals = strchr(text, '=');

		result = mark_drives(drives, equals + 1,
				     path_of("%.*s", (int)(equals - text), text).text, error);
		if (result)
			return result;
	}
	return 0;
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

static int check_and_apply(struct invocation *invocation, struct creation *creation,
			   struct plan *plan)
{
	struct error *error = &invocation->error;
	/* Report a missing program before the long read, not after it. */
	int result = plan_check_ready(plan, error);
	g_autofree struct candidate *unread = NULL;
	size_t count;

	if (result)
		return result;
	unread = creation_drives_to_read(creation, &count);
	result = count ? read_in_full(unread, count, UINT64_MAX, error) : 0;
	if (result)
		return result;
	/* A hook that fails must be run again, even if nothing else is then left to do. */
	if (plan_count(plan, OUTCOME_PLANNED)) {
		creation->stored.is_finished = false;
		result = stored_creation_write(creation->state_dir, &creation->stored, error);
	}
	if (result)
		return result;
	result = verb_apply(invocation, plan, NULL);
	if (result || creation->stored.is_finished)
		return result;
	return creation_finish(creation, error);
}

static int build(struct invocation *invocation, struct creation *creation, struct plan *plan,
		 const struct plan_heading *heading)
{
	int result = check_and_apply(invocation, creation, plan);

	if (!result || plan_count(plan, OUTCOME_DONE))
		array_remember_drives(invocation->state_dir.text);
	if (!plan_count(plan, OUTCOME_PLANNED) &&
	    creation_shares_spares(&creation->stored.layout) && !md_monitor_is_running())
		plan_note(
			plan, "no-monitor", SEVERITY_WARNING, creation->stored.name,
			"Start mdmonitor.service, or 'mdadm --monitor --scan --daemonise'.",
			"mdadm's monitor is not running, so a spare can be used only by its own array.");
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

static void plan_all(const struct create_options *options, struct creation *creation,
		     struct plan *plan)
{
	struct stored_creation *stored = &creation->stored;

	if (options->registration.inventory.text[0])
		stored->inventory = options->registration.inventory;
	creation_plan(creation, plan);
	registration_plan(&options->registration, &stored->layout, creation->state_dir,
			  stored->is_finished, plan);
}

/* Returns -ENOENT if no earlier run of this command is to be taken up. */
static int plan_resumed(struct invocation *invocation, const struct create_options *options,
			const struct drives *drives, struct creation *creation, struct plan *plan)
{
	int result = geteuid() ? -ENOENT
			       : creation_resume(creation, invocation->state_dir.text,
						 &options->layout, drives->items, drives->count,
						 drives->missing, &invocation->error);

	if (result)
		return result;
	plan_all(options, creation, plan);
	if (drives->missing)
		plan_note(
			plan, "drive-missing", SEVERITY_WARNING, creation->stored.name,
			"See 'nvmescope array status'. After a replacement, name the new drive instead.",
			"%zu of the drives cannot be found: %s.", drives->missing,
			drives->why_missing.text);
	/* With no array to finish, a new plan can take the drives as they are now. */
	if (!creation_has_array(creation) && (plan->result || options->script_path))
		return -ENOENT;
	if (options->script_path)
		return error_set(
			&invocation->error, -EEXIST, "name-in-use",
			"the arrays %s exist, at least in part, and a script only builds new ones: use 'array create'",
			creation->stored.name);
	return 0;
}

static int plan_new(struct invocation *invocation, const struct create_options *options,
		    const struct drives *drives, struct creation *creation, struct plan *plan)
{
	struct error *error = &invocation->error;
	struct layout layout = { 0 };
	int result;

	if (drives->missing) {
		*error = drives->why_missing;
		return drives->missing_result;
	}
	result = write_check_drives(drives, error);
	if (result)
		return result;
	result = layout_make(&layout, &options->layout, drives->items, drives->count, error);
	if (!result) {
		creation_begin(creation, invocation->state_dir.text, &layout);
		plan_all(options, creation, plan);
		/* Only root can read the stored plan, or replace it. */
		if (!geteuid())
			creation_check_name(creation, plan);
	}
	layout_free(&layout);
	return result;
}

static int act(struct invocation *invocation, const struct create_options *options,
	       struct creation *creation, struct plan *plan)
{
	const struct plan_heading heading = { &creation->stored.token, &creation->stored.layout,
					      print_layout, add_layout };
	const bool has_lock = invocation->token; /* see verb_run_with_token() */
	int result;

	if (!options->builds || invocation->is_dry_run)
		return show(invocation, plan, &heading, options->script_path);
	result = verb_confirm(invocation, plan, &heading);
	return result || !has_lock ? result : build(invocation, creation, plan, &heading);
}

static int plan_and_act(struct invocation *invocation, const void *own)
{
	const struct create_options *options = own;
	struct creation creation = { 0 };
	struct drives drives = { 0 };
	struct plan plan = { 0 };
	int result = collect_drives(invocation, options, &drives, &invocation->error);

	if (result)
		goto out;
	result = plan_resumed(invocation, options, &drives, &creation, &plan);
	if (result == -ENOENT) {
		plan_free(&plan);
		creation_free(&creation);
		result = plan_new(invocation, options, &drives, &creation, &plan);
	}
	if (!result)
		result = act(invocation, options, &creation, &plan);
out:
	plan_free(&plan);
	creation_free(&creation);
	g_free(drives.items);
	return result;
}

static int run(struct invocation *invocation, void *own)
{
	const struct create_options *options = own;

	if (!options->builds)
		return plan_and_act(invocation, options);
	return verb_run_with_token(invocation, ARRAYS_LOCK, plan_and_act, options);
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
	.description =
		"Builds the RAID-10 arrays that 'array plan' shows for the same drives and\n"
		"options. It overwrites the drives. The same command finishes a run that was\n"
		"interrupted, and changes nothing after one that has finished.\n",
	.options = array_create_rows,
	DRIVES_AND_OPTIONS,
	.run = run_create,
};
