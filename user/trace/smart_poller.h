/* SPDX-License-Identifier: MIT */
/*
 * Keeps the latest health of each traced PCIe controller. Each question is asked by a process of
 * its own, so a drive that hangs holds up neither the tracer nor the other drives.
 */
#pragma once

#include "model/smart.h"
#include "trace/traced_disks.h"

#define DEFAULT_SMART_INTERVAL_NS (60 * NS_PER_S)

struct smart_choice {
	bool is_on;
	/* A drive that lacks the log refuses the command, and may note that in its error log. */
	bool with_ocp;
	uint64_t interval_ns; /* 0 for the default */
};

/* Set `choice`, and zero the rest. */
struct smart_poller {
	struct smart_choice choice;
	GPtrArray *controllers;
};

/*
 * Takes the answers that have come, and asks the controllers that are due. It never waits.
 * `moment` has what is in flight: a drive with a stuck request is not asked.
 */
void smart_poller_update(struct smart_poller *poller, const struct traced_disks *traced,
			 const struct snapshot *moment);
/* Waits for the answers that are outstanding, for a second at most. */
void smart_poller_await(struct smart_poller *poller);

/* All zeros if the disk's controller was not asked. */
struct smart_sample smart_poller_sample(const struct smart_poller *poller, const struct disk *disk);
/* Why this process cannot ask a drive, whatever that drive's state; or NULL. */
const char *smart_poller_obstacle(const struct smart_poller *poller);

void smart_poller_free(struct smart_poller *poller);
