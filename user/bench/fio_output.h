/* SPDX-License-Identifier: MIT */
/* What fio 2 and 3 print with --output-format=json or json+, in one set of units. */
#pragma once

#include "bench/result.h"
#include "util/json_stream.h"

struct latency_bin {
	uint64_t ns, count;
};

struct fio_direction {
	struct io_figures figures;
	LIST_OF(struct latency_bin) bins; /* of json+ */
};

/* One entry of "jobs": a job, or with group_reporting all those of a group. */
struct fio_job {
	char name[160];
	uint64_t group;
	int error;
	double runtime_ms, min_latency_ns;
	double threads; /* how many ran, on average */
	double user_cores, system_cores;
	double full_depth_share; /* the share of I/Os issued at the requested depth */
	bool has_total_percentiles;
	/* With unified_rw_reporting, fio merges the directions. IO_TOTAL then holds them. */
	struct fio_direction io[IO_DIRECTIONS];

	bool has_options;   /* its options are known, and apply to every thread */
	bool may_hide_jobs; /* it may be a group, whose size this fio does not report */
	bool is_direct, is_paced, has_useless_mix;
	struct load load;
	double flow, timed_ms; /* 0 unless it has a weight, or must run for a time */
};

struct fio_output {
	char version[64];
	uint64_t unix_ms; /* at its end; 0 if unknown */
	LIST_OF(struct fio_job) jobs;
	bool has_disks;
	uint64_t drive_count, disk_reads, disk_writes; /* counted before merging */
	struct strings messages;		       /* the text around the JSON */
};
typedef LIST_OF(struct fio_output) fio_outputs;

/*
 * Reads the output of one run, or of several in a row. Of the reports that --status-interval
 * prints, it keeps only the last. On success there is at least one output. Call fio_outputs_free()
 * whatever the result.
 */
int fio_outputs_read(struct json_stream *stream, fio_outputs *outputs, struct error *error);
void fio_outputs_free(fio_outputs *outputs);

/* For fio_output.c. `same_name_count` counts the entries with its name and group, including this
 * one. */
struct field;
void fio_job_read(const struct field *entry, const struct field *global, size_t same_name_count,
		  struct fio_job *job);
