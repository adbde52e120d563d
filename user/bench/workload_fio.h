/* SPDX-License-Identifier: MIT */
/*
 * fio's job files as workloads. workload_fio.c reads a file's lines into each job's settings,
 * workload_fio_job.c makes a stream of them, and workload_fio_groups.c workloads of the streams.
 * fio itself never sees the file.
 */
#pragma once

#include <glib.h>

#include "bench/fio_rules.h"
#include "bench/workload.h"

#define JOB_FILE_MAX_MIB 1 /* with the files that it includes */
#define JOB_VALUE_BYTES 256

struct job_setting {
	const struct fio_rule *rule;
	char name[48], value[JOB_VALUE_BYTES]; /* the value is "1" if the line had none */
	char place[160];		       /* "FILE:LINE" */
};

/* Options that do not apply as the file has them, by the reason. */
struct overrides {
	struct strings reasons;
	struct strings *names; /* for each reason */
};

/* A section of the file. */
struct file_job {
	struct stream stream;
	uint64_t runtime_ns, ramp_ns;
	bool waits; /* for the jobs before it */
};

void overrides_add(struct overrides *overrides, const char *name, const char *reason);
/* `settings` has each option once, in the order in which they last appeared. */
int file_job_read(const GArray *settings, struct file_job *job, struct overrides *overrides,
		  struct error *error);

/* A count or a size as fio reads it: 4k, 0x1000 or $ncpus*2. KiB is 1000 unless kb_base is. */
int fio_parse_number(const char *text, uint64_t kb_base, uint64_t *number);
int fio_parse_time(const char *text, uint64_t *ns);

/* Adds a workload for each group of `all`, an array of struct file_job, that runs at once. */
int workloads_add_jobs(workload_list *workloads, const GArray *all, const char *path,
		       struct overrides *overrides, struct strings *notes, struct error *error);

enum workload_format {
	FORMAT_OURS,
	FORMAT_FIO,
	FORMAT_EITHER, /* it has only what both formats have */
};

enum workload_format workload_format_of(const char *text);
bool workload_key_is_ours(const char *key);
int workloads_add_fio(workload_list *workloads, char *text, const char *path, struct strings *notes,
		      struct error *error);
