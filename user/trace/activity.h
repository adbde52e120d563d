/* SPDX-License-Identifier: MIT */
/* Gathers what the kernel and the trace have each counted on a disk. */
#pragma once

#include "trace/coverage.h"
#include "trace/expectations.h"

/* Reads the trace's rows by device and op, and its CPU figures. A failure leaves no rows. */
int activity_read_counts(const struct coverage_sources *sources, struct snapshot *snapshot);
/* Combines the snapshot's counts for the disk with the kernel's current counts. */
struct disk_activity activity_of(const struct coverage_sources *sources,
				 const struct snapshot *snapshot, const struct disk *disk);
/* Whether the `target` stage has had any sample, even for a disk that is not selected. */
bool activity_has_target_rows(const struct coverage_sources *sources);
