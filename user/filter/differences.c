// SPDX-License-Identifier: MIT
#include "filter/differences.h"

#include <errno.h>
#include <string.h>

#include "filter/names.h"
#include "util/text.h"
#include "util/vector.h"

static int add(struct differences *list, const char *key, const char *listener, const char *before,
	       const char *after)
{
	struct difference *item;

	if (strcmp(before, after) == 0)
		return 0;
	item = vector_grow(list->items, list->count, sizeof(*item));
	if (!item)
		return -ENOMEM;
	list->items = item;
	item += list->count++;
	item->key = key;
	text_copy(item->listener, sizeof(item->listener), listener);
	text_copy(item->before, sizeof(item->before), before);
	text_copy(item->after, sizeof(item->after), after);
	return 0;
}

static int add_member(struct differences *list, const char *key, const char *listener,
		      const char *value, bool is_added)
{
	return add(list, key, listener, is_added ? "" : value, is_added ? value : "");
}

static const struct listener *find_listener(const struct policy *policy, const char *name)
{
	for (size_t i = 0; i < policy->listener_count; i++)
		if (strcmp(policy->listeners[i].name, name) == 0)
			return &policy->listeners[i];
	return NULL;
}

/* What the listener has, and its namesake in the other policy lacks. */
static int add_surplus(struct differences *list, const struct listener *own,
		       const struct policy *other_policy, bool is_added)
{
	const struct listener *other = find_listener(other_policy, own->name);
	int result = other ? 0 : add_member(list, "listener", "", own->name, is_added);

	for (size_t i = 0; i < own->port_count && !result; i++)
		if (!other || !listener_has_port(other, &own->ports[i]))
			result = add_member(list, "port", own->name,
					    endpoint_format(&own->ports[i]).text, is_added);
	for (size_t i = 0; i < own->allowed_count && !result; i++)
		if (!other || !listener_has_prefix(other, &own->allowed[i]))
			result = add_member(list, "allow", own->name,
					    prefix_format(&own->allowed[i]).text, is_added);
	return result;
}

int differences_add_mode(struct differences *list, bool enforced, bool enforces)
{
	return add(list, "mode", "", mode_names[enforced], mode_names[enforces]);
}

int differences_add_policy(struct differences *list, const struct policy *before,
			   const struct policy *after)
{
	int result = 0;

	if (add(list, "first_bytes", "", first_bytes_names[before->first_bytes],
		first_bytes_names[after->first_bytes]) ||
	    add(list, "accounting", "", before->accounting ? "on" : "off",
		after->accounting ? "on" : "off"))
		return -ENOMEM;
	for (size_t i = 0; i < before->listener_count && !result; i++)
		result = add_surplus(list, &before->listeners[i], after, false);
	for (size_t i = 0; i < after->listener_count && !result; i++)
		result = add_surplus(list, &after->listeners[i], before, true);
	return result;
}

void differences_free(struct differences *list)
{
	free(list->items);
	*list = (struct differences){ 0 };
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
