/* SPDX-License-Identifier: MIT */
/* The kernel's reason why an interface refused XDP. Creating a bpf_link gives only an errno. */
#pragma once

#include <stdbool.h>

#include "sys/nic.h"
#include "util/error.h"

/* Call before attaching. Returns a descriptor at the end of the kernel's log, or -1. */
int refusal_open_log(void);
/* What the driver has logged about the interface since then. The text may be empty. */
struct error refusal_from_log(int log, const struct nic *nic);

/* Retries over netlink, which returns an error message. Leaves nothing attached. */
struct error refusal_from_netlink(const struct nic *nic, int program);
