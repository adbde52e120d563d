/* SPDX-License-Identifier: MIT */
/* The reader of fio's normal output: fio_text.c finds its runs and jobs, fio_text_job.c their
 * figures. */
#pragma once

#include "bench/fio_reader.h"
#include "bench/fio_scan.h"

/* A job's line from before the run: "NAME: (g=0): rw=read, bs=...". */
struct text_header {
	struct load load;
	double block_bytes[IO_TRIM + 1]; /* 0 unless the direction has a single size */
};

/* What a job's report says besides its figures. */
struct text_job {
	struct fio_job *job; /* NULL between reports */
	struct text_header header;
	bool is_alone; /* it is one direction's lines, without the start of the report */

	struct fio_direction *direction; /* of the latest lines, or NULL */
	struct fio_direction skipped;	 /* takes the lines that repeat other figures */
	double percentile_unit_ns;	 /* 0 while percentiles are to be skipped */
	bool has_percentiles;
	double issued[IO_SYNC + 1], short_ios, depth_percent;
	double user_percent, system_percent;
	bool has_cpu;
};

/* Matches a direction's first line, and gives its figures. */
bool text_scan_direction(const char **at, enum direction *direction, struct fio_direction *found);
void text_job_take_direction(struct text_job *text, enum direction direction,
			     const struct fio_direction *found);
/* Matches any other piece of a job's report. */
bool text_job_scan(struct text_job *text, const char **at);
/* Completes the job's figures, and clears `text`. */
void text_job_finish(struct text_job *text);
