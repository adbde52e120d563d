/* SPDX-License-Identifier: MIT */
/* Reads /proc/interrupts, and where each interrupt is delivered. */
#pragma once

#include "model/interrupts.h"
#include "util/error.h"

/* Modifies `text`. After a failure, `interrupts` is empty. */
int interrupts_parse(char *text, struct interrupts *interrupts, struct error *error);
/* The CPU that handles an interrupt, or NO_CPU. `root` is the directory that holds proc/. */
int interrupt_read_cpu(int root, uint64_t irq);
