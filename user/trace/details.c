// SPDX-License-Identifier: MIT
#include "trace/details.h"

#include <glib.h>
#include <string.h>

#include "trace/detail_names.h"
#include "trace/live_histogram.h"
#include "util/clock.h"

#define RECLAIM_NS (2 * NS_PER_S)
/* An owner whose presence cannot be checked counts as gone after this long without I/O. */
#define IDLE_NS (3600 * NS_PER_S)
/*
 * When rows are running out, a cgroup that still exists loses those that were idle for this long.
 */
#define IDLE_CGROUP_NS (300 * NS_PER_S)
/* For a process or a file. It also limits how fast new names can appear. */
#define IDLE_FILE_NS (60 * NS_PER_S)

enum naming {
	UNNAMED,
	NAMED,
	UNWANTED,
};

/* Each may be NULL. */
struct row_owners {
	struct owner *of[OWNER_KIND_COUNT];
};

struct named_detail {
	enum naming naming;
	struct row_key key;
	struct row_owners owners;
	uint64_t sum_ns, changed_ns; /* the sum at the last check, and when it last changed */
	bool is_closed;		     /* it has been removed from the BPF programs' index */
};

/* A subsystem has no group: its rows are not split by it. */
static const uint32_t owner_groups[OWNER_KIND_COUNT] = {
	[OWNER_CGROUP] = BY_CGROUP,
	[OWNER_INITIATOR] = BY_INITIATOR,
	[OWNER_PROCESS] = BY_PROCESS,
	[OWNER_FILE] = BY_FILE,
};

/* Empty if the row has no such owner. */
static const char *owner_name(const struct row_key *key, enum owner_kind kind)
{
	const uint32_t group = owner_groups[kind];

	if (kind == OWNER_SUBSYSTEM)
		return key->subsystem;
	return stage_groups(key->stage, group) && !row_key_has_forgotten(key, group)
		       ? row_key_name(key, group)
		       : "";
}

static void hold_owners(struct details *details, struct named_detail *row)
{
	for (enum owner_kind kind = 0; kind < OWNER_KIND_COUNT; kind++) {
		const char *name = owner_name(&row->key, kind);
		struct owner *owner =
			name[0] ? owners_find_or_add(&details->owners, kind, name) : NULL;

		if (!owner)
			continue;
		owner->kernel_rows++;
		row->key.serial = MAX(row->key.serial, owner->serial);
		row->owners.of[kind] = owner;
	}
}

static void release_owner(struct owner *owner, uint64_t changed_ns, uint64_t now)
{
	if (!owner)
		return;
	owner->kernel_rows--;
	owner->released_ns = now;
	if (changed_ns > owner->changed_ns)
		owner->changed_ns = changed_ns;
}

static struct named_detail new_row(uint32_t number)
{
	if (number >= FIRST_TARGET_OVERFLOW && number < FIRST_FREE_DETAIL)
		return (struct named_detail){ NAMED, .key = { STAGE_TARGET, ANY_QUEUE,
							      (int)number - FIRST_TARGET_OVERFLOW,
							      .device = "other" } };
	return (struct named_detail){ .naming = number ? UNNAMED : UNWANTED };
}

static void grow_rows(struct details *details, uint32_t count)
{
	if (count <= details->count)
		return;
	details->rows = g_renew(struct named_detail, details->rows, count);
	for (uint32_t i = details->count; i < count; i++)
		details->rows[i] = new_row(i);
	details->count = count;
}

static void name_row(struct details *details, const struct host *host,
		     const struct traced_disks *traced, uint32_t number,
		     const volatile union detail_row *live)
{
	struct named_detail *row = &details->rows[number];
	struct detail_key raw;

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	raw = live->key;
	row->naming = detail_name_row(host, traced, &details->mounts, number, &raw, &row->key)
			      ? NAMED
			      : UNWANTED;
	details->has_new_rows = true;
	hold_owners(details, row);
}

void details_name_new(struct details *details, const struct host *host,
		      const struct traced_disks *traced)
{
	uint32_t count;
	const volatile union detail_row *live = store_details(traced->store, &count);

	grow_rows(details, count);
	/* A sample proves that the key is complete. */
	for (uint32_t i = 0; i < details->count; i++)
		if (details->rows[i].naming == UNNAMED &&
		    live_histogram_was_written(&live[i].histogram))
			name_row(details, host, traced, i, &live[i]);
}

