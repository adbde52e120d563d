// SPDX-License-Identifier: MIT
#include "filter/differences.h"

#include <string.h>

#include "filter/names.h"
#include "filter/policy_file.h"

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
	for (guint i = 0; i < own->denials->len; i++) {
		const struct denial *denial = &g_array_index(own->denials, struct denial, i);

		if (!other || !listener_own_denial(other, &denial->prefix))
			add_member(list, "deny", own->name, denial_format(denial).text, is_added);
	}
}

static struct phrase commented(const struct prefix *prefix, const char *comment)
{
	struct phrase phrase = { "" };

	if (comment[0])
		WRITE(phrase.text, "%s # %s", prefix_format(prefix).text, comment);
	return phrase;
}

static void add_comment(GArray *list, const char *listener, const struct prefix *prefix,
			const char *before, const char *after)
{
	if (strcmp(before, after) != 0)
		add(list, "comment", listener, commented(prefix, before).text,
		    commented(prefix, after).text);
}

/* Adds the comments that are new or differ, and the denials whose time does. */
static void add_changed(GArray *list, const struct listener *before, const struct listener *after)
{
	for (size_t i = 0; i < after->allowed_count; i++) {
		const struct prefix *prefix = &after->allowed[i];

		add_comment(list, after->name, prefix,
			    before ? listener_comment(before, prefix) : "",
			    listener_comment(after, prefix));
	}
	for (guint i = 0; i < after->denials->len; i++) {
		const struct denial *later = &g_array_index(after->denials, struct denial, i);
		const struct denial *earlier =
			before ? listener_own_denial(before, &later->prefix) : NULL;

		if (earlier)
			add(list, "deny", after->name, denial_format(earlier).text,
			    denial_format(later).text);
		add_comment(list, after->name, &later->prefix, earlier ? earlier->comment : "",
			    later->comment);
	}
}

void differences_add_interfaces(GArray *list, const struct strings *before,
				const struct strings *after)
{
	for (size_t i = 0; i < before->count; i++)
		if (!strings_contain(after, before->items[i]))
			add_member(list, "interface", "", before->items[i], false);
	for (size_t i = 0; i < after->count; i++)
		if (!strings_contain(before, after->items[i]))
			add_member(list, "interface", "", after->items[i], true);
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
	add(list, "new_connections", "", connection_limit_format(before->limit).text,
	    connection_limit_format(after->limit).text);
	for (size_t i = 0; i < before->listener_count; i++)
		add_unmatched(list, &before->listeners[i], after, false);
	for (size_t i = 0; i < after->listener_count; i++)
		add_unmatched(list, &after->listeners[i], before, true);
	for (size_t i = 0; i < after->listener_count; i++)
		add_changed(list, find_listener(before, after->listeners[i].name),
			    &after->listeners[i]);
}

struct error difference_describe(const struct difference *difference)
{
	const char *before = difference->before, *after = difference->after;
	struct error line = { 0 };

	if (difference->listener[0])
		WRITE(line.text, "listener %s: ", difference->listener);
	if (!strcmp(difference->key, "comment"))
		WRITE(line.text, "comment %s: %s", after[0] ? "set" : "removed",
		      after[0] ? after : before);
	else if (before[0] && after[0])
		WRITE(line.text, "%s: from %s to %s", difference->key, before, after);
	else
		WRITE(line.text, "%s %s %s", difference->key, after[0] ? after : before,
		      after[0] ? "added" : "removed");
	return line;
}
