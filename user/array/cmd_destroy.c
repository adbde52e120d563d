// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "array/cmd.h"
#include "array/destruction.h"
#include "array/drive_history.h"
#include "array/inventory.h"
#include "util/table.h"

struct request {
	struct path inventory;
};

static const char *fate_of(const struct destroyed_drive *drive)
{
	if (destroyed_drive_is_missing(drive))
		return "missing";
	return drive->next_array[0] ? "moved" : "erased";
}

static void print_heading(FILE *stream, const void *subject)
{
	const struct destruction *destruction = subject;
	struct table table = { 0 };
	size_t rows = 0;

	for (const char *const *heading = WORDS("ARRAY", "UUID", "DRIVE", "SERIAL", "IS"); *heading;
	     heading++)
		table_left_column(&table, *heading);
	for (size_t i = 0; i < destruction->array_count; i++) {
		const struct destroyed_array *array = &destruction->arrays[i];

		for (size_t j = 0; j < array->drive_count; j++, rows++) {
			const struct drive *drive = &array->drives[j].candidate.drive;

			for (const char *const *cell =
				     WORDS(array->name, array->uuid, drive->name,
					   drive->identity.serial, fate_of(&array->drives[j]));
			     *cell; cell++)
				table_cell(&table, **cell ? *cell : "-");
		}
	}
	if (!rows) {
		strings_free(&table.cells);
		return;
	}
	table_finish(&table, stream, SIZE_MAX);
	fputc('\n', stream);
}

static void add_heading(struct json document, const void *subject)
{
	const struct destruction *destruction = subject;
	struct json list = json_add_array(document, "arrays");

	for (size_t i = 0; i < destruction->array_count; i++) {
		const struct destroyed_array *array = &destruction->arrays[i];
		struct json object = json_add_object(list, NULL), drives;

		json_add_string(object, "name", array->name);
		json_add_string(object, "uuid", array->uuid);
		json_add_unless_empty(object, "holds", array->holds);
		drives = json_add_array(object, "drives");
		for (size_t j = 0; j < array->drive_count; j++) {
			struct json drive = json_add_object(drives, NULL);

			inventory_add_drive(drive, &array->drives[j].candidate, true);
			if (!destroyed_drive_is_missing(&array->drives[j]))
				json_add_unless_empty(drive, "moved_to",
						      array->drives[j].next_array);
		}
	}
}

static void make_plan(const struct invocation *invocation, const struct request *request,
		      struct destruction *destruction, struct plan *plan)
{
	if (request->inventory.text[0] && access(request->inventory.text, F_OK))
		plan_refuse(plan, -errno, "cannot-read", "cannot read %s: %s",
			    request->inventory.text, strerror(errno));
	if (request->inventory.text[0])
		destruction->inventory = request->inventory;
	destruction->is_only_planned = invocation->is_dry_run;
	destruction_plan(destruction, plan);
}

static int plan_resumed(struct invocation *invocation, const struct request *request,
			struct destruction *destruction, struct plan *plan)
{
	int result = destruction_resume(destruction, invocation->operands.items[0],
					invocation->state_dir.text, &invocation->error);

	if (!result)
		make_plan(invocation, request, destruction, plan);
	return result;
}

static bool names_other_array(const struct invocation *invocation, const struct destruction *stored)
{
	struct destruction present;
	struct plan unused = { 0 };
	bool is_other = false;

	destruction_begin(&present, invocation->operands.items[0], invocation->state_dir.text,
			  &unused);
	for (size_t i = 0; i < present.array_count; i++)
		is_other |= !destruction_has_array(stored, present.arrays[i].uuid);
	destruction_free(&present);
	plan_free(&unused);
	return is_other;
}

/* A run may have been killed after it had erased the drives. */
static bool is_over(const struct invocation *invocation, const struct destruction *stored,
		    const struct plan *plan)
{
	return stored->is_finished || (!plan->result && !plan_count(plan, OUTCOME_PLANNED)) ||
	       (!destruction_has_remains(stored) && names_other_array(invocation, stored));
}

/* An unfinished run comes first. After a finished one, the name may have passed to a new array. */
static int choose_plan(struct invocation *invocation, const struct request *request,
		       struct destruction *destruction, struct plan *plan)
{
	int result = plan_resumed(invocation, request, destruction, plan);
	const bool was_finished = !result && is_over(invocation, destruction, plan);

