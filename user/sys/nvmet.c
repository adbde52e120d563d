// SPDX-License-Identifier: MIT
#include "sys/nvmet.h"

#include <errno.h>

#include "sys/target.h"
#include "util/vector.h"

static int add_nqn(struct strings *list, const char *nqn)
{
	char label[4 * NAME_MAX + 1];

	text_escape(label, sizeof(label), nqn, ESCAPE_NON_ASCII);
	return strings_add_unique(list, label);
}

static int add_subsystem(const struct part *subsystem, struct nvmet *nvmet)
{
	int result = 0;

	if (part_is_on(subsystem, "attr_allow_any_host"))
		return add_nqn(&nvmet->open_subsystems, subsystem->name);
	for (size_t i = 0; i < subsystem->links.count && !result; i++)
		result = add_nqn(&nvmet->hosts, subsystem->links.items[i]);
	return result;
}

static int add_port(const struct target *target, const struct part *port, struct nvmet *nvmet)
{
	struct endpoint endpoint, *ports;
	int result = 0;

	if (!port_endpoint(port, &endpoint))
		return 0;
	ports = vector_grow(nvmet->ports, nvmet->port_count, sizeof(*ports));
	if (!ports)
		return -ENOMEM;
	nvmet->ports = ports;
	ports[nvmet->port_count++] = endpoint;
	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM)
		if (!result && strings_contain(&port->links, subsystem->name))
			result = add_subsystem(subsystem, nvmet);
	return result;
}

int nvmet_read(const char *config, struct nvmet *nvmet, struct error *error)
{
	struct target target;
	int result = target_read_live(config, &target, error);

	*nvmet = (struct nvmet){ 0 };
	FOR_EACH_PART(port, &target, PART_PORT)
		if (!result && add_port(&target, port, nvmet))
			result = error_no_memory(error);
	target_free(&target);
	return result;
}

void nvmet_free(struct nvmet *nvmet)
{
	free(nvmet->ports);
	strings_free(&nvmet->hosts);
	strings_free(&nvmet->open_subsystems);
	*nvmet = (struct nvmet){ 0 };
}
