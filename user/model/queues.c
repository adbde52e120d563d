// SPDX-License-Identifier: MIT
#include "model/queues.h"

#include <glib.h>

const char *queue_type_name(enum queue_type type)
{
	static const char *const names[] = { "default", "read", "poll", "unknown" };

	return names[type];
}

void queues_free(struct hw_queues *queues)
{
	for (uint32_t i = 0; i < queues->count; i++)
		g_free(queues->items[i].cpus);
	g_free(queues->items);
	*queues = (struct hw_queues){ 0 };
}
