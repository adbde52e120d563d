/* SPDX-License-Identifier: MIT */
/* The keys by which the target authenticates its hosts. */
#pragma once

#include "fabric/removal.h"

/* What --cut must end once the new keys are in force. */
struct key_cuts {
	struct strings hosts;
	struct strings subsystems; /* for their ports on which hosts' names cannot be read */
};

/* Gives the hosts of the request's subsystem in `wanted` the keys from the request's files. */
void keys_describe(const struct export_request *request, struct target *wanted, struct plan *plan);
/*
 * Guards the connected hosts whose keys `wanted` replaces, and removes the TLS keys that it
 * replaces. Call it before export_plan(). With --cut, `cuts` also gets the hosts that an
 * earlier run has left connected with an old key.
 */
void keys_plan_changes(struct remover *remover, const struct target *wanted, bool may_rekey,
		       struct key_cuts *cuts);
/* After export_plan(): makes those hosts connect again and prove their new keys. Frees `cuts`. */
void keys_plan_cuts(struct targets *targets, struct key_cuts *cuts, struct plan *plan);
/* Once those cuts have succeeded: stores that the hosts have no connection with an old key. */
void keys_plan_after_cuts(const char *state_dir, const struct target *wanted, struct plan *plan);

/* What to do when the keyring has a different key under a key's identity. */
enum tls_key_conflict {
	TLS_KEYS_KEEP,
	TLS_KEYS_REPLACE,
};

/* Adds the steps that load the keys that `from` has for the subsystems on the TLS ports of
 * `wanted`. */
void keys_plan_loading(const struct target *wanted, const struct target *from,
		       const struct target *live, enum tls_key_conflict conflict,
		       struct plan *plan);

enum authentication {
	AUTHENTICATION_NONE,
	AUTHENTICATION_UNKNOWN, /* only root can read the keys */
	AUTHENTICATION_DHCHAP,
	AUTHENTICATION_MUTUAL,
	AUTHENTICATION_TLS,
};

/* What an admitted host must prove on the weakest of the subsystem's ports. */
enum authentication host_authentication(const struct target *target, const struct part *subsystem,
					const char *host);
const char *authentication_name(enum authentication authentication);
/* Warns of the hosts without a key where others have one. */
void keys_review(const struct target *target, struct plan *plan);
/* Warns unless the daemon that makes the kernel's TLS handshakes is running. */
void keys_review_tlshd(struct plan *plan);
