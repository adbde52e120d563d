/* SPDX-License-Identifier: MIT */
/* Gathers what the kernel and the trace have each counted on a disk. */
#pragma once

#include "trace/coverage.h"
#include "trace/expectations.h"

/* The trace's rows by device and op, and its CPU figures. Empty after a failure. */
int activity_read_counts(const struct coverage_sources *sources, struct snapshot *snapshot);
/* Adds the kernel's present figures to those of the snapshot. */
struct disk_activity activity_of(const struct coverage_sources *sources,
				 const struct snapshot *snapshot, const struct disk *disk);
/* Whether or not they are of a selected disk. */
bool activity_has_target_rows(const struct store *store);
