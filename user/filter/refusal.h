/* SPDX-License-Identifier: MIT */
/* The kernel's own words for why an interface refused XDP. Attaching by a link gives only an errno.
 */
#pragma once

#include <stdbool.h>

#include "sys/nic.h"
#include "util/error.h"

/* Call before attaching. Returns a descriptor at the end of the kernel's log, or -1. */
int refusal_open_log(void);
/* What the driver has logged of the interface since, or nothing. */
struct error refusal_from_log(int log, const struct nic *nic);

/* Asks again over netlink, whose refusal has a message. Leaves nothing attached. */
struct error refusal_from_netlink(const struct nic *nic, int program);
