/* SPDX-License-Identifier: MIT */
/* Who ran this process, and how. Both give printable text. */
#pragma once

#include <stddef.h>

/* The user who logged in, whatever sudo or su did since. It asks no directory service. */
void caller_name(char *name, size_t size);
void caller_command(char *command, size_t size);
