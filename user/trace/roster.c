// SPDX-License-Identifier: MIT
#include "trace/roster.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/vector.h"
#include "trace/kernel.h"
#include "trace/names.h"

#define MAX_RESERVED_DISKS 64

static struct roster_entry *find_entry(const struct roster *roster, uint64_t diskseq)
{
	for (size_t i = 0; i < roster->count; i++)
		if ((uint32_t)roster->entries[i].disk->state.diskseq == (uint32_t)diskseq)
			return &roster->entries[i];
	return NULL;
}

const struct roster_entry *roster_find(const struct roster *roster, uint64_t diskseq)
{
	return find_entry(roster, diskseq);
}

static void set_standing(struct roster *roster, struct roster_entry *entry, enum standing standing)
{
	if (entry->standing != standing)
		roster->generation++;
	entry->standing = standing;
}

static int retire_pages(struct roster_entry *entry, struct pages *replacement)
{
	struct pages *old = entry->pages;

	entry->pages = replacement;
	entry->sweep = (struct sweep){ 0 };
	return old ? pages_retire(old, &entry->retired) : 0;
}

/* Before 6.6 these hand the caller's own bio to a member, and the array never sees it end. */
static int check_array(const struct disk *array, struct error *refusal)
{
	const char *level = array->state.level;
	bool is_bare_raid0 =
		strcmp(level, "raid0") == 0 && !array->state.iostats && !array->is_partial;

	if ((!is_bare_raid0 && strcmp(level, "linear") != 0) || kernel_md_always_clones())
		return 0;
	if (is_bare_raid0)
		return error_set(
			refusal, -EOPNOTSUPP, "untraceable-device",
			"RAID-0 with iostats off is unmeasurable on this kernel; write 1 to its queue/iostats");
	return error_set(refusal, -EOPNOTSUPP, "untraceable-device",
			 "a linear array is unmeasurable on this kernel; see its members");
}

static int check_drive(const struct roster *roster, const struct host *host,
		       const struct disk *drive, struct error *refusal)
{
	if (!(roster->features & BIT(FEATURE_LEAN)) ||
	    !inspector_finds_no_stamps(roster->inspector, host, drive))
		return 0;
	return error_set(
		refusal, -EOPNOTSUPP, "untraceable-device",
		"the kernel stamps no issue times there (they come with writeback throttling, kyber or bfq); leave out --lean");
}

static int give_pages(struct roster *roster, const struct host *host, struct roster_entry *entry)
{
	const struct disk *disk = entry->disk;
	struct pages *pages = entry->pages;
	int refused = disk->kind == DISK_MD ? check_array(disk, &entry->refusal)
					    : check_drive(roster, host, disk, &entry->refusal);

	if (!refused && !(pages && pages_fit(pages, disk)))
		refused = store_trace_disk(roster->store, disk, &pages, &entry->refusal);
	else if (!refused)
		store_publish_pages(roster->store, disk, pages);
	if (refused) {
		store_ignore_disk(roster->store, disk->state.diskseq);
		pages = NULL;
	}
	set_standing(roster, entry, refused ? STANDING_REFUSED : STANDING_TRACED);
	return pages == entry->pages ? 0 : retire_pages(entry, pages);
}

static bool is_traceable(const struct roster *roster, const struct disk *disk)
{
	return disk->kind != DISK_BIO_BASED &&
	       (roster->features & (disk->kind == DISK_MD ? BIT(STAGE_ARRAY) : REQUEST_STAGES));
}

/* An array's member is seldom moved to another, and a full node has many. */
static bool should_reserve(const struct roster *roster, const struct host *host,
			   const struct disk *disk)
{
	size_t reserved = 0;

	if (!roster->reserves_pages || disk->kind != DISK_BLK_MQ || !disk->state.size_bytes ||
	    (roster->features & BIT(FEATURE_LEAN)))
		return false;
	for (size_t i = 0; i < host->disk_count; i++)
		if (host->disks[i]->kind == DISK_MD &&
		    strings_contain(&host->disks[i]->members, disk->device))
			return false;
	for (size_t i = 0; i < roster->count; i++)
		reserved += roster->entries[i].reserved != NULL;
	return reserved < MAX_RESERVED_DISKS;
}

