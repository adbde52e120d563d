/* SPDX-License-Identifier: MIT */
/* Whether frames for other machines pass through an interface, and so through its filter. */
#pragma once

#include "sys/nic.h"

/*
 * If so, `how` gives the reason, such as "eth0 has IP forwarding on". A macvlan or ipvlan that is
 * in another network namespace is not seen.
 */
bool nic_forwards(const struct nics *nics, const struct nic *nic, struct error *how);
