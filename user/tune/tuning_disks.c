// SPDX-License-Identifier: MIT
/* The settings of drives, arrays and multipath namespaces. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "plan/attribute.h"
#include "sys/sysfs.h"
#include "trace/drain.h"
#include "tune/tuning.h"
#include "util/file.h"
#include "util/parse.h"

#define ZONED_SCHEDULER "mq-deadline"

struct step disk_setting(struct plan *plan, const struct disk *disk, const char *attribute,
			 const char *value)
{
	return (struct step){
		.kind = STEP_SET,
		.id = strrchr(attribute, '/') + 1,
		.subject = disk->name,
		.path = plan_text(plan, "/sys/block/%s/%s", disk->name, attribute),
		.value = value,
		.identity_check_path = plan_text(plan, "/sys/block/%s/diskseq", disk->name),
		.identity_check = plan_text(plan, "%" PRIu64, disk->state.diskseq),
	};
}

static struct step tunable_setting(const struct tuning *tuning, const struct disk *disk,
				   const char *attribute, enum tunable tunable, const char *value)
{
	struct step step = disk_setting(tuning->plan, disk, attribute, value);

	step.effect = attribute_freezes_queue(step.path) ? EFFECT_FREEZES_QUEUE : EFFECT_LIVE;
	step.id = tunable_key(tunable);
	step.is_extra = true;
	return step;
}

static void add_number(const struct tuning *tuning, const struct disk *disk, const char *attribute,
		       enum tunable tunable)
{
	const struct goal *goal = &tuning->profile->goals[tunable];
	const struct step step = tunable_setting(tuning, disk, attribute, tunable,
						 plan_text(tuning->plan, "%" PRIu64, goal->number));

	if (goal->old_default)
		tuning_restore(tuning, step);
	else if (goal->is_set && sysfs_exists(AT_FDCWD, step.path))
		plan_add(tuning->plan, &step);
}

static void add_collateral(struct step *step, const char *path)
{
	char value[64];

	if (attribute_read(path, value, sizeof(value)))
		return;
	strings_add(&step->collateral, path);
	strings_add(&step->collateral, value);
}

static bool is_offered(const char *menu, const char *scheduler)
{
	struct path copy = path_of("%s", menu);
	char *rest = copy.text, *choice;

	while ((choice = strsep(&rest, " []")))
		if (!strcmp(choice, scheduler))
			return true;
	/* The kernel loads these two on demand. */
	return !strcmp(scheduler, "kyber") || !strcmp(scheduler, "bfq");
}

/* Returns NULL to leave it alone. Before Linux 6.10, only mq-deadline orders a zone's writes. */
static const char *choose_scheduler(const struct tuning *tuning, const struct disk *disk,
				    const struct step *step, const char *menu)
{
	if (disk_is_zoned(disk) && strcmp(step->value, ZONED_SCHEDULER) != 0) {
		const char *earlier = tuning_value_to_restore(tuning, step);

		plan_note(
			tuning->plan, "zoned-drive", SEVERITY_INFO, disk->name,
			"Nothing to do: the kernel chooses a scheduler that keeps its writes in order.",
			"%s is zoned, and does not get the scheduler %s: writes that reach it out of order fail.",
			disk->name, step->value);
		return earlier && !strcmp(earlier, ZONED_SCHEDULER) ? earlier : NULL;
	}
	if (is_offered(menu, step->value))
		return step->value;
	plan_note(tuning->plan, "no-such-scheduler", SEVERITY_INFO, disk->name,
		  "Its scheduler is left alone.", "%s does not offer the scheduler %s.", disk->name,
		  step->value);
	return NULL;
}

/* A new scheduler resets nr_requests, and the old one's own settings go with it. */
static void add_scheduler_collateral(struct step *step)
{
	const struct path queue = path_of("/sys/block/%s/queue", step->subject);
	struct strings names;

	add_collateral(step, path_of("%s/nr_requests", queue.text).text);
	sysfs_list(AT_FDCWD, path_of("%s/iosched", queue.text).text, &names);
	for (size_t i = 0; i < names.count; i++)
		add_collateral(step, path_of("%s/iosched/%s", queue.text, names.items[i]).text);
	strings_free(&names);
}

/* Returns NULL if there is nothing to add. `now` is the attribute as it was read. */
static struct step *add_queue_step(struct plan *plan, struct step step, const char *now)
{
	if (!step.value || !now[0])
		return NULL;
	step.old = now;
	step.outcome = strcmp(now, step.value) ? OUTCOME_PLANNED : OUTCOME_UNCHANGED;
	return plan_append(plan, &step);
}

