/* SPDX-License-Identifier: MIT */
/*
 * All that is known of a node over a span of time. Rules and views read only this, so a finding is
 * the same whether the window is live or from a file.
 */
#pragma once

#include "model/cgroup_names.h"
#include "model/node.h"
#include "model/operation_log.h"
#include "model/snapshot.h"
#include "model/source_trouble.h"
#include "util/address.h"
#include "util/error.h"

/* Shares of the span. */
struct cpu_share {
	bool is_online;
	double busy;
	double waiting; /* the mean number of tasks that were ready to run; 0 if unknown */
};

/* An initiator that the filter's policy refuses. */
struct refused_peer {
	struct in6_addr address;
	uint64_t frames;   /* refused during the span */
	bool is_connected; /* otherwise the accounting has seen it connect in the past */
};

struct filter_activity {
	bool is_known;	      /* also true if no filter is attached */
	struct error failure; /* why it is not known, if reading it failed */
	bool enforces;
	struct refused_peer *peers;
	size_t peer_count;
	bool counts_connections;     /* a filter is attached, and has its table of peers */
	bool has_target;	     /* nvmet has a TCP port */
	struct error source_failure; /* why the next is not known */
	struct source_trouble *sources;
	size_t source_count;
};

struct blocked_thread {
	uint32_t pid, tid;
	char name[64];
	char function[64]; /* the kernel function that it sleeps in; empty if hidden */
	uint64_t sleeps;   /* so far */
};

/* All zeros is none. */
struct blocked_threads {
	struct blocked_thread *items;
	size_t count;
	bool are_some_hidden; /* /proc does not show all of the node's processes */
};

/* What a trace does not show. `diagnose`, `top` and `export` read it from the running node. */
struct node_activity {
	struct cpu_share *cpus; /* by number */
	size_t cpu_count;
	struct filter_activity filter;
	struct blocked_threads blocked; /* those that were blocked for the whole span */
};

/* All zeros is an empty window. A check that lacks its data is listed as not made. */
struct window {
	struct node node;
	struct snapshot snapshot;	  /* the span, and what is in flight at its end */
	struct cgroup_names cgroup_names; /* of its rows */
	uint64_t begin_unix_ns;
	size_t interval_count; /* that were added to it */
	uint64_t looks;	       /* how many times the I/O in flight was sampled */
	bool is_sum;	       /* it was recorded with its looks and its devices' activity */

	uint32_t features; /* the stages, collectors and groups that were asked for */
	uint32_t measured; /* those of them that had a hook attached */
	bool has_chosen_devices;
	struct strings coverage_warnings; /* sentences on what was not measured */

	/* A second trace of the span, by queue and with the request stages; or no span. */
	struct snapshot by_queue;
	uint32_t by_queue_features;
	struct node_activity activity;
	struct operation_log operations; /* with FEATURE_WHY */
};

/*
 * Appends `later`, and moves its second trace and its activity here if it has them. A window with
 * no span is one look at what is in flight. Several looks tell a drive that gets bursts from one
 * that is slow; without them, a drive that is busier than its peers is not judged.
 */
void window_add(struct window *window, struct window *later);
/* The same without the histograms: the node, the warnings, the looks, the rates and the slow
 * operations. */
void window_observe(struct window *window, const struct window *later);

/* The stages, collectors and groups that it has figures for. */
uint32_t window_measured(const struct window *window);

/* These words mark the warning of a stage or collector that loaded but matched no I/O. */
#define UNMATCHED_WORDS "it is attached, but has matched none of "
bool coverage_warning_is_unmatched(const char *warning);
/* These begin the warnings of a recording that was saved from the history. */
#define NOT_RECORDED_WORDS "not recorded: "
#define INCIDENT_WORDS "the evidence of an incident is only in the node's history: "

void node_activity_free(struct node_activity *activity);
void window_free(struct window *window);
