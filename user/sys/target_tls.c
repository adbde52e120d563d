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
/* Everything for its possessor. Its owner may view and read it, as tlshd must. */
#define ROOT_MAY_READ 0x3f030000L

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

const char *tls_key_identity(const char *key)
{
	return key + strcspn(key, " ") + (strchr(key, ' ') != NULL);
}

bool tls_key_is_for(const char *key, const char *host, const char *subsystem)
{
	struct tls_key parsed;

	return parse_key(key, &parsed) && (!host || !strcmp(parsed.host, host)) &&
	       (!subsystem || !strcmp(parsed.subsystem, subsystem));
}

bool tls_keys_have_host(const struct part *subsystem, const char *host)
{
	for (size_t i = 0; subsystem && i < subsystem->tls_keys.count; i++)
		if (tls_key_is_for(subsystem->tls_keys.items[i], host, subsystem->name))
			return true;
	return false;
}

void tls_keys_forget_host(struct part *subsystem, const char *host)
{
	struct strings *keys = &subsystem->tls_keys;

	for (size_t i = keys->count; i--;)
		if (tls_key_is_for(keys->items[i], host, NULL))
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

bool subsystem_requires_tls(const struct target *target, const char *nqn)
{
	FOR_EACH_PART(port, target, PART_PORT)
		if (strings_contain(&port->links, nqn) &&
		    (!port_has_tls(port) || !strcmp(part_get(port, "addr_treq"), "not required")))
			return false;
	return target_serves(target, nqn) && !target->lacks_tls;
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

	FOR_EACH_PART(port, live, PART_PORT)
		is_used |= port_has_tls(port) && port->links.count;
	live->lacks_tls = is_used && tls_is_missing();
	if (read_keyring(&live->keyring) < 0 && is_used && !live->lacks_tls)
		live->has_unread_settings = true;
	for (size_t i = 0; i < live->keyring.count; i++)
		add_to_subsystems(live, live->keyring.items[i]);
}

static int refuse_key(const char *key, long result, struct error *error)
{
	return error_set(error, (int)result, "cannot-load-keys",
			 "cannot change the TLS key '%s' in the kernel: %s", tls_key_identity(key),
			 result == -ENOKEY || result == -ENODEV ? "this kernel has no TLS for NVMe"
								: strerror((int)-result));
}

static long add_to(long keyring, const char *text)
{
	struct tls_key key;
	long serial;

	if (!parse_key(text, &key))
		return -EINVAL;
	serial = syscall(SYS_add_key, "psk", key.identity, key.bytes, key.size, keyring);
	return serial < 0 ? -errno : serial;
}

int tls_keyring_add(const char *key, struct error *error)
{
	const long keyring = possess_keyring();
	const long serial = keyring < 0 ? keyring : add_to(keyring, key);

	return serial < 0 ? refuse_key(key, serial, error) : 0;
}

/* The kernel's own search would also find an identity that only begins with this one. */
int tls_keyring_remove(const char *key, struct error *error)
{
	const long keyring = possess_keyring();
	FILE *listing = keyring < 0 ? NULL : fopen(LISTING, "re");
	struct listed_key listed;
	int result = 0;

	if (!listing)
		return refuse_key(key, keyring < 0 ? keyring : -errno, error);
	while (!result && next_listed(listing, &listed))
		if (!strcmp(listed.description, tls_key_identity(key)) &&
		    syscall(SYS_keyctl, KEYCTL_UNLINK, listed.serial, keyring) && errno != ENOENT)
			result = refuse_key(key, -errno, error);
	fclose(listing);
	return result;
}

long tls_key_hold(const char *key, struct error *error)
{
	long serial = add_to(KEY_SPEC_PROCESS_KEYRING, key);

	if (serial > 0 && syscall(SYS_keyctl, KEYCTL_SETPERM, serial, ROOT_MAY_READ))
		serial = -errno;
	return serial < 0 ? refuse_key(key, serial, error) : serial;
}

/* The description is "TYPE;UID;GID;PERMISSIONS;IDENTITY". */
bool tls_key_has_serial(const char *key, long serial)
{
	char description[1024] = "";

	return syscall(SYS_keyctl, KEYCTL_DESCRIBE, serial, description, sizeof(description) - 1) >
		       0 &&
	       g_str_has_suffix(description, path_of(";%s", tls_key_identity(key)).text);
}
