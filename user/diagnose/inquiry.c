// SPDX-License-Identifier: MIT
#include "diagnose/inquiry.h"

#include <errno.h>
#include <string.h>

#include "base/vector.h"
#include "diagnose/array_findings.h"
#include "trace/names.h"

static uint32_t groups_of(const struct snapshot *snapshot)
{
	uint32_t by = BY_DEVICE | BY_OP;

	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row_key *key = &snapshot->rows[i]->key;

		if (key->stage >= STAGE_COUNT)
			continue;
		if (!key->diskseq && strcmp(key->device, ANY_DEVICE) == 0)
			by &= ~(uint32_t)BY_DEVICE;
		if (key->op == ANY_OP)
			by &= ~(uint32_t)BY_OP;
		if (key->queue != ANY_QUEUE)
			by |= BY_QUEUE;
		if (key->size_class)
			by |= BY_SIZE;
		if (key->owner[0])
			by |= key->stage == STAGE_TARGET ? BY_INITIATOR : BY_CGROUP;
	}
	return by;
}

/* Drives before arrays, so that no result depends on the order in which they were seen. */
static int compare_profiles(const void *left, const void *right)
{
	const struct profile *a = left, *b = right;
	const int by_name = strverscmp(a->disk->name, b->disk->name);

	if (a->is_array != b->is_array)
		return a->is_array - b->is_array;
	return by_name ? by_name : (a->diskseq > b->diskseq) - (a->diskseq < b->diskseq);
}

int inquiry_open(struct inquiry *inquiry, const struct evidence *evidence,
		 struct diagnosis *diagnosis)
{
	*inquiry = (struct inquiry){
		.evidence = evidence,
		.snapshot = evidence->snapshot,
		.by_queue = evidence->by_queue ? evidence->by_queue : evidence->snapshot,
		.profiles = calloc(evidence->disk_count + 1, sizeof(struct profile)),
		.diagnosis = diagnosis,
	};
	inquiry->measured =
		evidence->measured | groups_of(inquiry->snapshot) | groups_of(inquiry->by_queue);
	if (!inquiry->profiles ||
	    snapshot_merge(&inquiry->by_size, inquiry->snapshot, BY_DEVICE | BY_OP | BY_SIZE))
		return inquiry->result = -ENOMEM;
	for (size_t i = 0; i < evidence->disk_count; i++)
		inquiry->profiles[inquiry->profile_count++] =
			profile_make(evidence, &evidence->disks[i]);
	qsort(inquiry->profiles, inquiry->profile_count, sizeof(struct profile), compare_profiles);
	FOR_EACH_PROFILE(member, inquiry)
		FOR_EACH_PROFILE(array, inquiry)
			if (!member->array && profile_has_member(array, member))
				member->array = array;
	return 0;
}

int inquiry_close(struct inquiry *inquiry)
{
	snapshot_free(&inquiry->by_size);
	free(inquiry->profiles);
	return inquiry->result;
}

void inquiry_report(struct inquiry *inquiry, const struct finding *finding)
{
	struct finding guarded = *finding;

	/* Nobody pulls a drive for the trouble of a fabric path. */
	FOR_EACH_PROFILE(drive, inquiry)
		if (!drive->is_array && !drive->known->is_gone &&
		    !strcmp(drive->disk->device, finding->subject) &&
		    !strcmp(drive->disk->is_path ? drive->disk->name : "", finding->path) &&
		    (!drive->disk->is_path || profile_is_pcie(drive)))
			finding_guard_last_copy(&guarded, &inquiry->evidence->arrays, drive->disk);
	if (findings_add(&inquiry->diagnosis->findings, &guarded))
		inquiry->result = -ENOMEM;
}

void inquiry_list(struct inquiry *inquiry, struct strings *names, const struct disk *disk)
{
	if (strings_add_unique(names, disk->is_path ? disk->name : disk->device))
		inquiry->result = -ENOMEM;
}

static struct unchecked *find_or_add(struct diagnosis *diagnosis, const char *id,
				     const char *reason)
{
	struct unchecked *entry;

	for (size_t i = 0; i < diagnosis->unchecked_count; i++) {
		entry = &diagnosis->unchecked[i];
		if (!strcmp(entry->id, id) && !strcmp(entry->reason, reason))
			return entry;
	}
	entry = vector_grow(diagnosis->unchecked, diagnosis->unchecked_count, sizeof(*entry));
	if (!entry)
		return NULL;
	diagnosis->unchecked = entry;
	entry += diagnosis->unchecked_count++;
	*entry = (struct unchecked){ .id = id };
	WRITE(entry->reason, "%s", reason);
	return entry;
}

void inquiry_skip(struct inquiry *inquiry, const char *id, const struct disk *disk,
		  const char *reason)
{
	struct unchecked *entry = find_or_add(inquiry->diagnosis, id, reason);

	if (!entry)
		inquiry->result = -ENOMEM;
	else if (disk)
		inquiry_list(inquiry, &entry->subjects, disk);
}

bool inquiry_has(struct inquiry *inquiry, const char *id, uint32_t features)
{
	uint32_t missing = features & ~inquiry->measured;
	struct phrase reason = { "" };

	if (!missing)
		return true;
	for (uint32_t i = 0; i < FIRST_COLLECTOR + COLLECTOR_COUNT && !reason.text[0]; i++)
		if (missing & BIT(i))
			WRITE(reason.text, "%s was not measured", feature_name(i).text);
	/* Without the first two, no other split helps. */
	if (missing & (BY_DEVICE | BY_OP))
		missing &= BY_DEVICE | BY_OP;
	for (uint32_t group = 1; group && !reason.text[0]; group <<= 1)
		if ((missing & group) && evidence_group_word(group))
			WRITE(reason.text, "the trace was not split by %s",
			      evidence_group_word(group));
	inquiry_skip(inquiry, id, NULL, reason.text);
	return false;
}

struct histogram inquiry_sum_members(const struct inquiry *inquiry, const struct profile *array,
				     uint32_t ops)
{
	struct histogram sum = { 0 };

	FOR_EACH_PROFILE(member, inquiry) {
		struct histogram own;

		if (!profile_has_member(array, member))
			continue;
		own = rows_sum(member->rows, ops);
		histogram_merge(&sum, &own);
	}
	return sum;
}

struct flight inquiry_flight(const struct inquiry *inquiry, const struct profile *drive)
{
	for (size_t next = 0; next < inquiry->snapshot->flight_count;) {
		struct flight flight = snapshot_disk_flight(inquiry->snapshot, &next);

		if (flight.diskseq == drive->diskseq)
			return flight;
	}
	return (struct flight){ 0 };
}

bool inquiry_blames(const struct inquiry *inquiry, const struct profile *profile)
{
	FOR_EACH_PROFILE(other, inquiry)
		if ((other->is_faulty || other->is_congested) &&
		    (other == profile || profile_has_member(profile, other)))
			return true;
	return false;
}
