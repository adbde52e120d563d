/* SPDX-License-Identifier: MIT */
/* The unit that restores the saved filter at boot. */
#pragma once

#include "filter/running.h"

/*
 * Enables it, or warns that the next boot leaves the ports open. Does nothing for other than the
 * default places, which are all that the unit knows.
 */
void boot_enable_unit(const struct filter_places *places, void (*warn)(const char *line));
