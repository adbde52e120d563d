/* SPDX-License-Identifier: MIT */
/* The unit that restores the saved filter at boot. */
#pragma once

#include "filter/running.h"

/*
 * Enables the unit, or warns that the ports will be open after the next boot. Does nothing unless
 * the pin and state directories are the defaults, because the unit uses only those.
 */
void boot_enable_unit(const struct filter_places *places, void (*warn)(const char *line));
