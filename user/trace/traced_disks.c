// SPDX-License-Identifier: MIT
#include "trace/traced_disks.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "model/names.h"
#include "trace/kernel_features.h"
#include "util/clock.h"

#define MAX_RESERVED_DISKS 64

static struct traced_disk *find_entry(const struct traced_disks *traced, uint64_t diskseq)
{
	for (size_t i = 0; i < traced->count; i++)
		if ((uint32_t)traced->entries[i].disk->state.diskseq == (uint32_t)diskseq)
			return &traced->entries[i];
	return NULL;
}

const struct traced_disk *traced_disks_find(const struct traced_disks *traced, uint64_t diskseq)
{
	return find_entry(traced, diskseq);
}

static void set_trace_state(struct traced_disks *traced, struct traced_disk *entry,
			    enum trace_state trace_state)
{
	if (entry->trace_state != trace_state)
		traced->generation++;
	entry->trace_state = trace_state;
}

static int retire_pages(struct traced_disk *entry, struct pages *replacement)
{
	struct pages *old = entry->pages;

	entry->pages = replacement;
	entry->scan = (struct inflight_scan){ 0 };
	return old ? pages_retire(old, &entry->retired) : 0;
}

/*
 * Before Linux 6.6, a linear array and a RAID-0 with iostats off pass the caller's own bio to a
 * member, so no completion is seen on the array.
 */
static int check_array(const struct disk *array, struct error *refusal)
{
	const char *level = array->state.level;
	bool is_raid0_without_iostats =
		strcmp(level, "raid0") == 0 && !array->state.iostats && !array->is_partial;

	if ((!is_raid0_without_iostats && strcmp(level, "linear") != 0) ||
	    kernel_md_always_clones())
		return 0;
	if (is_raid0_without_iostats)
		return error_set(
			refusal, -EOPNOTSUPP, "untraceable-device",
			"RAID-0 with iostats off cannot be measured on this kernel; write 1 to its queue/iostats");
	return error_set(
		refusal, -EOPNOTSUPP, "untraceable-device",
		"a linear array cannot be measured on this kernel; trace its members instead");
}

static int check_drive(const struct traced_disks *traced, const struct host *host,
		       const struct disk *drive, struct error *refusal)
{
	if (!(traced->features & BIT(FEATURE_LEAN)) ||
	    !inspector_finds_no_stamps(traced->inspector, host, drive))
		return 0;
	return error_set(
		refusal, -EOPNOTSUPP, "untraceable-device",
		"the kernel records no issue times without writeback throttling, kyber or bfq; run without --lean");
}

static int give_pages(struct traced_disks *traced, const struct host *host,
		      struct traced_disk *entry)
{
	const struct disk *disk = entry->disk;
	struct pages *pages = entry->pages;
	int refused = disk->kind == DISK_MD ? check_array(disk, &entry->refusal)
					    : check_drive(traced, host, disk, &entry->refusal);

	if (!refused && !(pages && pages_fit(pages, disk)))
		refused = store_trace_disk(traced->store, disk, &pages, &entry->refusal);
	else if (!refused)
		store_publish_pages(traced->store, disk, pages);
	if (refused) {
		store_ignore_disk(traced->store, disk->state.diskseq);
		pages = NULL;
	}
	set_trace_state(traced, entry, refused ? TRACE_STATE_REFUSED : TRACE_STATE_TRACED);
	return pages == entry->pages ? 0 : retire_pages(entry, pages);
}

static bool is_traceable(const struct traced_disks *traced, const struct disk *disk)
{
	return disk->kind != DISK_BIO_BASED &&
	       (traced->features & (disk->kind == DISK_MD ? BIT(STAGE_ARRAY) : REQUEST_STAGES));
}

/* Reserves no pages for md members: they seldom move to another array, and a full node has many. */
static bool should_reserve(const struct traced_disks *traced, const struct host *host,
			   const struct disk *disk)
{
	size_t reserved = 0;

	if (!traced->reserves_pages || disk->kind != DISK_BLK_MQ || !disk->state.size_bytes ||
	    (traced->features & BIT(FEATURE_LEAN)))
		return false;
	for (size_t i = 0; i < host->disk_count; i++)
		if (host->disks[i]->kind == DISK_MD &&
		    strings_contain(&host->disks[i]->members, disk->device))
			return false;
	for (size_t i = 0; i < traced->count; i++)
		reserved += traced->entries[i].reserved != NULL;
	return reserved < MAX_RESERVED_DISKS;
}

static void ignore_until_joined(struct traced_disks *traced, const struct host *host,
				struct traced_disk *entry)
{
	entry->ios_before_joining = entry->marked_ios;
	if (!entry->reserved && should_reserve(traced, host, entry->disk))
		entry->reserved = store_reserve_pages(traced->store, entry->disk);
	store_ignore_until_joined(traced->store, entry->disk, entry->reserved);
}

