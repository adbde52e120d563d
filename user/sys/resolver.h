/* SPDX-License-Identifier: MIT */
/* Host names. */
#pragma once

#include <stdbool.h>

/*
 * A host's first address in that family, as text that is the same however the host was written.
 * NULL if it has none, or if it is a name and `may_look_up` is false. Free it.
 */
char *resolver_first_address(const char *host, int family, bool may_look_up);
