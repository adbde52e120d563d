// SPDX-License-Identifier: MIT
#include "model/node_events.h"

#include <string.h>

#define NONE "none"

/* A state is held as the event that would create it. */
static void add_state(GArray *states, const char *subject, const char *property, const char *value)
{
	struct node_event state = { .from = NONE };

	if (!value[0])
		return;
	text_copy(state.subject, sizeof(state.subject), subject);
	text_copy(state.property, sizeof(state.property), property);
	text_copy(state.to, sizeof(state.to), value);
	g_array_append_val(states, state);
}

static void add_array(GArray *states, const struct md_array *array)
{
	add_state(states, array->name, "condition", condition_name(array->redundancy.condition));
	add_state(states, array->name, "sync", sync_action_name(array->health.sync_action));
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];
		char property[sizeof(((struct node_event *)0)->property)] = "";

		WRITE(property, "member %s", member->name);
		add_state(states, array->name, property, member_state_name(member));
	}
}

static GArray *list_states(const struct node *node)
{
	GArray *states = g_array_new(false, false, sizeof(struct node_event));

	FOR_EACH_DEVICE(device, node) {
		const struct controller_health *controller = device_controller(device);

		if (!controller)
			continue;
		add_state(states, device->disk->name, "controller", controller->state);
		add_state(states, device->disk->name, "ANA state", controller->ana_state);
	}
	for (size_t i = 0; i < node->arrays.count; i++)
		if (!node->arrays.items[i].is_left_out)
			add_array(states, &node->arrays.items[i]);
	return states;
}

/* It is nearly always where it was, so the search begins at `hint`. */
static const struct node_event *find_state(const GArray *states, const struct node_event *wanted,
					   guint hint)
{
	for (guint i = 0; i < states->len; i++) {
		const struct node_event *state =
			&g_array_index(states, struct node_event, (hint + i) % states->len);

		if (!strcmp(state->subject, wanted->subject) &&
		    !strcmp(state->property, wanted->property))
			return state;
	}
	return NULL;
}

static void add_event(GArray *events, struct node_event event, const char *from, const char *to,
		      uint64_t unix_ns)
{
	event.unix_ns = unix_ns;
	text_copy(event.from, sizeof(event.from), from);
	text_copy(event.to, sizeof(event.to), to);
	if (strcmp(from, to) != 0)
		g_array_append_val(events, event);
}

void node_states_update(struct node_states *states, const struct node *node, uint64_t unix_ns,
			GArray *events)
{
	g_autoptr(GArray) before = states->items;

	states->items = list_states(node);
	for (guint i = 0; before && i < states->items->len; i++) {
		const struct node_event *now = &g_array_index(states->items, struct node_event, i);
		const struct node_event *old = find_state(before, now, i);

		add_event(events, *now, old ? old->to : NONE, now->to, unix_ns);
	}
	for (guint i = 0; before && i < before->len; i++) {
		const struct node_event *old = &g_array_index(before, struct node_event, i);

		if (!find_state(states->items, old, i))
			add_event(events, *old, old->to, NONE, unix_ns);
	}
}

void node_states_free(struct node_states *states)
{
	g_clear_pointer(&states->items, g_array_unref);
}
