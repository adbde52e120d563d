/* SPDX-License-Identifier: MIT */
/* What fio 2 and 3 print, as JSON, as normal text or as terse lines, in one set of units. */
#pragma once

#include "bench/result.h"
#include "util/json_stream.h"

#define FIO_MAX_TEXT_MIB 64 /* of a file, apart from its JSON */
#define FIO_MAX_JOBS 65536  /* of a file, over all of its runs */

#define FIO_SAID ", and fio said: " /* in the error for an output without a report */

struct latency_bin {
	uint64_t ns, count;
};

struct fio_direction {
	struct io_figures figures;
	double runtime_ms;
	/* Of the job's runtime. A verify phase has less than 1. NAN if the output does not tell. */
	double time_share;
	double rounding_bytes;		  /* how far the normal text may have rounded its bytes */
	LIST_OF(struct latency_bin) bins; /* of json+ */
};

/* What changes the meaning of a job's counts, depths and times. check_exemptions.c says how. */
enum fio_trait {
	TRAIT_NO_OPTIONS = 1 << 0, /* they are unknown, or differ among the jobs of its group */
	TRAIT_PARTIAL = 1 << 1,	   /* the end of its report is missing */
	TRAIT_RATE = 1 << 2,
	TRAIT_THINKS = 1 << 3,
	TRAIT_FLOW = 1 << 4,
	TRAIT_LATENCY_TARGET = 1 << 5,
	TRAIT_REPLAY = 1 << 6,
	TRAIT_VERIFY = 1 << 7,
	TRAIT_VERIFY_BACKLOG = 1 << 8,
	TRAIT_SYNCS = 1 << 9,
	TRAIT_END_SYNC = 1 << 10,
	TRAIT_SYNC_WRITES = 1 << 11, /* O_SYNC or O_DSYNC */
	TRAIT_BATCHES = 1 << 12,
	TRAIT_SPINS = 1 << 13,
	TRAIT_OFFLOAD = 1 << 14,
	TRAIT_TRIMS = 1 << 15,
	TRAIT_NO_LATENCY = 1 << 16,
	TRAIT_UNTIMED_WORK = 1 << 17, /* it opens, locks or waits between its I/Os */
	TRAIT_ZONED = 1 << 18,
	TRAIT_MERGING_ENGINE = 1 << 19,
	TRAIT_OTHER_ENGINE = 1 << 20, /* not one of Linux's read and write calls */
	TRAIT_SYNC_ENGINE = 1 << 21,
	TRAIT_MAY_END_EARLY = 1 << 22,
	TRAIT_FILLS = 1 << 23,
	TRAIT_NO_IO = 1 << 24,
	TRAIT_RAMP = 1 << 25,
	TRAIT_UNIFIED = 1 << 26, /* fio merged the directions, and IO_TOTAL holds them */
	TRAIT_VERIFY_ONLY = 1 << 27,
};

/* One report: of a job, or with group_reporting of all those of a group. */
struct fio_job {
	char name[160];
	char client[160]; /* the fio server that ran it; empty for a local job */
	uint64_t group;
	int error;
	uint32_t traits;
	double runtime_ms, min_latency_ns;
	double thread_ms; /* the sum of its threads' lifetimes; 0 if unknown */
	double threads;	  /* how many ran, on average; NAN if unknown */
	double user_cores, system_cores;
	uint64_t context_switches;  /* every format prints it exactly */
	double full_depth_share;    /* the share of I/Os issued at the requested depth */
	const char *percentiles_of; /* "total", "completion", or "" if the output does not say */
	struct fio_direction io[IO_DIRECTIONS];

	bool may_hide_jobs; /* it may be a group, whose size this fio does not report */
	bool is_direct, is_on_device, is_time_based, has_useless_mix;
	struct load load;
	uint64_t place; /* a hash of its directory or device; 0 if it has several */
	uint64_t loops, flow_id;
	double flow, limit_ms; /* 0 unless it has a weight, or a runtime */
	double start_ms;       /* its delay and its ramp; NAN if that is not one time */
};

struct fio_output {
	char version[64];
	uint64_t unix_ms; /* at its end; 0 if unknown */
	LIST_OF(struct fio_job) jobs;
	bool has_disks;
	uint64_t drive_count, disk_reads, disk_writes; /* counted before merging */
	struct strings messages;		       /* the text around the reports */
};
typedef LIST_OF(struct fio_output) fio_outputs;

/*
 * Reads the output of one run, or of several in a row. Of the reports that --status-interval
 * prints, it keeps only the last, and of a run in several formats the most exact. On success there
 * is at least one output. Call fio_outputs_free() whatever the result.
 */
int fio_outputs_read(struct json_stream *stream, fio_outputs *outputs, struct error *error);
void fio_outputs_free(fio_outputs *outputs);

/* Whether the text, which is the start of a file, holds some of fio's normal or terse output. */
bool fio_text_is_report(const char *text);
/* The first message that has `part` in it, or NULL. */
const char *fio_output_find_message(const struct fio_output *output, const char *part);
/* Moves the jobs and messages of `from`, which is then empty, to the end of `to`. */
void fio_output_join(struct fio_output *to, struct fio_output *from);
