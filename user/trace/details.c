// SPDX-License-Identifier: MIT
#include "trace/details.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "host/cgroup.h"

enum naming {
	UNNAMED,
	NAMED,
	UNWANTED, /* the target and the controllers are seen whole, whatever -d chose */
};

struct named_detail {
	enum naming naming;
	struct row_key key;
	bool is_closed;
};

static const struct disk *find_disk(const struct host *host, const struct roster *roster,
				    uint64_t diskseq)
{
	const struct roster_entry *entry = roster_find(roster, diskseq);

	return entry ? entry->disk : host_find_diskseq(host, diskseq);
}

static void name_disk(const struct disk *disk, uint64_t diskseq, struct row_key *key)
{
	key->diskseq = diskseq;
	if (disk)
		row_key_set_disk(key, disk);
	else
		text_copy(key->device, sizeof(key->device), "gone");
}

static void name_nqn(const struct store *store, uint64_t hash, char *name, size_t size)
{
	struct nqn nqn;

	store_read_nqn(store, hash, &nqn);
	if (nqn.words[0])
		text_escape(name, size, (const char *)nqn.words, ESCAPE_NON_ASCII);
	else
		snprintf(name, size, "hash:%016llx", (unsigned long long)hash);
}

static bool name_target(const struct host *host, const struct roster *roster,
			const struct detail_key *raw, struct row_key *key)
{
	const struct disk *disk = raw->diskseq ? find_disk(host, roster, raw->diskseq) : NULL;

	name_disk(disk, raw->diskseq, key);
	if (!raw->diskseq)
		text_copy(key->device, sizeof(key->device), raw->code ? "file" : "none");
	name_nqn(roster->store, raw->subsystem, key->subsystem, sizeof(key->subsystem));
	if (roster->features & BY_INITIATOR)
		name_nqn(roster->store, raw->owner, key->owner, sizeof(key->owner));
	return disk ? selection_has(roster->selection, host, disk)
		    : !roster->selection->names.count;
}

static bool name_controller(const struct roster *roster, uint32_t instance, struct row_key *key)
{
	snprintf(key->device, sizeof(key->device), "nvme%u", instance);
	key->code = 0;
	for (size_t i = 0; i < roster->count; i++)
		if (roster->entries[i].standing != STANDING_IGNORED &&
		    strcmp(roster->entries[i].disk->controller, key->device) == 0)
			return true;
	return !roster->selection->names.count;
}

/* Returns whether the row is wanted. */
static bool name_row(const struct host *host, const struct roster *roster,
		     const struct detail_key *raw, struct row_key *key)
{
	const struct disk *member;

	*key = (struct row_key){
		.stage = raw->stage,
		.queue = raw->queue,
		.op = raw->op,
		.code = raw->code,
		.size_class = raw->size_class,
		.is_background = raw->is_background,
	};
	if (raw->stage == STAGE_TARGET)
		return name_target(host, roster, raw, key);
	if (!raw->diskseq)
		return name_controller(roster, raw->code, key);

	name_disk(find_disk(host, roster, raw->diskseq), raw->diskseq, key);
	if (raw->owner == ANY_OWNER)
		return true;
	if (raw->stage < STAGE_COUNT && (roster->features & BY_CGROUP)) {
		cgroup_path(host, raw->owner, key->owner, sizeof(key->owner));
	} else if (raw->owner) {
		member = find_disk(host, roster, raw->owner);
		text_copy(key->owner, sizeof(key->owner), member ? member->device : "gone");
	}
	return true;
}

static int add_row(struct details *details)
{
	struct named_detail *rows = vector_grow(details->rows, details->count, sizeof(*rows));
	uint32_t number = details->count;

	if (!rows)
		return -ENOMEM;
	details->rows = rows;
	details->count++;
	rows[number] = (struct named_detail){ .naming = number ? UNNAMED : UNWANTED };
	if (number >= FIRST_TARGET_OVERFLOW && number < FIRST_FREE_DETAIL)
		rows[number] =
			(struct named_detail){ NAMED, .key = { STAGE_TARGET, ANY_QUEUE,
							       (int)number - FIRST_TARGET_OVERFLOW,
							       .device = "other" } };
	return 0;
}

