// SPDX-License-Identifier: MIT
/* The settings of drives, arrays and multipath namespaces. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "host/sysfs.h"
#include "provision/tuning.h"

struct step disk_setting(struct plan *plan, const struct disk *disk, const char *attribute,
			 const char *value)
{
	return (struct step){
		.kind = STEP_SET,
		.id = strrchr(attribute, '/') + 1,
		.subject = disk->name,
		.path = plan_text(plan, "/sys/block/%s/%s", disk->name, attribute),
		.value = value,
		.witness_path = plan_text(plan, "/sys/block/%s/diskseq", disk->name),
		.witness = plan_text(plan, "%" PRIu64, disk->state.diskseq),
	};
}

static struct step *add_setting(const struct tuning *tuning, const struct disk *disk,
				const char *attribute, enum tunable tunable, const char *value)
{
	struct step step = disk_setting(tuning->plan, disk, attribute, value);

	/* From Linux 6.11, a write to any of these freezes the queue. */
	step.effect = text_starts_with(attribute, "queue/") ? EFFECT_FREEZES_QUEUE : EFFECT_LIVE;
	step.id = tunable_key(tunable);
	step.is_extra = true;
	return sysfs_exists(AT_FDCWD, step.path) ? plan_add(tuning->plan, &step) : NULL;
}

static void add_number(const struct tuning *tuning, const struct disk *disk, const char *attribute,
		       enum tunable tunable)
{
	const struct goal *goal = &tuning->profile->goals[tunable];

	if (goal->is_set)
		add_setting(tuning, disk, attribute, tunable,
			    path_of("%" PRIu64, goal->number).text);
}

static void add_collateral(struct plan *plan, struct step *step, const char *path)
{
	char value[64];

	if (!sysfs_read(AT_FDCWD, path, value, sizeof(value)))
		plan_check(plan,
			   strings_add(&step->collateral, path) ||
				   strings_add(&step->collateral, value),
			   NULL);
}

static bool is_offered(const struct disk *disk, const char *scheduler)
{
	char choices[256], *rest = choices, *choice;

	sysfs_read(AT_FDCWD, path_of("/sys/block/%s/queue/scheduler", disk->name).text, choices,
		   sizeof(choices));
	while ((choice = strsep(&rest, " []")))
		if (!strcmp(choice, scheduler))
			return true;
	/* The kernel loads these two on demand. */
	return !strcmp(scheduler, "kyber") || !strcmp(scheduler, "bfq");
}

/* A new scheduler resets nr_requests, and the old one's own settings go with it. */
static void add_scheduler(const struct tuning *tuning, const struct disk *disk,
			  const struct goal *goal)
{
	const struct path queue = path_of("/sys/block/%s/queue", disk->name);
	struct strings names;
	struct step *step;

	if (!is_offered(disk, goal->word)) {
		plan_note(tuning->plan, "no-such-scheduler", SEVERITY_INFO, disk->name,
			  "Its scheduler is left alone.", "%s does not offer the scheduler %s.",
			  disk->name, goal->word);
		return;
	}
	step = add_setting(tuning, disk, "queue/scheduler",
			   (enum tunable)(goal - tuning->profile->goals), goal->word);
	if (!step || step->outcome != OUTCOME_PLANNED)
		return;
	add_collateral(tuning->plan, step, path_of("%s/nr_requests", queue.text).text);
	sysfs_list(AT_FDCWD, path_of("%s/iosched", queue.text).text, &names);
	for (size_t i = 0; i < names.count; i++)
		add_collateral(tuning->plan, step,
			       path_of("%s/iosched/%s", queue.text, names.items[i]).text);
	strings_free(&names);
}

static bool can_freeze(const struct tuning *tuning, const struct stocked_drive *drive)
{
	const char *name = drive->disk->name;
	struct error why;

	if (drive->disk->is_partial)
		error_set(&why, 0, "The settings of %s are locked, and are left alone", name);
	else if (!drive_check_responsive(name, &why))
		return true;
	plan_note(tuning->plan, "drive-unresponsive", SEVERITY_WARNING, name,
		  "Find out why with 'nvmescope diagnose', and apply again once it answers.", "%s.",
		  why.text);
	return false;
}

