// SPDX-License-Identifier: MIT
/* Each array's redundancy, geometry and members, and the XFS on it. */
#include <string.h>

#include "checks/audit_rules.h"

#define UNEVEN_WEAR_RATIO 2
#define UNEVEN_WEAR_BYTES 10e12
#define BEST_LOG_BUFFER_BYTES (256 << 10)

static struct finding about(const char *id, enum severity severity, const struct md_array *array)
{
	struct finding finding = audit_finding(id, severity, array->name);

	WRITE(finding.command, "mdadm --detail /dev/%s", shell_word(array->name).text);
	return finding;
}

static void check_settings(struct rule_context *context, const struct md_array *array,
			   const struct array_settings *settings)
{
	bool is_mirror = array_level_is_mirror(array->level);
	struct finding bitmap = about("no-bitmap", SEVERITY_WARNING, array);
	struct finding mismatch =
		about("mismatches", is_mirror ? SEVERITY_INFO : SEVERITY_WARNING, array);

	WRITE(bitmap.evidence,
	      "%s has no write-intent bitmap, so the whole array must resync after a crash.",
	      array->name);
	/* mdadm refuses --grow inside a container, and only Intel's format has a bitmap. */
	if (array->container[0])
		WRITE(bitmap.remedy,
		      "With IMSM metadata: stop it, run 'mdadm --update-subarray=INDEX --update=bitmap /dev/%s' with the index that 'mdadm --detail' shows, and assemble it again. Then check /proc/mdstat: on Linux 7, mdadm may start it without the bitmap.",
		      shell_word(array->container).text);
	else
		WRITE(bitmap.remedy, "Add one with 'mdadm --grow /dev/%s --bitmap=internal'.",
		      shell_word(array->name).text);
	WRITE(bitmap.remedy, " A bitmap makes random writes a little slower.");
	if (array_level_is_redundant(array->level) && !strcmp(settings->crash_policy, "resync"))
		rule_context_report(context, &bitmap);

	WRITE(mismatch.evidence, "The last check of %s found mismatches in up to %s.%s",
	      array->name, counted(settings->mismatches, "sector").text,
	      is_mirror
		      ? " On a mirror, swap, direct I/O and --assume-clean can cause that harmlessly."
		      : "");
	WRITE(mismatch.remedy,
	      "Look for drive errors first. A repair makes the copies agree, but cannot tell which copy was right.");
	if (settings->mismatches)
		rule_context_report(context, &mismatch);
}

static void check_geometry(struct rule_context *context, const struct md_array *array)
{
	struct finding finding = about("uneven-mirrors", SEVERITY_INFO, array);

	if (array->near_copies < 2 || array->health.slots % array->near_copies == 0)
		return;
	WRITE(finding.evidence,
	      "%s keeps %u copies on %u members, so each member shares data with both of its neighbours, and a second failure is more likely to lose data.",
	      array->name, array->near_copies, array->health.slots);
	WRITE(finding.remedy,
	      "When you next create the array, use a multiple of %u members, and keep the rest as spares.",
	      array->near_copies);
	rule_context_report(context, &finding);
}

static bool is_member(const struct md_array *array, const struct device *drive)
{
	for (size_t i = 0; i < array->health.member_count; i++)
		if (array->health.members[i].role == MEMBER_ACTIVE &&
		    !strcmp(array->health.members[i].device, drive->disk->device))
			return true;
	return false;
}

static void check_even_wear(struct rule_context *context, const struct md_array *array)
{
	const struct device *least = NULL, *most = NULL;
	struct finding finding = about("uneven-wear", SEVERITY_INFO, array);

	FOR_EACH_DRIVE(drive, context->node) {
		if (!drive->facts->has_wear || !is_member(array, drive))
			continue;
		if (!least || drive->facts->wear.written_bytes < least->facts->wear.written_bytes)
			least = drive;
		if (!most || drive->facts->wear.written_bytes > most->facts->wear.written_bytes)
			most = drive;
	}
	if (!most ||
	    most->facts->wear.written_bytes <
		    UNEVEN_WEAR_RATIO * least->facts->wear.written_bytes ||
	    most->facts->wear.written_bytes - least->facts->wear.written_bytes < UNEVEN_WEAR_BYTES)
		return;
	WRITE(finding.evidence,
	      "In %s, %s has had %.1f TB of writes and %s only %.1f TB. They may differ in speed, and will wear out at different times.",
	      array->name, most->disk->device, most->facts->wear.written_bytes / 1e12,
	      least->disk->device, least->facts->wear.written_bytes / 1e12);
	WRITE(finding.remedy,
	      "Nothing to do if one of them is a replacement or was used before. Allow for the wear when you compare their speeds.");
	rule_context_report(context, &finding);
}

static void check_numa(struct rule_context *context, const struct md_array *array)
{
	struct finding finding = about("array-spans-numa", SEVERITY_INFO, array);
	struct strings nodes = { 0 };

	FOR_EACH_DRIVE(drive, context->node) {
		if (drive->facts->pci.numa_node >= 0 && is_member(array, drive))
			strings_add_unique(
				&nodes, format_count((uint64_t)drive->facts->pci.numa_node).text);
	}
	WRITE(finding.evidence,
	      "%s has members on the NUMA nodes %s, so some of its I/O crosses nodes, whichever CPU submits it.",
	      array->name, listed(&nodes).text);
	WRITE(finding.remedy,
	      "Nothing to do if its mirrors are meant to span NUMA nodes. Otherwise build one array per NUMA node.");
	if (nodes.count > 1)
		rule_context_report(context, &finding);
	strings_free(&nodes);
}