static bool has_joined(const struct traced_disks *traced, const struct traced_disk *entry)
{
	return entry->trace_state == TRACE_STATE_IGNORED && is_traceable(traced, entry->disk) &&
	       store_has_joined(traced->store, entry->disk->state.diskseq);
}

static void take_reserved_pages(struct traced_disk *entry)
{
	entry->pages = entry->reserved;
	entry->reserved = NULL;
}

/* Once traced, a disk stays traced: a member that drops out of its array is worth watching. */
static int place_entry(struct traced_disks *traced, const struct host *host,
		       struct traced_disk *entry)
{
	const struct disk *disk = entry->disk;

	if (entry->trace_state == TRACE_STATE_IGNORED) {
		bool is_counted = has_joined(traced, entry);

		if (!is_traceable(traced, disk)) {
			store_ignore_disk(traced->store, disk->state.diskseq);
			return 0;
		}
		if (!is_counted && !selection_has(traced->selection, host, disk)) {
			ignore_until_joined(traced, host, entry);
			return 0;
		}
		entry->is_late = !is_counted && !entry->is_new;
		take_reserved_pages(entry);
	}
	/* A node can have many unused loop and nbd devices, so empty disks get no pages. */
	if (disk->kind == DISK_BLK_MQ && !disk->state.size_bytes && !entry->pages &&
	    !entry->had_unknown_disk_io) {
		store_forget_disk(traced->store, disk->state.diskseq);
		set_trace_state(traced, entry, TRACE_STATE_EMPTY);
		return 0;
	}
	return give_pages(traced, host, entry);
}

static struct traced_disk *add_entry(struct traced_disks *traced)
{
	if (traced->count >= traced->capacity) {
		traced->capacity = 2 * traced->count + 1;
		traced->entries = g_renew(struct traced_disk, traced->entries, traced->capacity);
	}
	traced->entries[traced->count] = (struct traced_disk){ .is_new = true };
	return &traced->entries[traced->count++];
}

static int update_disk(struct traced_disks *traced, const struct host *host, struct disk *disk)
{
	struct traced_disk *entry = find_entry(traced, disk->state.diskseq);

	/* A known disk also looks bio-based while a reset has removed its queues from sysfs. */
	if (disk->kind == DISK_BIO_BASED && !disk->queues.count)
		return 0;
	if (!entry)
		entry = add_entry(traced);
	if (entry->disk != disk) {
		disk_unref(entry->disk);
		entry->disk = disk_ref(disk);
		traced->generation += entry->trace_state != TRACE_STATE_IGNORED;
	}
	return place_entry(traced, host, entry);
}

static void free_entry(struct traced_disk *entry)
{
	pages_abandon(entry->pages);
	pages_abandon(entry->reserved);
	snapshot_free(&entry->retired);
	disk_unref(entry->disk);
}

static void remove_entry(struct traced_disks *traced, size_t index)
{
	struct traced_disk *entry = &traced->entries[index];

	traced->generation += entry->trace_state != TRACE_STATE_IGNORED;
	free_entry(entry);
	memmove(entry, entry + 1, (--traced->count - index) * sizeof(*entry));
}

static int drop_vanished(struct traced_disks *traced, const struct host *host)
{
	int result = 0;

	for (size_t i = traced->count; i-- && !result;) {
		struct traced_disk *entry = &traced->entries[i];
		uint64_t diskseq = entry->disk->state.diskseq;
		bool was_wanted;

		entry->is_new = false;
		if (entry->trace_state == TRACE_STATE_GONE || host_find_diskseq(host, diskseq))
			continue;
		was_wanted = entry->pages || (entry->reserved && has_joined(traced, entry));
		store_forget_disk(traced->store, diskseq);
		if (entry->reserved)
			take_reserved_pages(entry);
		result = retire_pages(entry, NULL);
		if (was_wanted || entry->retired.row_count) {
			set_trace_state(traced, entry, TRACE_STATE_GONE);
			entry->gone_ns = clock_ns(CLOCK_MONOTONIC);
		} else {
			remove_entry(traced, i);
		}
	}
	return result;
}

/* A disk that came and went between rescans may have been selected, so its I/O counts as lost. */
static void take_unknown_disk_io(void *context, uint64_t diskseq, uint64_t count)
{
	struct traced_disks *traced = context;
	struct traced_disk *entry = find_entry(traced, diskseq);

	if (entry)
		entry->had_unknown_disk_io = true;
	if (!entry || entry->trace_state != TRACE_STATE_IGNORED || has_joined(traced, entry))
		traced->unregistered += count;
}

static bool is_nvme_or_array(const struct disk *disk)
{
	return disk->transport[0] || disk->kind == DISK_MD;
}

