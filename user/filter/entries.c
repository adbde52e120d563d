// SPDX-License-Identifier: MIT
#include "filter/entries.h"

#include <errno.h>
#include <strings.h>

#include "filter/policy_file.h"
#include "util/clock.h"
#include "util/text.h"

static bool is_chosen(const struct entry_change *change, const struct listener *listener)
{
	return !change->listener || !strcasecmp(change->listener, listener->name);
}

static int check_listener(const struct policy *policy, const struct entry_change *change,
			  struct error *error)
{
	char names[256] = "";

	for (size_t i = 0; i < policy->listener_count; i++) {
		if (is_chosen(change, &policy->listeners[i]))
			return 0;
		WRITE(names, "%s%s", i ? ", " : "", policy->listeners[i].name);
	}
	return error_set(error, -ENOENT, "no-such-listener",
			 "there is no listener '%.64s': the policy has %s", change->listener,
			 names);
}

static int apply(struct policy *policy, struct listener *listener,
		 const struct entry_change *change, const struct prefix *prefix,
		 struct error *error)
{
	const uint64_t now_s = clock_ns(CLOCK_REALTIME) / NS_PER_S;
	const struct denial *earlier = listener_own_denial(listener, prefix);
	struct denial denial = { .prefix = *prefix };

	if (change->action == ENTRY_REMOVE) {
		listener_remove_allowed(listener, prefix);
		return 0;
	}
	if (change->action != ENTRY_DENY) {
		listener_remove_denial(listener, prefix);
		return change->action == ENTRY_LIFT
			       ? 0
			       : policy_insert_allowed(policy, listener, prefix, change->comment,
						       error);
	}
	/* Whole seconds, and no shorter than was asked. A denial for good stays one. */
	if (change->for_ns && (!earlier || earlier->until_unix_ns))
		denial.until_unix_ns = (now_s + 1 + (change->for_ns - 1) / NS_PER_S + 1) * NS_PER_S;
	return policy_put_denial(policy, listener, denial, change->comment, error);
}

static int check_effect(const struct listener *listener, enum entry_action action,
			const struct prefix *prefix, struct error *error)
{
	const struct denial *denial = listener_find_denial(listener, prefix);
	const struct prefix *rule = listener_find_rule(listener, prefix);

	if ((action == ENTRY_ALLOW || action == ENTRY_LIFT) && denial)
		return error_set(
			error, -EPERM, "still-denied",
			"listener '%s' denies %s, which includes %s; nothing was changed: lift that with 'nvmescope filter deny --lift %s'",
			listener->name, prefix_format(&denial->prefix).text,
			prefix_format(prefix).text, prefix_format(&denial->prefix).text);
	if (action == ENTRY_REMOVE && rule && (!denial || denial->until_unix_ns))
		return error_set(
			error, -EPERM, "still-allowed",
			"listener '%s' allows %s, which includes %s; nothing was changed: use 'nvmescope filter deny'",
			listener->name, prefix_format(rule).text, prefix_format(prefix).text);
	return 0;
}

static int change_listener(struct policy *policy, struct listener *listener,
			   const struct entry_change *change, struct error *error)
{
	int result = 0;

	for (size_t i = 0; i < change->count && !result; i++)
		result = apply(policy, listener, change, &change->prefixes[i], error);
	for (size_t i = 0; i < change->count && !result; i++)
		result = check_effect(listener, change->action, &change->prefixes[i], error);
	return result;
}

int entries_change(const struct policy *base, const struct entry_change *change,
		   struct policy *changed, struct error *error)
{
	g_autofree char *text = policy_to_text(base);
	int result = check_listener(base, change, error);

	if (result)
		return result;
	result = policy_read_text(text, "the running policy", changed, error);
	for (size_t i = 0; i < changed->listener_count && !result; i++)
		if (is_chosen(change, &changed->listeners[i]))
			result = change_listener(changed, &changed->listeners[i], change, error);
	return result;
}
