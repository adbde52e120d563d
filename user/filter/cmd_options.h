/* SPDX-License-Identifier: MIT */
/* The options of `filter`'s commands, each of which takes some of them. */
#pragma once

#include "filter/change.h"
#include "util/output.h"

enum filter_takes {
	TAKES_POLICY = 1 << 0, /* --policy --allow --allow-file */
	TAKES_PORT = 1 << 1,
	TAKES_FIRST_BYTES = 1 << 2,
	TAKES_CHANGE = 1 << 3, /* --observe --no-accounting --rollback-after */
	TAKES_CUT = 1 << 4,
	TAKES_DRY_RUN = 1 << 5,
	TAKES_GENERIC = 1 << 6,
	TAKES_TOP = 1 << 7,
	TAKES_WATCH = 1 << 8, /* --rate --duration --pcap */
	TAKES_MODE = 1 << 9,  /* --enforce --accounting, which replay implies */
};

struct filter_options {
	struct change_request request;
	struct strings operands;
	struct policy policy; /* filled by the flags; request.policy points here if they gave one */
	const char *policy_path;
	struct strings allow_files;
	struct prefix *cuts;
	const char *output_path, *pcap_path;
	uint64_t top, rate, duration_ns;
	bool as_json, wants_help;
};

/* Reads no file, so that any failure is one of usage. Free the options whatever the result. */
int filter_options_parse(int argc, char **argv, unsigned int takes, struct filter_options *options,
			 struct error *error);
/* Reads the files that were named, and sets request.policy if a policy was given. */
int filter_options_load(struct filter_options *options, struct error *error);
void filter_options_free(struct filter_options *options);

/* Closes the output, reports any failure but a closed pipe, and returns the exit status. */
int filter_finish(struct output *output, int result, struct error *error);

/* The commands. They return an exit status. */
int filter_run_status(struct filter_options *options);
int filter_run_learn(struct filter_options *options);
int filter_run_explain(struct filter_options *options);
int filter_run_replay(struct filter_options *options);
int filter_run_watch(struct filter_options *options);
