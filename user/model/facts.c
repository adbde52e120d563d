// SPDX-License-Identifier: MIT
#include "model/facts.h"

#include <glib.h>

void drive_facts_free(struct drive_facts *facts)
{
	if (!facts)
		return;
	g_free(facts->irq_cpus);
	g_free(facts);
}

void node_facts_add_unread(struct node_facts *facts, const char *what, const char *why)
{
	struct error line;

	error_set_text(&line, "%s: %s", what, why);
	strings_add_unique(&facts->unread, line.text);
}

void node_facts_free(struct node_facts *facts)
{
	for (size_t i = 0; i < facts->nic_count; i++) {
		g_free(facts->nics[i].irqs);
		g_free(facts->nics[i].local_cpus);
	}
	g_free(facts->nics);
	g_free(facts->array_settings);
	g_free(facts->mounts);
	interrupts_free(&facts->interrupts);
	strings_free(&facts->partial_arrays);
	strings_free(&facts->unread);
	*facts = (struct node_facts){ 0 };
}