static bool would_change(const struct step *step, const char *now)
{
	return step->value && now[0] && strcmp(now, step->value) != 0;
}

static void report_unresponsive(struct plan *plan, const char *name, const char *why)
{
	plan_note(
		plan, "drive-unresponsive", SEVERITY_WARNING, name,
		"Find out why with 'nvmescope diagnose', and apply again once the drive responds.",
		"%s, so its queue's settings are left alone.", why);
}

/* If the drive cannot be checked, its steps are still shown, and the executor refuses them. */
static bool is_hung(struct plan *plan, const char *name)
{
	struct error why;
	int result = drain_check(name, &why);

	if (result == -EHOSTDOWN)
		report_unresponsive(plan, name, why.text);
	else if (result && !findings_find(&plan->notes, "drive-unchecked"))
		plan_note(
			plan, "drive-unchecked", SEVERITY_INFO, name,
			"'tune apply' does not freeze a queue that it cannot check. --live-only leaves those steps out.",
			"nvmescope %s.", why.text);
	return result == -EHOSTDOWN;
}

static void tune_queue(const struct tuning *tuning, const struct disk *disk)
{
	const bool is_nvme = disk_is_nvme_flash(disk);
	const enum tunable tunable = is_nvme ? TUNE_SCHEDULER : TUNE_ROTATING_SCHEDULER;
	const struct goal *goals = tuning->profile->goals;
	struct step scheduler =
		tunable_setting(tuning, disk, "queue/scheduler", tunable, goals[tunable].word);
	struct step affinity = tunable_setting(tuning, disk, "queue/rq_affinity", TUNE_RQ_AFFINITY,
					       goals[TUNE_RQ_AFFINITY].word);
	char scheduler_now[256], affinity_now[16];
	struct step *added;

	if (disk->is_partial ||
	    attribute_read(scheduler.path, scheduler_now, sizeof(scheduler_now)) == -EWOULDBLOCK ||
	    attribute_read(affinity.path, affinity_now, sizeof(affinity_now)) == -EWOULDBLOCK) {
		report_unresponsive(tuning->plan, disk->name,
				    path_of("%s does not answer", disk->name).text);
		return;
	}
	scheduler.value = goals[tunable].is_set && !tuning->node->facts.has_tuned
				  ? choose_scheduler(tuning, disk, &scheduler, scheduler_now)
				  : NULL;
	attribute_to_writable(scheduler_now);
	if (!is_nvme || !goals[TUNE_RQ_AFFINITY].is_set)
		affinity.value = NULL;
	if ((would_change(&scheduler, scheduler_now) || would_change(&affinity, affinity_now)) &&
	    is_hung(tuning->plan, disk->name))
		return;
	added = add_queue_step(tuning->plan, scheduler, scheduler_now);
	if (added && added->outcome == OUTCOME_PLANNED)
		add_scheduler_collateral(added);
	add_queue_step(tuning->plan, affinity, affinity_now);
}

/* md's minimum overrides its maximum, so the default minimum would lift a lower cap. */
static bool lifts_speed_cap(const struct tuning *tuning, const struct disk *array)
{
	const struct goal *goals = tuning->profile->goals;
	const uint64_t least = goals[TUNE_SYNC_SPEED_MIN].number;
	char text[32];
	uint64_t cap;

	if (goals[TUNE_SYNC_SPEED_MAX].is_set ||
	    least != profile_default().goals[TUNE_SYNC_SPEED_MIN].number)
		return false;
	sysfs_read(AT_FDCWD, path_of("/sys/block/%s/md/sync_speed_max", array->name).text, text,
		   sizeof(text));
	text[strcspn(text, " ")] = '\0';
	if (parse_u64(text, &cap) || cap >= least)
		return false;
	plan_note(tuning->plan, "sync-speed-capped", SEVERITY_INFO, array->name,
		  "To set the minimum, give --sync-speed-max too.",
		  "%s syncs at no more than %" PRIu64 " KiB/s. A minimum of %" PRIu64
		  " would override that limit, so it is not set.",
		  array->name, cap, least);
	return true;
}

