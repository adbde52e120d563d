// SPDX-License-Identifier: MIT
/* A bio's span, with the bios that its device made of it. */
#include <string.h>

#include "model/explainer.h"
#include "model/names.h"
#include "util/units.h"

#define SECTOR_BYTES 512
/* With more bios below it than this, a span gets only those that ended last. */
#define MAX_LISTED_BIOS 8
/* A wait for a drive's queue that is under this share of the bio's time gets no span. */
#define QUEUE_SHARE 200

const struct halt *find_halt(const struct evidence *evidence, uint32_t device, enum halt_kind kind,
			     uint64_t from_ns, uint64_t to_ns)
{
	for (guint i = 0; i < evidence->halts->len; i++) {
		const struct halt *halt = &g_array_index(evidence->halts, struct halt, i);

		if ((!device || halt->device == device) && halt->kind == kind &&
		    halt->from_ns <= to_ns && halt->until_ns > from_ns)
			return halt;
	}
	return NULL;
}

bool is_own_bio(const struct explainer *explainer, const struct bio_record *bio,
		const struct bio_query *query)
{
	const struct stacked_device *disk = explainer->disk;

	(void)query;
	if (bio->owner != explainer->record->key || bio->from_device ||
	    bio_start_ns(bio) < explainer->record->start_ns)
		return false;
	/* md sends its flushes and its bitmap from the caller's task too. */
	return !disk || bio->device == disk->number ||
	       !block_stack_reaches(&explainer->evidence->stack, disk->number, bio->device);
}

bool is_members_flush(const struct explainer *explainer, const struct bio_record *bio,
		      const struct bio_query *query)
{
	(void)explainer;
	return (bio->flags & BIO_FLUSHES) && (!bio->from_device || !bio->bytes) &&
	       device_has_member(query->device, bio->device);
}

static bool is_made_from_parent(const struct explainer *explainer, const struct bio_record *bio,
				const struct bio_query *query)
{
	const struct bio_record *parent = query->parent;

	(void)explainer;
	if (bio->op != parent->op || !parent->bytes || bio_start_ns(bio) < parent->queued_ns)
		return false;
	if (!bio->from_device)
		return bio->vector == parent->vector && parent->vector &&
		       device_has_member(query->device, bio->device);
	return bio->from_device == parent->device && bio->from_sector >= parent->sector &&
	       bio->from_sector < parent->sector + parent->bytes / SECTOR_BYTES;
}

/* RAID-5 also reads and writes parity and other chunks, which have no sector in the parent. */
static bool is_of_stripe(const struct explainer *explainer, const struct bio_record *bio,
			 const struct bio_query *query)
{
	return bio->from_device == query->device->number || is_members_flush(explainer, bio, query);
}

static bool is_found(const struct explainer *explainer, const struct bio_record *bio,
		     const struct bio_query *query)
{
	return bio->end_ns > query->after_ns && bio->end_ns <= query->by_ns &&
	       query->accepts(explainer, bio, query);
}

static void add_throttling(struct explainer *explainer, struct span *span,
			   const struct bio_record *bio, uint64_t from_ns, uint64_t to_ns)
{
	struct span *kept =
		add_span(explainer, span, LAYER_CGROUP, CAUSE_CGROUP_THROTTLE, from_ns, to_ns);

	if (!kept)
		return;
	blame_cgroup(explainer, kept, bio->cgroup);
	WRITE(kept->wait.name, "io.max");
	WRITE(kept->wait.device, "%s", span->wait.device);
}

/*
 * Nothing marks the issue of a bio that has not ended. While the drive holds a request, that is
 * either the bio's own or one that it waits behind.
 */
static uint64_t issue_ns_of(const struct explainer *explainer, const struct bio_record *bio,
			    const struct stacked_device *drive)
{
	const struct evidence_lookups *lookups = &explainer->evidence->lookups;
	uint64_t oldest_ns;

	if (!drive->has_requests)
		return bio->queued_ns;
	if (bio->end_ns != NOT_YET)
		return bio->issued_ns ? bio->issued_ns : bio->end_ns;
	oldest_ns = lookups->oldest_issue_ns(lookups->context, drive);
	return oldest_ns ? MAX(oldest_ns, bio->queued_ns) : NOT_YET;
}

