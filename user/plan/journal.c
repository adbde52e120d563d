// SPDX-License-Identifier: MIT
#include "plan/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/file.h"
#include "util/json_schema.h"
#include "util/safe_path.h"

static struct path journal_path(const struct journal *journal)
{
	return path_of("%s/%s.json", journal->dir, journal->name);
}

static bool is_applied(enum step_outcome outcome)
{
	return outcome == OUTCOME_BEGUN || outcome == OUTCOME_DONE || outcome == OUTCOME_MANAGED;
}

#define JSON_OWNER struct step
/* clang-format off */
static const struct json_schema entry_schema = JSON_SCHEMA_OF(
	JSON_CHOICE("kind", kind, step_kind_name, STEP_RUN, JSON_REQUIRED),
	JSON_CHOICE("effect", effect, step_effect_name, STEP_EFFECTS, JSON_REQUIRED),
	JSON_STRING("id", id, JSON_REQUIRED),
	JSON_STRING("subject", subject, JSON_REQUIRED),
	JSON_CHOICE("outcome", outcome, step_outcome_name, STEP_OUTCOMES, JSON_REQUIRED),
	JSON_STRING("path", path, JSON_REQUIRED),
	JSON_STRING("old", old, JSON_IF_SET),
	JSON_STRING("value", value, JSON_REQUIRED),
	JSON_STRING("witness_path", identity_check_path, JSON_IF_SET),
	JSON_STRING("witness", identity_check, JSON_IF_SET),
	JSON_U32("mode", mode, JSON_IF_SET, .most = 0777),
	JSON_WORDS("collateral", collateral));
/* clang-format on */
#undef JSON_OWNER

static void read_entry(const struct field *entry, bool is_this_boot, struct plan *entries)
{
	const struct field outcome = field_get(entry, "outcome");
	struct step step = { 0 };

	json_schema_read(&entry_schema, &step, entry);
	if (!is_applied(step.outcome))
		field_fail(&outcome, "is unknown");
	step.is_unshown = step.kind == STEP_FILE;
	if (!entry->status->result && (is_this_boot || step.kind != STEP_SET))
		plan_append(entries, &step);
	strings_free(&step.collateral);
}

static void read_entries(const struct field *document, void *context)
{
	struct journal *journal = context;
	struct field list;
	bool is_this_boot;

	field_check_version(document, JOURNAL_VERSION);
	is_this_boot = !strcmp(field_word(field_need(document, "boot_id")), journal->boot_id);
	list = field_need(document, "steps");
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field entry = field_at(&list, i);

		read_entry(&entry, is_this_boot, &journal->entries);
	}
}

int journal_read(struct journal *journal, const char *dir, const char *name, struct error *error)
{
	int result;

	*journal = (struct journal){ .dir = dir, .lock = -1 };
	text_copy(journal->name, sizeof(journal->name), name);
	result = sysfs_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", journal->boot_id,
			    sizeof(journal->boot_id));
	if (result)
		return error_set(error, result, "cannot-read",
				 "cannot read the boot ID in /proc: %s", strerror(-result));
	result = safe_path_check_private(journal_path(journal).text, error);
	if (result)
		return result == -ENOENT ? 0 : result;
	result = field_read_file(journal_path(journal).text, read_entries, journal, error);
	return result == -ENOENT ? 0 : result;
}

int state_lock(const char *dir, const char *name, struct error *error)
{
	const struct path path = path_of("%s/%s.lock", dir, name);
	int fd = safe_path_make_dir(dir, 0700, error);

	if (!fd)
		fd = safe_path_open(path.text, O_RDWR | O_CREAT, 0600, error);
	if (fd == -EACCES)
		return error_set(error, fd, error->id, "%s; this needs root", error->text);
	if (fd < 0)
		return fd;
	/* Programs that we run inherit it, since they go on working if we are killed. */
	if (!flock(fd, LOCK_EX | LOCK_NB) && !fcntl(fd, F_SETFD, 0))
		return fd;
	close(fd);
	return error_set(
		error, -EBUSY, "locked",
		"another nvmescope, or a program that it started, is still running and holds %s",
		path.text);
}

void state_unlock(int lock)
{
	flock(lock, LOCK_UN);
	close(lock);
}

int journal_open(struct journal *journal, const char *dir, const char *name, struct error *error)
{
	int lock = state_lock(dir, name, error), result;

	*journal = (struct journal){ .lock = -1 };
	if (lock < 0)
		return lock;
	result = journal_read(journal, dir, name, error);
	journal->lock = lock;
	return result;
}

void journal_close(struct journal *journal)
{
	if (journal->lock >= 0)
		close(journal->lock);
	journal->lock = -1;
	plan_free(&journal->entries);
}

struct step *journal_find(const struct journal *journal, const struct step *step)
{
	for (size_t i = 0; i < journal->entries.count; i++) {
		struct step *entry = &journal->entries.steps[i];

		if (is_applied(entry->outcome) && !strcmp(entry->path, step->path) &&
		    !strcmp(entry->identity_check ? entry->identity_check : "",
			    step->identity_check ? step->identity_check : ""))
			return entry;
	}
	return NULL;
}

int journal_save(struct journal *journal, struct error *error)
{
	bool is_empty = true;
	struct json document = json_new_object(), list;
	const struct path path = journal_path(journal);
	g_autofree char *text = NULL;
	int result = 0;

	json_add_u64(document, "version", JOURNAL_VERSION);
	json_add_string(document, "boot_id", journal->boot_id);
	list = json_add_array(document, "steps");
	for (size_t i = 0; i < journal->entries.count; i++) {
		if (!is_applied(journal->entries.steps[i].outcome))
			continue;
		json_schema_write(&entry_schema, &journal->entries.steps[i],
				  json_add_object(list, NULL));
		is_empty = false;
	}
	text = json_finish_as_text(document);
	if (!is_empty)
		result = file_put(path.text, text, 0600, error);
	else if (unlink(path.text) && errno != ENOENT)
		result = error_set(error, -errno, "cannot-write", "cannot remove %s: %s", path.text,
				   strerror(errno));
	journal->is_unsaved = result;
	return result;
}