/* A minimum sync speed takes bandwidth from applications, which rotating disks cannot spare. */
static void tune_sync_speeds(const struct tuning *tuning, const struct disk *array)
{
	for (size_t i = 0; i < array->members.count; i++) {
		const struct disk *member = host_find(tuning->host, array->members.items[i]);

		if (member && member->rotational)
			return;
	}
	if (lifts_speed_cap(tuning, array))
		tuning_restore(tuning, tunable_setting(tuning, array, "md/sync_speed_min",
						       TUNE_SYNC_SPEED_MIN, NULL));
	else
		add_number(tuning, array, "md/sync_speed_min", TUNE_SYNC_SPEED_MIN);
	add_number(tuning, array, "md/sync_speed_max", TUNE_SYNC_SPEED_MAX);
}

static struct step path_policy_setting(struct plan *plan, const char *subsystem)
{
	struct step step = {
		.kind = STEP_SET,
		.id = tunable_key(TUNE_MULTIPATH_POLICY),
		.subject = subsystem,
		.path = plan_text(plan, "/sys/class/nvme-subsystem/%s/iopolicy", subsystem),
		.identity_check_path =
			plan_text(plan, "/sys/class/nvme-subsystem/%s/subsysnqn", subsystem),
		.is_extra = true,
	};
	char nqn[256];

	sysfs_read(AT_FDCWD, step.identity_check_path, nqn, sizeof(nqn));
	step.identity_check = plan_copy(plan, nqn);
	return step;
}

/* A policy other than numa was chosen, by a vendor's udev rule or by whoever connected. */
static const char *auto_path_policy(const char *found)
{
	return strcmp(found, "numa") ? found : "round-robin";
}

void plan_path_policy(struct plan *plan, const char *subsystem, const char *policy)
{
	struct step step = path_policy_setting(plan, subsystem);
	char now[32];

	if (sysfs_read(AT_FDCWD, step.path, now, sizeof(now)))
		return;
	step.value = strcmp(policy, AUTO_PATH_POLICY) ? policy : auto_path_policy(now);
	plan_add(plan, &step);
}

/* "auto" decides by the policy that the subsystem had before any apply. */
static void tune_subsystem(const struct tuning *tuning, const char *subsystem, const char *policy)
{
	const struct step step = path_policy_setting(tuning->plan, subsystem);
	const char *earlier =
		strcmp(policy, AUTO_PATH_POLICY) ? NULL : tuning_value_to_restore(tuning, &step);

	plan_path_policy(tuning->plan, subsystem, earlier ? auto_path_policy(earlier) : policy);
}

static void tune_paths(const struct tuning *tuning)
{
	const struct goal *goal = &tuning->profile->goals[TUNE_MULTIPATH_POLICY];
	struct strings seen = { 0 };

	if (!goal->is_set)
		return;
	FOR_EACH_DRIVE(drive, tuning->node) {
		char subsystem[DISK_NAME_SIZE];

		if (!drive->disk->is_path || disk_is_pcie(drive->disk) ||
		    sysfs_link_part(AT_FDCWD,
				    path_of("/sys/block/%s/device", drive->disk->device).text, 0,
				    subsystem, sizeof(subsystem)) ||
		    strings_contain(&seen, subsystem))
			continue;
		strings_add(&seen, subsystem);
		tune_subsystem(tuning, subsystem, goal->word);
	}
	strings_free(&seen);
}

void tuning_plan_disks(const struct tuning *tuning)
{
	const bool has_tuned = tuning->node->facts.has_tuned;

	FOR_EACH_DRIVE(drive, tuning->node)
		if (!tuning->avoids_freezing &&
		    (disk_is_nvme_flash(drive->disk) || disk_is_spinning(drive->disk)))
			tune_queue(tuning, drive->disk);
	FOR_EACH_DEVICE(device, tuning->node) {
		const struct disk *disk = device->disk;
		bool is_array = disk->kind == DISK_MD && disk->state.level[0];
		bool is_namespace = g_str_has_prefix(disk->name, "nvme") && !disk->is_path;

		/* The same value as queue/read_ahead_kb, without the freeze. */
		if ((is_array || is_namespace) && !has_tuned)
			add_number(tuning, disk, "bdi/read_ahead_kb",
				   is_array ? TUNE_ARRAY_READ_AHEAD : TUNE_READ_AHEAD);
		if (is_array && disk->state.sync_action[0])
			tune_sync_speeds(tuning, disk);
	}
	tune_paths(tuning);
	if (has_tuned)
		plan_note(
			tuning->plan, "tuned", SEVERITY_INFO, "tuned",
			"Set them in tuned's profile, or stop tuned.",
			"tuned is running and sets schedulers and read-ahead, so those are left alone.");
}
