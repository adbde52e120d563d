// SPDX-License-Identifier: MIT
/* Each array's redundancy, geometry and members, and the XFS on it. */
#include <errno.h>
#include <string.h>

#include "checks/array_findings.h"
#include "checks/audit.h"

#define UNEVEN_WEAR_RATIO 2
#define UNEVEN_WEAR_BYTES 10e12
#define BEST_LOG_BUFFER_BYTES (256 << 10)

static struct finding about(const char *id, enum severity severity, const struct md_array *array)
{
	struct finding finding = audit_finding(id, severity, array->name);

	WRITE(finding.command, "mdadm --detail /dev/%s", shell_word(array->name).text);
	return finding;
}

static void check_settings(struct audit *audit, const struct md_array *array,
			   const struct array_settings *settings)
{
	bool is_mirror = array_level_is_mirror(array->level);
	struct finding bitmap = about("no-bitmap", SEVERITY_WARNING, array);
	struct finding mismatch =
		about("mismatches", is_mirror ? SEVERITY_INFO : SEVERITY_WARNING, array);

	WRITE(bitmap.evidence,
	      "%s has no write-intent bitmap, so after a crash it resyncs from end to end.",
	      array->name);
	/* mdadm refuses --grow for an array in a container, and only Intel's format has a bitmap.
	 */
	if (array->container[0])
		WRITE(bitmap.remedy,
		      "With IMSM metadata: stop it, run 'mdadm --update-subarray=INDEX --update=bitmap /dev/%s' with the index that 'mdadm --detail' shows, and assemble it again. Then check /proc/mdstat: on Linux 7, mdadm may start it without the bitmap.",
		      shell_word(array->container).text);
	else
		WRITE(bitmap.remedy, "Add one with 'mdadm --grow /dev/%s --bitmap=internal'.",
		      shell_word(array->name).text);
	WRITE(bitmap.remedy, " Scattered writes get a little slower.");
	if (array_level_is_redundant(array->level) && !strcmp(settings->crash_policy, "resync"))
		audit_report(audit, &bitmap);

	WRITE(mismatch.evidence, "The last check of %s found up to %s that disagree.%s",
	      array->name, counted(settings->mismatches, "sector").text,
	      is_mirror
		      ? " On a mirror, swap, direct I/O and --assume-clean can cause that harmlessly."
		      : "");
	WRITE(mismatch.remedy,
	      "Look for drive errors first. A repair makes the copies agree, but cannot know which was right.");
	if (settings->mismatches)
		audit_report(audit, &mismatch);
}

static void check_geometry(struct audit *audit, const struct md_array *array)
{
	struct finding finding = about("uneven-mirrors", SEVERITY_INFO, array);

	if (array->near_copies < 2 || array->health.slots % array->near_copies == 0)
		return;
	WRITE(finding.evidence,
	      "%s keeps %u copies on %u members, so each shares data with both its neighbours, and more second failures lose data.",
	      array->name, array->near_copies, array->health.slots);
	WRITE(finding.remedy,
	      "When it is next built, use a multiple of %u members, and keep the rest as spares.",
	      array->near_copies);
	audit_report(audit, &finding);
}

static bool is_member(const struct md_array *array, const struct inventory_drive *drive)
{
	for (size_t i = 0; i < array->health.member_count; i++)
		if (array->health.members[i].role == MEMBER_ACTIVE &&
		    !strcmp(array->health.members[i].device, drive->disk->device))
			return true;
	return false;
}

static void check_even_wear(struct audit *audit, const struct md_array *array)
{
	const struct inventory_drive *drives = audit->inventory->drives, *least = NULL,
				     *most = NULL;
	struct finding finding = about("uneven-wear", SEVERITY_INFO, array);

	for (const struct inventory_drive *at = drives; at < drives + audit->inventory->drive_count;
	     at++) {
		if (!at->is_pcie || at->wear_failure.text[0] || !is_member(array, at))
			continue;
		if (!least || at->wear.written_bytes < least->wear.written_bytes)
			least = at;
		if (!most || at->wear.written_bytes > most->wear.written_bytes)
			most = at;
	}
	if (!most || most->wear.written_bytes < UNEVEN_WEAR_RATIO * least->wear.written_bytes ||
	    most->wear.written_bytes - least->wear.written_bytes < UNEVEN_WEAR_BYTES)
		return;
	WRITE(finding.evidence,
	      "In %s, %s has been written %.1f TB and %s only %.1f TB. They may differ in speed, and will wear out apart.",
	      array->name, most->disk->device, most->wear.written_bytes / 1e12, least->disk->device,
	      least->wear.written_bytes / 1e12);
	WRITE(finding.remedy,
	      "None, if one was replaced or used before. Allow for it when you compare them.");
	audit_report(audit, &finding);
}

static void check_numa(struct audit *audit, const struct md_array *array)
{
	struct finding finding = about("array-spans-numa", SEVERITY_INFO, array);
	struct strings nodes = { 0 };

	for (size_t i = 0; i < audit->inventory->drive_count; i++) {
		const struct inventory_drive *drive = &audit->inventory->drives[i];

		if (drive->pci.numa_node >= 0 && is_member(array, drive))
			audit_collect(audit, &nodes,
				      format_count((uint64_t)drive->pci.numa_node).text);
	}
	WRITE(finding.evidence,
	      "%s has members on the NUMA nodes %s, so some of its I/O crosses between them wherever it is submitted.",
	      array->name, listed(&nodes).text);
	WRITE(finding.remedy,
	      "None, if its mirrors are meant to span them. Otherwise build one array per node.");
	if (nodes.count > 1)
		audit_report(audit, &finding);
	strings_free(&nodes);
}

