// SPDX-License-Identifier: MIT
#include "sys/target_tls.h"

#include <errno.h>
#include <glib.h>
#include <linux/keyctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/nvmet.h"

#define MAX_KEY_BYTES ((size_t)64)
#define MAX_KEYS 65536
#define LISTING "/proc/keys"

struct tls_key {
	unsigned char bytes[MAX_KEY_BYTES];
	size_t size;
	const char *identity;
	char host[NQN_SIZE], subsystem[NQN_SIZE];
};

/* One line of /proc/keys. */
struct listed_key {
	long serial;
	char type[16], description[1024];
};

/* 'R' is a key that is retained. A 'G' one is generated for one connection. */
static bool parse_key(const char *text, struct tls_key *key)
{
	size_t digits = strspn(text, "0123456789abcdef");

	if (!digits || digits % 2 || digits > 2 * MAX_KEY_BYTES || text[digits] != ' ')
		return false;
	key->size = digits / 2;
	for (size_t i = 0; i < key->size; i++) {
		const char pair[] = { text[2 * i], text[2 * i + 1], '\0' };

		key->bytes[i] = (unsigned char)strtoul(pair, NULL, 16);
	}
	key->identity = text + digits + 1;
	return text_is_printable(text) && sscanf(key->identity, "NVMe%*1[0-9]R%*2[0-9] %223s %223s",
						 key->host, key->subsystem) == 2;
}

bool tls_key_is_valid(const char *key)
{
	return parse_key(key, &(struct tls_key){ 0 });
}

void tls_keys_forget_host(struct part *subsystem, const char *host)
{
	struct strings *keys = &subsystem->tls_keys;
	struct tls_key key;

	for (size_t i = keys->count; i--;)
		if (parse_key(keys->items[i], &key) && !strcmp(key.host, host))
			strings_remove(keys, path_of("%s", keys->items[i]).text);
}

bool port_has_tls(const struct part *port)
{
	return !strcmp(part_get(port, "addr_tsas"), "tls1.3");
}

bool target_serves_over_tls(const struct target *target, const char *nqn)
{
	FOR_EACH_PART(port, target, PART_PORT)
		if (port_has_tls(port) && strings_contain(&port->links, nqn))
			return true;
	return false;
}

/* Skips keys that are revoked, dead, invalidated or negative, or that expire. */
static bool next_listed(FILE *listing, struct listed_key *key)
{
	char line[2048], serial[16], flags[16], timeout[16], *summary;

	while (fgets(line, sizeof(line), listing)) {
		if (sscanf(line, "%15s %15s %*s %15s %*s %*s %*s %15s %1023[^\n]", serial, flags,
			   timeout, key->type, key->description) != 5 ||
		    strpbrk(flags, "RDNi") || strcmp(timeout, "perm") != 0)
			continue;
		key->serial = strtol(serial, NULL, 16);
		summary = strrchr(key->description, ':');
		if (summary)
			*summary = '\0';
		return true;
	}
	return false;
}

/* Only a process that has the keyring linked may read its keys. Returns its serial. */
static long possess_keyring(void)
{
	FILE *listing = fopen(LISTING, "re");
	struct listed_key key;
	long serial = -ENOKEY;

	if (!listing)
		return -errno;
	while (serial < 0 && next_listed(listing, &key))
		if (!strcmp(key.type, "keyring") && !strcmp(key.description, ".nvme"))
			serial = key.serial;
	fclose(listing);
	if (serial > 0 && syscall(SYS_keyctl, KEYCTL_LINK, serial, (long)KEY_SPEC_PROCESS_KEYRING))
		return -errno;
	return serial;
}

bool tls_is_missing(void)
{
	/* Only root sees the keyring. */
	return !geteuid() && possess_keyring() == -ENOKEY;
}

static void add_to_subsystems(struct target *live, const char *text)
{
	struct tls_key key;

	if (!parse_key(text, &key))
		return;
	FOR_EACH_PART(subsystem, live, PART_SUBSYSTEM)
		if (target_serves_over_tls(live, subsystem->name) &&
		    (!strcmp(key.subsystem, subsystem->name) ||
		     !strcmp(key.subsystem, STANDARD_DISCOVERY_NQN)) &&
		    (strings_contain(&subsystem->links, key.host) ||
		     part_is_on(subsystem, "attr_allow_any_host")))
			strings_add_unique(&subsystem->tls_keys, text);
}

