// SPDX-License-Identifier: MIT
#include "checks/peers.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "checks/baseline_latency.h"

#define COMPARED_OPS (DATA_OPS | BIT(OP_FLUSH))
#define SAME_LOAD 1.2
#define RARE_ONE_IN 10
#define SATURATED_OVER_BASELINE 4

struct criterion {
	uint32_t percent;
	uint64_t min_samples;
	double min_excess;
	bool needs_all_peers; /* or half of them */
};

static const struct criterion median = { 50, MIN_SAMPLES, 4, false };
static const struct criterion tail = { 99, 2000, 10, true };

struct match {
	const struct profile *peer;
	double peer_ns, excess;
	const struct histogram *like;
};

static bool share_an_array(const struct profile *a, const struct profile *b)
{
	return a->array && a->array == b->array;
}

/* Over a fabric the model is the target's, and says nothing of the drives behind it. */
static bool is_peer(const struct profile *drive, const struct profile *other, enum peer_group group)
{
	const struct disk *a = drive->disk, *b = other->disk;

	if (other == drive || other->is_array)
		return false;
	if (profiles_are_siblings(drive, other))
		return group == PEERS_PATHS && !strcmp(drive->known->controller.ana_state,
						       other->known->controller.ana_state);
	return group == PEERS_DRIVES && !strcmp(a->model, b->model) &&
	       !strcmp(a->transport, b->transport) && a->rotational == b->rotational &&
	       (share_an_array(drive, other) || (a->model[0] && profile_is_pcie(drive)));
}

/* Flash reads wait for writes, by more than depth accounts for. */
static bool writes_more(const struct profile *drive, const struct profile *peer)
{
	return drive->written_bytes_per_s > 2 * peer->written_bytes_per_s &&
	       drive->written_bytes_per_s > 0.1 * drive->bytes_per_s;
}

/* In a saturated array the queue gathers at any one of the drives, though all do the same work. */
static bool is_saturated(const struct profile *peer)
{
	return !peer->disk->rotational && peer->mean_depth >= 1 &&
	       peer->slowdown >= SATURATED_OVER_BASELINE;
}

/*
 * How many times slower than the peer the drive's load could make it, or 0 if that is unknown.
 * Depth alone gives no allowance, because a slow drive builds a queue. But a drive that does more
 * work, or gets it in bursts, may be slower in proportion to its depth and to its extra load: the
 * peer may be fast only because its lighter load fits in a cache.
 */
static double allowance(const struct rule_context *context, const struct profile *drive,
			const struct profile *peer)
{
	double load =
		fmax(ratio(drive->iops, peer->iops), ratio(drive->bytes_per_s, peer->bytes_per_s));
	bool is_busier = load > SAME_LOAD;
	bool has_own_bursts = drive->busy_depth > 2 * drive->mean_depth &&
			      !share_an_array(drive, peer) && !profiles_are_siblings(drive, peer);
	bool keeps_pace =
		is_saturated(peer) && load * SAME_LOAD >= 1 && !profiles_are_siblings(drive, peer);

	if (!is_busier && !has_own_bursts && !keeps_pace)
		return 1;
	if (is_busier && context->window->looks < MIN_LOOKS)
		return 0;
	return fmax(1, load) * fmax(1, fmax(drive->busy_depth / peer->busy_depth,
					    drive->busy_bytes / peer->busy_bytes));
}

/* If the trace was not split by size, the mean sizes must be within a factor of 2. */
static const struct row *find_similar_row(const struct rule_context *context,
					  const struct profile *peer, const struct row *own)
{
	struct rows rows = rows_of_disk(&context->by_size, STAGE_DEVICE, peer->diskseq);

	for (size_t i = 0; i < rows.count; i++) {
		const struct row *row = rows.items[i];

		if (row->key.op == own->key.op && row->key.size_class == own->key.size_class &&
		    mean_bytes(&own->histogram) <= 2 * mean_bytes(&row->histogram) &&
		    mean_bytes(&row->histogram) <= 2 * mean_bytes(&own->histogram))
			return row;
	}
	return NULL;
}

static int by_excess(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	return (a->excess > b->excess) - (a->excess < b->excess);
}

struct peer_search {
	const struct rule_context *context;
	const struct profile *drive;
	enum peer_group group;
	struct match *matches; /* room for every profile */
	struct comparison best;
};

