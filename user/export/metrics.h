/* SPDX-License-Identifier: MIT */
/* One scrape's body. Samples may come in any order: each family is encoded into its own buffer. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

#include "export/exemplars.h"
#include "export/families.h"
#include "model/histogram.h"

enum format {
	FORMAT_TEXT,
	FORMAT_PROTOBUF,
	FORMAT_OPENMETRICS, /* text that can carry exemplars */
};

#define MAX_LABELS 16

/* The text is borrowed, and must be UTF-8. All zeros means no labels. */
struct labels {
	size_t count;
	struct {
		const char *name, *value;
	} items[MAX_LABELS];
};

/* Skips a label with an empty value, which Prometheus treats as absent. */
void labels_add(struct labels *labels, const char *name, const char *value);
/* Returns a copy of `labels`, which may be NULL, with one more label. */
struct labels labels_with(const struct labels *labels, const char *name, const char *value);

struct number_text {
	char text[24];
};

struct number_text number_text(uint64_t number);

/* Initialize the first two members, and zero the rest. */
struct metrics {
	enum format format;
	const struct exemplars *exemplars; /* may be NULL */
	GString *samples[MAX_FAMILIES];	   /* NULL until the family has a sample */
	uint64_t series; /* as Prometheus will store them: a native histogram is one */
};

/* `labels` may be NULL. */
void metrics_add(struct metrics *metrics, enum family_id family, const struct labels *labels,
		 uint64_t value);
void metrics_add_signed(struct metrics *metrics, enum family_id family, const struct labels *labels,
			int value);
/* Exports nanoseconds as seconds, or billionths as a ratio. */
void metrics_add_billionths(struct metrics *metrics, enum family_id family,
			    const struct labels *labels, uint64_t billionths);
void metrics_add_histogram(struct metrics *metrics, enum family_id family,
			   const struct labels *labels, const struct histogram *histogram);
/* The same for a row's histogram, with its exemplar. */
void metrics_add_latency(struct metrics *metrics, enum family_id family,
			 const struct labels *labels, const struct row *row);

int metrics_write(const struct metrics *metrics, int fd);
void metrics_free(struct metrics *metrics);
