/* SPDX-License-Identifier: MIT */
/* Keeps attached exactly the hooks that a trace's features and disks need. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/host.h"
#include "trace/hooks.h"
#include "trace/traced_disks.h"
#include "util/error.h"

/* All zeros at first, except for `slow`. */
struct probes {
	struct slow_limits slow;
	struct why_settings why;
	const struct store *store;
	struct hook *hooks[HOOK_COUNT];
	struct error failures[HOOK_COUNT]; /* empty unless a wanted hook was refused */
	bool have_started;
	struct hook_runs detached_runs;
	uint64_t ios_before_attach;
	uint64_t skipped_events;
};

/* Fails if a feature's hooks are all in modules, and none of those is loaded. */
int probes_check_modules(const struct host *host, uint32_t feature, struct error *error);

/* Only the first call can fail, and only for a `required` feature that gets no hook at all. */
int probes_update(struct probes *probes, const struct host *host, const struct traced_disks *traced,
		  uint32_t required, struct error *error);

/* Call this often: events that the kernel skips are lost until the spares are attached. */
void probes_update_spares(struct probes *probes);

/* The stages and features that have a hook attached. */
uint32_t probes_attached(const struct probes *probes);
struct hook_runs probes_runs(const struct probes *probes);
void probes_add_losses(struct probes *probes, uint64_t lost[LOST_COUNT]);
void probes_detach(struct probes *probes);
/* Whether the `volume` stage has a device to measure. */
bool probes_have_volume(const struct host *host, const struct traced_disks *traced);
