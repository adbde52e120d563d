/* SPDX-License-Identifier: MIT */
/* The stream of refused frames. It has one reader at a time. */
#pragma once

#include "filter/running.h"

/* Poll at least this often, or the program stops sending. */
#define WATCH_POLL_NS 100000000ULL

struct refused_frame {
	uint64_t unix_ns;
	char interface[4 * IF_NAMESIZE];
	const struct filter_event *event;
};

struct watcher {
	struct running running;
	int lock;
	struct ring_buffer *ring;
	uint64_t per_second;
	uint64_t refused_at_start, shown;
	void (*show)(void *context, const struct refused_frame *refused);
	void *context;
};

/* Call watch_close() whatever the result. */
int watch_open(struct watcher *watcher, const char *pin_dir, uint64_t per_second,
	       struct error *error);
/* Passes new frames to `show`, which the caller has set. Fails once the filter is gone. */
int watch_poll(struct watcher *watcher, struct error *error);
/* Shows the rest, and counts the refused frames that were not shown. */
int watch_finish(struct watcher *watcher, uint64_t *missed, struct error *error);
void watch_close(struct watcher *watcher);
