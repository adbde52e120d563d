/* SPDX-License-Identifier: MIT */
/* For the commands that overwrite drives which look blank. */
#pragma once

#include "plan/write_check.h"

/* write_check_in_full(), with a word beforehand if it will take a while, and with --wipe as the
 * remedy. */
int read_in_full(const struct candidate *candidates, size_t count, uint64_t bytes,
		 struct error *error);
