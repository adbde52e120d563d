// SPDX-License-Identifier: MIT
#include "filter/print_policy.h"

#include <glib.h>

#include "filter/names.h"
#include "filter/policy_file.h"
#include "util/units.h"

#define PREFIXES_SHOWN 8

static void print_denials(FILE *stream, const GArray *denials)
{
	for (guint i = 0; i < denials->len && i < PREFIXES_SHOWN; i++) {
		const struct denial *denial = &g_array_index(denials, struct denial, i);

		fprintf(stream, "  denies    %s%s%s\n", denial_format(denial).text,
			denial->comment[0] ? "  # " : "", denial->comment);
	}
	if (denials->len > PREFIXES_SHOWN)
		fprintf(stream, "  denies    %u more (--json lists them all)\n",
			denials->len - PREFIXES_SHOWN);
}

static void add_denial(struct json object, const struct denial *denial)
{
	json_add_string(object, "prefix", prefix_format(&denial->prefix).text);
	if (denial->until_unix_ns)
		json_add_string(object, "until", format_time(denial->until_unix_ns).text);
	json_add_unless_empty(object, "comment", denial->comment);
}

void filter_policy_print(FILE *stream, const struct policy *policy)
{
	fprintf(stream,
		"Checks      first bytes: %s; accounting: %s; limit on new connections: %s\n",
		first_bytes_names[policy->first_bytes], policy->accounting ? "on" : "off",
		connection_limit_format(policy->limit).text);
	for (size_t i = 0; i < policy->listener_count; i++) {
		const struct listener *listener = &policy->listeners[i];

		fprintf(stream, "Listener    %s:", listener->name);
		for (size_t j = 0; j < listener->port_count; j++)
			fprintf(stream, " %s", endpoint_format(&listener->ports[j]).text);
		fputs(listener->allowed_count ? "\n  allows   " : "\n  allows    nobody", stream);
		for (size_t j = 0; j < listener->allowed_count && j < PREFIXES_SHOWN; j++)
			fprintf(stream, " %s", prefix_format(&listener->allowed[j]).text);
		if (listener->allowed_count > PREFIXES_SHOWN)
			fprintf(stream, " and %zu more (--json lists them all)",
				listener->allowed_count - PREFIXES_SHOWN);
		fputc('\n', stream);
		print_denials(stream, listener->denials);
	}
}

void filter_policy_add(struct json document, const struct policy *policy)
{
	struct json object = json_add_object(document, "policy"), listeners;

	json_add_string(object, "first_bytes", first_bytes_names[policy->first_bytes]);
	json_add_bool(object, "accounting", policy->accounting);
	json_add_string(object, "new_connections", connection_limit_format(policy->limit).text);
	listeners = json_add_array(object, "listeners");
	for (size_t i = 0; i < policy->listener_count; i++) {
		const struct listener *listener = &policy->listeners[i];
		struct json row = json_add_object(listeners, NULL), list;

		json_add_string(row, "name", listener->name);
		list = json_add_array(row, "ports");
		for (size_t j = 0; j < listener->port_count; j++)
			json_add_string(list, NULL, endpoint_format(&listener->ports[j]).text);
		list = json_add_array(row, "allow");
		for (size_t j = 0; j < listener->allowed_count; j++)
			json_add_string(list, NULL, prefix_format(&listener->allowed[j]).text);
		list = json_add_array(row, "deny");
		for (guint j = 0; j < listener->denials->len; j++)
			add_denial(json_add_object(list, NULL),
				   &g_array_index(listener->denials, struct denial, j));
	}
}

static void add_or_null(struct json parent, const char *key, const char *value)
{
	if (value)
		json_add_string(parent, key, value);
	else
		json_add_null(parent, key);
}

static void print_explanation_json(FILE *stream, const struct explanation *explanation,
				   enum filter_verdict verdict)
{
	const struct policy_match *match = &explanation->match;
	struct address_text port = { "" }, rule = { "" };
	struct json document = json_begin();

