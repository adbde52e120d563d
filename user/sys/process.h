/* SPDX-License-Identifier: MIT */
/* This process's CPU time and memory, and its notification to systemd. */
#pragma once

#include <stdint.h>

struct process_cost {
	uint64_t cpu_ns;
	uint64_t resident_bytes; /* 0 if unknown */
};

struct process_cost process_cost(void);

/* Tells systemd that a Type=notify service has started. Does nothing elsewhere. */
void process_notify_ready(void);