static int add_key_text(struct strings *keys, const struct listed_key *key)
{
	unsigned char bytes[MAX_KEY_BYTES];
	long size = syscall(SYS_keyctl, KEYCTL_READ, key->serial, bytes, sizeof(bytes));
	struct path text = { "" };

	if (size < 0)
		return -errno;
	if ((size_t)size > sizeof(bytes))
		return -E2BIG;
	for (long i = 0; i < size; i++)
		WRITE(text.text, "%02x", bytes[i]);
	WRITE(text.text, " %s", key->description);
	strings_add(keys, text.text);
	return 0;
}

/* The listing also has the keys of other keyrings, and those that have just been replaced. */
static int add_members(struct strings *keys, const int32_t *members, size_t count)
{
	FILE *listing = fopen(LISTING, "re");
	struct listed_key key;
	int result = 0;

	if (!listing)
		return -errno;
	while (!result && next_listed(listing, &key))
		for (size_t i = 0; i < count && !result; i++)
			if (members[i] == key.serial && !strcmp(key.type, "psk"))
				result = add_key_text(keys, &key);
	fclose(listing);
	return result;
}

/* Returns the keyring's serial, or a negative errno. Free `keys` whatever the result. */
static long read_keyring(struct strings *keys)
{
	const size_t capacity = MAX_KEYS * sizeof(int32_t);
	long keyring = possess_keyring(), size;
	g_autofree int32_t *members = NULL;
	int result;

	*keys = (struct strings){ 0 };
	if (keyring < 0)
		return keyring;
	members = g_malloc0(capacity);
	size = syscall(SYS_keyctl, KEYCTL_READ, keyring, members, capacity);
	if (size < 0)
		return -errno;
	if ((size_t)size > capacity)
		return -E2BIG;
	result = add_members(keys, members, (size_t)size / sizeof(*members));
	strings_sort(keys);
	return result ? result : keyring;
}

void target_read_tls_keys(struct target *live)
{
	bool is_used = false;
	struct strings keys;

	FOR_EACH_PART(port, live, PART_PORT)
		is_used |= port_has_tls(port) && port->links.count;
	if (!is_used || tls_is_missing())
		return;
	live->has_unread_settings |= read_keyring(&keys) < 0;
	for (size_t i = 0; i < keys.count; i++)
		add_to_subsystems(live, keys.items[i]);
	strings_free(&keys);
}

static bool has_identity(long keyring, const char *identity)
{
	return syscall(SYS_keyctl, KEYCTL_SEARCH, keyring, "psk", identity, 0L) > 0;
}

static int load_keys(const struct part *subsystem, enum tls_key_conflict conflict,
		     struct error *error)
{
	struct strings present;
	long keyring = read_keyring(&present);
	int result = keyring < 0 ? (int)keyring : 0;
	struct tls_key key;

	for (size_t i = 0; i < subsystem->tls_keys.count && !result; i++)
		if (!strings_contain(&present, subsystem->tls_keys.items[i]) &&
		    parse_key(subsystem->tls_keys.items[i], &key) &&
		    (conflict == TLS_KEYS_REPLACE || !has_identity(keyring, key.identity)) &&
		    syscall(SYS_add_key, "psk", key.identity, key.bytes, key.size, keyring) < 0)
			result = -errno;
	strings_free(&present);
	if (!result)
		return 0;
	return error_set(error, result, "cannot-load-keys",
			 "cannot put the TLS keys of %s into the keyring .nvme: %s",
			 subsystem->name,
			 result == -ENOKEY ? "this kernel has no such keyring" : strerror(-result));
}

int port_load_tls_keys(const struct target *target, const struct part *port,
		       enum tls_key_conflict conflict, struct error *error)
{
	if (!port_has_tls(port))
		return 0;
	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM) {
		int result;

		if (!subsystem->tls_keys.count || !strings_contain(&port->links, subsystem->name))
			continue;
		result = load_keys(subsystem, conflict, error);
		if (result)
			return result;
	}
	return 0;
}
