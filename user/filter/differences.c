// SPDX-License-Identifier: MIT
#include "filter/differences.h"

#include <string.h>

#include "filter/names.h"
#include "util/text.h"

GArray *differences_new(void)
{
	return g_array_new(false, false, sizeof(struct difference));
}

static void add(GArray *list, const char *key, const char *listener, const char *before,
		const char *after)
{
	struct difference difference = { .key = key };

	if (strcmp(before, after) == 0)
		return;
	text_copy(difference.listener, sizeof(difference.listener), listener);
	text_copy(difference.before, sizeof(difference.before), before);
	text_copy(difference.after, sizeof(difference.after), after);
	g_array_append_val(list, difference);
}

static void add_member(GArray *list, const char *key, const char *listener, const char *value,
		       bool is_added)
{
	add(list, key, listener, is_added ? "" : value, is_added ? value : "");
}

static const struct listener *find_listener(const struct policy *policy, const char *name)
{
	for (size_t i = 0; i < policy->listener_count; i++)
		if (strcmp(policy->listeners[i].name, name) == 0)
			return &policy->listeners[i];
	return NULL;
}

/* Adds what this listener has and the listener of the same name in the other policy lacks. */
static void add_unmatched(GArray *list, const struct listener *own,
			  const struct policy *other_policy, bool is_added)
{
	const struct listener *other = find_listener(other_policy, own->name);

	if (!other)
		add_member(list, "listener", "", own->name, is_added);
	for (size_t i = 0; i < own->port_count; i++)
		if (!other || !listener_has_port(other, &own->ports[i]))
			add_member(list, "port", own->name, endpoint_format(&own->ports[i]).text,
				   is_added);
	for (size_t i = 0; i < own->allowed_count; i++)
		if (!other || !listener_has_prefix(other, &own->allowed[i]))
			add_member(list, "allow", own->name, prefix_format(&own->allowed[i]).text,
				   is_added);
}

void differences_add_mode(GArray *list, bool enforced, bool enforces)
{
	add(list, "mode", "", mode_names[enforced], mode_names[enforces]);
}

void differences_add_policy(GArray *list, const struct policy *before, const struct policy *after)
{
	add(list, "first_bytes", "", first_bytes_names[before->first_bytes],
	    first_bytes_names[after->first_bytes]);
	add(list, "accounting", "", before->accounting ? "on" : "off",
	    after->accounting ? "on" : "off");
	for (size_t i = 0; i < before->listener_count; i++)
		add_unmatched(list, &before->listeners[i], after, false);
	for (size_t i = 0; i < after->listener_count; i++)
		add_unmatched(list, &after->listeners[i], before, true);
}

struct error difference_describe(const struct difference *difference)
{
	const char *before = difference->before, *after = difference->after;
	struct error line = { 0 };

	if (difference->listener[0])
		WRITE(line.text, "listener %s: ", difference->listener);
	if (before[0] && after[0])
		WRITE(line.text, "%s: from %s to %s", difference->key, before, after);
	else
		WRITE(line.text, "%s %s %s", difference->key, after[0] ? after : before,
		      after[0] ? "added" : "removed");
	return line;
}