/* A `submit` row is made before its sample, which may be lost. Only named rows are reclaimed. */
static void name_empty_rows(struct details *details, const struct host *host,
			    const struct traced_disks *traced)
{
	uint32_t count;
	const volatile union detail_row *live = store_details(traced->store, &count);

	for (uint32_t i = FIRST_FREE_DETAIL; i < details->count; i++)
		if (details->rows[i].naming == UNNAMED && live[i].key.stage == STAGE_SUBMIT &&
		    store_detail_is_indexed(traced->store, i))
			name_row(details, host, traced, i, &live[i]);
}

static bool is_reported(const struct named_detail *row, const struct traced_disks *traced)
{
	return row->naming == NAMED &&
	       (row->key.stage >= STAGE_COUNT || (traced->features & BIT(row->key.stage)));
}

static void add_row(const struct named_detail *row, const volatile union detail_row *live,
		    const struct traced_disks *traced, uint32_t by, struct snapshot *into)
{
	struct histogram histogram;

	if (!is_reported(row, traced) || !live_histogram_was_written(&live->histogram))
		return;
	live_histogram_read(&live->histogram, &histogram);
	snapshot_add(into, &row->key, by, &histogram);
}

void details_read(struct details *details, const struct traced_disks *traced, uint32_t by,
		  struct snapshot *into)
{
	uint32_t count;
	const volatile union detail_row *live = store_details(traced->store, &count);

	details->read_ns = clock_ns(CLOCK_MONOTONIC);
	snapshot_merge(into, &details->kept, by);
	for (uint32_t i = 0; i < details->count; i++)
		add_row(&details->rows[i], &live[i], traced, by, into);
}

void details_drain(struct details *details, const struct traced_disks *traced)
{
	struct histogram taken;

	for (uint32_t i = FIRST_TARGET_OVERFLOW; i < details->count; i++) {
		const struct named_detail *row = &details->rows[i];

		if (row->naming != UNNAMED && store_drain_detail(traced->store, i, &taken) &&
		    is_reported(row, traced))
			snapshot_add(&details->kept, &row->key, BY_EVERYTHING, &taken);
	}
}

static bool is_forgotten(const struct host *host, const struct traced_disks *traced,
			 uint64_t diskseq)
{
	return diskseq && !detail_disk(host, traced, diskseq);
}

static bool is_orphan(const struct host *host, const struct traced_disks *traced,
		      const volatile struct detail_key *raw)
{
	bool owner_is_disk = raw->stage >= SERIES_MEMBER_READ && raw->stage <= SERIES_MEMBER_LAST;

	return is_forgotten(host, traced, raw->diskseq) ||
	       (owner_is_disk && is_forgotten(host, traced, raw->owner));
}

/* Records any change of the row. Returns whether it has been idle since the last check. */
static bool check_if_idle(struct named_detail *row, const volatile union detail_row *live,
			  uint64_t now)
{
	uint64_t sum_ns = live->histogram.sum_ns;

	if (row->changed_ns && sum_ns == row->sum_ns)
		return true;
	row->sum_ns = sum_ns;
	row->changed_ns = now;
	return false;
}

struct reclaim {
	const struct host *host;
	const struct traced_disks *traced;
	uint64_t now;
	bool is_short_of_rows;
};

static bool has_lost_owner(const struct reclaim *reclaim, const struct named_detail *row,
			   struct owner *owner, uint64_t id)
{
	uint64_t idle_ns = reclaim->now - row->changed_ns;
	enum presence presence;

	if (!owner)
		return false;
	if (owner->kind == OWNER_PROCESS || owner->kind == OWNER_FILE)
		return idle_ns >= IDLE_FILE_NS;
	if (owner->kind == OWNER_CGROUP && reclaim->is_short_of_rows && idle_ns >= IDLE_CGROUP_NS)
		return true;
	presence = owner_presence(owner, reclaim->host, id, reclaim->now);
	if (presence == PRESENCE_UNKNOWN)
		return reclaim->is_short_of_rows || idle_ns >= IDLE_NS;
	return presence == PRESENCE_GONE;
}

