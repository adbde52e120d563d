/* SPDX-License-Identifier: MIT */
/* Reads the history, also while it is being written. No transaction outlasts a call. */
#pragma once

#include "record/history_file.h"
#include "record/history_format.h"

struct time_range {
	uint64_t since_ns, until_ns; /* Unix times */
};

#define ALL_TIME ((struct time_range){ 0, INT64_MAX })

struct history_step {
	int64_t first, last, topology;
	unsigned int level;
	uint64_t begin_unix_ns, end_unix_ns;
	uint64_t boot, run, setup; /* see struct history_record */
};

/* Scripts depend on their names: add, never change. */
enum gap_reason {
	GAP_NOT_RECORDED, /* at either end of the range */
	GAP_STOPPED,
	GAP_REBOOT,
	GAP_DROPPED,
	GAP_CLOCK_SET,
	GAP_DAMAGED,
	GAP_DELETED, /* while it was being read */
};

struct history_gap {
	uint64_t begin_unix_ns, end_unix_ns;
	enum gap_reason reason;
};

struct history {
	const char *dir;
	struct history_file file;

	/* From history_select(). */
	struct time_range range;
	GArray *steps;	/* of struct history_step, in the order of their recording */
	GArray *gaps;	/* of struct history_gap, by time; reading steps can add to them */
	bool goes_back; /* the clock was set back, so some times occur twice */

	struct step_reader reader;
	int64_t read_topology;
	uint64_t damaged_records; /* incidents and events */
};

/* `dir` must outlive it. Call history_close() whatever the result. */
int history_open(struct history *history, const char *dir, struct error *error);
void history_close(struct history *history);

/*
 * Chooses steps that cover the range, each moment once: no coarser than `level` where finer ones
 * are held, and the finest at its ends. There may be none.
 */
int history_select(struct history *history, struct time_range range, unsigned int level,
		   struct error *error);

static inline const struct history_step *history_step_at(const struct history *history,
							 size_t index)
{
	return &g_array_index(history->steps, struct history_step, index);
}

/* From the start of the first step to the end of the last, of those from `first` to before `end`.
 */
struct time_range history_range_of(const struct history *history, size_t first, size_t end);
/* Steps can be added up until the node reboots, or the exporter measures other things. */
size_t history_part_end(const struct history *history, size_t first);

/*
 * Gives a step's window, which lasts until the next call, and fills `reader.slow`. If the step is
 * damaged or no longer there, it gives NULL and adds a gap.
 */
int history_read_step(struct history *history, size_t index, struct window **window,
		      struct error *error);
/* The disks as they were last recorded, into an empty node, and the boot. */
int history_read_latest_node(struct history *history, struct node *node, uint64_t *boot,
			     struct error *error);

/* Each gives those in the selected range, by time. Free the array whatever the result. */
int history_read_incidents(struct history *history, GArray **incidents, struct error *error);
int history_read_events(struct history *history, GArray **events, struct error *error);

/* Some of the selected steps as a source. It has no notes of its own. */
struct history_source {
	struct source source;
	struct history *history;
	size_t next, end;
};

struct history_source history_source(struct history *history, size_t first, size_t end);
