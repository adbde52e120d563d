/* SPDX-License-Identifier: MIT */
/*
 * The part of each queue's TCP stream that a target has watched. A command in that part that it has
 * not listed was under its threshold.
 */
#pragma once

#include <glib.h>

#include "model/tcp_tracker.h"
#include "util/field.h"
#include "util/json_build.h"

/* All zeros at first. */
struct watched_streams {
	GHashTable *places; /* into `ranges`, by a queue's connection */
	GArray *ranges;	    /* of struct command_key */
	uint64_t poll;	    /* of the tracker: the last that was taken, or that came too early */
};

/* Call while the target's hooks are attached. The first call only passes over the latest poll. */
void watched_streams_update(struct watched_streams *streams, const struct tcp_tracker *tracker);
void watched_streams_free(struct watched_streams *streams);

/* `ranges` may be NULL. It leaves out the queues that had no I/O. */
void streams_json_add(struct json object, const GArray *ranges);
/* Appends to `*ranges`, which it makes if need be. */
void streams_json_read(const struct field *object, GArray **ranges);
