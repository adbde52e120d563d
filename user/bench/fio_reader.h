/* SPDX-License-Identifier: MIT */
/* What the readers of fio's three output formats share. */
#pragma once

#include <glib.h>

#include "bench/fio_output.h"
#include "util/field.h"

#define ALL_CLIENTS "All clients" /* the name of a client's own sum of its servers */
#define DEPTH_LEVELS 7		  /* 1, 2, 4 and so on to 64 or more */

/* The outputs that a file has in one format. */
struct fio_reading {
	const char *name; /* of the file */
	GArray *outputs;  /* of struct fio_output */
	size_t job_count;
};

/* An array is listed beside its members. Index 1 has the arrays' sums, and 0 the drives'. */
struct fio_disks {
	uint64_t count[2], reads[2], writes[2];
};

/* A job that has no figures yet. */
struct fio_job fio_job_new(void);
void fio_job_free(struct fio_job *job);
/* Appends one. NULL, with the error set, past FIO_MAX_JOBS. */
struct fio_job *fio_reading_add_job(struct fio_reading *reading, struct fio_output *output,
				    struct error *error);
/* NULL if there is none yet. */
struct fio_output *fio_reading_last(const struct fio_reading *reading);
/* Whether its figures alone show that `later` is the next report of `earlier`, which may be NULL.
 */
bool fio_output_continues(const struct fio_output *later, const struct fio_output *earlier);
/*
 * Moves `output` to the end of the reading. If it `continues` the last one, as the reports of
 * --status-interval do, it takes that one's place.
 */
void fio_reading_add(struct fio_reading *reading, struct fio_output *output, bool continues);
void fio_output_free(struct fio_output *output);
/* Keeps the first few, and any that tells of an early end. */
void fio_output_add_message(struct fio_output *output, const char *line, size_t length);
void fio_output_set_disks(struct fio_output *output, const struct fio_disks *disks);

/* Sets the traits that follow from `load.engine`. */
void fio_job_take_engine(struct fio_job *job);
/* For a report whose options are those of only one of its jobs. */
void fio_job_forget_load(struct fio_job *job);
bool fio_pattern_reads(const char *rw);
bool fio_pattern_writes(const char *rw);
/* Call it once the directions and traits are set. It sets the job's runtime and time shares. */
void fio_job_set_times(struct fio_job *job);
/*
 * For a job whose options are unknown. If its directions took different times, they may have run
 * at once or one after the other, so that their rates have no known sum.
 */
void fio_job_doubt_phases(struct fio_job *job);
/* Sets the percentile if `rank`, such as 99.9, is one that results have. */
void figures_set_percentile(struct io_figures *figures, double rank, double ns);

/* The options that fio's JSON shows for one report. */
struct fio_options {
	struct field own, global;
	const struct strings *redefined; /* by a later [global]; the JSON does not say for whom */
	size_t same_name_count;		 /* reports with its client, group and name, with itself */
};

/* Sets the load and the traits. */
void fio_options_apply(const struct fio_options *options, struct fio_job *job);
void fio_json_read_job(const struct field *entry, const struct fio_options *options,
		       struct fio_job *job);

/*
 * Reads the JSON documents. `messages` holds the text since the last document, which goes to the
 * next one.
 */
int fio_json_read(struct json_stream *stream, struct fio_output *messages,
		  struct fio_reading *reading, struct error *error);
/* Both find their reports among any other text. */
int fio_text_read(const char *text, struct fio_reading *reading, struct error *error);
int fio_terse_read(const char *text, struct fio_reading *reading, struct error *error);