static size_t find_matches(struct peer_search *search, const struct row *own,
			   const struct criterion *criterion)
{
	const struct profile *drive = search->drive;
	size_t count = 0;

	FOR_EACH_PROFILE(peer, search->context) {
		const struct row *like = is_peer(drive, peer, search->group)
						 ? find_similar_row(search->context, peer, own)
						 : NULL;
		double allowed = allowance(search->context, drive, peer), peer_ns;

		if (!like || histogram_count(&like->histogram) < criterion->min_samples ||
		    allowed <= 0 || (own->key.op != OP_WRITE && writes_more(drive, peer)))
			continue;
		peer_ns = percentile_ns(&like->histogram, criterion->percent);
		search->matches[count++] =
			(struct match){ peer, peer_ns,
					ratio(percentile_ns(&own->histogram, criterion->percent),
					      peer_ns * allowed),
					&like->histogram };
	}
	qsort(search->matches, count, sizeof(*search->matches), by_excess);
	return count;
}

/*
 * md reads from the second copy only while the first is busy, so the second is read only under
 * load.
 */
static bool may_be_read_balancing(const struct profile *drive, const struct comparison *found,
				  const struct match *match)
{
	return found->row->key.op == OP_READ && share_an_array(drive, match->peer) &&
	       profile_is_mirror(drive->array) && found->own_ns <= percentile_ns(match->like, 95);
}

/* A size that the peer seldom gets may have come only in its quiet moments. */
static bool is_rare_size_for_peer(const struct comparison *found, const struct match *match,
				  const struct criterion *criterion)
{
	struct histogram all = rows_sum(match->peer->rows, BIT(found->row->key.op));

	return RARE_ONE_IN * histogram_count(match->like) < histogram_count(&all) &&
	       found->own_ns < criterion->min_excess * percentile_ns(&all, criterion->percent);
}

/* The excess that is left if chance made the drive's samples slow and the peer's fast. */
static double min_likely_excess(const struct comparison *found, const struct match *match)
{
	const double own_ns = percentile_at_least_ns(&found->row->histogram, found->percent);
	const double peer_ns = fmax(percentile_at_most_ns(match->like, found->percent),
				    found->row->key.op == OP_READ ? FASTEST_FLASH_READ_NS : 0);

	return match->excess * ratio(own_ns, found->own_ns) * ratio(match->peer_ns, peer_ns);
}

static void compare_row(struct peer_search *search, const struct row *own,
			const struct criterion *criterion)
{
	struct comparison *best = &search->best;
	struct comparison found = {
		.result = PEERS_NONE_COMPARABLE,
		.row = own,
		.percent = criterion->percent,
		.own_ns = percentile_ns(&own->histogram, criterion->percent),
		.peer_count = find_matches(search, own, criterion),
	};

	if (found.peer_count) {
		const struct match *match =
			&search->matches[criterion->needs_all_peers ? 0 : found.peer_count / 2];
		bool is_slower = min_likely_excess(&found, match) >= criterion->min_excess &&
				 !may_be_read_balancing(search->drive, &found, match) &&
				 !is_rare_size_for_peer(&found, match, criterion);

		found.result = is_slower ? PEERS_SLOWER : PEERS_KEEPS_UP;
		found.peer = match->peer;
		found.peer_ns = match->peer_ns;
		found.excess = match->excess;
	}
	if (found.result > best->result ||
	    (found.result == best->result && found.excess > best->excess))
		*best = found;
}

struct comparison peers_compare(struct rule_context *context, const struct profile *drive,
				enum peer_group group)
{
	struct rows rows = rows_of_disk(&context->by_size, STAGE_DEVICE, drive->diskseq);
	g_autofree struct match *matches = g_new0(struct match, context->profile_count);
	struct peer_search search = {
		.context = context, .drive = drive, .group = group, .matches = matches
	};

	for (size_t i = 0; i < rows.count; i++)
		if (row_has_op(rows.items[i], COMPARED_OPS) &&
		    histogram_count(&rows.items[i]->histogram) >= median.min_samples)
			compare_row(&search, rows.items[i], &median);

	/*
	 * One pause delays all that is in flight, so a p99 needs enough samples to outweigh a few
	 * pauses.
	 */
	for (size_t i = 0; i < rows.count && search.best.result != PEERS_SLOWER; i++)
		if (row_has_op(rows.items[i], COMPARED_OPS) &&
		    (double)histogram_count(&rows.items[i]->histogram) >=
			    fmax((double)tail.min_samples, 400 * drive->busy_depth))
			compare_row(&search, rows.items[i], &tail);
	return search.best;
}