/* The members that one stripe's data is spread over; 0 if the layout has no fixed number. */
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

static void check_alignment(struct rule_context *context, const struct xfs_mount *mount,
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
		WRITE(finding.evidence, "has no stripe alignment.");
	WRITE(finding.evidence, " More of its I/O is split between members than necessary.");
	WRITE(finding.remedy,
	      "Create the file system with 'mkfs.xfs -d su=%lluk,sw=%u'. If it already has a stripe alignment, the mount options sunit and swidth can change the alignment of new files.",
	      (unsigned long long)chunk_bytes >> 10, members);
	WRITE(finding.command, "xfs_info %s", shell_word(mount->target).text);
	rule_context_report(context, &finding);
}

/* inode64, logbufs=8 and nodiratime are left alone: they are defaults, or implied. */
static void check_mount_options(struct rule_context *context, const struct xfs_mount *mount)
{
	struct finding finding = audit_finding("xfs-options", SEVERITY_INFO, mount->device);
	bool has_small_log = mount->log_buffer_bytes < BEST_LOG_BUFFER_BYTES;

	if (mount->has_noatime && !has_small_log)
		return;
	WRITE(finding.evidence, "The XFS at %s %s%s%s.", mount->target,
	      mount->has_noatime ? "" : "records access times, so reads cause writes",
	      !mount->has_noatime && has_small_log ? ", and " : "",
	      has_small_log ? "has small log buffers, which slow heavy metadata work" : "");
	WRITE(finding.remedy,
	      "Mount it with noatime,logbsize=256k. Changing logbsize needs an unmount.");
	WRITE(finding.command, "findmnt %s", shell_word(mount->target).text);
	rule_context_report(context, &finding);
}

static void check_file_systems(struct rule_context *context, const struct md_array *array,
			       uint64_t chunk_bytes)
{
	for (size_t i = 0; i < context->node->facts.mount_count; i++) {
		const struct xfs_mount *mount = &context->node->facts.mounts[i];

		if (strcmp(mount->device, array->name) != 0)
			continue;
		check_alignment(context, mount, array, chunk_bytes);
		check_mount_options(context, mount);
	}
}

/* A copy that lacks some of an array's files would make a healthy array look degraded. */
static bool is_complete(const struct node *node, const struct md_array *array)
{
	return !strings_contain(&node->facts.partial_arrays, array->name);
}

static bool is_running(const struct node *node, const struct md_array *array)
{
	return is_complete(node, array) && condition_is_running(array->redundancy.condition);
}

void check_arrays(struct rule_context *context)
{
	const struct node *node = context->node;
	const struct array_settings *settings = node->facts.array_settings;

	for (size_t i = 0; i < node->arrays.count; i++) {
		const struct md_array *array = &node->arrays.items[i];

		if (is_complete(node, array))
			rule_context_report_array(context, array);
		if (!is_running(node, array))
			continue;
		if (settings) {
			check_settings(context, array, &settings[i]);
			check_file_systems(context, array, settings[i].chunk_bytes);
		}
		check_geometry(context, array);
		check_even_wear(context, array);
		check_numa(context, array);
	}
}

void check_spares(struct rule_context *context)
{
	const struct node *node = context->node;
	struct finding finding = {
		"no-spare",
		SEVERITY_INFO,
		.evidence =
			"It has no hot spare of its own, so a rebuild waits until a drive is added.",
		.remedy =
			"Add one with 'mdadm --add'. Another array's spare can be used only with a spare-group and a running 'mdadm --monitor'.",
		.command = "nvmescope array status",
	};
	struct strings spareless = { 0 };

	for (size_t i = 0; i < node->arrays.count; i++) {
		const struct md_array *array = &node->arrays.items[i];

		if (is_running(node, array) && array_level_is_redundant(array->level) &&
		    !array->redundancy.spares &&
		    (!array->health.missing || array->redundancy.drives_needed))
			strings_add_unique(&spareless, array->name);
	}
	audit_report_on(context, &finding, &spareless);
}

void skip_unknown_bad_blocks(struct rule_context *context)
{
	const struct node *node = context->node;

	for (size_t i = 0; i < node->arrays.count; i++) {
		const struct md_array *array = &node->arrays.items[i];

		if (is_running(node, array) && !array->health.knows_bad_blocks)
			rule_context_skip_named(context, "bad blocks", array->name,
						"this copy of the node does not list them");
	}
}

void skip_unknown_array_settings(struct rule_context *context)
{
	const struct node *node = context->node;

	for (size_t i = 0; !node->facts.array_settings && i < node->arrays.count; i++)
		if (is_running(node, &node->arrays.items[i]))
			rule_context_skip_named(context, "bitmap and alignment",
						node->arrays.items[i].name,
						"only /proc/mdstat could be read");
}
