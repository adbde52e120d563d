// SPDX-License-Identifier: MIT
#include "record/recording_disks.h"

#include <json-c/json.h>
#include <string.h>

#include "record/topology_json.h"
#include "util/json_build.h"
#include "util/memory.h"

#define EMPTY_TOPOLOGY \
	"{\"hostname\":\"unknown\",\"kernel\":\"unknown\",\"stages\":[],\"drives\":[],\"arrays\":[]}"

struct inference {
	struct field topology;
	struct window *window;
};

static struct json list_of(struct inference *inference, const char *key)
{
	return (struct json){ .node = field_get(&inference->topology, key).node };
}

static void add_array_fields(struct json array, const struct field *health)
{
	const struct field members = field_get(health, "members");
	const struct json names = json_add_array(array, "members");

	json_add_unless_empty(array, "level", field_word(field_get(health, "level")));
	for (size_t i = 0; i < field_length(&members); i++) {
		const struct field member = field_at(&members, i);

		json_add_string(names, NULL, field_word(field_get(&member, "device")));
	}
}

static void add_disk(struct inference *inference, const struct field *object, bool is_array)
{
	const uint64_t diskseq = field_number(field_get(object, "diskseq"), UINT64_MAX);
	struct json disk;

	if (!diskseq || !field_has(object, "device") || object->status->result ||
	    node_find(&inference->window->node, diskseq))
		return;
	disk = json_add_object(list_of(inference, is_array ? "arrays" : "drives"), NULL);
	json_add_string(disk, "device", field_word(field_get(object, "device")));
	json_add_unless_empty(disk, "path", field_word(field_get(object, "path")));
	json_add_u64(disk, "diskseq", diskseq);
	json_add_string(disk, "state", "traced");
	if (is_array)
		add_array_fields(disk, object);
	topology_json_read(&inference->topology, true, inference->window);
}

static void add_disks(struct inference *inference, struct field list, bool are_arrays)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);

		add_disk(inference, &object, are_arrays);
	}
}

static void add_stage(struct inference *inference, const char *stage)
{
	const struct field stages = field_get(&inference->topology, "stages");

	for (size_t i = 0; i < field_length(&stages); i++)
		if (!strcmp(field_word(field_at(&stages, i)), stage))
			return;
	json_add_string(list_of(inference, "stages"), NULL, stage);
	topology_json_read(&inference->topology, true, inference->window);
}

/* In the other stages, a row's disk can be of any kind. */
static void add_rows(struct inference *inference, struct field rows)
{
	for (size_t i = 0; i < field_length(&rows); i++) {
		const struct field row = field_at(&rows, i);
		const char *stage = field_word(field_get(&row, "stage"));

		for (enum stage known = 0; known < STAGE_COUNT; known++) {
			if (strcmp(stage, stage_table[known].name) != 0)
				continue;
			add_stage(inference, stage);
			if (stage_has_traced_disks(known))
				add_disk(inference, &row, stage_table[known].scope == SCOPE_ARRAY);
		}
	}
}

void recording_infer_disks(const struct field *line, struct json_object **topology,
			   struct window *window)
{
	const struct field health = field_get(line, "health");
	struct inference inference = { .topology.status = line->status, .window = window };
	const bool is_first = !*topology;

	if (is_first)
		*topology = json_tokener_parse(EMPTY_TOPOLOGY);
	memory_require(*topology);
	if (line->status->result)
		return;
	inference.topology.node = *topology;
	if (is_first)
		topology_json_read(&inference.topology, true, window);
	if (field_has(line, "in_flight"))
		add_stage(&inference, "device");
	add_disks(&inference, field_get(&health, "arrays"), true);
	add_rows(&inference, field_get(line, "rows"));
	add_disks(&inference, field_get(line, "in_flight"), false);
	add_disks(&inference, field_get(&health, "drives"), false);
}
