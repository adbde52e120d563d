/* SPDX-License-Identifier: MIT */
/* A running trace: attaches the hooks that its stages and disks need, and yields snapshots. */
#pragma once

#include <stdint.h>

#include "model/snapshot.h"
#include "sys/host.h"
#include "sys/selection.h"
#include "trace/hooks.h"
#include "trace/smart_poller.h"
#include "trace/traced_disks.h"
#include "trace/why_reader.h"
#include "util/clock.h"
#include "util/error.h"

/* Call tracer_follow() at least this often. */
#define TRACER_FOLLOW_NS (100 * NS_PER_MS)

struct tracer_options {
	struct host *host; /* the tracer rescans it; it and the selection must outlive the tracer */
	const struct selection *selection;
	uint32_t features;
	uint32_t required; /* failing to attach these is an error; others, a warning */
	struct slow_limits slow;
	struct smart_choice smart;
	struct why_choice why;
	uint64_t rescan_ns; /* the longest time between rescans of sysfs; 0 for the default */
	void (*report_coverage_warning)(
		const char *warning); /* called when a warning first appears */
	bool is_brief;		      /* it may cost more, to see more in a short time */
	/* A departed owner's counts are kept until tracer_read_shared() has had them. */
	bool is_scraped;
	bool only_failures; /* do not warn of a feature that has nothing to measure here */
};

/* What is being traced. Valid until the next call that takes the tracer as non-const. */
struct topology {
	const struct host *host;
	const struct traced_disks *traced;
	const struct strings *coverage_warnings;
	uint32_t measured;   /* the features that have had a hook attached */
	uint64_t generation; /* rises when any of it changes */
};

/* Sets of features. A requested feature that is in neither has nothing to measure at present. */
struct tracer_health {
	uint32_t attached;
	uint32_t broken; /* a hook or a disk was refused */
	bool is_inflight_broken;
};

struct tracer;

int tracer_open(struct tracer **tracer, const struct tracer_options *options, struct error *error);
void tracer_close(struct tracer *tracer);

/* Notices disks that appear, change or vanish. Nearly free when none has. */
int tracer_follow(struct tracer *tracer, struct error *error);

/* Cumulative counts, by device, op and the groups among the features. */
int tracer_read(struct tracer *tracer, struct snapshot *snapshot, struct error *error);
/* The same without the disks' own pages, for a caller that reads those one disk at a time. */
int tracer_read_shared(struct tracer *tracer, struct snapshot *snapshot, struct error *error);
/* Adds forgotten keys' counts to the sums that continue. The result is unfit for subtraction. */
void tracer_add_forgotten(const struct tracer *tracer, struct snapshot *snapshot);
/* Adds what is in flight now. With the option `smart`, it also asks the drives that are due. */
void tracer_add_inflight(struct tracer *tracer, struct snapshot *snapshot);

/* Moves the slow operations since the last call to an empty log, if FEATURE_WHY is attached. */
void tracer_take_operations(struct tracer *tracer, bool with_waiting, struct operation_log *log);

/* Both are NULL unless it is attached. */
struct why_reader *tracer_why(const struct tracer *tracer);
const struct hook *tracer_hook(const struct tracer *tracer, enum hook_id id);
/* Empty unless FEATURE_TCP or FEATURE_WHY is on. */
const struct tcp_tracker *tracer_tcp(const struct tracer *tracer);

const struct smart_poller *tracer_smart(const struct tracer *tracer);
struct topology tracer_topology(const struct tracer *tracer);
struct tracer_health tracer_health(const struct tracer *tracer);
/* Sums over all of the tracer's hooks, including those that have been detached. */
struct hook_runs tracer_runs(const struct tracer *tracer);

/* Call after a reading. Drops vanished disks and owners, so that a long trace does not grow. */
void tracer_forget_gone(struct tracer *tracer);
/* Drops only those that have been gone for at least `least_age_ns`. */
void tracer_forget_gone_for(struct tracer *tracer, uint64_t least_age_ns);
