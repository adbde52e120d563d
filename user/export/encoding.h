/* SPDX-License-Identifier: MIT */
/* What each exposition format provides, and the classic buckets that they share. */
#pragma once

#include "export/metrics.h"

#define BILLION 1000000000U

struct value {
	uint64_t whole;
	uint32_t billionths;
	bool is_negative;
};

struct encoding {
	/* What goes before a family's samples, which take `size` bytes. */
	void (*add_head)(GString *to, const struct family *family, size_t size);
	void (*add_value)(GString *to, const struct family *family, const struct labels *labels,
			  struct value value);
	/* `exemplar` may be NULL. */
	void (*add_histogram)(GString *to, const struct family *family, const struct labels *labels,
			      const struct histogram *histogram, const struct exemplar *exemplar);
};

extern const struct encoding text_encoding, openmetrics_encoding, protobuf_encoding;

/* Prometheus's number for the native bucket that ends where the tracer's `bucket` does. */
#define NATIVE_INDEX(bucket) ((int)(bucket)-24 * BUCKETS_PER_OCTAVE)

#define CLASSIC_EDGES 28
#define CLASSIC_EDGE_SIZE 32

struct classic_edge {
	uint32_t bucket; /* the last of the tracer's buckets below this edge */
	double seconds;
	char text[CLASSIC_EDGE_SIZE]; /* the shortest text that reads back as `seconds` */
};

const struct classic_edge *classic_edges(void);
/* Cumulative, with +Inf last. */
void classic_counts(const struct histogram *histogram, uint64_t counts[CLASSIC_EDGES + 1]);
/* The first of those counts that has an I/O of this latency. */
size_t classic_index(uint64_t ns);
