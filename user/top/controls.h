/* SPDX-License-Identifier: MIT */
/* What the user has chosen, and how keys change it. */
#pragma once

#include "model/device_fields.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum pane {
	PANE_DRIVES,
	PANE_QUEUES,
	PANE_FINDINGS,
	PANE_FILTER,
	PANE_APPLICATIONS,
	PANE_WHY,
	PANE_TCP,
	TAB_COUNT, /* the others open on top of a tab */
	PANE_DISK = TAB_COUNT,
	PANE_HELP,
};

/* The columns of the drives' table. */
enum measure {
	MEASURE_NAME,
	MEASURE_IOPS,
	MEASURE_BYTES,
	MEASURE_DEPTH,
	MEASURE_P50,
	MEASURE_P99,
	MEASURE_P999,
	MEASURE_FIELD, /* the first of the device fields that have VIEW_TOP; the others follow */
	MAX_MEASURES = MEASURE_FIELD + MAX_DEVICE_FIELDS,
};

/* Returns NULL unless the column shows a device field. */
const struct device_field *measure_field(enum measure measure);
unsigned int measure_count(void);

enum heat {
	HEAT_P99,
	HEAT_IOPS,
	HEAT_OLDEST,
	HEAT_COUNT,
};

/* A place in the device tree, by identity, so that the cursor stays with a disk when the order
 * changes.
 */
struct cursor {
	uint64_t diskseq, array_diskseq;
};

struct controls {
	enum pane pane;
	enum pane tab; /* the last that was shown */
	enum pane below_help;
	enum measure sort;
	bool is_reversed;
	int op; /* or ANY_OP */
	enum heat heat;
	char search[48];
	bool is_typing, is_paused;
	bool wants_step, wants_to_quit;
	bool can_seek; /* through the history */
	int move_seconds, move_incidents;

	/* Keys only request a move. The pane applies it, because only the pane knows the rows. */
	int move_rows, move_pages, move_disks;
	struct cursor cursor;
	bool follows_cursor; /* otherwise it stays on the first row, whichever disk that is */
	size_t first_place, first_line; /* at the top of a list, and of a text */
};

struct controls controls_at_start(void);
void controls_press(struct controls *controls, int key);

/* Applies the requested move to `from`, and returns a position from 0 to `last`. */
size_t controls_take_move(struct controls *controls, size_t from, size_t page, size_t last);
/* The disk that is open, or 0. */
uint64_t controls_open_disk(const struct controls *controls);
