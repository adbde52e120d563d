/* SPDX-License-Identifier: MIT */
/* What NIC drivers need for XDP, and what XDP turns off. An empty text means no warning. */
#pragma once

#include "sys/nic.h"
#include "util/error.h"

struct error driver_native_warning(const struct nic *nic);
struct error driver_generic_warning(const struct nic *nic);
/* The warning for replacing a native program with another. */
struct error driver_swap_warning(const struct nic *nic);

/*
 * Says why `nic` refused native XDP, and returns `code`. For a bond, `driver` is its members'
 * driver. `kernel_reason` may be empty.
 */
int driver_explain_refusal(const struct nic *nic, const char *driver, int code,
			   const char *kernel_reason, struct error *error);
