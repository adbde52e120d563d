/* SPDX-License-Identifier: MIT */
/* What the exporter hands to the history's writer: a batch of records, each with its contents. */
#pragma once

#include <stdint.h>

enum history_kind {
	HISTORY_TOPOLOGY, /* of the steps that follow */
	HISTORY_STEP,
	HISTORY_INCIDENT, /* replaces the one with its key */
	HISTORY_EVENT,
};

struct history_record {
	enum history_kind kind;
	unsigned int level;
	uint64_t size;	      /* of the contents, which follow as they are stored */
	uint64_t first, last; /* a step's seconds, counted by the exporter from 0 */
	uint64_t begin_unix_ns, end_unix_ns;
	uint64_t key;
	/* A topology's. The last tells whether two steps can be added up. */
	uint64_t boot, run, setup;
};

/* The time that is lost if the record is. */
static inline uint64_t history_record_ns(const struct history_record *record)
{
	return record->kind == HISTORY_STEP && !record->level
		       ? record->end_unix_ns - record->begin_unix_ns
		       : 0;
}
