/* SPDX-License-Identifier: MIT */
/* IP addresses, prefixes and ports, and their text. IPv4 is held as ::ffff:a.b.c.d. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

struct prefix {
	struct in6_addr address;
	uint8_t length; /* of 128 bits, so 120 for an IPv4 /24 */
};

struct endpoint {
	struct in6_addr address; /* all zeros: any address of either family */
	uint16_t port;
	bool is_udp;
};

struct address_text {
	char text[64];
};

struct in6_addr address_from_ipv4(uint32_t network_order);
bool address_is_ipv4(const struct in6_addr *address);
int address_compare(const struct in6_addr *a, const struct in6_addr *b);
/* Names are never resolved. */
int address_parse(const char *text, struct in6_addr *address, struct error *error);
struct address_text address_format(const struct in6_addr *address);

/*
 * A bare address is a prefix of full length. A prefix with host bits set is refused, because it
 * could mean the host or the network.
 */
int prefix_parse(const char *text, struct prefix *prefix, struct error *error);
struct address_text prefix_format(const struct prefix *prefix);
struct in6_addr prefix_last(const struct prefix *prefix);
/* An IPv6 prefix holds no IPv4 address, not even ::/0. */
bool prefix_contains(const struct prefix *prefix, const struct in6_addr *address);
bool prefix_covers(const struct prefix *outer, const struct prefix *inner);

/* [tcp/|udp/][ADDRESS:]PORT, with an IPv6 address in brackets. */
int endpoint_parse(const char *text, struct endpoint *endpoint, struct error *error);
struct address_text endpoint_format(const struct endpoint *endpoint);
bool endpoint_has_address(const struct endpoint *endpoint);
bool endpoint_equals(const struct endpoint *a, const struct endpoint *b);
/* Whether traffic to `target` is traffic to `listener`. */
bool endpoint_covers(const struct endpoint *listener, const struct endpoint *target);