static void tune_drive(const struct tuning *tuning, const struct stocked_drive *drive)
{
	const struct disk *disk = drive->disk;
	bool is_nvme = disk_is_nvme_flash(disk);
	const struct goal *scheduler =
		&tuning->profile->goals[is_nvme ? TUNE_SCHEDULER : TUNE_ROTATING_SCHEDULER];

	if (tuning->avoids_freezing || !(is_nvme || disk_is_spinning(disk)) ||
	    !can_freeze(tuning, drive))
		return;
	if (scheduler->is_set && !tuning->inventory->has_tuned)
		add_scheduler(tuning, disk, scheduler);
	if (is_nvme)
		add_number(tuning, disk, "queue/rq_affinity", TUNE_RQ_AFFINITY);
}

/* The least speed is taken from the foreground, which rotating disks cannot afford. */
static void tune_sync_speeds(const struct tuning *tuning, const struct disk *array)
{
	const struct host *host = &tuning->inventory->host;

	for (size_t i = 0; i < array->members.count; i++) {
		const struct disk *member = host_find(host, array->members.items[i]);

		if (member && member->rotational)
			return;
	}
	add_number(tuning, array, "md/sync_speed_min", TUNE_SYNC_SPEED_MIN);
	add_number(tuning, array, "md/sync_speed_max", TUNE_SYNC_SPEED_MAX);
}

void plan_path_policy(struct plan *plan, const char *subsystem, const char *policy)
{
	struct step step = {
		.kind = STEP_SET,
		.id = tunable_key(TUNE_MULTIPATH_POLICY),
		.subject = subsystem,
		.path = plan_text(plan, "/sys/class/nvme-subsystem/%s/iopolicy", subsystem),
		.value = policy,
		.witness_path =
			plan_text(plan, "/sys/class/nvme-subsystem/%s/subsysnqn", subsystem),
		.is_extra = true,
	};
	char nqn[256];

	sysfs_read(AT_FDCWD, step.witness_path, nqn, sizeof(nqn));
	step.witness = nqn;
	if (sysfs_exists(AT_FDCWD, step.path))
		plan_add(plan, &step);
}

static void tune_paths(const struct tuning *tuning)
{
	const struct goal *goal = &tuning->profile->goals[TUNE_MULTIPATH_POLICY];
	struct strings seen = { 0 };

	for (size_t i = 0; goal->is_set && i < tuning->inventory->drive_count; i++) {
		const struct stocked_drive *drive = &tuning->inventory->drives[i];
		char subsystem[DISK_NAME_SIZE];

		if (!drive->disk->is_path || drive->is_pcie ||
		    sysfs_link_part(AT_FDCWD,
				    path_of("/sys/block/%s/device", drive->disk->device).text, 0,
				    subsystem, sizeof(subsystem)) ||
		    strings_contain(&seen, subsystem))
			continue;
		plan_check(tuning->plan, strings_add(&seen, subsystem), NULL);
		plan_path_policy(tuning->plan, subsystem, goal->word);
	}
	strings_free(&seen);
}

void tuning_plan_disks(const struct tuning *tuning)
{
	const struct inventory *inventory = tuning->inventory;

	for (size_t i = 0; i < inventory->drive_count; i++)
		tune_drive(tuning, &inventory->drives[i]);
	for (size_t i = 0; i < inventory->host.disk_count; i++) {
		const struct disk *disk = inventory->host.disks[i];
		bool is_array = disk->kind == DISK_MD && disk->state.level[0];
		bool is_namespace = text_starts_with(disk->name, "nvme") && !disk->is_path;

		/* The same value as queue/read_ahead_kb, without the freeze. */
		if ((is_array || is_namespace) && !inventory->has_tuned)
			add_number(tuning, disk, "bdi/read_ahead_kb",
				   is_array ? TUNE_ARRAY_READ_AHEAD : TUNE_READ_AHEAD);
		if (is_array && disk->state.sync_action[0])
			tune_sync_speeds(tuning, disk);
	}
	tune_paths(tuning);
	if (inventory->has_tuned)
		plan_note(
			tuning->plan, "tuned", SEVERITY_INFO, "tuned",
			"Set them in its profile, or stop it.",
			"tuned is running and sets schedulers and read-ahead, so those are left alone.");
}
