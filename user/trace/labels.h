/* SPDX-License-Identifier: MIT */
/* Names and small pieces that the text views of a trace share. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "model/cgroup_identity.h"
#include "model/window.h"
#include "util/clock.h"
#include "util/units.h"

struct label {
	char text[128];
};

/* nvme0n1, nvme4n1/nvme4c4n1, dm-0/vg-data, or loop0#17 where two disks in the snapshot have had
 * the name. */
struct label device_label(const struct snapshot *snapshot, const struct row_key *key);
struct label disk_label(const struct row_key *key, bool with_diskseq);

/* Keeps the end of a long cgroup path or NQN, where they differ. An empty owner is "other". */
struct label owner_label(const char *owner);

/*
 * The name of the row's cgroup, or empty. Where two of the window's cgroups have one name, as when
 * a container has restarted, the start of each one's id follows it.
 */
struct cgroup_name row_cgroup_name(const struct window *window, const struct row_key *key);

/* For a group of BY_ANY_NAME. */
struct label group_label(const struct window *window, const struct row_key *key, uint32_t group);
const char *group_heading(uint32_t group);
const char *class_name(const struct row_key *key);
/* The upper edge of its size class, or "other". */
struct figure size_label(const struct row_key *key);

/* "-" without samples, ">64s" in the overflow bucket. */
struct figure format_quantile(const struct histogram *histogram, uint32_t thousandths);

/* The same figure, from the bucket that the quantile is in. */
struct figure format_bucket(uint32_t bucket);

/* "-" if `whole` is 0. */
struct figure format_ratio(uint64_t part, uint64_t whole);

/* Prints a line for each reason whose count is not 0. */
void print_losses(FILE *stream, const uint64_t lost[LOST_COUNT]);