int details_name_new(struct details *details, const struct host *host, const struct roster *roster)
{
	uint32_t count;
	const volatile union detail_row *live = store_details(roster->store, &count);

	while (details->count < count)
		if (add_row(details))
			return -ENOMEM;
	for (uint32_t i = 0; i < details->count; i++) {
		struct named_detail *row = &details->rows[i];
		struct detail_key raw;

		/* A sample proves that the key is complete. */
		if (row->naming != UNNAMED || !histogram_was_written(&live[i].histogram))
			continue;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		raw = live[i].key;
		row->naming = name_row(host, roster, &raw, &row->key) ? NAMED : UNWANTED;
	}
	return 0;
}

static bool is_reported(const struct named_detail *row, const struct roster *roster)
{
	return row->naming == NAMED &&
	       (row->key.stage >= STAGE_COUNT || (roster->features & BIT(row->key.stage)));
}

int details_read(const struct details *details, const struct roster *roster, uint32_t by,
		 struct snapshot *into)
{
	uint32_t count;
	const volatile union detail_row *live = store_details(roster->store, &count);
	int result = 0;

	for (size_t i = 0; i < details->kept.row_count && !result; i++)
		result = snapshot_add(into, &details->kept.rows[i]->key, by,
				      &details->kept.rows[i]->histogram);
	for (uint32_t i = 0; i < details->count && !result; i++)
		if (is_reported(&details->rows[i], roster) &&
		    histogram_was_written(&live[i].histogram))
			result = snapshot_add(into, &details->rows[i].key, by, &live[i].histogram);
	return result;
}

static bool is_forgotten(const struct host *host, const struct roster *roster, uint64_t diskseq)
{
	return diskseq && !find_disk(host, roster, diskseq);
}

static bool is_orphan(const struct host *host, const struct roster *roster,
		      const volatile struct detail_key *raw)
{
	bool owner_is_disk = raw->stage >= SERIES_MEMBER_READ && raw->stage <= SERIES_MEMBER_LAST;

	return is_forgotten(host, roster, raw->diskseq) ||
	       (owner_is_disk && is_forgotten(host, roster, raw->owner));
}

/* Only what a sum or a remaining series needs. A namespace outlives the disk behind it. */
static int keep(struct snapshot *kept, const struct host *host, struct roster *roster,
		struct row_key key, const volatile struct histogram *histogram)
{
	if (key.stage == STAGE_TARGET)
		key.diskseq = 0;
	if (!is_forgotten(host, roster, key.diskseq))
		return snapshot_add(kept, &key, BY_EVERYTHING, histogram);
	return key.stage < STAGE_COUNT
		       ? snapshot_add(&roster->departed, &key, BY_OP | BY_CLASS, histogram)
		       : 0;
}

static int sift_kept(struct details *details, const struct host *host, struct roster *roster)
{
	struct snapshot kept = { 0 };
	int result = 0;

	for (size_t i = 0; i < details->kept.row_count && !result; i++)
		result = keep(&kept, host, roster, details->kept.rows[i]->key,
			      &details->kept.rows[i]->histogram);
	snapshot_free(&details->kept);
	details->kept = kept;
	return result;
}

int details_reclaim(struct details *details, const struct host *host, struct roster *roster)
{
	uint32_t count;
	const volatile union detail_row *live = store_details(roster->store, &count);
	int result = sift_kept(details, host, roster);

	for (uint32_t i = FIRST_FREE_DETAIL; i < details->count && !result; i++) {
		struct named_detail *row = &details->rows[i];

		if (row->is_closed) {
			if (is_reported(row, roster))
				result = keep(&details->kept, host, roster, row->key,
					      &live[i].histogram);
			if (!result)
				result = store_free_detail(roster->store, i);
			*row = (struct named_detail){ .naming = UNNAMED };
		} else if (row->naming != UNNAMED && is_orphan(host, roster, &live[i].key)) {
			store_close_detail(roster->store, i);
			row->is_closed = true;
		}
	}
	return result;
}

void details_free(struct details *details)
{
	free(details->rows);
	snapshot_free(&details->kept);
	*details = (struct details){ 0 };
}
