// SPDX-License-Identifier: MIT
#include "filter/forwarding.h"

#include <fcntl.h>
#include <string.h>

#include "sys/sysfs.h"
#include "util/file.h"

static bool is_on(const char *family, const char *interface, const char *setting)
{
	const struct path path = path_of("/proc/sys/net/%s/conf/%s/%s", family, interface, setting);
	char value[SYSFS_VALUE_SIZE];

	return !sysfs_read(AT_FDCWD, path.text, value, sizeof(value)) && strcmp(value, "0") != 0;
}

/* IPv4 forwarding is set per incoming interface. IPv6 has one setting for all interfaces. */
static bool routes(const struct nic *nic)
{
	return is_on("ipv4", nic->name, "forwarding") || is_on("ipv6", "all", "forwarding");
}

static bool gets_frames_from(const struct nic *upper, const struct nic *nic)
{
	return upper->index == nic->master ||
	       (upper->lower == nic->index &&
		(upper->kind == NIC_VLAN || upper->kind == NIC_MACVLAN));
}

/* The kernel stacks interfaces at most 8 deep, and never in a loop. */
// NOLINTNEXTLINE(misc-no-recursion)
bool nic_forwards(const struct nics *nics, const struct nic *nic, struct error *how)
{
	const char *role = nic->is_bridge_port ? "is a bridge port"
			   : nic->is_guest_tap ? "leads to a virtual machine"
			   : routes(nic)       ? "has IP forwarding on"
					       : NULL;

	if (role) {
		error_set_text(how, "%s %s", nic->name, role);
		return true;
	}
	for (size_t i = 0; i < nics->count; i++)
		if (gets_frames_from(&nics->items[i], nic) &&
		    nic_forwards(nics, &nics->items[i], how))
			return true;
	return false;
}
