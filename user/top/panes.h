/* SPDX-License-Identifier: MIT */
/* The middle of the screen. */
#pragma once

#include <stddef.h>

#include "top/filter_feed.h"
#include "top/listing.h"
#include "top/terminal.h"

#define NO_QUEUES "The recording has no queues: make it with 'trace --json --by queue'."

struct frame {
	const struct top_model *model;
	const struct filter_feed *filter; /* NULL in a recording */
	struct controls *controls;
	int top, height, width;
	char status[256]; /* the pane's text for the status line */
};

void draw_drives(struct frame *frame);
void draw_queues(struct frame *frame);
void draw_disk(struct frame *frame);
void draw_findings(struct frame *frame);
void draw_filter(struct frame *frame);
void draw_applications(struct frame *frame);
void draw_why(struct frame *frame);
void draw_tcp(struct frame *frame);
void draw_help(struct frame *frame);

/* The cursor and the name, in `width` columns. Returns the next column. */
int draw_name(int row, const struct listing *listing, size_t index, int width);
/* The width for the cursor and the names, at most half of the screen. */
int name_width(const struct frame *frame, const struct listing *listing);
/* Says why the list is empty, or in the status how many are out of view and which is the slowest.
 */
void describe_listing(struct frame *frame, const struct listing *listing, int op);
