// SPDX-License-Identifier: MIT
#include "model/interrupts.h"

#include <glib.h>

void interrupts_free(struct interrupts *interrupts)
{
	g_free(interrupts->items);
	*interrupts = (struct interrupts){ 0 };
}

const struct interrupt *interrupts_find(const struct interrupts *interrupts, uint64_t number)
{
	for (size_t i = 0; i < interrupts->count; i++)
		if (interrupts->items[i].number == number)
			return &interrupts->items[i];
	return NULL;
}
