/* SPDX-License-Identifier: MIT */
/* The plan that takes this machine to a profile. */
#pragma once

#include "model/node.h"
#include "plan/journal.h"
#include "sys/host.h"
#include "tune/profile.h"

#define TUNING_JOURNAL "tuning"
#define SAVED_PROFILE "tune.conf"
#define TUNE_UNIT "nvmescope-tune.service"

struct tuning {
	const struct profile *profile;
	const struct host *host;
	const struct node *node;
	const struct journal *journal;
	bool avoids_freezing;
	struct plan *plan;
};

/* Every step is an extra: one setting that fails does not hold up the others. */
void tuning_plan(const struct tuning *tuning);
/* Saves the profile for verify and the next apply, and with `persists` applies it at each boot. */
void tuning_plan_keeping(const struct tuning *tuning, bool persists);

/* The parts of tuning_plan(). */
void tuning_plan_disks(const struct tuning *tuning);
void tuning_plan_node(const struct tuning *tuning);

/* An attribute in the disk's directory, skipped if the name passes to another disk. */
struct step disk_setting(struct plan *plan, const struct disk *disk, const char *attribute,
			 const char *value);
/*
 * For a setting that is now left alone, because changing it does harm. If it is still as an earlier
 * apply left it, this gives the value from before; otherwise NULL.
 */
const char *tuning_value_to_restore(const struct tuning *tuning, const struct step *step);
/* Adds the step with that value, if there is one. */
void tuning_restore(const struct tuning *tuning, struct step step);
/* For the NVMe subsystem of that name in sysfs. `policy` is one of PATH_POLICIES. */
void plan_path_policy(struct plan *plan, const char *subsystem, const char *policy);
