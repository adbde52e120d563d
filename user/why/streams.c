// SPDX-License-Identifier: MIT
#include "why/streams.h"

#include <inttypes.h>
#include <string.h>

#include "model/operation.h"

/* Connections beyond these are not listed, so their commands count as unmatched. */
#define MAX_STREAMS 65536

static void watch_queue(struct watched_streams *streams,
			const struct tracked_controller *controller,
			const struct tracked_queue *queue)
{
	g_autofree char *name =
		g_strdup_printf("%" PRIu64 " %" PRIx64 " %u", controller->totals.serial,
				(uint64_t)queue->last.socket, queue->totals.initiator_port);
	struct command_key range = { .controller_id = controller->id,
				     .queue = queue->totals.number,
				     .initiator_port = queue->totals.initiator_port,
				     .stream_from = tracked_queue_read_bytes(queue) };
	void *place;

	// NOLINTBEGIN(performance-no-int-to-ptr): GLib's values are pointers
	if (g_hash_table_lookup_extended(streams->places, name, NULL, &place)) {
		g_array_index(streams->ranges, struct command_key, GPOINTER_TO_UINT(place))
			.stream_to = range.stream_from;
		return;
	}
	if (streams->ranges->len == MAX_STREAMS)
		return;
	g_hash_table_insert(streams->places, g_steal_pointer(&name),
			    GUINT_TO_POINTER(streams->ranges->len));
	// NOLINTEND(performance-no-int-to-ptr)
	WRITE(range.subsystem, "%s", controller->totals.subsystem);
	WRITE(range.initiator, "%s", controller->totals.host);
	g_array_append_val(streams->ranges, range);
}

void watched_streams_update(struct watched_streams *streams, const struct tcp_tracker *tracker)
{
	if (!streams->places) {
		streams->places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		streams->ranges = g_array_new(false, false, sizeof(struct command_key));
		streams->poll = tracker->poll;
	}
	if (streams->poll == tracker->poll)
		return;
	streams->poll = tracker->poll;
	FOR_EACH_TRACKED(controller, tracker)
		for (size_t i = 1; i < controller->queue_capacity; i++)
			if (controller->totals.side == SIDE_TARGET &&
			    controller->queues[i].poll == tracker->poll)
				watch_queue(streams, controller, &controller->queues[i]);
}

void watched_streams_free(struct watched_streams *streams)
{
	g_clear_pointer(&streams->places, g_hash_table_destroy);
	g_clear_pointer(&streams->ranges, g_array_unref);
}

static bool is_same_controller(const struct command_key *a, const struct command_key *b)
{
	return a->controller_id == b->controller_id && !strcmp(a->initiator, b->initiator) &&
	       !strcmp(a->subsystem, b->subsystem);
}

void streams_json_add(struct json object, const GArray *ranges)
{
	struct json controllers = { NULL }, queues = { NULL }, queue;
	const struct command_key *last = NULL;

	for (guint i = 0; ranges && i < ranges->len; i++) {
		const struct command_key *range = &g_array_index(ranges, struct command_key, i);

		if (range->stream_to <= range->stream_from)
			continue;
		if (!last)
			controllers = json_add_array(object, "watched");
		if (!last || !is_same_controller(last, range)) {
			const struct json controller = json_add_object(controllers, NULL);

			json_add_string(controller, "subsystem", range->subsystem);
			json_add_string(controller, "initiator", range->initiator);
			json_add_u64(controller, "controller_id", range->controller_id);
			queues = json_add_array(controller, "queues");
		}
		last = range;
		queue = json_add_object(queues, NULL);
		json_add_u64(queue, "qid", range->queue);
		json_add_u64(queue, "initiator_port", range->initiator_port);
		json_add_u64(queue, "stream_from", range->stream_from);
		json_add_u64(queue, "stream_to", range->stream_to);
	}
}

static uint32_t read_number(const struct field *object, const char *key)
{
	return (uint32_t)field_number(field_need(object, key), UINT16_MAX);
}

static void read_controller(struct field controller, GArray *ranges)
{
	const struct field queues = field_need(&controller, "queues");
	struct command_key range = { .controller_id = read_number(&controller, "controller_id") };

	text_copy_printable(range.subsystem, sizeof(range.subsystem),
			    field_word(field_need(&controller, "subsystem")));
	text_copy_printable(range.initiator, sizeof(range.initiator),
			    field_word(field_need(&controller, "initiator")));
	for (size_t i = 0; i < field_length(&queues) && ranges->len < MAX_STREAMS; i++) {
		const struct field queue = field_at(&queues, i);

		range.queue = read_number(&queue, "qid");
		range.initiator_port = read_number(&queue, "initiator_port");
		range.stream_from = field_number(field_need(&queue, "stream_from"), UINT64_MAX);
		range.stream_to = field_number(field_need(&queue, "stream_to"), UINT64_MAX);
		g_array_append_val(ranges, range);
	}
}

void streams_json_read(const struct field *object, GArray **ranges)
{
	const struct field controllers = field_get(object, "watched");

	if (!*ranges)
		*ranges = g_array_new(false, false, sizeof(struct command_key));
	for (size_t i = 0; i < field_length(&controllers); i++)
		read_controller(field_at(&controllers, i), *ranges);
}
