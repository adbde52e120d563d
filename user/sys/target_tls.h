/* SPDX-License-Identifier: MIT */
/* The target's TLS pre-shared keys. They are in the kernel's keyring ".nvme", not in configfs. */
#pragma once

#include "sys/target.h"

/* A key is one text: its bytes in hex, a space, and its identity, "NVMe0R01 HOST SUBSYSTEM...". */
bool tls_key_is_valid(const char *key);
/* Removes a host's keys from a subsystem's. */
void tls_keys_forget_host(struct part *subsystem, const char *host);

/*
 * Some kernels without TLS accept addr_tsas = tls1.3, and do not encrypt. They are recognized by
 * the missing keyring.
 */
bool tls_is_missing(void);
bool port_has_tls(const struct part *port);
bool target_serves_over_tls(const struct target *target, const char *nqn);

/*
 * Gives each live subsystem that is served over TLS the keys of the hosts that it admits, also
 * those for discovery. Keys that expire are left out. A failure sets `has_unread_settings`.
 */
void target_read_tls_keys(struct target *live);

/* What to do when the keyring has a different key under a saved key's identity. */
enum tls_key_conflict {
	TLS_KEYS_KEEP,
	TLS_KEYS_REPLACE,
};

/* If it is a TLS port: puts the keys that `target` has for its subsystems into the keyring. */
int port_load_tls_keys(const struct target *target, const struct part *port,
		       enum tls_key_conflict conflict, struct error *error);
