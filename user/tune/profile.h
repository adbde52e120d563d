/* SPDX-License-Identifier: MIT */
/* The settings that `tune` should reach, and their INI text. docs/tune.md has the format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define PROFILE_VERSION 2

/* round-robin in place of the kernel's default, numa; any other policy stays. */
#define AUTO_PATH_POLICY "auto"
#define PATH_POLICIES AUTO_PATH_POLICY " round-robin queue-depth numa "

enum tunable {
	TUNE_SCHEDULER,
	TUNE_ROTATING_SCHEDULER,
	TUNE_RQ_AFFINITY,
	TUNE_READ_AHEAD,
	TUNE_ARRAY_READ_AHEAD,
	TUNE_POLL_QUEUES,
	TUNE_HUGE_PAGES,
	TUNE_NIC_IRQS,
	TUNE_SYNC_SPEED_MIN,
	TUNE_SYNC_SPEED_MAX,
	TUNE_MULTIPATH_POLICY,
	TUNABLES,
};

struct goal {
	bool is_set;	 /* otherwise the setting is kept as it is */
	char word[32];	 /* as the profile's text has it */
	uint64_t number; /* a count, KiB, or KiB/s */
	uint64_t page_kib;
	const char *old_default; /* what a saved profile of version 1 had instead, or NULL */
};

struct profile {
	struct goal goals[TUNABLES];
	bool is_version_1; /* its text says "version = 1" */
};

/* "read_ahead"; the option is the same with dashes. */
const char *tunable_key(enum tunable tunable);
const char *goal_text(const struct goal *goal);

struct profile profile_default(void);
int profile_set(struct profile *profile, enum tunable tunable, const char *text,
		struct error *error);
/* Whether profile_set() would take it. The error does not name the setting. */
int profile_check(enum tunable tunable, const char *text, struct error *error);
/* Sets what the file names. -ENOENT if it is missing. */
int profile_read_file(const char *path, struct profile *profile, struct error *error);
/* The same for the last applied profile. Replaces version 1's unsafe defaults with today's. */
int profile_read_saved(const char *path, struct profile *profile, struct error *error);
int profile_read_text(char *text, const char *name, struct profile *profile, struct error *error);

struct profile_text {
	char text[1024];
};

/* It names every setting, so that a later release's defaults do not change it. */
struct profile_text profile_to_text(const struct profile *profile);

/* In KiB/s, as md takes it, or as 500MB/s. */
int parse_sync_speed(const char *text, uint64_t *kib_per_s, struct error *error);
