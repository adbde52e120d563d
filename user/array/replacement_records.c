// SPDX-License-Identifier: MIT
#include "array/replacement_records.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>

#include "array/inventory.h"
#include "model/array_copies.h"
#include "util/auto_close.h"

struct records {
	struct stored_creation creation;
	struct inventory inventory;
	struct md_arrays arrays;
	const struct md_array *array;
};

/* Returns whether they could be read. Call records_close() either way. */
static bool records_open(struct records *records, const struct replacement *replacement,
			 struct plan *plan)
{
	auto_close int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	const char *dir = replacement->new_drive.state_dir;
	struct raid_set *set;
	struct error why;
	int result;

	*records = (struct records){ 0 };
	result = stored_creation_find(dir, replacement->array_uuid, &records->creation, &set, &why);
	if (!result || result == -ENOENT)
		result = inventory_open(&records->inventory, replacement->inventory.text,
					&records->creation, dir, &why);
	if (!result)
		result = md_arrays_read(root, "/", &records->arrays, &why);
	plan_check(plan, result, &why);
	records->array = md_arrays_find(&records->arrays, replacement->array);
	return !result && records->array;
}

static void records_close(struct records *records)
{
	stored_creation_free(&records->creation);
	inventory_close(&records->inventory);
	md_arrays_free(&records->arrays);
}

/* A drive has its recorded domain, or that of the drive that was at its PCI address. */
static void set_domain(const struct records *records, struct candidate *candidate)
{
	const struct layout *layout = &records->creation.layout;
	const struct candidate *known =
		stored_creation_drive(&records->creation, candidate->drive.wwid);
	const char *address = candidate->drive.identity.pci_address, *domain;

	for (size_t i = 0; !known && address[0] && i < layout->drive_count; i++)
		if (!strcmp(layout->drives[i].drive.identity.pci_address, address))
			known = &layout->drives[i];
	domain = known ? known->domain
		       : inventory_domain(&records->inventory, "wwid", candidate->drive.wwid);
	if (!domain[0])
		domain = inventory_domain(&records->inventory, "pci_address", address);
	if (!candidate->domain[0])
		text_copy(candidate->domain, sizeof(candidate->domain), domain);
	candidate_set_default_domain(candidate);
}

/* False for the old drive, and for one that has failed or cannot be read. */
static bool read_member(const struct records *records, const struct replacement *replacement,
			const struct array_member *member, struct candidate *candidate)
{
	struct error ignored;

	*candidate = (struct candidate){ .domain = "" };
	if (member->has_vanished || member->role == MEMBER_FAULTY ||
	    (replacement->is_old_listed && !strcmp(member->name, replacement->old.name)) ||
	    drive_read(member->disk, &candidate->drive, &ignored))
		return false;
	set_domain(records, candidate);
	return true;
}

/* Lists the drives by slot and then the spares. md gives each empty slot a spare, when it can. */
static struct candidate *list_drives(const struct records *records,
				     const struct replacement *replacement, size_t *count)
{
	const struct array_health *health = &records->array->health;
	struct candidate *drives =
				 g_new0(struct candidate, health->slots + health->member_count + 1),
			 member;
	size_t new_slot = health->slots;

	*count = health->slots;
	for (size_t i = 0; i < health->member_count; i++) {
		const size_t slot = (size_t)health->members[i].slot;

		if (!read_member(records, replacement, &health->members[i], &member))
			continue;
		if (strcmp(member.drive.name, replacement->new_drive.drive.name) != 0)
			drives[slot < health->slots ? slot : (*count)++] = member;
		else if (slot < health->slots)
			new_slot = slot;
	}
	for (size_t slot = 0; slot < health->slots && new_slot == health->slots; slot++)
		if (!drives[slot].drive.name[0])
			new_slot = slot;
	drives[new_slot < health->slots ? new_slot : (*count)++] = replacement->new_drive;
	return drives;
}

struct domain_review {
	const struct candidate *drives, *new_drive;
	bool is_shared, is_unknown;
};

