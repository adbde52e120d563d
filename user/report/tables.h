/* SPDX-License-Identifier: MIT */
/* The tables of a recording's page, over its whole length. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "report/recording_summary.h"

void table_of_stages(FILE *stream, const struct recording_summary *summary);
void table_of_disks(FILE *stream, const struct recording_summary *summary);
void table_of_hardware(FILE *stream, const struct recording_summary *summary);
/*
 * Prints a table by disk and one more group. A long table keeps its slowest rows and sums the rest.
 */
void table_of_group(FILE *stream, const struct recording_summary *summary, enum stage stage,
		    uint32_t group);
void table_of_losses(FILE *stream, const struct recording_summary *summary);
