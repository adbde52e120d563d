// SPDX-License-Identifier: MIT
#include "filter/troubles.h"

#include <errno.h>

#include "sys/container.h"
#include "sys/nvmet.h"

/* Makes one listener with all of the ports, or none if there is no port. */
static int list_ports(const struct nvmet *nvmet, const struct policy *running, struct policy *ports,
		      struct error *error)
{
	int result = 0;

	if (!nvmet->port_count && !running->listener_count)
		return 0;
	policy_ensure_listener(ports);
	for (size_t i = 0; i < nvmet->port_count && !result; i++)
		result = policy_add_port(ports, &nvmet->ports[i], error);
	for (size_t i = 0; i < running->listener_count; i++)
		for (size_t j = 0; j < running->listeners[i].port_count && !result; j++)
			result = policy_add_port(ports, &running->listeners[i].ports[j], error);
	return result ? result : policy_end_listener(ports, error);
}

static void select_troubles(const struct peers *peers, struct troubles *troubles)
{
	troubles->items = g_new(struct source_trouble, peers->count);
	for (size_t i = 0; i < peers->count; i++) {
		const struct source_trouble trouble = peer_trouble(&peers->items[i]);

		if (source_is_storming(&trouble) || source_is_refused(&trouble))
			troubles->items[troubles->count++] = trouble;
	}
}

static int check_visible(const struct nvmet *nvmet, struct error *error)
{
	if (container_hides_target())
		return error_set(
			error, -ENOENT, "cannot-read",
			"the NVMe target's ports are not known: mount the node's /sys/kernel/config");
	if (nvmet->port_count && container_hides_network())
		return error_set(
			error, -EXDEV, "other-network-namespace",
			"the NVMe target's connections are in the node's network namespace: use that");
	return 0;
}

int troubles_find(const struct policy *running, struct peers *peers, struct troubles *troubles,
		  struct error *error)
{
	struct policy ports = { 0 };
	struct nvmet nvmet;
	int result = nvmet_read(host_path(NVMET_CONFIG).text, &nvmet, error);

	*troubles = (struct troubles){ .has_target = nvmet.port_count,
				       .is_counted = peers->since_unix_ns };
	if (!result)
		result = check_visible(&nvmet, error);
	if (!result)
		result = list_ports(&nvmet, running, &ports, error);
	if (!result && ports.listener_count)
		result = peers_add_connections(peers, &ports, error);
	if (!result)
		result = peers_add_uses(peers, &ports, error);
	if (!result)
		select_troubles(peers, troubles);
	policy_free(&ports);
	nvmet_free(&nvmet);
	return result;
}
