// SPDX-License-Identifier: MIT
#include "sys/nvmet.h"

#include <glib.h>

#include "sys/target.h"

static void add_nqn(struct strings *list, const char *nqn)
{
	char label[4 * NAME_MAX + 1];

	text_escape(label, sizeof(label), nqn, ESCAPE_NON_ASCII);
	strings_add_unique(list, label);
}

static void add_subsystem(const struct part *subsystem, struct nvmet *nvmet)
{
	if (part_is_on(subsystem, "attr_allow_any_host")) {
		add_nqn(&nvmet->open_subsystems, subsystem->name);
		return;
	}
	for (size_t i = 0; i < subsystem->links.count; i++)
		add_nqn(&nvmet->hosts, subsystem->links.items[i]);
}

static void add_port(const struct target *target, const struct part *port, struct nvmet *nvmet)
{
	struct endpoint endpoint;

	if (!port_endpoint(port, &endpoint))
		return;
	nvmet->ports = g_renew(struct endpoint, nvmet->ports, nvmet->port_count + 1);
	nvmet->ports[nvmet->port_count++] = endpoint;
	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM)
		if (strings_contain(&port->links, subsystem->name))
			add_subsystem(subsystem, nvmet);
}

int nvmet_read(const char *config, struct nvmet *nvmet, struct error *error)
{
	struct target target;
	int result = target_read_live(config, &target, error);

	*nvmet = (struct nvmet){ 0 };
	FOR_EACH_PART(port, &target, PART_PORT)
		if (!result)
			add_port(&target, port, nvmet);
	target_free(&target);
	return result;
}

void nvmet_free(struct nvmet *nvmet)
{
	g_free(nvmet->ports);
	strings_free(&nvmet->hosts);
	strings_free(&nvmet->open_subsystems);
	*nvmet = (struct nvmet){ 0 };
}
