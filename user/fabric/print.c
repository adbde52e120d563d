// SPDX-License-Identifier: MIT
#include "fabric/print.h"

#include <string.h>

#include "fabric/target_keys.h"
#include "model/print_findings.h"
#include "plan/plan.h"
#include "record/tcp_json.h"
#include "trace/print_tcp.h"
#include "util/parse.h"
#include "util/table.h"
#include "util/units.h"

/* Whoever set up the live target could choose any bytes. */
static struct path safe(const char *text)
{
	struct path escaped;

	text_escape(escaped.text, sizeof(escaped.text), text,
		    text_is_printable(text) ? ESCAPE_CONTROL : ESCAPE_NON_ASCII);
	return escaped;
}

static void add_row(struct table *table, const char *const *cells)
{
	for (; *cells; cells++)
		table_cell(table, **cells ? safe(*cells).text : "-");
}

static struct table table_of(const char *const *headings)
{
	struct table table = { 0 };

	for (; *headings; headings++)
		table_left_column(&table, *headings);
	return table;
}

static void finish(struct table *table, FILE *stream)
{
	if (table->cells.count <= table->columns) {
		strings_free(&table->cells);
		return;
	}
	table_finish(table, stream, SIZE_MAX);
	fputs("\n", stream);
}

static struct path summary_of(const struct strings *names)
{
	struct path text;

	strings_summarize(names, text.text, sizeof(text.text));
	return text;
}

void target_print_namespaces(FILE *stream, const struct target *target)
{
	struct table table =
		table_of(WORDS("SUBSYSTEM", "NSID", "DEVICE", "STATE", "UUID", "HOSTS"));

	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM) {
		const struct path hosts = part_is_on(subsystem, "attr_allow_any_host")
						  ? path_of("any")
						  : summary_of(&subsystem->links);
		size_t cells = table.cells.count;

		FOR_EACH_PART(part, target, PART_NAMESPACE)
			if (!strcmp(part->parent, subsystem->name))
				add_row(&table,
					WORDS(part->parent, part->name,
					      part_get(part, "device_path"),
					      part_is_on(part, "enable") ? "enabled" : "disabled",
					      part_get(part, "device_uuid"), hosts.text));
		if (cells == table.cells.count)
			add_row(&table, WORDS(subsystem->name, "", "", "", "", hosts.text));
	}
	finish(&table, stream);
}

static void print_hosts(FILE *stream, const struct target *target)
{
	struct table table = table_of(WORDS("SUBSYSTEM", "HOST", "AUTHENTICATION"));

	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM) {
		const struct strings *hosts = &subsystem->links;

		for (size_t i = 0; i < hosts->count; i++)
			add_row(&table, WORDS(subsystem->name, hosts->items[i],
					      authentication_name(host_authentication(
						      target, subsystem, hosts->items[i]))));
		if (part_is_on(subsystem, "attr_allow_any_host"))
			add_row(&table, WORDS(subsystem->name, "any",
					      authentication_name(
						      host_authentication(target, subsystem, ""))));
	}
	finish(&table, stream);
}

struct port_use {
	bool is_known, is_listening;
	uint64_t connections;
};

static struct port_use use_of(const struct fabric_status *status, const struct part *port)
{
	struct port_use use = { false };
	struct endpoint endpoint;

	if (!status->connections || !port_endpoint(port, &endpoint))
		return use;
	use.is_known = true;
	use.is_listening = port->links.count && port_probe(port) == PORT_LISTENING;
	for (size_t i = 0; i < status->connections->count; i++)
		use.connections += endpoint_covers(&endpoint, &status->connections->items[i].local);
	return use;
}

/* `subsystems` stands for the port's own, unless it is NULL. */
static void add_port_rows(struct table *table, const struct fabric_status *status,
			  const struct target *target, const char *subsystems)
{
	FOR_EACH_PART(port, target, PART_PORT) {
		const struct port_use use = use_of(status, port);
		const char *listening = use.is_listening ? "yes" : "no";

		add_row(table, WORDS(port->name, part_get(port, "addr_trtype"),
				     part_get(port, "addr_traddr"), part_get(port, "addr_trsvcid"),
				     use.is_known ? listening : "",
				     use.is_known ? format_count(use.connections).text : "",
				     subsystems ? subsystems : summary_of(&port->links).text));
	}
}

static void print_ports(FILE *stream, const struct fabric_status *status)
{
	struct table table = table_of(WORDS("PORT", "TRANSPORT", "ADDRESS", "SERVICE", "LISTENING",
					    "CONNECTIONS", "SUBSYSTEMS"));

	add_port_rows(&table, status, status->target, NULL);
	add_port_rows(&table, status, status->discovery, "(discovery)");
	finish(&table, stream);
}

void paths_print(FILE *stream, const struct fabric_paths *paths)
{
	struct table table = table_of(WORDS("CONNECTED TO", "DEVICES", "POLICY", "PATH", "STATE",
					    "QUEUES", "SIZE", "ADDRESS", "FROM"));

	for (const struct fabric_path *path = paths->items; path < paths->items + paths->count;
	     path++)
		add_row(&table, WORDS(path->nqn, path->devices, path->policy, path->controller,
				      path->state, format_count(path->io_queues).text,
				      format_count(path->queue_size).text,
				      path->endpoint.port && !path->zone[0]
					      ? endpoint_format(&path->endpoint).text
					      : path->address,
				      path->source));
	finish(&table, stream);
}

