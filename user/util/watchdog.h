/* SPDX-License-Identifier: MIT */
/* A child process that cleans up if this process is killed or stopped. */
#pragma once

#include "util/child.h"

#define WATCHDOG_NEVER (-1)

/* All zeros means that no watchdog is running. */
struct watchdog {
	struct child child;
	int socket;
};

/*
 * `act` runs in the child, on a copy of our memory and descriptors: once `socket` is closed
 * everywhere, and whenever it has not been fed for `silence_ms`. It returns whether it changed
 * anything. The child has a session and a name of its own, and only SIGKILL ends it early.
 */
int watchdog_start(struct watchdog *watchdog, int silence_ms, bool (*act)(const void *context),
		   const void *context, struct error *error);
/* 1 if it has changed something since it was last fed, or -ESRCH if it has been killed. */
int watchdog_feed(const struct watchdog *watchdog);
/* Lets it act a last time, and waits up to ten seconds for that. */
void watchdog_stop(struct watchdog *watchdog);
