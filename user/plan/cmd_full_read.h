/* SPDX-License-Identifier: MIT */
/* For the commands that overwrite drives which look blank. */
#pragma once

#include "plan/write_check.h"

/*
 * Calls write_check_in_full(). It first prints a notice if the read will take long, and its error
 * suggests --wipe.
 */
int read_in_full(const struct candidate *candidates, size_t count, uint64_t bytes,
		 struct error *error);
