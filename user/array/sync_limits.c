// SPDX-License-Identifier: MIT
#include "array/sync_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "sys/sysfs.h"
#include "tune/tuning.h"
#include "util/auto_close.h"
#include "util/file.h"

#define PREFIX "rebuild-"
#define SILENCE_MS 5000

int sync_limits_open(struct journal *journal, const char *array, struct error *error)
{
	return journal_open(journal, LIMITS_DIR, path_of(PREFIX "%s", array).text, error);
}

bool sync_limits_are_paced(const char *array)
{
	auto_close int fd =
		open(path_of(LIMITS_DIR "/" PREFIX "%s.lock", array).text, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB);
}

static void add_limit(struct plan *plan, const struct disk *array, const char *attribute,
		      uint64_t kib_per_s)
{
	struct step step =
		disk_setting(plan, array, attribute, plan_text(plan, "%" PRIu64, kib_per_s));

	step.is_extra = true;
	plan_add(plan, &step);
}

int sync_limits_set(struct journal *journal, const struct disk *array, struct sync_speeds speeds,
		    struct error *error)
{
	struct plan plan = { 0 };
	int result;

	add_limit(&plan, array, "md/sync_speed_min", speeds.least);
	add_limit(&plan, array, "md/sync_speed_max", speeds.most);
	result = plan_apply(&plan, &(struct executor){ .journal = journal }, error);
	plan_free(&plan);
	return result;
}

/* The watchdog shares the governor's lock, and finds the entries in the file. */
static bool restore_for_governor(const void *context)
{
	const struct journal *governors = context;
	struct journal journal;
	struct error ignored;
	bool has_entries = !journal_read(&journal, governors->dir, governors->name, &ignored) &&
			   journal.entries.count;

	if (has_entries)
		journal_revert(&journal, &ignored);
	journal_close(&journal);
	return has_entries;
}

int sync_limits_watch(struct watchdog *watchdog, const struct journal *journal, struct error *error)
{
	return watchdog_start(watchdog, SILENCE_MS, restore_for_governor, journal, error);
}

static int recover(const char *array, struct strings *restored, struct strings *paced,
		   struct error *error)
{
	struct journal journal;
	int result = sync_limits_open(&journal, array, error);

	if (result == -EBUSY) {
		strings_add(paced, array);
		result = 0;
	} else if (!result) {
		result = journal_revert(&journal, error);
		if (!result && plan_count(&journal.entries, OUTCOME_UNDONE))
			strings_add(restored, array);
	}
	journal_close(&journal);
	return result;
}

int sync_limits_recover(struct strings *restored, struct strings *paced, struct error *error)
{
	struct strings names;
	int result = 0;

	sysfs_list(AT_FDCWD, LIMITS_DIR, &names);
	for (size_t i = 0; i < names.count && !result; i++) {
		char *name = names.items[i], *dot = strrchr(name, '.');

		if (!g_str_has_prefix(name, PREFIX) || !dot || strcmp(dot, ".json") != 0)
			continue;
		*dot = '\0';
		result = recover(name + strlen(PREFIX), restored, paced, error);
	}
	strings_free(&names);
	return result;
}
