/* SPDX-License-Identifier: MIT */
/* The verbs of `array`. Each is given its own name as argv[0], and returns the exit status. */
#pragma once

int array_run_status(int argc, char **argv);
int array_run_estimate(int argc, char **argv);