static void add_queue(struct explainer *explainer, struct span *span, const struct bio_record *bio,
		      const struct stacked_device *drive, uint64_t issue_ns)
{
	struct span *queue;

	if (issue_ns <= bio->queued_ns + span->duration_ns / QUEUE_SHARE)
		return;
	if (bio->flags & BIO_THROTTLED_AGAIN) {
		add_throttling(explainer, span, bio, bio->queued_ns, issue_ns);
		return;
	}
	queue = add_span(explainer, span, LAYER_QUEUE, CAUSE_QUEUE, bio->queued_ns, issue_ns);
	if (!queue)
		return;
	blame_device(&queue->wait, drive);
	WRITE(queue->wait.name, "%s", span->wait.name);
	WRITE(queue->detail, "not yet sent to the drive");
	blame_neighbours(explainer, queue, drive, bio);
	add_submitters_throttling(explainer, queue, bio);
}

static void describe_in_drive(struct explainer *explainer, struct span *span,
			      const struct bio_record *bio, const struct stacked_device *drive)
{
	const struct block_stack *stack = &explainer->evidence->stack;
	const struct stacked_device *path = block_stack_find_diskseq(stack, bio->diskseq);
	const struct stacked_device *from = block_stack_find(stack, bio->from_device);
	char mirror[DEVICE_LABEL_SIZE];
	uint64_t issue_ns;

	if (path && !path->number)
		WRITE(span->detail, "path %s", path->name);
	if (bio->mirror_ns && from && from->is_mirror) {
		block_stack_name_device(stack, bio->mirror_device, mirror, sizeof(mirror));
		WRITE(span->detail, "%smirror %s took %s", span->detail[0] ? "; " : "", mirror,
		      format_ns((double)bio->mirror_ns).text);
	}
	issue_ns = drive->peer[0] ? add_fabric_spans(explainer, span, bio, drive) : 0;
	add_queue(explainer, span, bio, drive,
		  issue_ns ? issue_ns : issue_ns_of(explainer, bio, drive));
	blame_neighbours(explainer, span, drive, bio);
}

static void add_bio(struct explainer *explainer, struct span *parent, const struct bio_record *bio,
		    bool is_by_time);

// NOLINTBEGIN(misc-no-recursion): as deep as the stack of devices, and bounded by the tree's size
static bool add_made_bios(struct explainer *explainer, struct span *span,
			  const struct bio_query *query)
{
	const struct bio_record *found[MAX_LISTED_BIOS];
	size_t count = 0;

	for (guint i = 0; i < explainer->bios->len; i++) {
		if (!is_found(explainer, explainer->bios->pdata[i], query))
			continue;
		if (count == MAX_LISTED_BIOS)
			return add_last_bios(explainer, span, query);
		found[count++] = explainer->bios->pdata[i];
	}
	for (size_t i = 0; i < count; i++)
		add_bio(explainer, span, found[i], false);
	return count;
}

/* When the first bio below the span began, or else `otherwise_ns`. */
static uint64_t passed_on_ns(const struct explainer *explainer, const struct span *span,
			     uint64_t otherwise_ns)
{
	uint64_t first_ns = otherwise_ns;

	for (size_t i = 0; i < span->child_count; i++)
		if (span->children[i].layer != LAYER_CGROUP)
			first_ns = MIN(first_ns, span_from_ns(explainer, &span->children[i]));
	return first_ns;
}