/* Its drive may yet join a selected array, and its next event then needs a row that is reported. */
static bool is_of_unselected_controller(const struct named_detail *row)
{
	return row->naming == UNWANTED && row->key.stage != STAGE_TARGET;
}

/* I/O that ends later, as in a dead cgroup's writeback, gets a new row under the same name. */
static bool should_close(const struct reclaim *reclaim, const struct named_detail *row,
			 const volatile struct detail_key *raw)
{
	for (enum owner_kind kind = 0; kind < OWNER_KIND_COUNT; kind++)
		if (has_lost_owner(reclaim, row, row->owners.of[kind], raw->owner))
			return true;
	return is_of_unselected_controller(row) || is_orphan(reclaim->host, reclaim->traced, raw);
}

static int free_row(struct details *details, const struct reclaim *reclaim, uint32_t number,
		    const volatile union detail_row *live)
{
	struct named_detail *row = &details->rows[number];

	check_if_idle(row, live, reclaim->now);
	add_row(row, live, reclaim->traced, BY_EVERYTHING, &details->kept);
	details->has_freed_target_row |= row->key.stage == STAGE_TARGET;
	for (enum owner_kind kind = 0; kind < OWNER_KIND_COUNT; kind++)
		release_owner(row->owners.of[kind], row->changed_ns, reclaim->now);
	*row = (struct named_detail){ .naming = UNNAMED };
	return store_free_detail(reclaim->traced->store, number);
}

static void close_unused_rows(struct details *details, const struct reclaim *reclaim)
{
	const struct store *store = reclaim->traced->store;
	uint32_t count;
	const volatile union detail_row *live = store_details(store, &count);

	for (uint32_t i = FIRST_FREE_DETAIL; i < details->count; i++) {
		struct named_detail *row = &details->rows[i];

		if (row->naming != UNNAMED && !row->is_closed &&
		    check_if_idle(row, &live[i], reclaim->now) &&
		    should_close(reclaim, row, &live[i].key) && store_close_detail(store, i)) {
			row->is_closed = true;
			details->should_wait = true;
		}
	}
}

static bool has_closed_submit_row(const struct details *details)
{
	for (uint32_t i = FIRST_FREE_DETAIL; i < details->count; i++)
		if (details->rows[i].is_closed && details->rows[i].key.stage == STAGE_SUBMIT)
			return true;
	return false;
}

static int free_closed_rows(struct details *details, const struct reclaim *reclaim)
{
	const struct store *store = reclaim->traced->store;
	g_autofree bool *is_held = g_new0(bool, details->count);
	uint32_t count;
	const volatile union detail_row *live = store_details(store, &count);
	int result = 0;

	if (has_closed_submit_row(details))
		result = store_find_held_details(store, is_held, details->count);
	for (uint32_t i = FIRST_FREE_DETAIL; i < details->count && !result; i++)
		if (details->rows[i].is_closed && !is_held[i])
			result = free_row(details, reclaim, i, &live[i]);
	return result;
}

static int reclaim_rows(struct details *details, const struct reclaim *reclaim)
{
	int result;

	close_unused_rows(details, reclaim);
	/* After this wait, no further call into the NVMe driver can come to hold a closed row. */
	result = details->should_wait ? store_wait_for_closed_details(reclaim->traced->store) : 0;
	if (result)
		return result;
	details->should_wait = false;
	return free_closed_rows(details, reclaim);
}

int details_reclaim(struct details *details, const struct host *host,
		    const struct traced_disks *traced)
{
	const struct reclaim reclaim = { host, traced, clock_ns(CLOCK_MONOTONIC),
					 store_is_short_of_details(traced->store) };

	if (reclaim.now - details->reclaimed_ns < RECLAIM_NS &&
	    !(reclaim.is_short_of_rows && details->has_new_rows))
		return 0;
	name_empty_rows(details, host, traced);
	details->reclaimed_ns = reclaim.now;
	details->has_new_rows = false;
	details->should_forget = true;
	return reclaim_rows(details, &reclaim);
}

static struct row_owners find_owners(const struct details *details, const struct row_key *key)
{
	struct row_owners owners = { 0 };

	for (enum owner_kind kind = 0; kind < OWNER_KIND_COUNT; kind++)
		if (owner_name(key, kind)[0])
			owners.of[kind] =
				owners_find(&details->owners, kind, owner_name(key, kind));
	return owners;
}

