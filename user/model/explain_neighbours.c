// SPDX-License-Identifier: MIT
/* Waits that another process causes: dirty throttling, and a drive that is full of its I/O. */
#include <string.h>

#include "model/explainer.h"
#include "util/units.h"

#define ROOT_CGROUP 1
#define LEAST_BYTES_AHEAD (1 << 20)
#define LEAST_OVER_OWN_BYTES 4
#define LEAST_SHARE 0.8
/* A copy is slow because of its own drive if its mirror took under this share of its time. */
#define FAST_MIRROR_SHARE 4
/* Shorter spans than this share of the operation are not worth the search. */
#define LEAST_SPAN_SHARE 16
#define MAX_NEIGHBOURS 16

/* Writeback is known by its cgroup, and other I/O by its process. */
struct neighbour {
	bool is_writeback;
	uint64_t id;
	uint64_t bytes;
};

/* The I/O that a drive finished during a wait, and that had been ahead of it. */
struct ahead {
	struct neighbour neighbours[MAX_NEIGHBOURS];
	uint64_t bytes, bytes_with_fast_mirror;
	uint64_t longest_pause_ns; /* between two completions */
};

static void name_dirtier(const struct explainer *explainer, struct span *span,
			 const struct dirtier *dirtier)
{
	const struct evidence_lookups *lookups = &explainer->evidence->lookups;
	struct wait *wait = &span->wait;
	char process[PROCESS_LABEL_SIZE];

	text_copy_printable(process, sizeof(process), dirtier->process.name);
	WRITE(span->detail, "%s%s[%u] dirtied most", span->detail[0] ? "; " : "", process,
	      dirtier->process.pid);
	wait->is_self_inflicted = dirtier->process.pid == explainer->record->process.pid;
	if (dirtier->cgroup != explainer->record->cgroup && dirtier->cgroup > ROOT_CGROUP) {
		lookups->name_cgroup(lookups->context, dirtier->cgroup, wait->culprit,
				     wait->culprit_name);
		WRITE(span->detail, ", in %s", wait_culprit_label(wait));
		return;
	}
	text_copy(wait->culprit, sizeof(wait->culprit), process);
	text_copy(wait->neighbour, sizeof(wait->neighbour), process);
}

void blame_dirtier(const struct explainer *explainer, struct span *span)
{
	const struct dirtier *dirtier =
		evidence_top_dirtier(explainer->evidence, explainer->record->device);

	if (dirtier)
		name_dirtier(explainer, span, dirtier);
}

/* Direct writes, the journal and md's own I/O have other flags, or come from no array. */
static bool is_writeback(const struct bio_record *bio, const struct stacked_device *array)
{
	/* But RAID-5 passes on a rebuild's writes as it does any others. */
	if (array && array->has_parity && array->is_syncing)
		return false;
	if (bio->op != OP_WRITE || (bio->flags & (BIO_IS_METADATA | BIO_FLUSHES | BIO_FROM_JBD2)))
		return false;
	if (bio->flags & BIO_IS_SYNC)
		return !(bio->flags & BIO_IS_IDLE) && !bio->from_device && !array;
	return bio->from_device || !array;
}

static bool has_fast_mirror(const struct bio_record *bio, uint64_t now_ns)
{
	return bio->mirror_ns &&
	       bio->mirror_ns < (MIN(bio->end_ns, now_ns) - bio_start_ns(bio)) / FAST_MIRROR_SHARE;
}

static void count_ahead(struct ahead *ahead, const struct bio_record *bio,
			const struct stacked_device *array)
{
	const bool writes_back = is_writeback(bio, array);
	const uint64_t id = writes_back ? bio->cgroup : bio->pid;

	ahead->bytes += bio->bytes;
	ahead->bytes_with_fast_mirror += has_fast_mirror(bio, bio->end_ns) ? bio->bytes : 0;
	for (size_t i = 0; i < MAX_NEIGHBOURS && (writes_back || id); i++) {
		struct neighbour *each = &ahead->neighbours[i];

		if (each->bytes && (each->is_writeback != writes_back || each->id != id))
			continue;
		*each = (struct neighbour){ writes_back, id, each->bytes + bio->bytes };
		break;
	}
}

static const struct stacked_device *array_of(const struct block_stack *stack, uint32_t drive)
{
	for (size_t i = 0; i < stack->device_count; i++)
		if (stack->devices[i].layer == LAYER_ARRAY &&
		    device_has_member(&stack->devices[i], drive))
			return &stack->devices[i];
	return NULL;
}

