// SPDX-License-Identifier: MIT
#include "record/histogram_json.h"

#include <inttypes.h>

static void add_quantile(struct json object, const char *key, const struct histogram *histogram,
			 uint32_t thousandths)
{
	if (histogram_count(histogram))
		json_add_u64(object, key, histogram_quantile_ns(histogram, thousandths, 1000));
	else
		json_add_null(object, key);
}

static void add_buckets(struct json buckets, const struct histogram *histogram)
{
	for (uint32_t i = 0; i < BUCKET_COUNT; i++) {
		struct json pair;

		if (!histogram->buckets[i])
			continue;
		pair = json_add_array(buckets, NULL);
		json_add_u64(pair, NULL, bucket_upper_ns(i));
		json_add_u64(pair, NULL, histogram->buckets[i]);
	}
}

void histogram_json_add(struct json object, const struct histogram *histogram)
{
	json_add_u64(object, "sum_ns", histogram->sum_ns);
	add_quantile(object, "p50_ns", histogram, 500);
	add_quantile(object, "p99_ns", histogram, 990);
	add_quantile(object, "p999_ns", histogram, 999);
	add_buckets(json_add_array(object, "buckets"), histogram);
}

void histogram_json_read(const struct field *object, struct histogram *histogram)
{
	struct field buckets = field_need(object, "buckets"), count = field_need(object, "count");

	histogram->sum_ns = field_number(field_need(object, "sum_ns"), UINT64_MAX);
	for (size_t i = 0; i < field_length(&buckets); i++) {
		struct field pair = field_at(&buckets, i);
		uint64_t edge = field_number(field_at(&pair, 0), UNBOUNDED_NS);
		uint32_t bucket = (uint32_t)bucket_of_ns(edge);

		if (edge != bucket_upper_ns(bucket))
			field_fail(&pair,
				   "ends at %" PRIu64 " ns, which is not the edge of a bucket",
				   edge);
		histogram->buckets[bucket] = field_number(field_at(&pair, 1), MAX_COUNT);
	}
	if (field_number(count, UINT64_MAX) != histogram_count(histogram))
		field_fail(&count, "is %" PRIu64 ", but the buckets hold %" PRIu64,
			   field_number(count, UINT64_MAX), histogram_count(histogram));
}
