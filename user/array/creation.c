// SPDX-License-Identifier: MIT
#include "array/creation.h"

#include <ctype.h>
#include <glib.h>
#include <inttypes.h>
#include <libmount.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/child.h"
#include "util/clock.h"
#include "util/memory.h"

#define FSTAB "/etc/fstab"
/* inode64 and logbufs=8 are XFS's defaults, and noatime implies nodiratime. */
#define MOUNT_OPTIONS "noatime,logbsize=256k"
/*
 * Below this size, the allocation groups that mkfs.xfs makes on a stripe may be too small for its
 * log.
 */
#define SMALL_XFS_BYTES (1 << 30)

static const char *to_file_name(struct plan *plan, const char *text)
{
	char word[65];

	text_copy(word, sizeof(word), text);
	for (char *at = word; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '_';
	return plan_copy(plan, word);
}

void plan_wipe(struct plan *plan, const struct candidate *candidate, const char *state_dir)
{
	const struct drive *drive = &candidate->drive;
	struct step step = { .id = "save_ends", .subject = drive->name, .mode = 0700 };
	const char *copy;

	if (!candidate->contents.summary[0])
		return;
	step.path = state_dir;
	plan_add_dirs(plan, &step);
	step.path = plan_text(plan, "%s/wiped", state_dir);
	plan_add_dirs(plan, &step);
	copy = plan_text(plan, "%s/%s-%" PRIu64, step.path,
			 to_file_name(plan, drive->identity.serial[0] ? drive->identity.serial
								      : drive->name),
			 clock_ns(CLOCK_REALTIME) / (uint64_t)NS_PER_MS);
	for (int is_tail = 0; is_tail <= 1; is_tail++)
		plan_add_run(plan, &step,
			     WORDS("dd", plan_text(plan, "if=%s", drive->node),
				   plan_text(plan, "of=%s.%s", copy, is_tail ? "tail" : "head"),
				   plan_text(plan, "bs=%d", END_BYTES), "count=1",
				   plan_text(plan, "skip=%" PRIu64,
					     is_tail ? drive->size_bytes - END_BYTES : 0),
				   "iflag=skip_bytes,fullblock", "conv=excl,fsync", "status=none"),
			     NULL);
	step.id = "wipe";
	step.effect = EFFECT_DESTROYS_DATA;
	plan_add_run(plan, &step, WORDS("wipefs", "--all", "--quiet", drive->node), NULL);
	plan_note(plan, "data-given-up", SEVERITY_WARNING, drive->name,
		  "To keep the data, do not name this drive in --wipe.",
		  "%s holds %s, which will be lost.", drive->name, candidate->contents.summary);
}

/* mdadm writes four groups of eight digits. */
static const char *md_uuid(struct plan *plan, const char *uuid)
{
	return plan_text(plan, "%.8s:%.4s%.4s:%.4s%.4s:%.8s", uuid, uuid + 9, uuid + 14, uuid + 19,
			 uuid + 24, uuid + 28);
}

/* Nothing is left to mdadm's defaults, which change between its versions. */
static void add_array(struct plan *plan, const struct layout *layout, const struct raid_set *set)
{
	const struct layout_options *options = layout->options;
	const struct path node = raid_set_node(set);
	uint32_t count = set->member_count + set->spare_count;
	bool sizes_differ = false;

	plan_add_run(plan,
		     &(struct step){
			     .id = "array", .subject = set->name, .effect = EFFECT_DESTROYS_DATA },
		     WORDS("mdadm", "--create", node.text, "--metadata=1.2", "--level=10",
			   plan_text(plan, "--layout=n%u", options->copies),
			   plan_text(plan, "--chunk=%" PRIu64, options->chunk_kib),
			   options->has_bitmap ? "--bitmap=internal" : "--bitmap=none",
			   plan_text(plan, "--name=%s", set->name),
			   plan_text(plan, "--uuid=%s", md_uuid(plan, set->uuid)),
			   plan_text(plan, "--raid-devices=%u", set->member_count)),
		     WORDS("mdadm", "--stop", node.text));
	if (set->spare_count)
		plan_add_words(plan, WORDS(plan_text(plan, "--spare-devices=%u", set->spare_count)),
			       NULL);
	if (options->assumes_clean)
		plan_add_words(plan, WORDS("--assume-clean"), NULL);
	for (uint32_t i = 0; i < count; i++)
		sizes_differ |= set->drives[i].drive.size_bytes != set->drives[0].drive.size_bytes;
	/*
	 * --run skips all of mdadm's questions. Otherwise leave it out, so that mdadm's own checks
	 * back up ours.
	 */
	if (sizes_differ)
		plan_add_words(plan, WORDS("--run"), NULL);
	for (uint32_t i = 0; i < count; i++)
		plan_add_words(plan, WORDS(set->drives[i].drive.node), NULL);
}

static void add_line(struct plan *plan, const char *id, const char *subject, const char *path,
		     const char *line)
{
	plan_add(plan, &(struct step){ .kind = STEP_LINE,
				       .effect = EFFECT_NEXT_BOOT,
				       .id = id,
				       .subject = subject,
				       .path = path,
				       .value = line,
				       .mode = 0644 });
}

static bool was_wiped(const struct raid_set *set)
{
	for (uint32_t i = 0; i < set->member_count; i++)
		if (set->drives[i].contents.summary[0])
			return true;
	return false;
}

static void add_file_system(struct plan *plan, const struct layout *layout,
			    const struct raid_set *set)
{
	const struct path node = raid_set_node(set), target = raid_set_mount(layout, set);
	g_autofree char *in_fstab = mnt_mangle(target.text);
	struct step step = { .id = "xfs", .subject = set->name, .effect = EFFECT_DESTROYS_DATA };

	memory_require(in_fstab);
	plan_require(plan, (struct precondition){ PRECONDITION_EMPTY, .path = target.text });
	plan_require(plan, (struct precondition){ PRECONDITION_UNLISTED, FSTAB, in_fstab });
	/* -K: discarding a new array gains nothing, and can take long. */
	plan_add_run(plan, &step,
		     WORDS("mkfs.xfs", was_wiped(set) ? "-qKf" : "-qK", "-d",
			   plan_text(plan, "su=%" PRIu64 "k,sw=%u%s", layout->options->chunk_kib,
				     set->member_count / layout->options->copies,
				     set->usable_bytes < SMALL_XFS_BYTES ? ",agcount=4" : ""),
			   "-m", plan_text(plan, "uuid=%s", set->fs_uuid), "-L", set->name,
			   node.text),
		     NULL);
	step = (struct step){
		.id = "mount", .subject = set->name, .path = target.text, .mode = 0755
	};
	plan_add_dirs(plan, &step);
	plan_add_run(plan, &step,
		     WORDS("mount", "-t", "xfs", "-o", MOUNT_OPTIONS, node.text, target.text),
		     WORDS("umount", target.text));
	/* nofail: the node must still boot when an array is lost, so that it can be repaired. */
	add_line(plan, "fstab", set->name, FSTAB,
		 plan_text(plan, "UUID=%s %s xfs " MOUNT_OPTIONS ",nofail 0 0", set->fs_uuid,
			   in_fstab));
}

bool creation_shares_spares(const struct layout *layout)
{
	return layout->set_count > 1 && layout->spare_count;
}

/*
 * mdadm's monitor exits at once without a MAILADDR or PROGRAM, and reads its configuration only
 * when it starts.
 */
static void add_monitor(struct plan *plan, const char *configuration)
{
	struct error listed;

	if (!precondition_check(
		    &(struct precondition){ PRECONDITION_UNLISTED, configuration, "MAILADDR" },
		    &listed) &&
	    !precondition_check(
		    &(struct precondition){ PRECONDITION_UNLISTED, configuration, "PROGRAM" },
		    &listed))
		add_line(plan, "mdadm_conf", "monitor", configuration, "MAILADDR root");
	if (!access("/run/systemd/system", F_OK))
		plan_add_run(
			plan,
			&(struct step){ .id = "monitor", .subject = "monitor", .is_extra = true },
			WORDS("systemctl", "restart", "mdmonitor.service"), NULL);
}

/*
 * From 6.19, md stores the logical block size in a field that earlier kernels require to be zero.
 */
void creation_note_kernel(const char *release, const char *name, struct plan *plan)
{
	if (strverscmp(release, "6.19") < 0)
		return;
	plan_note(
		plan, "needs-new-kernel", SEVERITY_WARNING, name,
		"If the node may have to boot an older kernel, build the arrays under that kernel.",
		"Arrays that are made under Linux %s do not assemble under 6.18 or earlier.",
		release);
}

static void note_boot(const char *name, const char *configuration, struct plan *plan)
{
	struct utsname system;

	if (!uname(&system))
		creation_note_kernel(system.release, name, plan);
	if (child_is_installed("/usr/sbin/update-initramfs"))
		plan_note(
			plan, "initramfs", SEVERITY_INFO, name,
			"Otherwise a boot may assemble the arrays under other names.",
			"The initramfs has its own copy of %s: run 'update-initramfs -u' afterwards.",
			configuration);
}

void creation_plan(const struct layout *layout, const char *state_dir, struct plan *plan)
{
	const char *configuration =
		access("/etc/mdadm", F_OK) ? "/etc/mdadm.conf" : "/etc/mdadm/mdadm.conf";

	plan->drives = layout->drives;
	plan->drive_count = layout->drive_count;
	layout_review(layout, plan);
	note_boot(layout->options->name, configuration, plan);
	for (const struct raid_set *set = layout->sets; set < layout->sets + layout->set_count;
	     set++) {
		const struct path node = raid_set_node(set);

		plan_require(plan, (struct precondition){ PRECONDITION_ABSENT, .path = node.text });
		plan_require(plan, (struct precondition){ PRECONDITION_UNLISTED, configuration,
							  node.text });
		for (uint32_t i = 0; i < set->member_count + set->spare_count; i++)
			plan_wipe(plan, &set->drives[i], state_dir);
		add_array(plan, layout, set);
		add_line(plan, "mdadm_conf", set->name, configuration,
			 plan_text(plan, "ARRAY %s metadata=1.2 UUID=%s spare-group=%s", node.text,
				   md_uuid(plan, set->uuid), layout->options->name));
		if (layout->options->mount_dir)
			add_file_system(plan, layout, set);
	}
	if (creation_shares_spares(layout))
		add_monitor(plan, configuration);
}