static void add_names(struct json object, const char *key, const struct strings *names)
{
	struct json list = json_add_array(object, key);

	for (size_t i = 0; i < names->count; i++)
		json_add_string(list, NULL, safe(names->items[i]).text);
}

static void add_number(struct json object, const char *key, const char *text)
{
	uint64_t number;

	if (!parse_u64(text, &number))
		json_add_u64(object, key, number);
}

void target_add_json(struct json document, const struct target *target)
{
	struct json list = json_add_array(document, "subsystems");

	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM) {
		struct json object = json_add_object(list, NULL), namespaces;

		json_add_string(object, "nqn", safe(subsystem->name).text);
		json_add_unless_empty(object, "serial",
				      safe(part_get(subsystem, "attr_serial")).text);
		json_add_bool(object, "allows_any_host",
			      part_is_on(subsystem, "attr_allow_any_host"));
		add_names(object, "hosts", &subsystem->links);
		namespaces = json_add_array(object, "namespaces");
		FOR_EACH_PART(part, target, PART_NAMESPACE) {
			struct json namespace;

			if (strcmp(part->parent, subsystem->name) != 0)
				continue;
			namespace = json_add_object(namespaces, NULL);
			add_number(namespace, "nsid", part->name);
			json_add_unless_empty(namespace, "path",
					      safe(part_get(part, "device_path")).text);
			json_add_unless_empty(namespace, "uuid", part_get(part, "device_uuid"));
			json_add_bool(namespace, "enabled", part_is_on(part, "enable"));
		}
	}
}

static void add_authentication(struct json list, const struct target *target)
{
	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM) {
		for (size_t i = 0; i < subsystem->links.count; i++) {
			const char *host = subsystem->links.items[i];
			struct json object = json_add_object(list, NULL);

			json_add_string(object, "nqn", safe(host).text);
			json_add_string(object, "subsystem", safe(subsystem->name).text);
			json_add_string(
				object, "authentication",
				authentication_name(host_authentication(target, subsystem, host)));
		}
	}
}

static void add_ports(struct json list, const struct fabric_status *status,
		      const struct target *target)
{
	FOR_EACH_PART(port, target, PART_PORT) {
		const struct port_use use = use_of(status, port);
		struct json object = json_add_object(list, NULL);

		add_number(object, "id", port->name);
		json_add_unless_empty(object, "transport", part_get(port, "addr_trtype"));
		json_add_unless_empty(object, "address", safe(part_get(port, "addr_traddr")).text);
		add_number(object, "port", part_get(port, "addr_trsvcid"));
		add_names(object, "subsystems", &port->links);
		if (use.is_known) {
			json_add_bool(object, "listening", use.is_listening);
			json_add_u64(object, "connections", use.connections);
		}
	}
}

void paths_add_json(struct json document, const struct fabric_paths *paths)
{
	struct json list = json_add_array(document, "paths");

	for (const struct fabric_path *path = paths->items; path < paths->items + paths->count;
	     path++) {
		struct json object = json_add_object(list, NULL), devices;
		char names[sizeof(path->devices)], *rest = names;

		json_add_string(object, "nqn", path->nqn);
		json_add_string(object, "controller", path->controller);
		json_add_string(object, "transport", path->transport);
		json_add_string(object, "address", path->address);
		json_add_string(object, "state", path->state);
		json_add_unless_empty(object, "host_nqn", path->host_nqn);
		json_add_unless_empty(object, "host_id", path->host_id);
		json_add_bool(object, "tls", path->is_tls);
		json_add_unless_empty(object, "policy", path->policy);
		json_add_u64(object, "io_queues", path->io_queues);
		json_add_u64(object, "queue_size", path->queue_size);
		devices = json_add_array(object, "devices");
		text_copy(names, sizeof(names), path->devices);
		while (rest && rest[0])
			json_add_string(devices, NULL, strsep(&rest, ","));
	}
}

void fabric_status_print(FILE *stream, const struct fabric_status *status, bool as_json,
			 size_t columns)
{
	if (as_json) {
		struct json document = json_begin();

		target_add_json(document, status->target);
		add_authentication(json_add_array(document, "hosts"), status->target);
		add_ports(json_add_array(document, "ports"), status, status->target);
		add_ports(json_add_array(document, "discovery_ports"), status, status->discovery);
		paths_add_json(document, status->paths);
		if (status->tcp && status->tcp->is_known)
			tcp_json_add(json_add_object(document, "tcp"), status->tcp);
		findings_add_json(document, status->findings);
		json_finish(document, stream);
		return;
	}
	target_print_namespaces(stream, status->target);
	print_hosts(stream, status->target);
	print_ports(stream, status);
	paths_print(stream, status->paths);
	if (status->tcp && status->tcp->controller_count) {
		tcp_print_totals(stream, status->tcp, status->with_queues);
		fputc('\n', stream);
	}
	if (!status->target->count && !status->paths->count)
		fputs("Nothing is exported or connected.\n", stream);
	else
		fprintf(stream, "Findings: %zu\n", status->findings->count);
	findings_print(stream, status->findings, columns);
}
