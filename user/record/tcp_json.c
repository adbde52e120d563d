// SPDX-License-Identifier: MIT
#include "record/tcp_json.h"

#include <stdlib.h>

#include "record/address_json.h"
#include "record/histogram_json.h"

#define MAX_CONTROLLERS 65536
#define MAX_QUEUES 65536
#define MAX_NICS 4096
/* Low enough that the sum of a recording's lines does not wrap. */
#define MAX_FIGURE (1ULL << 60)

/* Most figures of most controllers are 0, and are left out. */
static void write_figures(struct json object, const char *key, const void *place)
{
	const uint64_t *figures = place;

	(void)key;
	for (enum tcp_figure figure = 0; figure < TCP_FIGURE_COUNT; figure++)
		if (figures[figure])
			json_add_u64(object, tcp_figures[figure].key, figures[figure]);
}

static void read_figures(const struct field *object, uint64_t figures[TCP_FIGURE_COUNT])
{
	for (enum tcp_figure figure = 0; figure < TCP_FIGURE_COUNT; figure++)
		figures[figure] =
			field_number(field_get(object, tcp_figures[figure].key), MAX_FIGURE);
}

static void write_pings(struct json object, const char *key, const void *place)
{
	const struct histogram *pings = place;

	if (!histogram_count(pings))
		return;
	object = json_add_object(object, key);
	json_add_u64(object, "count", histogram_count(pings));
	histogram_json_add(object, pings);
}

static void read_pings(const struct field *object, void *pings)
{
	if (object->node)
		histogram_json_read(object, pings);
}

/* clang-format off */
#define JSON_OWNER struct tcp_queue
static const struct json_schema queue_schema = JSON_SCHEMA_OF(
	JSON_U32("qid", number, JSON_REQUIRED, .most = UINT16_MAX),
	JSON_U32("initiator_port", initiator_port, JSON_ALWAYS, .most = UINT16_MAX),
	JSON_INDEX("cpu", cpu, JSON_ALWAYS),
	JSON_CUSTOM("figures", figures, write_figures, NULL));
#undef JSON_OWNER

#define JSON_OWNER struct tcp_controller
static const struct json_schema controller_schema = JSON_SCHEMA_OF(
	JSON_CHOICE("side", side, tcp_side_name, SIDE_COUNT, JSON_REQUIRED),
	JSON_TEXT("controller", name, JSON_REQUIRED),
	JSON_TEXT("subsystem", subsystem, JSON_ALWAYS),
	JSON_TEXT("initiator", host, JSON_ALWAYS),
	JSON_ADDRESS("local", local),
	JSON_ADDRESS("peer", peer),
	JSON_TEXT("interface", interface, JSON_ALWAYS),
	JSON_U32("netns", network_namespace, JSON_ALWAYS),
	JSON_U32("io_queues", io_queue_count, JSON_ALWAYS, .most = UINT16_MAX),
	JSON_CUSTOM("figures", figures, write_figures, NULL),
	JSON_INDEX("stalled_cpu", stalled_cpu, JSON_ALWAYS),
	JSON_CUSTOM("pings", pings, write_pings, read_pings),
	JSON_U64("lost_pings", lost_pings, JSON_IF_SET, .most = MAX_FIGURE),
	JSON_LIST("queues", queues, queue_count, queue_schema, JSON_IF_SET, .most = MAX_QUEUES));
#undef JSON_OWNER

#define JSON_OWNER struct tcp_nic
static const struct json_schema nic_schema = JSON_SCHEMA_OF(
	JSON_TEXT("nic", name, JSON_REQUIRED),
	JSON_TEXT("interface", interface, JSON_REQUIRED),
	JSON_U32("netns", network_namespace, JSON_ALWAYS));
#undef JSON_OWNER
/* clang-format on */

void tcp_json_add(struct json object, const struct tcp_state *state)
{
	const struct json controllers = json_add_array(object, "controllers");
	const struct json nics = json_add_array(object, "nics");

	FOR_EACH_TCP_CONTROLLER(controller, state)
		json_schema_write(&controller_schema, controller,
				  json_add_object(controllers, NULL));
	for (size_t i = 0; i < state->nic_count; i++) {
		const struct tcp_nic *nic = &state->nics[i];
		const struct json item = json_add_object(nics, NULL);

		json_schema_write(&nic_schema, nic, item);
		for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
			if (nic->known & BIT(counter))
				json_add_u64(item, nic_counters[counter].key,
					     nic->counters[counter]);
	}
}

static void read_controller(struct field object, struct tcp_controller *controller)
{
	const struct field queues = field_get(&object, "queues");

	json_schema_read(&controller_schema, controller, &object);
	read_figures(&object, controller->figures);
	for (size_t i = 0; i < field_length(&queues) && i < controller->queue_count; i++) {
		const struct field queue = field_at(&queues, i);

		read_figures(&queue, controller->queues[i].figures);
		if (i && controller->queues[i].number <= controller->queues[i - 1].number)
			field_fail(&queues, "is not in the order of its qids");
	}
}

static void read_nic(struct field object, struct tcp_nic *nic)
{
	json_schema_read(&nic_schema, nic, &object);
	for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++) {
		const struct field count = field_get(&object, nic_counters[counter].key);

		nic->counters[counter] = field_number(count, MAX_FIGURE);
		nic->known |= count.node ? BIT(counter) : 0;
	}
}

static size_t checked_length(const struct field *list, size_t most)
{
	if (field_length(list) > most)
		field_fail(list, "is over the limit of %zu items", most);
	return field_length(list);
}

void tcp_json_read(struct field object, struct tcp_state *state)
{
	struct field controllers, nics;

	if (!object.node)
		return;
	controllers = field_need(&object, "controllers");
	nics = field_get(&object, "nics");
	state->is_known = true;
	state->controllers =
		g_new0(struct tcp_controller, checked_length(&controllers, MAX_CONTROLLERS));
	for (size_t i = 0; i < field_length(&controllers); i++)
		read_controller(field_at(&controllers, i),
				&state->controllers[state->controller_count++]);
	if (state->controller_count)
		qsort(state->controllers, state->controller_count, sizeof(*state->controllers),
		      tcp_controller_compare);
	state->nics = g_new0(struct tcp_nic, checked_length(&nics, MAX_NICS));
	for (size_t i = 0; i < field_length(&nics); i++)
		read_nic(field_at(&nics, i), &state->nics[state->nic_count++]);
}
