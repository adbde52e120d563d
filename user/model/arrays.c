// SPDX-License-Identifier: MIT
#include "model/arrays.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

struct md_array *md_arrays_add(struct md_arrays *arrays, const char *name)
{
	struct md_array *array;

	if (arrays->count >= arrays->capacity) {
		arrays->capacity = 2 * arrays->count + 1;
		arrays->items = g_renew(struct md_array, arrays->items, arrays->capacity);
	}
	array = &arrays->items[arrays->count++];
	memset(array, 0, sizeof(*array));
	text_escape(array->name, sizeof(array->name), name, ESCAPE_NON_ASCII);
	return array;
}

const struct md_array *md_arrays_find(const struct md_arrays *arrays, const char *name)
{
	for (size_t i = 0; i < arrays->count; i++)
		if (!strcmp(arrays->items[i].name, name))
			return &arrays->items[i];
	return NULL;
}

const struct md_array *md_arrays_find_diskseq(const struct md_arrays *arrays, uint64_t diskseq)
{
	for (size_t i = 0; i < arrays->count; i++)
		if (arrays->items[i].diskseq == diskseq)
			return &arrays->items[i];
	return NULL;
}

void md_array_set_layout(struct md_array *array, uint32_t layout)
{
	array->layout = layout;
	array->near_copies = layout & 0xff;
	array->far_copies = layout >> 8 & 0xff;
}

void md_array_set_metadata(struct md_array *array, const char *metadata)
{
	char container[DISK_NAME_SIZE];

	/* A container has "external:imsm", and an array in it "external:/md127/0" or "-md127/0". */
	if (sscanf(metadata, "external:%*1[/-]%31[^/]", container) == 1)
		text_escape(array->container, sizeof(array->container), container,
			    ESCAPE_NON_ASCII);
	else if (!array->level[0] && g_str_has_prefix(metadata, "external:"))
		text_copy(array->level, sizeof(array->level), "container");
}

const char *sync_wait_name(enum sync_wait wait)
{
	static const char *const names[SYNC_WAITS] = { "running", "delayed", "pending", "paused" };

	return names[wait];
}

void md_arrays_copy(struct md_arrays *copy, const struct md_arrays *arrays)
{
	*copy = (struct md_arrays){ .is_from_mdstat = arrays->is_from_mdstat };
	for (size_t i = 0; i < arrays->count; i++) {
		struct md_array *array = md_arrays_add(copy, "");

		*array = arrays->items[i];
		array->redundancy = (struct redundancy){ 0 };
		array_health_copy(&array->health, &arrays->items[i].health);
	}
	redundancy_assess(copy);
}

void md_arrays_free(struct md_arrays *arrays)
{
	for (size_t i = 0; i < arrays->count; i++) {
		array_health_free(&arrays->items[i].health);
		redundancy_free(&arrays->items[i].redundancy);
	}
	g_free(arrays->items);
	*arrays = (struct md_arrays){ 0 };
}