static void stand_by(struct roster *roster, const struct host *host, struct roster_entry *entry)
{
	entry->unwanted_ios = entry->marked_ios;
	if (!entry->reserved && should_reserve(roster, host, entry->disk))
		entry->reserved = store_reserve_pages(roster->store, entry->disk);
	store_stand_by(roster->store, entry->disk, entry->reserved);
}

static bool has_joined(const struct roster *roster, const struct roster_entry *entry)
{
	return entry->standing == STANDING_IGNORED && is_traceable(roster, entry->disk) &&
	       store_has_joined(roster->store, entry->disk->state.diskseq);
}

static void take_reserved_pages(struct roster_entry *entry)
{
	entry->pages = entry->reserved;
	entry->reserved = NULL;
}

/* A disk stays wanted once it was: a member that drops out of its array is worth watching. */
static int place_entry(struct roster *roster, const struct host *host, struct roster_entry *entry)
{
	const struct disk *disk = entry->disk;

	if (entry->standing == STANDING_IGNORED) {
		bool is_counted = has_joined(roster, entry);

		if (!is_traceable(roster, disk)) {
			store_ignore_disk(roster->store, disk->state.diskseq);
			return 0;
		}
		if (!is_counted && !selection_has(roster->selection, host, disk)) {
			stand_by(roster, host, entry);
			return 0;
		}
		entry->is_late = !is_counted && !entry->is_new;
		take_reserved_pages(entry);
	}
	/* Spare loop and nbd devices can be many. */
	if (disk->kind == DISK_BLK_MQ && !disk->state.size_bytes && !entry->pages &&
	    !entry->has_strayed) {
		store_forget_disk(roster->store, disk->state.diskseq);
		set_standing(roster, entry, STANDING_EMPTY);
		return 0;
	}
	return give_pages(roster, host, entry);
}

static int update_disk(struct roster *roster, const struct host *host, struct disk *disk)
{
	struct roster_entry *entry = find_entry(roster, disk->state.diskseq);

	/* A known disk can look bio-based too: its queues leave sysfs while a reset renumbers them.
	 */
	if (disk->kind == DISK_BIO_BASED && !disk->queues.count)
		return 0;
	if (!entry) {
		entry = vector_grow(roster->entries, roster->count, sizeof(*entry));
		if (!entry)
			return -ENOMEM;
		roster->entries = entry;
		entry += roster->count++;
		*entry = (struct roster_entry){ .is_new = true };
	}
	if (entry->disk != disk) {
		disk_unref(entry->disk);
		entry->disk = disk_ref(disk);
		roster->generation += entry->standing != STANDING_IGNORED;
	}
	return place_entry(roster, host, entry);
}

static void free_entry(struct roster_entry *entry)
{
	pages_abandon(entry->pages);
	pages_abandon(entry->reserved);
	snapshot_free(&entry->retired);
	disk_unref(entry->disk);
}

static void remove_entry(struct roster *roster, size_t index)
{
	struct roster_entry *entry = &roster->entries[index];

	roster->generation += entry->standing != STANDING_IGNORED;
	free_entry(entry);
	memmove(entry, entry + 1, (--roster->count - index) * sizeof(*entry));
}

static int drop_vanished(struct roster *roster, const struct host *host)
{
	int result = 0;

	for (size_t i = roster->count; i-- && !result;) {
		struct roster_entry *entry = &roster->entries[i];
		uint64_t diskseq = entry->disk->state.diskseq;
		bool was_wanted;

		entry->is_new = false;
		if (entry->standing == STANDING_GONE || host_find_diskseq(host, diskseq))
			continue;
		was_wanted = entry->pages || (entry->reserved && has_joined(roster, entry));
		store_forget_disk(roster->store, diskseq);
		if (entry->reserved)
			take_reserved_pages(entry);
		result = retire_pages(entry, NULL);
		if (was_wanted || entry->retired.row_count) {
			set_standing(roster, entry, STANDING_GONE);
			entry->gone_ns = clock_ns(CLOCK_MONOTONIC);
		} else {
			remove_entry(roster, i);
		}
	}
	return result;
}

