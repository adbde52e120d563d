/* SPDX-License-Identifier: MIT */
/*
 * What each hardware queue has in flight, and for how long. The start slots say that for nothing,
 * but they lack what was issued before the trace and keep what ended unseen. So anything old, and
 * every queue once, is checked against the kernel's own table.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "host/host.h"
#include "trace/inspector.h"
#include "trace/snapshot.h"
#include "trace/store.h"

/* The search for requests older than a disk's slots. All zeros at first. */
struct sweep {
	uint64_t first_ns;
	bool is_finished;
};

struct flight_source {
	struct inspector *inspector;
	const struct host *host;
	const struct disk *disk;
	const struct pages *pages;
};

int flights_read(const struct flight_source *source, struct sweep *sweep, struct snapshot *into);
