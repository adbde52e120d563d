// SPDX-License-Identifier: MIT
#include "filter/print_peers.h"

#include "util/clock.h"
#include "util/table.h"
#include "util/units.h"

struct entry {
	const struct listener *listener;
	const struct prefix *prefix;
	struct peer use;
};

static int stalest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (!a->use.open_connections != !b->use.open_connections)
		return a->use.open_connections ? 1 : -1;
	return (a->use.seen_unix_ns > b->use.seen_unix_ns) -
	       (a->use.seen_unix_ns < b->use.seen_unix_ns);
}

static GArray *list_entries(const struct policy *policy, const struct peers *peers)
{
	GArray *entries = g_array_new(false, false, sizeof(struct entry));

	for (size_t i = 0; i < policy->listener_count; i++) {
		const struct listener *listener = &policy->listeners[i];

		for (size_t j = 0; j < listener->allowed_count; j++)
			g_array_append_val(
				entries,
				((struct entry){ listener, &listener->allowed[j],
						 peers_within(peers, &listener->allowed[j]) }));
	}
	return entries;
}

static struct phrase last_use(const struct peer *use, const struct peers *peers)
{
	struct phrase text = { "" };

	if (use->open_connections)
		WRITE(text.text, "connected");
	else if (use->seen_unix_ns)
		WRITE(text.text, "%.16sZ", format_time(use->seen_unix_ns).text);
	else if (peers->since_unix_ns)
		WRITE(text.text, "not since %.16sZ", format_time(peers->since_unix_ns).text);
	else
		WRITE(text.text, "unknown");
	return text;
}

static void print_rest(FILE *stream, size_t count, size_t top)
{
	if (count > top)
		fprintf(stream, "and %zu more: see --top or --json\n", count - top);
}

static void print_entries(FILE *stream, const struct policy *policy, const struct peers *peers,
			  size_t top)
{
	g_autoptr(GArray) entries = list_entries(policy, peers);
	struct table table = { 0 };

	if (!entries->len)
		return;
	g_array_sort(entries, stalest_first);
	table_left_column(&table, "ALLOWED");
	table_left_column(&table, "LISTENER");
	table_left_column(&table, "LAST USED");
	table_left_column(&table, "COMMENT");
	for (guint i = 0; i < entries->len && i < top; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		table_cell(&table, prefix_format(entry->prefix).text);
		table_cell(&table, entry->listener->name);
		table_cell(&table, last_use(&entry->use, peers).text);
		table_cell(&table, listener_comment(entry->listener, entry->prefix));
	}
	fputc('\n', stream);
	table_finish(&table, stream, SIZE_MAX);
	print_rest(stream, entries->len, top);
}

static void print_sources(FILE *stream, const struct peers *peers, size_t top)
{
	g_autoptr(GPtrArray) ranked = peers_rank(peers);
	struct table table = { 0 };

	if (!ranked->len)
		return;
	table_left_column(&table, "SOURCE");
	table_right_columns(
		&table, (const char *const[]){ "OPEN", "NEW CONNECTIONS", "OVER THE LIMIT", NULL });
	for (guint i = 0; i < ranked->len && i < top; i++) {
		const struct peer *peer = ranked->pdata[i];

		table_cell(&table, address_format(&peer->address).text);
		table_cell(&table, format_count(peer->open_connections).text);
		table_cell(&table,
			   peers->since_unix_ns ? format_count(peer->new_connections).text : "-");
		table_cell(&table,
			   peers->since_unix_ns ? format_count(peer->over_limit).text : "-");
	}
	fputc('\n', stream);
	table_finish(&table, stream, SIZE_MAX);
	print_rest(stream, ranked->len, top);
}

void filter_peers_print(FILE *stream, const struct policy *policy, const struct peers *peers,
			size_t top)
{
	print_entries(stream, policy, peers, top);
	print_sources(stream, peers, top);
}

static void add_time(struct json object, const char *key, uint64_t unix_ns)
{
	if (unix_ns)
		json_add_string(object, key, format_time(unix_ns).text);
	else
		json_add_null(object, key);
}

void filter_peers_add(struct json document, const struct policy *policy, const struct peers *peers)
{
	g_autoptr(GArray) entries = list_entries(policy, peers);
	struct json list = json_add_array(document, "entries");

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);
		const struct json row = json_add_object(list, NULL);

		json_add_string(row, "listener", entry->listener->name);
		json_add_string(row, "allow", prefix_format(entry->prefix).text);
		json_add_unless_empty(row, "comment",
				      listener_comment(entry->listener, entry->prefix));
		add_time(row, "last_used", entry->use.seen_unix_ns);
		json_add_u64(row, "open_connections", entry->use.open_connections);
	}
	add_time(document, "counted_since", peers->since_unix_ns);
	list = json_add_array(document, "sources");
	for (size_t i = 0; i < peers->count; i++) {
		const struct peer *peer = &peers->items[i];
		const struct json row = json_add_object(list, NULL);

		json_add_string(row, "address", address_format(&peer->address).text);
		json_add_u64(row, "open_connections", peer->open_connections);
		if (!peers->since_unix_ns)
			continue;
		json_add_u64(row, "new_connections", peer->new_connections);
		json_add_u64(row, "over_limit", peer->over_limit);
	}
}
