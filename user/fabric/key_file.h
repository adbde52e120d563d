/* SPDX-License-Identifier: MIT */
/* Files of DH-HMAC-CHAP or TLS keys. No error quotes anything from such a file. */
#pragma once

#include "plan/plan.h"

#define KEY_TEXT_SIZE 128
#define DHCHAP_PREFIX "DHHC-1:"
#define TLS_PREFIX "NVMeTLSkey-1:"

enum key_kind {
	KEY_DHCHAP,	 /* the host proves that it has it */
	KEY_DHCHAP_CTRL, /* the target does */
	KEY_TLS,
	KEY_KINDS,
};

/* What a key's text holds. */
struct key_bytes {
	unsigned int hash; /* how the key is bound to an NQN: 0 for not at all, 1 for SHA-256... */
	size_t size;
	uint8_t bytes[64];
};

/* Returns NULL, or the end of a sentence that says why the text is no such key. */
const char *key_decode(const char *text, enum key_kind kind, struct key_bytes *key);

/* It has one key alone, or lines of a host's NQN and its key. Instead of a key, "none" will do. */
struct key_file {
	const char *path;
	struct strings hosts; /* a key that stands alone has the host "" */
	struct strings keys;  /* "" for none */
};

/* Call key_file_free() whatever the result. */
int key_file_read(const char *path, enum key_kind kind, struct key_file *file, struct error *error);
void key_file_free(struct key_file *file);
/* `is_only_host` says that a key that stands alone is this host's. NULL after an error. */
const char *key_file_find(const struct key_file *file, const char *host, bool is_only_host,
			  struct error *error);
/* Warns if every user can read the file. */
void key_file_review(const char *path, struct plan *plan);
