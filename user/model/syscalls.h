/* SPDX-License-Identifier: MIT */
/* The system calls that are timed. */
#pragma once

#include "bpf/operation.h"

struct syscall_table syscall_table(void);
/* "pwrite64". Empty for a call that is not timed. */
const char *syscall_name(unsigned int number);