static void describe_in_stack(struct explainer *explainer, struct span *span,
			      const struct bio_record *bio, const struct stacked_device *device)
{
	struct bio_query query = { is_made_from_parent, device, bio, bio->queued_ns,
				   .by_ns = bio->end_ns };
	const bool may_wait_for_metadata = device->is_mirror && bio->op == OP_WRITE;
	const bool is_suspended = find_halt(explainer->evidence, device->number, HALT_SUSPENDED,
					    bio->queued_ns, bio->end_ns);
	bool has_made_bios = false;

	if (is_suspended) {
		text_copy(span->wait.name, sizeof(span->wait.name), WAIT_SUSPENDED);
	} else if (bio->flags & BIO_THROTTLED_AGAIN) {
		blame_cgroup(explainer, span, bio->cgroup);
		text_copy(span->wait.name, sizeof(span->wait.name), "io.max");
	}
	if (!device->has_parity || bio->op == OP_READ)
		has_made_bios = add_made_bios(explainer, span, &query);
	query.is_by_time = true;
	query.accepts = device->has_parity ? is_of_stripe : is_members_flush;
	if (device->has_parity ? !has_made_bios
			       : may_wait_for_metadata || (bio->flags & BIO_FLUSHES)) {
		/* Only until the data went out, or an unrelated flush could get the blame. */
		query.by_ns = passed_on_ns(explainer, span, query.by_ns);
		add_last_bios(explainer, span, &query);
	}
	/* Reads do not go through a thread, except in RAID-5, whose stripes have been added. */
	if (!is_suspended && bio->op == OP_WRITE)
		add_threads_waits(explainer, span, device, passed_on_ns(explainer, span, NOT_YET));
}

static void add_bio(struct explainer *explainer, struct span *parent, const struct bio_record *bio,
		    bool is_by_time)
{
	static const enum cause causes[LAYER_COUNT] = {
		[LAYER_VOLUME] = CAUSE_VOLUME,
		[LAYER_ARRAY] = CAUSE_ARRAY,
		[LAYER_DRIVE] = CAUSE_DRIVE,
	};
	const struct stacked_device *device =
		block_stack_find(&explainer->evidence->stack, bio->device);
	struct span *span = device ? add_span(explainer, parent, device->layer,
					      causes[device->layer], bio_start_ns(bio), bio->end_ns)
				   : NULL;

	if (!span)
		return;
	g_hash_table_add(explainer->placed, (void *)bio);
	span->is_matched_by_time = is_by_time;
	blame_device(&span->wait, device);
	WRITE(span->wait.name, "%s", op_name(bio->op));
	if (bio->throttled_ns)
		add_throttling(explainer, span, bio, bio->throttled_ns,
			       bio->queued_ns ? bio->queued_ns : NOT_YET);
	if (!bio->queued_ns)
		return;
	if (device->layer == LAYER_DRIVE)
		describe_in_drive(explainer, span, bio, device);
	else
		describe_in_stack(explainer, span, bio, device);
}

/* Of the bios that had begun by then, the one that went on longest. */
static const struct bio_record *find_last(const GPtrArray *bios, uint64_t before_ns)
{
	const struct bio_record *last = NULL;

	for (guint i = 0; i < bios->len; i++) {
		const struct bio_record *bio = bios->pdata[i];
		const uint64_t end_ns = MIN(bio->end_ns, before_ns);
		const uint64_t last_end_ns = last ? MIN(last->end_ns, before_ns) : 0;

		if (bio_start_ns(bio) < before_ns &&
		    (!last || end_ns > last_end_ns ||
		     (end_ns == last_end_ns && bio_start_ns(bio) < bio_start_ns(last))))
			last = bio;
	}
	return last;
}

bool add_last_bios(struct explainer *explainer, struct span *parent, const struct bio_query *query)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	const size_t earlier_count = parent->child_count;
	uint64_t before_ns = span_to_ns(explainer, parent);

	for (guint i = 0; i < explainer->bios->len; i++)
		if (is_found(explainer, explainer->bios->pdata[i], query))
			g_ptr_array_add(found, explainer->bios->pdata[i]);
	while (before_ns > span_from_ns(explainer, parent)) {
		const struct bio_record *last = find_last(found, before_ns);
		const size_t count = parent->child_count;

		if (last)
			add_bio(explainer, parent, last, query->is_by_time);
		if (!last || parent->child_count == count)
			break;
		before_ns = bio_start_ns(last);
	}
	return parent->child_count > earlier_count;
}
// NOLINTEND(misc-no-recursion)
