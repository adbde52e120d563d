/* SPDX-License-Identifier: MIT */
/* What NIC drivers need for XDP, and what they give up for it. An empty text is nothing to say. */
#pragma once

#include "sys/nic.h"
#include "util/error.h"

struct error driver_native_warning(const struct nic *nic);
struct error driver_generic_warning(const struct nic *nic);
/* Of putting another native program in the place of one. */
struct error driver_swap_warning(const struct nic *nic);

/*
 * Says why `nic` refused native XDP, and returns `code`. `driver` is its own, or a bond's members'.
 * `kernel_reason` may be empty.
 */
int driver_explain_refusal(const struct nic *nic, const char *driver, int code,
			   const char *kernel_reason, struct error *error);
