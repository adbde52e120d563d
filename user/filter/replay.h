/* SPDX-License-Identifier: MIT */
/* A capture, run through a copy of the BPF program that is attached to nothing. */
#pragma once

#include "filter/counts.h"
#include "filter/policy.h"

struct replay {
	struct filter_counts counts;
	uint64_t truncated_frames; /* not captured in full, or too long to run in full */
	bool is_cut_short;	   /* the file is truncated or damaged; `damage` says how */
	struct error damage;
};

/* Enforcement and accounting are always on. Free `counts` whatever the result. */
int replay_file(const char *path, const struct policy *policy, enum program_kind kind,
		struct replay *replay, struct error *error);

/* Loads a private program with this policy. Call program_close() whatever the result. */
int replay_load(struct program *program, enum program_kind kind, const struct policy *policy,
		bool enforce, struct error *error);
