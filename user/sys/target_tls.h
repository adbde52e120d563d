/* SPDX-License-Identifier: MIT */
/* The target's TLS pre-shared keys. They are in the kernel's keyring ".nvme", not in configfs. */
#pragma once

#include "sys/target.h"

/* A key is one text: its bytes in hex, a space, and its identity, "NVMe0R01 HOST SUBSYSTEM...". */
bool tls_key_is_valid(const char *key);
const char *tls_key_identity(const char *key);
/* Whether its identity has these NQNs. NULL matches any. */
bool tls_key_is_for(const char *key, const char *host, const char *subsystem);
bool tls_keys_have_host(const struct part *subsystem, const char *host);
/* Removes a host's keys from a subsystem's. */
void tls_keys_forget_host(struct part *subsystem, const char *host);

/*
 * Some kernels without TLS accept addr_tsas = tls1.3, and do not encrypt. They are recognized by
 * the missing keyring.
 */
bool tls_is_missing(void);
bool port_has_tls(const struct part *port);
bool target_serves_over_tls(const struct target *target, const char *nqn);
/* Whether the subsystem is on a port, and each of its ports refuses a host without TLS. */
bool subsystem_requires_tls(const struct target *target, const char *nqn);

/*
 * Reads the keyring, and gives each live subsystem that is served over TLS the keys of the hosts
 * that it admits, also those for discovery. Keys that expire are left out. A failure sets
 * `has_unread_settings`.
 */
void target_read_tls_keys(struct target *live);

/* These change the target's keyring. Connections that were made with a key outlast it. */
int tls_keyring_add(const char *key, struct error *error);
int tls_keyring_remove(const char *key, struct error *error);

/*
 * For an initiator: returns the serial of a key that this node's own target does not accept. It
 * lasts as long as this process, or a controller that has it.
 */
long tls_key_hold(const char *key, struct error *error);
/* Whether the key with that serial has the identity of `key`. */
bool tls_key_has_serial(const char *key, long serial);
