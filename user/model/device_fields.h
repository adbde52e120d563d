/* SPDX-License-Identifier: MIT */
/*
 * A device's scalar fields. The recording's writer and reader, the metrics, and the columns of
 * trace, top and the HTML report all read this table.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/metric_family.h"
#include "model/node.h"
#include "model/snapshot.h"
#include "util/json_schema.h"
#include "util/table.h"
#include "util/units.h"

#define MAX_DEVICE_FIELDS 32

/* The struct that holds a field. It also decides the field's JSON object and its metric's labels.
 */
enum device_part {
	PART_INFLIGHT,	 /* struct inflight; in_flight[]; device */
	PART_CONTROLLER, /* struct controller_health; health.drives[]; device and controller */
	PART_ARRAY,	 /* struct md_array; health.arrays[]; device */
	PART_COUNT,
};

enum value_type {
	VALUE_GAUGE, /* a struct gauge_value; left out of every output while it is unknown */
	VALUE_U32,
	VALUE_U64,
	VALUE_INDEX,   /* an int; negative if there is none */
	VALUE_TEXT,    /* an array of char; empty if there is none */
	VALUE_DERIVED, /* computed from the other fields, and so not recorded */
};

enum value_unit {
	UNIT_COUNT,
	UNIT_NS, /* its metric is in seconds */
	UNIT_BYTES,
};

/* The tables in which a field can have a column. */
enum field_view {
	VIEW_TRACE = BIT(0),	  /* the text of trace and report */
	VIEW_TOP = BIT(1),	  /* top's list of drives */
	VIEW_TOP_QUEUES = BIT(2), /* top's list of one drive's queues */
	VIEW_HTML = BIT(3),	  /* the report's table of hardware */
	DEVICE_VIEWS = VIEW_TRACE | VIEW_TOP | VIEW_HTML,
};

/* Scripts and queries depend on the keys, metrics and labels: add, never change. */
struct device_field {
	const char *key; /* in JSON; NULL with VALUE_DERIVED */
	enum device_part part;
	enum value_type type;
	size_t offset, size;
	uint64_t (*derive)(const void *part);
	enum value_unit unit;
	enum json_presence presence;

	struct family metric;	      /* the name is NULL if the field is a label instead */
	const char *label, *label_of; /* the label's name, and the metric that has it */

	const char *column; /* the heading, of up to 6 characters; only a number can have one */
	uint32_t views;
	bool needs_requests; /* its column is blank while nothing is in flight */
};

extern const struct device_field device_fields[];
extern const size_t device_field_count;

#define FOR_EACH_DEVICE_FIELD(field)                             \
	for (const struct device_field *(field) = device_fields; \
	     (field) < device_fields + device_field_count; (field)++)

/* One device's values. A part is NULL if the device lacks it, or if it was not read. */
struct device_parts {
	const struct inflight *inflight;
	const struct controller_health *controller;
	const struct md_array *array;
};

const void *device_parts_get(const struct device_parts *parts, enum device_part part);
/* `inflight` may be NULL. */
struct device_parts device_parts_find(const struct node *node, uint64_t diskseq,
				      const struct inflight *inflight);
/* The sum of one disk's queues. The count is 0 if nothing is in flight. */
struct inflight device_inflight(const struct snapshot *snapshot, uint64_t diskseq);

/* Returns false if the value is unknown, or is text. */
bool device_field_number(const struct device_field *field, const struct device_parts *parts,
			 uint64_t *number);
/* Returns "" if the value is unknown, or is a number. */
const char *device_field_text(const struct device_field *field, const struct device_parts *parts);

/* The field of a view's column number `index`, or NULL after the last. */
const struct device_field *device_field_at(enum field_view view, size_t index);
/* The number that a column shows; negative if it shows none. */
double device_field_shown(const struct device_field *field, const struct device_parts *parts);
/* With its unit, or "-" if it is negative. */
struct figure device_field_format(const struct device_field *field, double shown);

void columns_of_device_fields(struct table *table, enum field_view view);
void cells_of_device_fields(struct table *table, enum field_view view,
			    const struct device_parts *parts);
/* The same for a disk at the end of a snapshot's span. */
void cells_of_disk_fields(struct table *table, enum field_view view, const struct node *node,
			  const struct snapshot *snapshot, const struct disk *disk);