/* A name from --domain and a PCIe port cannot be compared. */
static bool has_named_domain(const struct candidate *candidate)
{
	struct candidate by_port = { .drive = candidate->drive };

	candidate_set_default_domain(&by_port);
	return strcmp(by_port.domain, candidate->domain) != 0;
}

static void review_mirror(const struct copy_set *set, void *context)
{
	struct domain_review *review = context;
	const struct candidate *new_drive = review->new_drive;
	bool has_new = false, is_unknown = !new_drive->domain[0];
	uint32_t others = 0, same = 0;

	for (uint32_t i = 0; i < set->count; i++) {
		const struct candidate *drive = &review->drives[set->slots[i]];

		if (!strcmp(drive->drive.name, new_drive->drive.name)) {
			has_new = true;
		} else if (drive->drive.name[0]) {
			others++;
			same += !strcmp(drive->domain, new_drive->domain);
			is_unknown |= !drive->domain[0] ||
				      has_named_domain(drive) != has_named_domain(new_drive);
		}
	}
	if (!has_new || !others || set->needed != 1)
		return;
	if (same == others && new_drive->domain[0])
		review->is_shared = true;
	else
		review->is_unknown |= is_unknown;
}

static void review_domain(const struct records *records, const struct replacement *replacement,
			  struct plan *plan)
{
	const struct candidate *new_drive = &replacement->new_drive;
	size_t count;
	g_autofree struct candidate *drives = list_drives(records, replacement, &count);
	struct domain_review review = { drives, new_drive,
					.is_unknown = !array_copies_are_known(records->array) };

	array_copies_visit(records->array, review_mirror, &review);
	if (review.is_shared)
		plan_note(
			plan, "mirror-in-one-domain", SEVERITY_WARNING, replacement->array,
			"Use a drive behind another switch or backplane, such as in the old drive's bay.",
			"%s is in the failure domain %s with the rest of its mirror, so that domain's failure would stop %s.",
			new_drive->drive.name, new_drive->domain, replacement->array);
	else if (review.is_unknown)
		plan_note(plan, "domains-unknown", SEVERITY_INFO, replacement->array,
			  "If create was given --domain, name the new drive's with --domain.",
			  "%s may be in one failure domain with the rest of its mirror.",
			  new_drive->drive.name);
}

void replacement_review_domain(struct replacement *replacement, struct plan *plan)
{
	struct records records;

	if (records_open(&records, replacement, plan)) {
		set_domain(&records, &replacement->new_drive);
		review_domain(&records, replacement, plan);
	}
	records_close(&records);
}

static void plan_creation(struct stored_creation *creation, const struct replacement *replacement,
			  struct plan *plan)
{
	struct candidate *old = stored_creation_drive(creation, replacement->stored.old_wwid);
	const char *serial = replacement->old.identity.serial;

	/* A drive that has vanished is known only by its serial. */
	for (size_t i = 0; !old && !replacement->stored.old_wwid[0] && serial[0] &&
			   i < creation->layout.drive_count;
	     i++)
		if (!strcmp(creation->layout.drives[i].drive.identity.serial, serial))
			old = &creation->layout.drives[i];
	if (!old || stored_creation_drive(creation, replacement->new_drive.drive.wwid))
		return;
	strings_add_unique(&creation->former_wwids, old->drive.wwid);
	old->drive = replacement->new_drive.drive;
	text_copy(old->domain, sizeof(old->domain), replacement->new_drive.domain);
	stored_creation_plan_write(replacement->new_drive.state_dir, creation, plan);
}

void replacement_plan_records(const struct replacement *replacement, struct plan *plan)
{
	struct records records;
	size_t count;

	if (records_open(&records, replacement, plan)) {
		g_autofree struct candidate *drives = list_drives(&records, replacement, &count);

		inventory_set_drives(&records.inventory, replacement->array_uuid, drives,
				     records.array->health.slots, count);
		inventory_plan_write(&records.inventory, plan);
		plan_creation(&records.creation, replacement, plan);
	}
	records_close(&records);
}
