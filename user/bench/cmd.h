/* SPDX-License-Identifier: MIT */
/* What the verbs of `bench` share. */
#pragma once

#include "bench/plan.h"
#include "report/cmd.h"
#include "trace/choice.h"

struct bench_options {
	struct bench_request request;
	struct strings names, categories, workload_files, clients;
	struct strings notes; /* about the workload files */
	struct report_form form;
	const char *results_dir, *engine; /* results_dir may be NULL */
	uint32_t features;		  /* to trace; 0 for none */
	bool names_stages, names_engine, is_polled, wants_huge_pages, wipes;
	uint64_t budget_bytes;
};

extern const struct option_row bench_list_rows[], bench_accept_rows[], bench_ladder_rows[];
extern const struct option_row bench_run_rows[];
extern const struct command bench_compare_verb, bench_serve_verb;

struct bench_options bench_default_options(enum bench_plan_kind kind);
void bench_options_free(void *own);

/*
 * Without --workload or --category, it chooses all workloads, or only those of --workload-file if
 * `prefers_files` and a file was given.
 */
int bench_choose_workloads(struct invocation *invocation, struct bench_options *options,
			   bool prefers_files, workload_list *chosen);

/*
 * Sets the plan's target and workloads. Without a token, a device gets only the workloads that
 * read.
 */
int bench_choose_target(struct invocation *invocation, struct bench_options *options,
			struct bench_plan *plan);
/* Its part for --clients. Without a token, the target may only be read. */
int bench_choose_clients(struct invocation *invocation, struct bench_options *options,
			 struct bench_plan *plan);
/* Carries out `run`, `accept` or `ladder`. */
int bench_measure(struct invocation *invocation, void *own);

/* The fio runner's wait(): it shows the progress, and asks for a stop after a signal. */
struct progress {
	const struct bench_plan *plan;
	bool is_terminal;
	uint64_t activity_ns, shown_ns;
};

bool progress_wait(void *progress, uint64_t deadline_ns);
void progress_end(const struct progress *progress);
