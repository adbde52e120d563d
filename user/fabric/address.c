// SPDX-License-Identifier: MIT
#include "fabric/address.h"

#include <errno.h>
#include <string.h>

#include "sys/nvmet.h"

static bool read_endpoint(const char *text, struct endpoint *endpoint)
{
	const size_t length = strlen(text);
	const bool has_brackets = text[0] == '[' && text[length - 1] == ']';
	const struct path bare =
		has_brackets ? path_of("%.*s", (int)length - 2, text + 1) : path_of("%s", text);
	struct error ignored;

	if (!address_parse(bare.text, &endpoint->address, &ignored))
		return !endpoint_parse(path_of(strchr(bare.text, ':') ? "[%s]:%d" : "%s:%d",
					       bare.text, NVME_TCP_PORT)
					       .text,
				       endpoint, &ignored);
	return strchr(text, ':') && !endpoint_parse(text, endpoint, &ignored) && !endpoint->is_udp;
}

int fabric_address_parse(const char *text, struct fabric_address *address, struct error *error)
{
	const char *zone = address_zone(text), *mark = strchrnul(text, '%');
	const size_t length = strcspn(zone, "]");

	*address = (struct fabric_address){ .zone = "" };
	if (!read_endpoint(path_of("%.*s%s", (int)(mark - text), text, zone + length).text,
			   &address->endpoint))
		return error_set(
			error, -EINVAL, "bad-address",
			"'%.64s' is not an address: write 192.0.2.1, 192.0.2.1:4420, [2001:db8::1]:4420 or [fe80::1%%eth2]:4420",
			text);
	if (!*mark)
		return 0;
	text_copy(address->zone, MIN(length + 1, sizeof(address->zone)), zone);
	if (!IN6_IS_ADDR_LINKLOCAL(&address->endpoint.address) || !length ||
	    length >= sizeof(address->zone) || strpbrk(address->zone, ",:/% ") ||
	    !text_is_printable(address->zone))
		return error_set(
			error, -EINVAL, "bad-address",
			"'%.64s' is not a link-local address with its interface: write fe80::1%%eth2 or [fe80::1%%eth2]:4420",
			text);
	return 0;
}

struct path fabric_address_host(const struct fabric_address *address)
{
	return path_of("%s%s%s", address_format(&address->endpoint.address).text,
		       address->zone[0] ? "%" : "", address->zone);
}

struct path fabric_address_format(const struct fabric_address *address)
{
	return path_of(address_is_ipv4(&address->endpoint.address) ? "%s:%u" : "[%s]:%u",
		       fabric_address_host(address).text, address->endpoint.port);
}

bool fabric_address_is(const struct fabric_address *address, const struct endpoint *endpoint,
		       const char *zone)
{
	return endpoint_equals(&address->endpoint, endpoint) &&
	       (!strcmp(address->zone, zone) ||
		(zone_index(zone) && zone_index(zone) == zone_index(address->zone)));
}
