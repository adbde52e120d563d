/* SPDX-License-Identifier: MIT */
/*
 * One run of fio, which cannot outlive us. With clients it has a `fio --client` for each: one for
 * all would not end when it loses a server, and would lose all reports with one that stays silent.
 */
#pragma once

#include "bench/fio_output.h"
#include "bench/job_file.h"
#include "util/child.h"

struct fio_child {
	struct child child;
	const struct fio_client *client; /* NULL for a local run */
	uint64_t end_ns;		 /* when it was seen to have ended, or 0 */
	bool was_cut_short;		 /* it was still running when the run was stopped */
};

struct fio_process {
	LIST_OF(struct fio_child) children;
	/* The job file is STEM.fio, and all that fio prints STEM.fio.json; or STEM.clientN.fio. */
	char stem[4096];
	uint64_t start_ns;
	uint64_t stop_ns; /* when it was first told to stop, or 0 */
	int status;	  /* the first other than 0 */
	/* Set by fio_collect(): the first client that gave no report, and what fio said of it. */
	const struct fio_client *lost;
	char lost_reason[256];
};

/* Call fio_free() whatever the result. */
int fio_start(struct fio_process *fio, const struct job_order *order, const char *stem,
	      struct error *error);
void fio_free(struct fio_process *fio);
/* Has fio parse the order's job file, and do nothing else. */
int fio_parse_only(const struct job_order *order, const char *stem, struct error *error);

bool fio_is_running(struct fio_process *fio);
/*
 * Call it while fio is running: whether a client has failed, has ended a timed run early, or goes
 * on long after another has ended it.
 */
bool fio_has_lost_client(const struct fio_process *fio, uint64_t runtime_ns);
/* The time from the first client's end to the last one's. */
double fio_skew_s(const struct fio_process *fio);

/*
 * Call it repeatedly until fio has ended. It sends SIGTERM, and SIGKILL after ten seconds. It fails
 * if fio is still there ten seconds later, as on a hung drive.
 */
int fio_stop(struct fio_process *fio, struct error *error);

/*
 * Reads the output once fio has ended. The reports of all clients become one output. Call
 * fio_outputs_free() whatever the result.
 */
int fio_collect(struct fio_process *fio, fio_outputs *outputs, struct error *error);