	if (match->port)
		port = endpoint_format(match->port);
	if (match->rule)
		rule = prefix_format(match->rule);
	json_add_string(document, "source", address_format(&explanation->source).text);
	json_add_string(document, "destination", endpoint_format(&explanation->target).text);
	json_add_string(document, "verdict", verdict_names[verdict]);
	json_add_string(document, "reason", reason_names[match->reason]);
	add_or_null(document, "listener", match->listener ? match->listener->name : NULL);
	add_or_null(document, "port", match->port ? port.text : NULL);
	add_or_null(document, "rule", match->rule ? rule.text : NULL);
	if (match->denial)
		add_denial(json_add_object(document, "deny"), match->denial);
	json_finish(document, stream);
}

void filter_explanation_print(FILE *stream, const struct explanation *explanation, bool as_json)
{
	const struct policy_match *match = &explanation->match;
	enum filter_verdict verdict = VERDICT_PASSED;

	if (match->reason == REASON_NOT_ALLOWED)
		verdict = explanation->enforce ? VERDICT_DROPPED : VERDICT_WOULD_DROP;
	if (as_json) {
		print_explanation_json(stream, explanation, verdict);
		return;
	}

	fprintf(stream, "%s: ", verdict_names[verdict]);
	if (!match->listener) {
		fprintf(stream, "no listener has %s, so the filter does not check it\n",
			endpoint_format(&explanation->target).text);
		return;
	}
	fprintf(stream, "listener '%s' has %s, and ", match->listener->name,
		endpoint_format(match->port).text);
	if (match->rule)
		fprintf(stream, "allows %s\n", prefix_format(match->rule).text);
	else if (match->denial)
		fprintf(stream, "denies %s%s\n", denial_format(match->denial).text,
			explanation->enforce ? "" : "; it passes while the filter only observes");
	else
		fprintf(stream, "%s is not in its allowlist%s\n",
			address_format(&explanation->source).text,
			explanation->enforce ? "" : "; it passes while the filter only observes");
}

void filter_proposal_print(FILE *stream, const struct policy *policy, const struct nvmet *nvmet,
			   const struct learned *learned, bool as_json)
{
	g_autofree char *text = NULL;

	if (as_json) {
		struct json document = json_begin();

		filter_policy_add(document, policy);
		json_add_u64(document, "connections", learned->connections);
		json_add_u64(document, "most_queues", learned->most_queues);
		json_add_string(document, "proposed_new_connections",
				connection_limit_format(learned->limit).text);
		json_add_strings(document, "left_out", &learned->left_out);
		json_add_strings(document, "nvmet_host_nqns", &nvmet->hosts);
		json_add_strings(document, "nvmet_open_subsystems", &nvmet->open_subsystems);
		json_finish(document, stream);
		return;
	}
	text = policy_listeners_to_text(policy);
	fprintf(stream,
		"# Proposed by 'nvmescope filter learn'. Established connections: %zu.\n"
		"# Add the initiators that are down or on standby, and remove any unknown host.\n",
		learned->connections);
	for (size_t i = 0; i < learned->left_out.count; i++)
		fprintf(stream,
			"# %s is left out: it is connected, but has completed no Connect command.\n",
			learned->left_out.items[i]);
	if (learned->most_queues)
		fprintf(stream,
			"# A host has up to %s. To limit new connections, remove the next line's '#'.\n# new_connections = %s\n",
			counted(learned->most_queues, "queue").text,
			connection_limit_format(learned->limit).text);
	for (size_t i = 0; i < nvmet->hosts.count; i++)
		fprintf(stream,
			"# nvmet admits the host %s: check that its address is listed below.\n",
			nvmet->hosts.items[i]);
	for (size_t i = 0; i < nvmet->open_subsystems.count; i++)
		fprintf(stream, "# nvmet admits any host to %s.\n",
			nvmet->open_subsystems.items[i]);
	fputs(text, stream);
}
