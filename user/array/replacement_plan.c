// SPDX-License-Identifier: MIT
/* The steps of a replacement, and the wait between them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "array/health_review.h"
#include "array/replacement.h"
#include "array/wipe.h"

static int check_again(const struct step *step, struct error *error)
{
	const struct replacement *replacement = step->context;

	return wipe_check_resumed(&replacement->new_drive, replacement->stored.begun_ms,
				  &(bool){ false }, error);
}

static void add_wipe(const struct replacement *replacement, struct plan *plan)
{
	if (!replacement->has_begun_wipe) {
		plan->drives = &replacement->new_drive;
		plan->drive_count = 1;
		plan_wipe(plan, &replacement->new_drive, replacement->stored.begun_ms);
		return;
	}
	plan_wipe_again(plan, &replacement->new_drive);
	plan->steps[plan->count - 1].before = check_again;
	plan->steps[plan->count - 1].context = (void *)replacement;
}

void replacement_plan_start(const struct replacement *replacement, struct plan *plan)
{
	const char *array = plan_text(plan, "/dev/%s", replacement->array);
	const char *new_drive = replacement->new_drive.drive.node;
	const struct drive_status *old = &replacement->old;
	struct step step = { .id = "add",
			     .subject = replacement->array,
			     .effect = EFFECT_DESTROYS_DATA };

	if (replacement->other_volumes[0])
		plan_note(plan, "drive-shared", SEVERITY_WARNING, old->name,
			  "Do not pull the drive until those volumes have been moved too.",
			  "The drive of %s also has %s.", old->name, replacement->other_volumes);
	if (!replacement->has_joined) {
		health_review(&replacement->new_drive, 1, plan);
		add_wipe(replacement, plan);
		step.suspends_array = true;
		plan_add_run(plan, &step, WORDS("mdadm", array, "--add-spare", new_drive), NULL);
		step.suspends_array = false;
	}
	step.effect = EFFECT_LIVE;
	step.id = replacement->copies_old ? "copy" : "fail";
	if (replacement->copies_old && !replacement->has_taken_over)
		plan_add_run(plan, &step,
			     WORDS("mdadm", array, "--replace",
				   plan_text(plan, "/dev/%s", old->name), "--with", new_drive),
			     NULL);
	else if (replacement->is_old_listed && old->has_vanished)
		plan_add_run(plan, &step, WORDS("mdadm", array, "--fail", old->name), NULL);
	else if (!strcmp(old->role, member_role_name(MEMBER_REBUILDING)))
		plan_refuse(
			plan, -EBUSY, "array-busy",
			"%s is being rebuilt: wait until that has ended, or fail it with mdadm first",
			old->name);
}

/* The kernel refuses to remove a member that has a slot, so this can never lose a copy. */
void replacement_plan_removal(const struct replacement *replacement, struct plan *plan)
{
	if (replacement->is_old_listed)
		plan_add_run(plan,
			     &(struct step){ .id = "remove",
					     .subject = replacement->array,
					     .suspends_array = true,
					     .is_extra = true },
			     WORDS("mdadm", plan_text(plan, "/dev/%s", replacement->array),
				   "--remove", replacement->old.name),
			     NULL);
}

int replacement_poll(const struct replacement *replacement, struct array_health *health,
		     struct error *error)
{
	int md = open(path_of("/sys/block/%s/md", replacement->array).text,
		      O_PATH | O_DIRECTORY | O_CLOEXEC);
	int result = array_health_read_at(md, health);
	const struct array_member *old = array_find_member(health, replacement->old.name);
	const struct array_member *new_drive =
		array_find_member(health, replacement->new_drive.drive.name);

	if (md >= 0)
		close(md);
	if (result)
		return error_set(error, result, "array-stopped", "%s has been stopped",
				 replacement->array);
	if (!new_drive || new_drive->role == MEMBER_FAULTY || new_drive->has_vanished)
		return error_set(error, -EIO, "copy-failed", "%s has failed, so %s stays in %s",
				 replacement->new_drive.drive.name, replacement->old.name,
				 replacement->array);
	if (!replacement->is_old_listed || !old || old->slot == NO_SLOT)
		return 0;
	if (old->role == MEMBER_REBUILDING)
		return error_set(error, -EBUSY, "copy-failed",
				 "md is now rebuilding onto %s, so it stays in %s", old->name,
				 replacement->array);
	return -EAGAIN;
}
