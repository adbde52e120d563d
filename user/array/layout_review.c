// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "array/health_review.h"
#include "array/layout.h"
#include "sys/sysfs.h"

#define DEFAULT_SPEED_LIMIT_KIB 200000 /* md's default, used if the module is not loaded */

static void review_domains(const struct layout *layout, const struct raid_set *set,
			   struct plan *plan)
{
	uint32_t copies = layout->options->copies, mirrors = 0, in_one_domain = 0, unknown = 0;

	for (const struct candidate *mirror = set->drives; mirror < set->drives + set->member_count;
	     mirror += copies) {
		bool spans = false, is_known = true;

		for (uint32_t i = 0; i < copies; i++) {
			spans |= strcmp(mirror[i].domain, mirror[0].domain) != 0;
			is_known &= mirror[i].domain[0] != '\0';
		}
		mirrors++;
		unknown += !is_known;
		in_one_domain += is_known && !spans;
	}
	if (in_one_domain)
		plan_note(
			plan, "mirror-in-one-domain", SEVERITY_WARNING, set->name,
			"Spread the drives evenly over the switches or backplanes, or name those with --domain.",
			"%u of the %u mirrors of %s lie within one failure domain, whose failure would stop the array.",
			in_one_domain, mirrors, set->name);
	if (unknown)
		plan_note(
			plan, "domains-unknown", SEVERITY_INFO, set->name,
			"Use --domain to name the drives that can fail together.",
			"%u of the mirrors of %s have a drive that is not on PCI, and may lie within one failure domain.",
			unknown, set->name);
}

static void review_members(const struct layout *layout, const struct raid_set *set,
			   struct plan *plan)
{
	double raw_bytes = 0, used_bytes = (double)set->usable_bytes * layout->options->copies;
	uint32_t rotating = 0;

	for (uint32_t i = 0; i < set->member_count; i++) {
		raw_bytes += (double)set->drives[i].drive.size_bytes;
		rotating += set->drives[i].drive.rotational;
	}
	if (used_bytes < 0.99 * raw_bytes)
		plan_note(
			plan, "mixed-sizes", SEVERITY_WARNING, set->name,
			"Make one plan for each size, with its own --name.",
			"The members of %s differ in size, so %s of their capacity would be unused.",
			set->name, format_bytes(raw_bytes - used_bytes).text);
	if (rotating && rotating < set->member_count)
		plan_note(
			plan, "mixed-media", SEVERITY_WARNING, set->name,
			"Make one plan for each kind, with its own --name.",
			"%u of the %u members of %s are rotating disks, and writes will wait for them.",
			rotating, set->member_count, set->name);
}

/* In RAID-10's resync, md counts its speed in the array's bytes, and not in each member's. */
static void review_resync(const struct raid_set *set, struct plan *plan)
{
	uint64_t limit_kib;

	if (sysfs_read_u64(AT_FDCWD, "/proc/sys/dev/raid/speed_limit_max", &limit_kib) ||
	    !limit_kib)
		limit_kib = DEFAULT_SPEED_LIMIT_KIB;
	plan_note(
		plan, "first-resync", SEVERITY_INFO, set->name,
		"The array can be used meanwhile. 'nvmescope array rebuild' or a higher sync_speed_max shortens it.",
		"The first resync of %s takes at least %s at md's limit of %" PRIu64
		" KiB/s, which is for the whole array.",
		set->name, format_wait((double)set->usable_bytes / 1024 / (double)limit_kib).text,
		limit_kib);
}

static void review_unseen(const struct layout *layout, struct plan *plan)
{
	for (size_t i = 0; i < layout->drive_count; i++) {
		if (!layout->drives[i].unseen.text[0])
			continue;
		plan_note(
			plan, "use-unknown", SEVERITY_WARNING, layout->drives[i].drive.name,
			"Build the arrays as root on the host, where every process can be examined.",
			"In this environment, 'array create' and the script will refuse %s: %s.",
			layout->drives[i].drive.name, layout->drives[i].unseen.text);
		return;
	}
}

void layout_review(const struct layout *layout, struct plan *plan)
{
	review_unseen(layout, plan);
	health_review(layout->drives, layout->drive_count, plan);
	for (size_t i = 0; i < layout->set_count; i++) {
		review_domains(layout, &layout->sets[i], plan);
		review_members(layout, &layout->sets[i], plan);
		if (!layout->options->assumes_clean)
			review_resync(&layout->sets[i], plan);
	}
	for (size_t i = 0; i < layout->drive_count; i++) {
		const struct drive *drive = &layout->drives[i].drive;

		if (drive->is_remote)
			plan_note(
				plan, "remote-drive", SEVERITY_WARNING, drive->name,
				"Leave this drive out unless you intend to use a remote drive.",
				"%s is not a local drive: it is another node's namespace, reached over a fabric.",
				drive->name);
		if (pci_link_is_degraded(&drive->pci))
			plan_note(plan, "pcie-link", SEVERITY_WARNING, drive->name,
				  "Reseat the drive first: it would slow down its whole array.",
				  "The PCIe link of %s runs at %s, but the drive supports %s.",
				  drive->name, pcie_link_format(drive->pci.link).text,
				  pcie_link_format(drive->pci.own_best).text);
	}
	if (!layout->spare_count)
		plan_note(plan, "no-spare", SEVERITY_INFO, layout->options->name,
			  "Add more drives, or set --spares.",
			  "There is no hot spare, so a rebuild will wait until a drive is added.");
}