static struct ahead find_ahead(const struct explainer *explainer, const struct span *span,
			       const struct stacked_device *drive, const struct bio_record *own)
{
	const uint64_t from_ns = span_from_ns(explainer, span), to_ns = span_to_ns(explainer, span);
	const struct stacked_device *array = array_of(&explainer->evidence->stack, drive->number);
	struct ahead ahead = { 0 };
	uint64_t later_ns = to_ns;

	for (guint i = 0; i < explainer->bios->len; i++) {
		const struct bio_record *bio = explainer->bios->pdata[i];

		if (bio == own || bio->device != drive->number || bio->end_ns <= from_ns ||
		    bio->end_ns > to_ns)
			continue;
		if (bio->end_ns < later_ns) {
			ahead.longest_pause_ns =
				MAX(ahead.longest_pause_ns, later_ns - bio->end_ns);
			later_ns = bio->end_ns;
		}
		if (bio->pid == explainer->record->process.pid)
			ahead.bytes += bio->bytes;
		else
			count_ahead(&ahead, bio, array);
	}
	ahead.longest_pause_ns = MAX(ahead.longest_pause_ns, later_ns - from_ns);
	return ahead;
}

/* Whether the drive was busy with others, and not stuck or slower than its mirror. */
static const struct neighbour *find_dominant(const struct ahead *ahead, const struct span *span,
					     const struct bio_record *own)
{
	if (ahead->longest_pause_ns > span->duration_ns / 2 ||
	    ahead->bytes_with_fast_mirror > ahead->bytes / 2)
		return NULL;
	for (size_t i = 0; i < MAX_NEIGHBOURS; i++) {
		const struct neighbour *each = &ahead->neighbours[i];

		if (each->bytes >= LEAST_BYTES_AHEAD &&
		    (double)each->bytes >= LEAST_SHARE * (double)ahead->bytes &&
		    (!own || each->bytes >= LEAST_OVER_OWN_BYTES * (uint64_t)own->bytes))
			return each;
	}
	return NULL;
}

static void blame_writeback(const struct explainer *explainer, struct span *span,
			    const struct stacked_device *drive, const struct neighbour *neighbour)
{
	const struct evidence_lookups *lookups = &explainer->evidence->lookups;
	const struct dirtier *dirtier = evidence_top_dirtier(explainer->evidence, drive->number);
	/* Without cgroup writeback, the flusher's bios belong to the root, whoever dirtied them. */
	const bool has_own_cgroup =
		neighbour->id > ROOT_CGROUP && neighbour->id != explainer->record->cgroup;

	if (!has_own_cgroup && dirtier && dirtier->process.pid == explainer->record->process.pid) {
		span->wait.is_self_inflicted = true;
		WRITE(span->detail, "%sbehind %s of its own writeback", span->detail[0] ? "; " : "",
		      format_bytes((double)neighbour->bytes).text);
		return;
	}
	span->wait.cause = CAUSE_WRITEBACK;
	span->wait.culprit[0] = span->wait.culprit_name[0] = span->detail[0] = '\0';
	WRITE(span->detail, "behind %s of writeback", format_bytes((double)neighbour->bytes).text);
	if (has_own_cgroup) {
		lookups->name_cgroup(lookups->context, neighbour->id, span->wait.culprit,
				     span->wait.culprit_name);
		WRITE(span->detail, " of %s", wait_culprit_label(&span->wait));
	} else if (dirtier) {
		name_dirtier(explainer, span, dirtier);
	}
}

void blame_neighbours(const struct explainer *explainer, struct span *span,
		      const struct stacked_device *drive, const struct bio_record *bio)
{
	const struct evidence_lookups *lookups = &explainer->evidence->lookups;
	const struct neighbour *neighbour;
	struct ahead ahead;

	if (span->duration_ns < explainer->operation->root.duration_ns / LEAST_SPAN_SHARE)
		return;
	ahead = find_ahead(explainer, span, drive, bio);
	neighbour = find_dominant(&ahead, span, bio);
	if (!neighbour)
		return;
	if (neighbour->is_writeback) {
		blame_writeback(explainer, span, drive, neighbour);
		return;
	}
	lookups->name_process(lookups->context, (uint32_t)neighbour->id, span->wait.neighbour,
			      sizeof(span->wait.neighbour));
	span->detail[0] = '\0';
	WRITE(span->detail, "behind %s from %s[%u]", format_bytes((double)neighbour->bytes).text,
	      span->wait.neighbour, (uint32_t)neighbour->id);
}