	if (result ? result != -ENOENT : !was_finished && plan->result != -ESTALE)
		return result;
	plan_free(plan);
	destruction_free(destruction);
	if (!destruction_begin(destruction, invocation->operands.items[0],
			       invocation->state_dir.text, plan))
		make_plan(invocation, request, destruction, plan);
	if (!was_finished || !plan->result || strcmp(plan->error.id, "no-such-array") != 0)
		return 0;
	plan_free(plan);
	destruction_free(destruction);
	return plan_resumed(invocation, request, destruction, plan);
}

/* This does not wait, since a replacement ends by taking the lock that we hold. */
static int exclude_replacements(const struct destruction *destruction, GArray *locks,
				struct error *error)
{
	for (size_t i = 0; i < destruction->array_count; i++) {
		const char *name = destruction->arrays[i].running;
		int lock;

		if (!name[0])
			continue;
		lock = state_lock(destruction->state_dir, path_of("replace-%s", name).text, error);
		if (lock < 0)
			return lock;
		g_array_append_val(locks, lock);
	}
	return 0;
}

/* Otherwise `array status` would keep them as former members. */
static void forget_drives(const struct destruction *destruction)
{
	struct drive_history known;
	struct error why;
	int result = drive_history_read(destruction->state_dir, &known, &why);
	size_t kept = 0;

	for (size_t i = 0; i < known.count; i++)
		if (!destruction_has_array(destruction, known.items[i].array_uuid))
			known.items[kept++] = known.items[i];
	if (!result && kept < known.count) {
		known.count = kept;
		result = drive_history_write(destruction->state_dir, &known, &why);
	}
	drive_history_free(&known);
	if (result)
		say(why.text);
	else
		array_remember_drives(destruction->state_dir);
}

static int destroy(struct invocation *invocation, struct destruction *destruction,
		   struct plan *plan)
{
	g_autoptr(GArray) locks = g_array_new(false, false, sizeof(int));
	struct error *error = &invocation->error;
	int result = exclude_replacements(destruction, locks, error);

	if (!result)
		result = destruction_store(destruction, error);
	if (!result)
		result = verb_apply(invocation, plan, NULL);
	if (result)
		destruction_back_out(destruction);
	else
		forget_drives(destruction);
	if (!result)
		result = destruction_finish(destruction, error);
	for (size_t i = 0; i < locks->len; i++)
		state_unlock(g_array_index(locks, int, i));
	return result;
}

static int plan_and_act(struct invocation *invocation, const void *request)
{
	struct destruction destruction = { 0 };
	const struct plan_heading heading = { &destruction.token, &destruction, print_heading,
					      add_heading };
	const bool has_lock = invocation->token; /* see verb_run_with_token() */
	struct plan plan = { 0 };
	int result = choose_plan(invocation, request, &destruction, &plan);

	if (!result)
		result = invocation->is_dry_run
				 ? verb_show(invocation, &plan, SHOW_PLANNED, &heading)
				 : verb_confirm(invocation, &plan, &heading);
	if (!result && !invocation->is_dry_run && has_lock)
		result = verb_show_applied(invocation, &plan, &heading,
					   destroy(invocation, &destruction, &plan));
	plan_free(&plan);
	destruction_free(&destruction);
	return result;
}

static int run(struct invocation *invocation, void *request)
{
	if (geteuid())
		return error_set(&invocation->error, -EPERM, "needs-root",
				 "only root can check that an array is unused");
	return verb_run_with_token(invocation, ARRAYS_LOCK, plan_and_act, request);
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_DRY_RUN("show the plan and its token"),
	OPT_TOKEN("the plan's token; without it, destroy asks at a terminal"),
	OPT_PATH("inventory", inventory, "FILE", INVENTORY_HELP, .file = OPTION_MERGED_FILE),
	OPT_LOCK_TIMEOUT,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command array_destroy_verb = {
	.name = "destroy",
	.summary = "take an array down and erase its drives' superblocks",
	.description =
		"Undoes 'array create' for the array NAME, or for all the arrays of that --name.\n"
		"Their data is lost. It refuses an array that is mounted, exported or open.\n",
	.examples = "  nvmescope array destroy data0 --dry-run\n",
	.options = option_rows,
	.operands = "NAME",
	.least = 1,
	.most = 1,
	.size = sizeof(struct request),
	.run = run,
};
