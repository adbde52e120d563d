// SPDX-License-Identifier: MIT
#include "export/listener.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/parse.h"
#include "util/text.h"

/* By default, the kernel would hold megabytes for each client that does not read. */
#define SEND_BUFFER_BYTES (128 << 10)

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct listen_address listen_default(void)
{
	return (struct listen_address){ address_from_ipv4(htonl(INADDR_LOOPBACK)),
					DEFAULT_EXPORT_PORT };
}

static bool read_host(const char *text, size_t length, struct in6_addr *address)
{
	struct address_text host;
	struct error unused;

	if (length >= sizeof(host.text))
		return false;
	text_copy(host.text, length + 1, text);
	if (!length)
		*address = in6addr_any;
	return !length || !strcasecmp(host.text, "localhost") ||
	       !address_parse(host.text, address, &unused);
}

int listen_parse(const char *text, struct listen_address *where, struct error *error)
{
	const char *colon = strrchr(text, ':');
	/* Without brackets, the last group of an IPv6 address would look like a port. */
	bool has_both = colon && (text[0] == '[' ? colon[-1] == ']' : colon == strchr(text, ':'));
	uint64_t port = DEFAULT_EXPORT_PORT;
	bool is_valid;

	*where = listen_default();
	if (has_both)
		is_valid = read_host(text, (size_t)(colon - text), &where->address) &&
			   !parse_u64(colon + 1, &port);
	else if (text[strspn(text, "0123456789")])
		is_valid = (!colon || text[0] == '[') &&
			   read_host(text, strlen(text), &where->address);
	else
		is_valid = !parse_u64(text, &port);
	if (!is_valid || port > UINT16_MAX)
		return error_set(
			error, -EINVAL, "bad-address",
			"'%.64s' is not an address to listen on: write 192.0.2.1:10164, [2001:db8::1]:10164, or :10164 for all",
			text);
	where->port = (uint16_t)port;
	return 0;
}

bool listen_is_loopback(const struct listen_address *where)
{
	return address_is_ipv4(&where->address) ? where->address.s6_addr[12] == IN_LOOPBACKNET
						: IN6_IS_ADDR_LOOPBACK(&where->address);
}

static struct address_text format_authority(const struct listen_address *where)
{
	struct address_text authority = { "" };

	text_append(authority.text, sizeof(authority.text),
		    address_is_ipv4(&where->address) ? "%s:%u" : "[%s]:%u",
		    address_format(&where->address).text, where->port);
	return authority;
}

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

static int bind_to(struct listen_address *where)
{
	bool is_ipv4 = address_is_ipv4(&where->address);
	union socket_address address = { .ipv6 = { .sin6_family = AF_INET6,
						   .sin6_port = htons(where->port),
						   .sin6_addr = where->address } };
	socklen_t size = sizeof(address);
	int fd, result;

	if (is_ipv4)
		address.ipv4 = (struct sockaddr_in){ .sin_family = AF_INET,
						     .sin_port = htons(where->port),
						     .sin_addr = { where->address.s6_addr32[3] } };
	fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return -errno;
	if ((!is_ipv4 && set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0)) ||
	    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) ||
	    set_option(fd, SOL_SOCKET, SO_SNDBUF, SEND_BUFFER_BYTES) ||
	    bind(fd, &address.any, size) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, &address.any, &size)) {
		result = -errno;
		close(fd);
		return result;
	}
	where->port = ntohs(is_ipv4 ? address.ipv4.sin_port : address.ipv6.sin6_port);
	return fd;
}

int listen_open(struct listen_address where, struct address_text *authority, struct error *error)
{
	int fd = bind_to(&where);

	/* A kernel that was booted without IPv6. */
	if (fd == -EAFNOSUPPORT && IN6_IS_ADDR_UNSPECIFIED(&where.address)) {
		where.address = address_from_ipv4(INADDR_ANY);
		fd = bind_to(&where);
	}
	*authority = format_authority(&where);
	if (fd < 0)
		return error_set(
			error, fd, "cannot-listen",
			"cannot listen on %s: %s; choose another address or port with --listen",
			authority->text, strerror(-fd));
	return fd;
}
