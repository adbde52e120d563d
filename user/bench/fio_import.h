/* SPDX-License-Identifier: MIT */
/* Imports any fio output as a run, with a result for each job name in each group. */
#pragma once

#include "bench/fio_output.h"
#include "bench/run.h"

void benchmarks_add_fio(struct benchmarks *benchmarks, const struct fio_output *output,
			const char *source);
