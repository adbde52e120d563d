/* SPDX-License-Identifier: MIT */
/* The device interrupts of /proc/interrupts. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NO_CPU (-1)

struct interrupt {
	uint32_t number;
	uint64_t count;
	int busiest_cpu;   /* NO_CPU if it has never fired */
	char handlers[64]; /* "nvme0q0,nvme0q1" */
};

/* All zeros is none. */
struct interrupts {
	struct interrupt *items;
	size_t count;
	size_t cpu_count; /* that are online */
};

void interrupts_free(struct interrupts *interrupts);

/* NULL if there is none. */
const struct interrupt *interrupts_find(const struct interrupts *interrupts, uint64_t number);
