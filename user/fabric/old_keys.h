/* SPDX-License-Identifier: MIT */
/*
 * The connections that were made before their host's key changed. The kernel does not tell which
 * key a connection has proved, so they are stored before the key is written.
 */
#pragma once

#include "fabric/target_hosts.h"

#define OLD_KEYS "fabric-old-keys.json"

struct old_keys {
	struct strings hosts;	    /* any of their connections may have an old key */
	struct strings connections; /* "HOST_NQN tcp/ADDRESS:PORT" */
};

/* Empty if there is no file. Call old_keys_free() whatever the result. */
int old_keys_read(const char *state_dir, struct old_keys *old, struct error *error);
void old_keys_free(struct old_keys *old);
/* Adds the step that stores them, or that removes the file. It is never undone. */
void old_keys_plan_write(const char *state_dir, const struct old_keys *old, struct plan *plan);

/* Adds the host's present connections to the subsystem, and drops those that have ended. */
void old_keys_add_connections(struct old_keys *old, const struct connected_hosts *hosts,
			      const char *nqn, const char *host);
void old_keys_forget(struct old_keys *old, const char *host);
/* Whether the host has such a connection, or may have. */
bool old_keys_have_host(const struct old_keys *old, const struct connected_hosts *hosts,
			const char *host);
/* Warns of each host that has such a connection. */
void old_keys_review(const char *state_dir, const struct connected_hosts *hosts, struct plan *plan);
