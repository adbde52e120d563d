// SPDX-License-Identifier: MIT
#include "bench/fio_client.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "sys/resolver.h"
#include "util/file.h"
#include "util/parse.h"

#define DIGITS "0123456789"
#define SEPARATORS ", \t\r\n;\""
#define PATH_PUNCTUATION "/._-+:@"
#define USUAL_PORT "8765"
#define MAX_HOST_BYTES 128

static bool is_made_of(const char *text, const char *punctuation)
{
	for (const char *at = text; *at; at++)
		if (!g_ascii_isalnum(*at) && !strchr(punctuation, *at))
			return false;
	return *text;
}

/* Cuts the port off `host`, and returns it. */
static const char *cut_port(char **host)
{
	char *end = strchr(*host, ','), *colon = strrchr(*host, ':');

	if (!end && colon && (**host == '[' ? colon[-1] == ']' : colon == strchr(*host, ':')))
		end = colon;
	if (end)
		*end = '\0';
	if (**host == '[' && g_str_has_suffix(*host, "]")) {
		(*host)[strlen(*host) - 1] = '\0';
		(*host)++;
	}
	return end ? end + 1 : USUAL_PORT;
}

int fio_address_parse(const char *text, char *address, size_t size, struct error *error)
{
	bool is_ipv6 = g_str_has_prefix(text, "ip6:");
	bool has_family =
		is_ipv6 || g_str_has_prefix(text, "ip:") || g_str_has_prefix(text, "ip4:");
	g_autofree char *copy = g_strdup(has_family ? strchr(text, ':') + 1 : text);
	char *host = copy;
	const char *port = cut_port(&host);
	uint64_t number;

	address[0] = '\0';
	if (g_str_has_prefix(text, "sock:/") && is_made_of(text, PATH_PUNCTUATION) &&
	    strlen(text) - strlen("sock:") < sizeof(((struct sockaddr_un *)NULL)->sun_path)) {
		text_copy(address, size, text);
		return 0;
	}
	if (!is_made_of(host, "._-:") || *host == '-' || strlen(host) > MAX_HOST_BYTES ||
	    !host[strspn(host, DIGITS)] || parse_u64(port, &number) || !number ||
	    number > UINT16_MAX)
		return error_set(
			error, -EINVAL, "bad-address",
			"'%.64s' is not HOST, HOST:PORT, [IPV6]:PORT or sock:/PATH, nor a file of them",
			text);
	text_append(address, size, "%s:%s,%u", is_ipv6 || strchr(host, ':') ? "ip6" : "ip", host,
		    (unsigned int)number);
	return 0;
}

int client_set_path(struct fio_client *client, const char *path, struct error *error)
{
	if (*path != '/' || !is_made_of(path, PATH_PUNCTUATION) ||
	    strlen(path) >= sizeof(client->path))
		return error_set(
			error, -EINVAL, "bad-target",
			"'%.64s' cannot be a client's path: use a whole path of letters, digits and " PATH_PUNCTUATION,
			path);
	text_copy(client->path, sizeof(client->path), path);
	return 0;
}

static int add_client(client_list *clients, char *word, struct error *error)
{
	char *path = strchr(word, '=');
	struct fio_client client = { .name = "" };
	int code;

	if (path)
		*path++ = '\0';
	code = fio_address_parse(word, client.address, sizeof(client.address), error);
	if (code)
		return code;
	code = path ? client_set_path(&client, path, error) : 0;
	if (code)
		return code;
	for (size_t i = 0; i < clients->count; i++)
		if (!g_ascii_strcasecmp(clients->items[i].address, client.address))
			return error_set(error, -EINVAL, "given-twice",
					 "the client %s is given twice", word);
	if (clients->count == MAX_CLIENTS)
		return error_set(error, -EINVAL, "too-many-entries", "there are over %d clients",
				 MAX_CLIENTS);
	WRITE(client.name, "%s", word);
	clients->items = g_renew(struct fio_client, clients->items, clients->count + 1);
	clients->items[clients->count++] = client;
	return 0;
}

/* fio writes a port after a comma, and no host's name is a number. */
static size_t word_length(const char *text)
{
	size_t length = strcspn(text, SEPARATORS);
	size_t digits = text[length] == ',' ? strspn(text + length + 1, DIGITS) : 0;

	if (digits && strchr(SEPARATORS "=", text[length + 1 + digits]))
		length += 1 + strcspn(text + length + 1, SEPARATORS);
	return length;
}

int clients_add_text(client_list *clients, char *text, struct error *error)
{
	text_blank_invisibles(text);
	while (*(text += strspn(text, SEPARATORS))) {
		size_t length = word_length(text);
		g_autofree char *word = g_strndup(text, length);
		int code = add_client(clients, word, error);

		if (code)
			return code;
		text += length;
	}
	return 0;
}

int clients_add_file(client_list *clients, const char *path, struct error *error)
{
	g_autofree char *text = NULL;
	int code = file_read_text(path, &text, error);
	char *rest = text;

	for (size_t number = 1; !code && *rest; number++) {
		char *line = rest, *end = line + strcspn(line, "\r\n");

		rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		line[strcspn(line, "#")] = '\0';
		code = clients_add_text(clients, line, error);
		if (code)
			error_set(error, code, error->id, "%s:%zu: %s", path, number, error->text);
	}
	return code;
}

/* fio takes a name's first address. NULL if there is none. */
static char *identify_host(const char *address, bool may_look_up)
{
	const char *start = strchr(address, ':') + 1, *port = strrchr(address, ',');
	g_autofree char *host = g_strndup(start, (size_t)(port - start));
	g_autofree char *number = resolver_first_address(
		host, g_str_has_prefix(address, "ip6:") ? AF_INET6 : AF_INET, may_look_up);

	return number ? g_strconcat(number, port, NULL) : NULL;
}

static char *identify_socket(const char *path)
{
	struct stat status;

	return stat(path, &status)
		       ? NULL
		       : g_strdup_printf("%" PRIu64 " %" PRIu64, (uint64_t)status.st_dev,
					 (uint64_t)status.st_ino);
}

/* fio fails on a client that cannot be found, so that one is not compared. */
int clients_check_distinct(const client_list *clients, bool may_look_up, struct error *error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < clients->count; i++) {
		struct fio_client *client = &clients->items[i];
		g_autofree char *identity =
			g_str_has_prefix(client->address, "sock:")
				? identify_socket(client->address + strlen("sock:"))
				: identify_host(client->address, may_look_up);
		const char *first = identity ? g_hash_table_lookup(names, identity) : NULL;

		if (first)
			return error_set(error, -EINVAL, "given-twice",
					 "--clients: %s and %s are the same client", first,
					 client->name);
		if (identity)
			g_hash_table_insert(names, g_steal_pointer(&identity), client->name);
	}
	return 0;
}
