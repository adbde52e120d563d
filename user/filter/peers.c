// SPDX-License-Identifier: MIT
#include "filter/peers.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "filter/counts.h"
#include "sys/connections.h"
#include "sys/kernel_clock.h"
#include "util/clock.h"

/* An ICResp and one response, with a header digest. */
#define CONNECT_ANSWER_BYTES (128 + 24 + 4)
/* Linux opens all of a controller's queues before it sends their Connect commands. */
#define CONNECT_WAIT_MS 10000
#define ICREQ_WAIT_MS 1000

/* The address is the first member. */
static int compare_addresses(const void *a, const void *b)
{
	return address_compare(a, b);
}

static void add_peer(struct peer *sum, const struct peer *peer)
{
	sum->seen_unix_ns = MAX(sum->seen_unix_ns, peer->seen_unix_ns);
	sum->new_connections += peer->new_connections;
	sum->over_limit += peer->over_limit;
	sum->open_connections += peer->open_connections;
	sum->busiest_second = MAX(sum->busiest_second, peer->busiest_second);
	sum->refusals += peer->refusals;
	sum->refused_connections += peer->refused_connections;
	sum->has_controller |= peer->has_controller;
}

int peers_read(struct peers *peers, const struct running *running, struct error *error)
{
	const uint64_t now = kernel_clock_ns(), boot_unix_ns = clock_ns(CLOCK_REALTIME) - now;
	g_autofree struct in6_addr *addresses = g_new0(struct in6_addr, FILTER_PEERS);
	g_autofree struct filter_peer *rows = g_new0(struct filter_peer, FILTER_PEERS);
	struct stat pin;
	int count;

	*peers = (struct peers){ 0 };
	if (!running->links.count || !running_counts_peers(running))
		return 0;
	if (fstatat(running->pins.dir, filter_map_names[MAP_PEERS], &pin, 0))
		return pins_error(&running->pins, -errno, filter_map_names[MAP_PEERS], error);
	peers->since_unix_ns = (uint64_t)pin.st_mtime * NS_PER_S;
	count = counts_read_entries(running->maps[MAP_PEERS], addresses, rows, FILTER_PEERS);
	if (count <= 0)
		return count ? program_error(count, "read the counters", error) : 0;
	peers->count = (size_t)count;
	peers->items = g_new(struct peer, peers->count);
	for (size_t i = 0; i < peers->count; i++)
		peers->items[i] =
			(struct peer){ addresses[i],
				       rows[i].seen_ns ? boot_unix_ns + rows[i].seen_ns : 0,
				       rows[i].syns,
				       rows[i].syns_over_limit,
				       .busiest_second = now < rows[i].busiest_ns + FILTER_LATELY_NS
								 ? rows[i].busiest_syns
								 : 0,
				       .refusals = now < rows[i].refusal_ns + FILTER_LATELY_NS
							   ? rows[i].refusals
							   : 0 };
	qsort(peers->items, peers->count, sizeof(struct peer), compare_addresses);
	return 0;
}

static void add_connections(struct peers *peers, const struct policy *policy,
			    const struct connections *connections)
{
	size_t count = peers->count, kept = 0;

	peers->items = g_renew(struct peer, peers->items, count + connections->count + 1);
	for (size_t i = 0; i < connections->count; i++) {
		const struct connection *connection = &connections->items[i];

		if (policy_match(policy, &in6addr_any, &connection->local).listener)
			peers->items[count++] =
				(struct peer){ connection->peer.address, .open_connections = 1,
					       .refused_connections = policy_refuses(
						       policy, &connection->peer.address,
						       &connection->local),
					       .has_controller = connection->local.is_udp };
	}
	qsort(peers->items, count, sizeof(struct peer), compare_addresses);
	for (size_t i = 0; i < count; i++) {
		if (kept && !compare_addresses(&peers->items[kept - 1], &peers->items[i]))
			add_peer(&peers->items[kept - 1], &peers->items[i]);
		else
			peers->items[kept++] = peers->items[i];
	}
	peers->count = kept;
}

static void add_use(struct peer *peer, const struct connection_use *use)
{
	if (use->received_bytes >= FILTER_CONNECT_BYTES) {
		peer->queues++;
		peer->has_controller |= use->sent_bytes > CONNECT_ANSWER_BYTES;
	} else {
		peer->unused += use->quiet_ms > (use->received_bytes < FILTER_ICREQ_BYTES
							 ? ICREQ_WAIT_MS
							 : CONNECT_WAIT_MS);
	}
}

int peers_add_uses(struct peers *peers, const struct policy *policy, struct error *error)
{
	g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct connection_use));
	const int result = peers->count ? connection_uses_read(uses, error) : 0;

	for (guint i = 0; i < uses->len; i++) {
		const struct connection_use *use = &g_array_index(uses, struct connection_use, i);
		struct peer *peer = bsearch(&use->connection.peer.address, peers->items,
					    peers->count, sizeof(*peer), compare_addresses);

		if (peer && policy_match(policy, &in6addr_any, &use->connection.local).listener)
			add_use(peer, use);
	}
	return result;
}

int peers_add_connections(struct peers *peers, const struct policy *policy, struct error *error)
{
	struct connections connections;
	const int result = connections_read(&connections, error);

	add_connections(peers, policy, &connections);
	connections_free(&connections);
	return result;
}

struct source_trouble peer_trouble(const struct peer *peer)
{
	return (struct source_trouble){ peer->address, peer->open_connections, peer->unused,
					peer->queues,  peer->busiest_second,   peer->refusals };
}

void peers_free(struct peers *peers)
{
	g_free(peers->items);
	*peers = (struct peers){ 0 };
}

struct peer peers_within(const struct peers *peers, const struct prefix *prefix)
{
	const struct in6_addr last = prefix_last(prefix);
	struct peer sum = { .address = prefix->address };
	size_t low = 0, high = peers->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (compare_addresses(&peers->items[middle], &prefix->address) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < peers->count && compare_addresses(&peers->items[low], &last) <= 0; low++)
		if (prefix_contains(prefix, &peers->items[low].address))
			add_peer(&sum, &peers->items[low]);
	return sum;
}

static int busiest_first(const void *left, const void *right)
{
	const struct peer *a = *(struct peer *const *)left, *b = *(struct peer *const *)right;
	const uint64_t a_count = MAX(a->new_connections, a->open_connections);
	const uint64_t b_count = MAX(b->new_connections, b->open_connections);

	if (a_count != b_count)
		return a_count > b_count ? -1 : 1;
	return compare_addresses(a, b);
}

GPtrArray *peers_rank(const struct peers *peers)
{
	GPtrArray *ranked = g_ptr_array_new();

	for (size_t i = 0; i < peers->count; i++)
		g_ptr_array_add(ranked, &peers->items[i]);
	g_ptr_array_sort(ranked, busiest_first);
	return ranked;
}
