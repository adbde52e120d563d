/* SPDX-License-Identifier: MIT */
/* Benchmarks as text and CSV, and the words and tables that the HTML page shares with the text. */
#pragma once

#include <stdio.h>

#include "bench/compare.h"
#include "bench/figures.h"
#include "bench/fleet.h"
#include "bench/plan.h"
#include "bench/result_set.h"
#include "bench/verdicts.h"
#include "util/table.h"

struct bench_table {
	const char *title, *note;
	/* It may add no rows. */
	void (*fill)(struct table *table, const struct result_set *set);
};

extern const struct bench_table results_table, latency_table, streams_table, fairness_table;
extern const struct bench_table tenants_table, cpu_table, shares_table, stages_table;
extern const struct bench_table drives_table, ladder_table, loads_table;
extern const struct bench_table client_fairness_table, clients_table;

/* In a result's row, the last cell begins with this if it is invalid. */
#define INVALID_MARK "INVALID"

struct sentence {
	char text[1024];
};

struct sentence set_title(const struct result_set *set);
/* "53 results, all valid" */
struct sentence set_verdict(const struct result_set *set);
/*
 * Lists names and values alternately: the settings if `of_settings`, and otherwise the machine, the
 * storage stack and the preparation.
 */
void set_list_facts(const struct result_set *set, bool of_settings, struct strings *facts);

/* "raw array" for RUNG_ARRAY. */
const char *rung_words(const char *rung);

extern const char fleet_note[];
struct sentence fleet_verdict(const struct fleet *fleet);
/* An outlier's last cell is "SLOW". */
void fleet_fill_table(struct table *table, const struct fleet *fleet);
/* Prints nothing with fewer than two acceptance tests. */
void fleet_print_text(FILE *stream, const struct benchmarks *benchmarks, size_t columns);

void benchmarks_print_text(FILE *stream, const struct benchmarks *benchmarks, size_t columns);
void benchmarks_print_csv(FILE *stream, const struct benchmarks *benchmarks);

void workloads_print(FILE *stream, const workload_list *workloads, bool as_json, size_t columns);
/* Prints what a plan is about to do. */
void bench_estimate_print(FILE *stream, const struct bench_plan *plan, bool as_json,
			  const char *prefix);
/* "passed: 0 of 53 comparisons failed" */
struct sentence comparison_verdict(const struct comparison *comparison);
void comparison_print(FILE *stream, const struct comparison *comparison, bool as_json,
		      size_t columns);
