/* SPDX-License-Identifier: MIT */
/* This process's CPU time and memory, its notification to systemd, and other processes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct process_cost {
	uint64_t cpu_ns;
	uint64_t resident_bytes; /* 0 if unknown */
};

struct process_cost process_cost(void);

/* Tells systemd that a Type=notify service has started. Does nothing elsewhere. */
void process_notify_ready(void);

/* Whether a process has that name and, unless that is NULL, `fits` the file of its command line. */
bool process_is_running(const char *name, bool (*fits)(const char *cmdline));
