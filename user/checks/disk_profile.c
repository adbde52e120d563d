// SPDX-License-Identifier: MIT
#include "checks/disk_profile.h"

#include <math.h>
#include <string.h>

#include "checks/baseline_latency.h"
#include "sys/array.h"
#include "util/clock.h"

#define PAGE_BYTES 4096
#define QUEUE_DEPTH 3.5 /* a program that keeps 4 in flight has a little less on average */
#define STANDARD_ERRORS 2
#define MORE_THAN_ONE 1.5

static double busy_depth(const struct device *known, uint64_t looks, double mean_depth)
{
	if (known->activity.depth_sum > 0)
		return fmax(mean_depth, known->activity.depth_squares / known->activity.depth_sum);
	/* No sample saw a request, so all requests may have come in a burst between two samples. */
	return looks >= MIN_LOOKS ? mean_depth * (double)looks : mean_depth;
}

/* Sizes are weighted by their time in flight. Discards transfer no data, and are left out. */
static double bytes_in_flight_each(struct rows rows)
{
	double byte_ns = 0, ns = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct histogram *histogram = &rows.items[i]->histogram;

		if (!row_has_op(rows.items[i], DATA_OPS))
			continue;
		byte_ns += mean_bytes(histogram) * (double)histogram->sum_ns;
		ns += (double)histogram->sum_ns;
	}
	return fmax(PAGE_BYTES, ratio(byte_ns, ns));
}

struct profile profile_make(const struct window *window, const struct device *known)
{
	double span_ns = (double)window->snapshot.span_ns, span_s = span_ns / NS_PER_S;
	struct profile profile = {
		.known = known,
		.disk = known->disk,
		.diskseq = known->disk->state.diskseq,
		.is_array = known->disk->kind == DISK_MD,
	};
	struct histogram all, data;

	profile.md = md_arrays_find_diskseq(&window->node.arrays, profile.diskseq);
	profile.stage = profile.is_array ? STAGE_ARRAY : STAGE_DEVICE;
	profile.rows = rows_of_disk(&window->snapshot, profile.stage, profile.diskseq);
	all = rows_sum(profile.rows, ALL_OPS);
	profile.ios = histogram_count(&all);
	profile.iops = ratio((double)profile.ios, span_s);
	profile.bytes_per_s = ratio((double)all.bytes, span_s);
	profile.written_bytes_per_s = ratio(
		(double)rows_sum(profile.rows, BIT(OP_WRITE) | BIT(OP_DISCARD)).bytes, span_s);
	profile.mean_depth = ratio((double)all.sum_ns, span_ns);
	profile.depth = profile.mean_depth;
	/*
	 * Requests that began before the trace are not timed, which matters if each takes seconds.
	 */
	if (window->looks >= MIN_LOOKS)
		profile.depth =
			fmax(profile.depth, known->activity.depth_sum / (double)window->looks);
	profile.busy_depth = fmax(1, busy_depth(known, window->looks, profile.mean_depth));
	profile.busy_bytes = profile.busy_depth * bytes_in_flight_each(profile.rows);
	data = rows_sum(profile.rows, DATA_OPS);
	profile.slowdown = ratio(mean_at_least_ns(&data, STANDARD_ERRORS),
				 rows_baseline_ns(profile.rows, DATA_OPS));
	return profile;
}

double profile_weighted_depth(const struct profile *profile)
{
	return profile->depth *
	       fmax(1, profile->busy_bytes / profile->busy_depth / BYTES_PER_REQUEST);
}

bool profile_has_queue(const struct profile *profile)
{
	return profile->depth >= MORE_THAN_ONE && profile_weighted_depth(profile) >= QUEUE_DEPTH;
}

bool profile_is_pcie(const struct profile *profile)
{
	return strcmp(profile->disk->transport, "pcie") == 0;
}

bool profile_is_mirror(const struct profile *profile)
{
	return array_level_is_mirror(profile->disk->state.level);
}

bool profile_has_member(const struct profile *array, const struct profile *member)
{
	return array->is_array && strings_contain(&array->disk->members, member->disk->device);
}

bool profiles_are_siblings(const struct profile *a, const struct profile *b)
{
	return a != b && a->disk->is_path && b->disk->is_path &&
	       strcmp(a->disk->device, b->disk->device) == 0;
}
