// SPDX-License-Identifier: MIT
#include "util/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "util/parse.h"
#include "util/text.h"

#define ADDRESS_BITS 128U
#define IPV4_SKIPPED_BITS 96U

struct in6_addr address_from_ipv4(uint32_t network_order)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), network_order } };
}

bool address_is_ipv4(const struct in6_addr *address)
{
	return IN6_IS_ADDR_V4MAPPED(address);
}

int address_compare(const struct in6_addr *a, const struct in6_addr *b)
{
	return memcmp(a, b, sizeof(*a));
}

/* inet_pton refuses leading zeros, which some tools read as octal. */
static bool read_address(const char *text, size_t length, struct in6_addr *address)
{
	char copy[INET6_ADDRSTRLEN];
	uint32_t ipv4;

	if (length > 2 && text[0] == '[' && text[length - 1] == ']') {
		text++;
		length -= 2;
	}
	if (length >= sizeof(copy))
		return false;
	text_copy(copy, length + 1, text);
	if (inet_pton(AF_INET, copy, &ipv4) != 1)
		return inet_pton(AF_INET6, copy, address) == 1;
	*address = address_from_ipv4(ipv4);
	return true;
}

int address_parse(const char *text, struct in6_addr *address, struct error *error)
{
	if (read_address(text, strlen(text), address))
		return 0;
	return error_set(error, -EINVAL, "bad-address",
			 "'%.64s' is not an IP address: write 192.0.2.7 or 2001:db8::7", text);
}

struct address_text address_format(const struct in6_addr *address)
{
	struct address_text result = { "" };

	if (address_is_ipv4(address))
		inet_ntop(AF_INET, &address->s6_addr32[3], result.text, sizeof(result.text));
	else
		inet_ntop(AF_INET6, address, result.text, sizeof(result.text));
	return result;
}

static struct in6_addr with_host_bits(struct in6_addr address, unsigned int length, bool set)
{
	for (unsigned int i = length / 8; i < sizeof(address.s6_addr); i++) {
		unsigned int host = i == length / 8 ? 0xffU >> length % 8 : 0xffU;

		address.s6_addr[i] =
			(uint8_t)(set ? address.s6_addr[i] | host : address.s6_addr[i] & ~host);
	}
	return address;
}

int prefix_parse(const char *text, struct prefix *prefix, struct error *error)
{
	size_t size = strcspn(text, "/");
	unsigned int skipped = memchr(text, ':', size) ? 0 : IPV4_SKIPPED_BITS;
	uint64_t length = ADDRESS_BITS - skipped;
	struct prefix network;

	if (!read_address(text, size, &prefix->address))
		return error_set(
			error, -EINVAL, "bad-address",
			"'%.64s' is not an address or a prefix: write 192.0.2.7, 192.0.2.0/24 or 2001:db8::/64",
			text);
	if (text[size] && (parse_u64(text + size + 1, &length) || length > ADDRESS_BITS - skipped))
		return error_set(error, -EINVAL, "bad-address",
				 "'%.64s' has a bad prefix length: write a number from 0 to %u",
				 text, ADDRESS_BITS - skipped);
	prefix->length = (uint8_t)(length + skipped);
	network.address = with_host_bits(prefix->address, prefix->length, false);
	network.length = prefix->length;
	if (address_compare(&network.address, &prefix->address) != 0)
		return error_set(
			error, -EINVAL, "host-bits-set",
			"'%.64s' has host bits set: write %s for the network, or %s for the one host",
			text, prefix_format(&network).text, address_format(&prefix->address).text);
	return 0;
}

struct address_text prefix_format(const struct prefix *prefix)
{
	struct address_text result = address_format(&prefix->address);

	text_append(result.text, sizeof(result.text), "/%u",
		    prefix->length - (address_is_ipv4(&prefix->address) ? IPV4_SKIPPED_BITS : 0));
	return result;
}

struct in6_addr prefix_last(const struct prefix *prefix)
{
	return with_host_bits(prefix->address, prefix->length, true);
}

bool prefix_contains(const struct prefix *prefix, const struct in6_addr *address)
{
	struct in6_addr network = with_host_bits(*address, prefix->length, false);

	return address_compare(&network, &prefix->address) == 0 &&
	       address_is_ipv4(address) == address_is_ipv4(&prefix->address);
}

int endpoint_parse(const char *text, struct endpoint *endpoint, struct error *error)
{
	const struct in6_addr any_ipv4 = address_from_ipv4(INADDR_ANY);
	const char *rest = text, *colon;
	bool is_valid = true;
	uint64_t port;

	*endpoint = (struct endpoint){ .is_udp = strncasecmp(text, "udp/", 4) == 0 };
	if (endpoint->is_udp || strncasecmp(text, "tcp/", 4) == 0)
		rest += 4;
	colon = strrchr(rest, ':');
	if (colon) {
		/* Without brackets, the last group of an IPv6 address would be read as a port. */
		is_valid = (rest[0] == '[' || strchr(rest, ':') == colon) &&
			   read_address(rest, (size_t)(colon - rest), &endpoint->address);
		rest = colon + 1;
	}
	if (!is_valid || parse_u64(rest, &port) || !port || port > UINT16_MAX)
		return error_set(
			error, -EINVAL, "bad-address",
			"'%.64s' is not a port from 1 to 65535: write tcp/4420, udp/4791, 192.0.2.1:4420 or [2001:db8::1]:4420",
			text);
	endpoint->port = (uint16_t)port;
	if (address_compare(&endpoint->address, &any_ipv4) == 0)
		endpoint->address = in6addr_any;
	return 0;
}

struct address_text endpoint_format(const struct endpoint *endpoint)
{
	struct address_text result;

	text_copy(result.text, sizeof(result.text), endpoint->is_udp ? "udp/" : "tcp/");
	if (endpoint_has_address(endpoint))
		text_append(result.text, sizeof(result.text),
			    address_is_ipv4(&endpoint->address) ? "%s:" : "[%s]:",
			    address_format(&endpoint->address).text);
	text_append(result.text, sizeof(result.text), "%u", endpoint->port);
	return result;
}

bool endpoint_has_address(const struct endpoint *endpoint)
{
	return !IN6_IS_ADDR_UNSPECIFIED(&endpoint->address);
}

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b)
{
	return a->port == b->port && a->is_udp == b->is_udp &&
	       address_compare(&a->address, &b->address) == 0;
}

bool endpoint_covers(const struct endpoint *listener, const struct endpoint *target)
{
	if (endpoint_has_address(listener))
		return endpoint_equals(listener, target);
	return listener->port == target->port && listener->is_udp == target->is_udp;
}

bool prefix_covers(const struct prefix *outer, const struct prefix *inner)
{
	return outer->length <= inner->length && prefix_contains(outer, &inner->address);
}