void traced_disks_mark(struct traced_disks *traced, const struct host *host)
{
	for (size_t i = 0; i < traced->count; i++) {
		struct traced_disk *entry = &traced->entries[i];

		if (entry->trace_state == TRACE_STATE_IGNORED && is_traceable(traced, entry->disk))
			entry->marked_ios = host_completed_ios(host, entry->disk);
	}
}

int traced_disks_update(struct traced_disks *traced, const struct host *host)
{
	int result = drop_vanished(traced, host);

	/*
	 * NVMe drives and arrays go first: room is limited, and thousands of loop or nbd devices
	 * can sort before them.
	 */
	for (size_t i = 0; i < host->disk_count && !result; i++)
		if (is_nvme_or_array(host->disks[i]))
			result = update_disk(traced, host, host->disks[i]);
	for (size_t i = 0; i < host->disk_count && !result; i++)
		if (!is_nvme_or_array(host->disks[i]))
			result = update_disk(traced, host, host->disks[i]);
	store_take_unknown_disk_io(traced->store, take_unknown_disk_io, traced);
	return result;
}

void traced_disks_count_late_io(struct traced_disks *traced, const struct host *host)
{
	for (size_t i = 0; i < traced->count; i++) {
		struct traced_disk *entry = &traced->entries[i];
		uint64_t ios;

		if (!entry->is_late)
			continue;
		entry->is_late = false;
		entry->has_unknown_loss = !entry->disk->state.iostats;
		ios = host_completed_ios(host, entry->disk);
		if (ios > entry->ios_before_joining)
			traced->unregistered += ios - entry->ios_before_joining;
	}
}

void traced_disks_read(const struct traced_disks *traced, uint32_t by, struct snapshot *into)
{
	for (size_t i = 0; i < traced->count; i++) {
		const struct traced_disk *entry = &traced->entries[i];

		snapshot_merge(into, &entry->retired, by);
		if (entry->pages)
			pages_read(entry->pages, by, into);
	}
}

static bool is_first_path(const struct traced_disks *traced, const struct traced_disk *entry)
{
	for (const struct traced_disk *other = traced->entries; other < entry; other++)
		if (other->pages && !strcmp(other->disk->device, entry->disk->device))
			return false;
	return entry->disk->controller[0];
}

static void add_pathless(struct traced_disks *traced, const struct host *host,
			 const struct disk *disk, struct snapshot *into)
{
	const struct pathless_count waiting = pathless_read(&traced->pathless, host, disk);

	if (waiting.count)
		snapshot_add_inflight(into,
				      (struct inflight){ disk->state.diskseq, NO_PATH_QUEUE,
							 waiting.count, waiting.oldest_ns, false });
}

void traced_disks_drain(struct traced_disks *traced)
{
	for (size_t i = 0; i < traced->count; i++)
		if (traced->entries[i].pages)
			pages_drain(traced->entries[i].pages, &traced->entries[i].retired);
}

void traced_disks_note_pathless(struct traced_disks *traced, const struct host *host)
{
	for (size_t i = 0; i < traced->count && traced->inspector; i++)
		if (traced->entries[i].pages && is_first_path(traced, &traced->entries[i]))
			pathless_read(&traced->pathless, host, traced->entries[i].disk);
}

void traced_disks_read_inflight(struct traced_disks *traced, const struct host *host,
				struct snapshot *into)
{
	into->knows_inflight = traced->inspector && (traced->features & REQUEST_STAGES) &&
			       !(traced->features & BIT(FEATURE_LEAN));
	for (size_t i = 0; i < traced->count && into->knows_inflight; i++) {
		struct traced_disk *entry = &traced->entries[i];
		const struct inflight_source source = { traced->inspector, host, entry->disk,
							entry->pages };

		if (!entry->pages)
			continue;
		inflight_read(&source, &entry->scan, into);
		if (is_first_path(traced, entry))
			add_pathless(traced, host, entry->disk, into);
	}
}

void traced_disks_forget_gone(struct traced_disks *traced, uint64_t least_age_ns)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (size_t i = traced->count; i--;) {
		struct traced_disk *entry = &traced->entries[i];

		if (entry->trace_state != TRACE_STATE_GONE || now - entry->gone_ns < least_age_ns)
			continue;
		snapshot_merge(&traced->departed, &entry->retired, BY_OP);
		remove_entry(traced, i);
	}
}

void traced_disks_free(struct traced_disks *traced)
{
	for (size_t i = 0; i < traced->count; i++)
		free_entry(&traced->entries[i]);
	g_free(traced->entries);
	pathless_close(&traced->pathless);
	snapshot_free(&traced->departed);
	traced->entries = NULL;
	traced->count = traced->capacity = 0;
}
