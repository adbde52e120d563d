// SPDX-License-Identifier: MIT
/* The NVMe/TCP transport specification's derivation, for an identity of version 1. */
#include "fabric/psk.h"

#include <glib.h>
#include <string.h>

#define MAX_HASH_BYTES 48

struct hash {
	uint8_t bytes[MAX_HASH_BYTES];
	gsize size;
};

/* `number` is 1 for SHA-256, and 2 for SHA-384. */
static struct hash hmac(unsigned int number, const uint8_t *key, size_t key_size, const void *data,
			size_t size)
{
	g_autoptr(GHmac) state =
		g_hmac_new(number == 1 ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA384, key, key_size);
	struct hash result = { .size = MAX_HASH_BYTES };

	g_hmac_update(state, data, (gssize)size);
	g_hmac_get_digest(state, result.bytes, &result.size);
	return result;
}

static void append_field(GString *info, const char *text, enum psk_labels labels)
{
	if (labels == PSK_STANDARD)
		g_string_append_c(info, (char)strlen(text));
	g_string_append(info, text);
}

/* HKDF-Extract with no salt, and then HKDF-Expand-Label (RFC 8446, 7.1) to the key's own size. */
static struct key_bytes expand(unsigned int number, const struct key_bytes *key, const char *label,
			       const char *context, enum psk_labels labels)
{
	const struct hash secret = hmac(number, (const uint8_t *)"", 1, key->bytes, key->size);
	const char size[] = { 0, (char)key->size, 0 };
	struct key_bytes result = { .size = 0 };
	struct hash block = { .size = 0 };

	for (char counter = 1; result.size < key->size; counter++) {
		g_autoptr(GString) info = g_string_new_len((char *)block.bytes, (gssize)block.size);

		g_string_append_len(info, labels == PSK_STANDARD ? size : size + 1, 2);
		append_field(info, label, labels);
		append_field(info, context, labels);
		g_string_append_c(info, counter);
		block = hmac(number, secret.bytes, secret.size, info->str, info->len);
		memcpy(result.bytes + result.size, block.bytes,
		       MIN(block.size, key->size - result.size));
		result.size = MIN(result.size + block.size, key->size);
	}
	return result;
}

struct path psk_derive(const char *configured, const char *host, const char *subsystem,
		       enum psk_labels labels)
{
	const struct path names = path_of("%s %s NVMe-over-Fabrics", host, subsystem);
	struct key_bytes key = { .size = 0 };
	g_autofree char *digest = NULL;
	struct path text = { "" };
	unsigned int cipher;
	struct hash hash;

	key_decode(configured, KEY_TLS, &key);
	cipher = key.size == 32 ? 1 : 2;
	if (key.hash)
		key = expand(key.hash, &key, "tls13 HostNQN", host, labels);
	hash = hmac(cipher, key.bytes, key.size, names.text, strlen(names.text));
	digest = g_base64_encode(hash.bytes, hash.size);
	key = expand(cipher, &key, "tls13 nvme-tls-psk", path_of("%02u %s", cipher, digest).text,
		     labels);
	for (size_t i = 0; i < key.size; i++)
		WRITE(text.text, "%02x", key.bytes[i]);
	WRITE(text.text, " NVMe1R%02u %s %s %s", cipher, host, subsystem, digest);
	return text;
}
