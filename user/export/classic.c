// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "export/encoding.h"

/*
 * Each edge is a native index n, which means 2^(n/8) seconds. There is one every octave from 1 us
 * to 250 ms, half octaves from 31 us to 1 ms, and 205 us for the default objective. They are label
 * values, and so never change.
 */
static const int edge_indexes[CLASSIC_EDGES] = {
	-160, -152, -144, -136, -128, -120, -116, -112, -108, -104, -100, -98, -96, -92,
	-88,  -84,  -80,  -72,	-64,  -56,  -48,  -40,	-32,  -24,  -16,  0,   16,  40,
};

const struct classic_edge *classic_edges(void)
{
	static struct classic_edge edges[CLASSIC_EDGES];

	for (size_t i = 0; i < CLASSIC_EDGES && !edges[i].bucket; i++) {
		struct classic_edge *edge = &edges[i];

		edge->bucket = (uint32_t)(edge_indexes[i] - NATIVE_INDEX(0));
		edge->seconds = exp2((double)edge_indexes[i] / BUCKETS_PER_OCTAVE);
		for (int digits = 2; strtod(edge->text, NULL) != edge->seconds; digits++)
			snprintf(edge->text, sizeof(edge->text), "%.*g", digits, edge->seconds);
	}
	return edges;
}

void classic_counts(const struct histogram *histogram, uint64_t counts[CLASSIC_EDGES + 1])
{
	const struct classic_edge *edges = classic_edges();
	uint32_t bucket = 0;
	uint64_t count = 0;

	for (size_t i = 0; i <= CLASSIC_EDGES; i++) {
		uint32_t last = i < CLASSIC_EDGES ? edges[i].bucket : BUCKET_OVERFLOW;

		for (; bucket <= last; bucket++)
			count += histogram->buckets[bucket];
		counts[i] = count;
	}
}

size_t classic_index(uint64_t ns)
{
	size_t index = 0;

	while (index < CLASSIC_EDGES && classic_edges()[index].bucket < bucket_of_ns(ns))
		index++;
	return index;
}