static void count_kept_rows(const struct details *details, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row_owners owners = find_owners(details, &snapshot->rows[i]->key);

		for (enum owner_kind kind = 0; kind < OWNER_KIND_COUNT; kind++)
			if (owners.of[kind])
				owners.of[kind]->kept_rows++;
	}
}

struct forgetting {
	struct details *details;
	const struct host *host;
	struct traced_disks *traced;
	struct expiry expiry;
	GHashTable *disks_with_rows; /* the diskseqs that kernel rows still have */
	struct snapshot moved;	     /* on its way to `details->forgotten` */
};

static GHashTable *find_disks_with_rows(const struct details *details)
{
	GHashTable *diskseqs = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (uint32_t i = FIRST_FREE_DETAIL; i < details->count; i++)
		if (details->rows[i].naming == NAMED)
			g_hash_table_add(diskseqs, &details->rows[i].key.diskseq);
	return diskseqs;
}

/*
 * A key can have counts both here and in kernel rows. If only the former were forgotten, its total
 * would fall, and the subtraction of two snapshots would wrap around.
 */
static bool can_forget_disk(const struct forgetting *forgetting, uint64_t diskseq)
{
	return !g_hash_table_contains(forgetting->disks_with_rows, &diskseq) &&
	       is_forgotten(forgetting->host, forgetting->traced, diskseq);
}

/* Returns whether the row has moved. */
static bool forget_row(void *context, const struct row *row)
{
	struct forgetting *forgetting = context;
	const struct row_owners owners = find_owners(forgetting->details, &row->key);
	bool has_no_disk = can_forget_disk(forgetting, row->key.diskseq);
	const struct owner *subsystem = owners.of[OWNER_SUBSYSTEM];
	bool has_lost_name = false, is_unread = false;
	struct row_key key = row->key;

	if (key.stage == STAGE_TARGET ? subsystem && subsystem->has_expired : has_no_disk) {
		if (key.stage < STAGE_COUNT)
			snapshot_add(&forgetting->traced->departed, &key, BY_OP | BY_CLASS,
				     &row->histogram);
		return true;
	}
	for (enum owner_kind kind = 0; kind < OWNER_SUBSYSTEM; kind++) {
		if (!owners.of[kind] || !owners.of[kind]->has_expired)
			continue;
		row_key_forget_name(&key, owner_groups[kind]);
		has_lost_name = true;
		is_unread |= owner_expired_unread(owners.of[kind], forgetting->expiry);
	}
	if (!has_no_disk && !has_lost_name)
		return false;
	/* A namespace outlives the disk behind it. */
	if (has_no_disk)
		key.diskseq = 0;
	if (is_unread)
		forgetting->details->unread_ios += histogram_count(&row->histogram);
	snapshot_add(&forgetting->moved, &key, BY_EVERYTHING, &row->histogram);
	return true;
}

void details_forget(struct details *details, const struct host *host, struct traced_disks *traced,
		    uint64_t least_age_ns)
{
	struct forgetting forgetting = { details, host, traced,
					 .expiry = { clock_ns(CLOCK_MONOTONIC), least_age_ns,
						     details->read_ns } };

	if (!details->should_forget)
		return;
	details->should_forget = false;
	forgetting.disks_with_rows = find_disks_with_rows(details);
	owners_reset_kept_rows(&details->owners);
	count_kept_rows(details, &details->kept);
	count_kept_rows(details, &details->forgotten);
	owners_mark_expired(&details->owners, host, forgetting.expiry);
	snapshot_remove_rows(&details->kept, forget_row, &forgetting);
	snapshot_remove_rows(&details->forgotten, forget_row, &forgetting);
	snapshot_merge(&details->forgotten, &forgetting.moved, BY_EVERYTHING);
	snapshot_free(&forgetting.moved);
	g_hash_table_destroy(forgetting.disks_with_rows);
	owners_remove_expired(&details->owners);
}

void details_free(struct details *details)
{
	g_free(details->rows);
	owners_free(&details->owners);
	block_stack_free(&details->mounts.stack);
	snapshot_free(&details->kept);
	snapshot_free(&details->forgotten);
	*details = (struct details){ 0 };
}
