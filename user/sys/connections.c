// SPDX-License-Identifier: MIT
#include "sys/connections.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <ifaddrs.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/array_size.h"

#define WORD_DIGITS 8

/* "0100007F:1144": each 32 bits of the address as the CPU reads them, then the port. */
static bool parse_endpoint(const char *text, struct endpoint *end)
{
	size_t words = strcspn(text, ":") / WORD_DIGITS;

	if ((words != 1 && words != 4) || text[words * WORD_DIGITS] != ':')
		return false;
	for (size_t i = 0; i < words; i++, text += WORD_DIGITS) {
		char digits[WORD_DIGITS + 1];

		text_copy(digits, sizeof(digits), text);
		end->address.s6_addr32[i] = (uint32_t)strtoul(digits, NULL, 16);
	}
	if (words == 1)
		end->address = address_from_ipv4(end->address.s6_addr32[0]);
	end->port = (uint16_t)strtoul(text + 1, NULL, 16);
	return true;
}

static bool is_own(const struct in6_addr *address, const struct ifaddrs *own)
{
	if (address_is_ipv4(address) && address->s6_addr[12] == IN_LOOPBACKNET)
		return true;
	for (; own; own = own->ifa_next) {
		const void *socket = own->ifa_addr;
		struct in6_addr candidate;

		if (socket && own->ifa_addr->sa_family == AF_INET)
			candidate = address_from_ipv4(
				((const struct sockaddr_in *)socket)->sin_addr.s_addr);
		else if (socket && own->ifa_addr->sa_family == AF_INET6)
			candidate = ((const struct sockaddr_in6 *)socket)->sin6_addr;
		else
			continue;
		if (address_compare(&candidate, address) == 0)
			return true;
	}
	return false;
}

static guint hash_connection(const void *key)
{
	const struct connection *connection = key;

	return connection->local.address.s6_addr32[3] * 31 + connection->peer.address.s6_addr32[3] +
	       ((guint)connection->local.port << 16 | connection->peer.port) * 65599;
}

bool connection_equals(const struct connection *a, const struct connection *b)
{
	return endpoint_equals(&a->local, &b->local) && endpoint_equals(&a->peer, &b->peer);
}

static gboolean is_same_connection(const void *a, const void *b)
{
	return connection_equals(a, b);
}

size_t connections_remove_repeats(void *items, size_t count, size_t item_size)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(hash_connection, is_same_connection);
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		const void *item = (char *)items + i * item_size;
		const struct connection *connection = item;

		if (connection->peer.port && g_hash_table_contains(seen, connection))
			continue;
		g_hash_table_add(seen,
				 memmove((char *)items + kept++ * item_size, item, item_size));
	}
	return kept;
}

static int read_table(FILE *table, bool is_udp, const struct ifaddrs *own, GArray *all)
{
	char line[512], local[64], peer[64], state[8];

	while (fgets(line, sizeof(line), table)) {
		struct connection found = { .local.is_udp = is_udp, .peer.is_udp = is_udp };

		if (sscanf(line, "%*s %63s %63s %7s", local, peer, state) != 3 ||
		    strtoul(state, NULL, 16) != TCP_ESTABLISHED ||
		    !parse_endpoint(local, &found.local) || !parse_endpoint(peer, &found.peer) ||
		    is_own(&found.peer.address, own))
			continue;
		g_array_append_val(all, found);
	}
	return ferror(table) ? -EIO : 0;
}

static int read_tables(const struct ifaddrs *own, GArray *all, struct error *error)
{
	static const char *const paths[] = { "/proc/net/tcp", "/proc/net/tcp6", "/proc/net/udp",
					     "/proc/net/udp6" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		FILE *table = fopen(paths[i], "re");
		int result = 0;

		if (table) {
			result = read_table(table, strstr(paths[i], "udp"), own, all);
			fclose(table);
		} else if (errno != ENOENT || i == 0) { /* IPv6 may be off */
			result = -errno;
		}
		if (result)
			return error_set(error, result, "cannot-read",
					 "cannot read the connections in %s: %s", paths[i],
					 strerror(-result));
	}
	return 0;
}

int connections_read(struct connections *connections, struct error *error)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct connection));
	struct ifaddrs *own;
	int result;

	*connections = (struct connections){ 0 };
	if (getifaddrs(&own))
		return error_set(error, -errno, "cannot-read-network",
				 "cannot list this node's addresses: %s", strerror(errno));
	result = read_tables(own, all, error);
	freeifaddrs(own);
	connections->items = g_array_steal(all, &connections->count);
	connections->count = connections_remove_repeats(connections->items, connections->count,
							sizeof(*connections->items));
	return result;
}

void connections_free(struct connections *connections)
{
	g_free(connections->items);
	*connections = (struct connections){ 0 };
}

enum port_state connections_probe(const struct endpoint *endpoint, uint32_t interface)
{
	struct sockaddr_in6 ipv6 = { AF_INET6, htons(endpoint->port),
				     .sin6_addr = endpoint->address, .sin6_scope_id = interface };
	struct sockaddr_in ipv4 = { AF_INET, htons(endpoint->port),
				    .sin_addr = { endpoint->address.s6_addr32[3] } };
	bool is_ipv4 = address_is_ipv4(&endpoint->address) || !endpoint_has_address(endpoint);
	int fd = socket(is_ipv4 ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0), code;

	if (fd < 0)
		return PORT_NO_ADDRESS;
	/* With SO_REUSEADDR, only a listener makes bind() fail, and not a closed connection. */
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	code = (is_ipv4 ? bind(fd, (struct sockaddr *)&ipv4, sizeof(ipv4))
			: bind(fd, (struct sockaddr *)&ipv6, sizeof(ipv6)))
		       ? errno
		       : 0;
	close(fd);
	return code == EADDRINUSE					   ? PORT_LISTENING
	       : code == EADDRNOTAVAIL || code == ENODEV || code == EINVAL ? PORT_NO_ADDRESS
									   : PORT_FREE;
}

/* "4420,8000-8100", or "32768\t60999". */
static bool is_in_ranges(const char *path, uint16_t port)
{
	char text[SYSFS_VALUE_SIZE], *at = text;

	sysfs_read(AT_FDCWD, path, text, sizeof(text));
	while (*at) {
		unsigned long low = strtoul(at, &at, 10), high = low;

		if (*at && *at != ',')
			high = strtoul(at + 1, &at, 10);
		if (low <= port && port <= high)
			return true;
		at += *at != '\0';
	}
	return false;
}

bool connections_is_ephemeral_port(uint16_t port)
{
	return is_in_ranges("/proc/sys/net/ipv4/ip_local_port_range", port) &&
	       !is_in_ranges("/proc/sys/net/ipv4/ip_local_reserved_ports", port);
}
