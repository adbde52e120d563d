/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/* The clock that BPF programs read: CLOCK_MONOTONIC without the offset of our time namespace. */
uint64_t kernel_clock_ns(void);
/* A jiffy. */
uint64_t kernel_tick_ns(void);