/* The members that one stripe's data is spread over; 0 if there is no one right answer. */
static uint32_t data_members(const struct md_array *array)
{
	uint32_t slots = array->health.slots;

	if (!strcmp(array->level, "raid0"))
		return slots;
	if (!strcmp(array->level, "raid4") || !strcmp(array->level, "raid5"))
		return slots > 1 ? slots - 1 : 0;
	if (!strcmp(array->level, "raid6"))
		return slots > 2 ? slots - 2 : 0;
	if (array->near_copies && array->far_copies == 1 && slots % array->near_copies == 0)
		return slots / array->near_copies;
	return 0;
}

static void check_alignment(struct audit *audit, const struct xfs_mount *mount,
			    const struct md_array *array, uint64_t chunk_bytes)
{
	struct finding finding = audit_finding("xfs-alignment", SEVERITY_WARNING, array->name);
	uint32_t members = data_members(array);

	if (!chunk_bytes || members < 2 ||
	    (mount->stripe_unit_bytes == chunk_bytes &&
	     mount->stripe_width_bytes == members * chunk_bytes))
		return;
	WRITE(finding.evidence, "%s has stripes of %u chunks of %s, but the XFS at %s ",
	      array->name, members, format_bytes((double)chunk_bytes).text, mount->target);
	if (mount->stripe_unit_bytes)
		WRITE(finding.evidence, "aligns to units of %s in stripes of %s.",
		      format_bytes((double)mount->stripe_unit_bytes).text,
		      format_bytes((double)mount->stripe_width_bytes).text);
	else
		WRITE(finding.evidence, "aligns to none.");
	WRITE(finding.evidence, " More of its I/O is split between members than need be.");
	WRITE(finding.remedy,
	      "Make it with 'mkfs.xfs -d su=%lluk,sw=%u'. If it has a stripe, the mount options sunit and swidth can change that for new files.",
	      (unsigned long long)chunk_bytes >> 10, members);
	WRITE(finding.command, "xfs_info %s", shell_word(mount->target).text);
	audit_report(audit, &finding);
}

/* inode64, logbufs=8 and nodiratime are left alone: they are defaults, or implied. */
static void check_mount_options(struct audit *audit, const struct xfs_mount *mount)
{
	struct finding finding = audit_finding("xfs-options", SEVERITY_INFO, mount->device);
	bool has_small_log = mount->log_buffer_bytes < BEST_LOG_BUFFER_BYTES;

	if (mount->has_noatime && !has_small_log)
		return;
	WRITE(finding.evidence, "The XFS at %s %s%s%s.", mount->target,
	      mount->has_noatime ? "" : "records access times, so reads cause writes",
	      !mount->has_noatime && has_small_log ? ", and " : "",
	      has_small_log ? "has small log buffers, which slow heavy metadata work" : "");
	WRITE(finding.remedy, "Mount it with noatime,logbsize=256k. The second takes an unmount.");
	WRITE(finding.command, "findmnt %s", shell_word(mount->target).text);
	audit_report(audit, &finding);
}

static void check_file_systems(struct audit *audit, const struct md_array *array,
			       uint64_t chunk_bytes)
{
	for (size_t i = 0; i < audit->inventory->mount_count; i++) {
		const struct xfs_mount *mount = &audit->inventory->mounts[i];

		if (strcmp(mount->device, array->name) != 0)
			continue;
		check_alignment(audit, mount, array, chunk_bytes);
		check_mount_options(audit, mount);
	}
}

void audit_arrays(struct audit *audit)
{
	const struct inventory *inventory = audit->inventory;
	struct finding finding = {
		"no-spare",
		SEVERITY_INFO,
		.evidence =
			"It has no hot spare of its own, so a rebuild waits until a drive is added.",
		.remedy =
			"Add one with 'mdadm --add'. Another array's serves only with a spare-group and a running 'mdadm --monitor'.",
		.command = "nvmescope array status",
	};
	struct strings spareless = { 0 }, unread = { 0 }, unlisted = { 0 };

	for (size_t i = 0; i < inventory->arrays.count; i++) {
		const struct md_array *array = &inventory->arrays.items[i];

		if (strings_contain(&inventory->partial_arrays, array->name))
			continue;
		if (array_findings_add(&audit->findings, &inventory->arrays, array))
			audit->result = -ENOMEM;
		if (!condition_is_running(array->redundancy.condition))
			continue;
		if (!array->health.knows_bad_blocks)
			audit_collect(audit, &unlisted, array->name);
		if (inventory->settings) {
			check_settings(audit, array, &inventory->settings[i]);
			check_file_systems(audit, array, inventory->settings[i].chunk_bytes);
		} else {
			audit_collect(audit, &unread, array->name);
		}
		check_geometry(audit, array);
		check_even_wear(audit, array);
		check_numa(audit, array);
		if (array_level_is_redundant(array->level) && !array->redundancy.spares &&
		    (!array->health.missing || array->redundancy.drives_needed))
			audit_collect(audit, &spareless, array->name);
	}
	audit_report_on(audit, &finding, &spareless);
	audit_skip(audit, "bad blocks", &unlisted, "this copy of the node does not list them");
	audit_skip(audit, "bitmap and alignment", &unread, "there is only mdstat");
}
