// SPDX-License-Identifier: MIT
#include "provision/sync_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "host/sysfs.h"
#include "provision/tuning.h"

#define PREFIX "rebuild-"

struct path sync_limits_journal(const char *array)
{
	return path_of(PREFIX "%s", array);
}

/* With both values in the journal from the start, a change of gear does not write to a disk. */
static void add_limit(struct plan *plan, const struct sync_limits *limits, const char *attribute,
		      bool is_high)
{
	const char *low = plan_text(plan, "%" PRIu64, limits->floor_kib);
	const char *high = plan_text(plan, "%" PRIu64, limits->ceiling_kib);
	struct step step = disk_setting(plan, limits->array, attribute, is_high ? high : low);

	step.alternative = is_high ? low : high;
	step.is_extra = true;
	plan_add(plan, &step);
}

int sync_limits_set(struct sync_limits *limits, enum gear gear, struct error *error)
{
	struct plan plan = { 0 };
	int result;

	add_limit(&plan, limits, "md/sync_speed_min", gear == GEAR_FULL);
	add_limit(&plan, limits, "md/sync_speed_max", gear != GEAR_FLOOR);
	result = plan_apply(&plan, &(struct executor){ .journal = &limits->journal }, error);
	plan_free(&plan);
	return result;
}

static int recover(const char *folder, const char *array, struct strings *restored,
		   struct strings *steered, struct error *error)
{
	struct journal journal;
	int result = journal_open(&journal, folder, sync_limits_journal(array).text, error);

	if (result == -EBUSY)
		result = strings_add(steered, array) ? error_no_memory(error) : 0;
	else if (!result)
		result = journal_revert(&journal, error);
	if (!result && plan_count(&journal.entries, OUTCOME_UNDONE) && strings_add(restored, array))
		result = error_no_memory(error);
	journal_close(&journal);
	return result;
}

int sync_limits_recover(const char *folder, struct strings *restored, struct strings *steered,
			struct error *error)
{
	struct strings names;
	int result = 0;

	sysfs_list(AT_FDCWD, folder, &names);
	for (size_t i = 0; i < names.count && !result; i++) {
		char *name = names.items[i], *dot = strrchr(name, '.');

		if (!text_starts_with(name, PREFIX) || !dot || strcmp(dot, ".json") != 0)
			continue;
		*dot = '\0';
		result = recover(folder, name + strlen(PREFIX), restored, steered, error);
	}
	strings_free(&names);
	return result;
}
