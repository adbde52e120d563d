/* SPDX-License-Identifier: MIT */
/* One run of fio, which cannot outlive us. */
#pragma once

#include "bench/fio_output.h"
#include "bench/job_file.h"
#include "util/child.h"

struct fio_process {
	struct child child;
	char stem[4096];  /* its job file is STEM.fio, and all that it prints STEM.fio.json */
	uint64_t stop_ns; /* when it was first told to stop, or 0 */
};

int fio_start(struct fio_process *fio, const struct job_order *order, const char *stem,
	      struct error *error);

/*
 * Call it repeatedly until fio has ended. It sends SIGTERM, and SIGKILL after ten seconds. It fails
 * if fio is still there ten seconds later, as on a hung drive.
 */
int fio_stop(struct fio_process *fio, struct error *error);

/* Reads the output once fio has ended. Call fio_outputs_free() whatever the result. */
int fio_collect(const struct fio_process *fio, fio_outputs *outputs, struct error *error);