/* A disk that came and went unseen may have been wanted, so it counts. */
static void take_stray(void *context, uint64_t diskseq, uint64_t count)
{
	struct roster *roster = context;
	struct roster_entry *entry = find_entry(roster, diskseq);

	if (entry)
		entry->has_strayed = true;
	if (!entry || entry->standing != STANDING_IGNORED || has_joined(roster, entry))
		roster->unregistered += count;
}

static bool is_nvme_or_array(const struct disk *disk)
{
	return disk->transport[0] || disk->kind == DISK_MD;
}

void roster_mark(struct roster *roster, const struct host *host)
{
	for (size_t i = 0; i < roster->count; i++) {
		struct roster_entry *entry = &roster->entries[i];

		if (entry->standing == STANDING_IGNORED && is_traceable(roster, entry->disk))
			entry->marked_ios = host_completed_ios(host, entry->disk);
	}
}

int roster_update(struct roster *roster, const struct host *host)
{
	int result = drop_vanished(roster, host);

	/* There is room for only so many, and thousands of loop or nbd devices sort before them. */
	for (size_t i = 0; i < host->disk_count && !result; i++)
		if (is_nvme_or_array(host->disks[i]))
			result = update_disk(roster, host, host->disks[i]);
	for (size_t i = 0; i < host->disk_count && !result; i++)
		if (!is_nvme_or_array(host->disks[i]))
			result = update_disk(roster, host, host->disks[i]);
	store_take_strays(roster->store, take_stray, roster);
	return result;
}

void roster_declare_late(struct roster *roster, const struct host *host)
{
	for (size_t i = 0; i < roster->count; i++) {
		struct roster_entry *entry = &roster->entries[i];
		uint64_t ios;

		if (!entry->is_late)
			continue;
		entry->is_late = false;
		entry->has_unknown_loss = !entry->disk->state.iostats;
		ios = host_completed_ios(host, entry->disk);
		if (ios > entry->unwanted_ios)
			roster->unregistered += ios - entry->unwanted_ios;
	}
}

int roster_read(const struct roster *roster, uint32_t by, struct snapshot *into)
{
	int result = 0;

	for (size_t i = 0; i < roster->count && !result; i++) {
		const struct roster_entry *entry = &roster->entries[i];

		result = snapshot_merge(into, &entry->retired, by);
		if (!result && entry->pages)
			result = pages_read(entry->pages, by, into);
	}
	return result;
}

int roster_read_flights(struct roster *roster, const struct host *host, struct snapshot *into)
{
	int result = 0;

	into->knows_flights = roster->inspector && (roster->features & REQUEST_STAGES) &&
			      !(roster->features & BIT(FEATURE_LEAN));
	for (size_t i = 0; i < roster->count && into->knows_flights && !result; i++) {
		struct roster_entry *entry = &roster->entries[i];
		const struct flight_source source = { roster->inspector, host, entry->disk,
						      entry->pages };

		if (entry->pages)
			result = flights_read(&source, &entry->sweep, into);
	}
	return result;
}

void roster_forget_gone(struct roster *roster, uint64_t least_age_ns)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (size_t i = roster->count; i--;) {
		struct roster_entry *entry = &roster->entries[i];

		if (entry->standing != STANDING_GONE || now - entry->gone_ns < least_age_ns)
			continue;
		/* Without memory, the totals lose it. */
		snapshot_merge(&roster->departed, &entry->retired, BY_OP);
		remove_entry(roster, i);
	}
}

void roster_free(struct roster *roster)
{
	for (size_t i = 0; i < roster->count; i++)
		free_entry(&roster->entries[i]);
	free(roster->entries);
	snapshot_free(&roster->departed);
	roster->entries = NULL;
	roster->count = 0;
}
