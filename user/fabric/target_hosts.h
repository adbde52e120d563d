/* SPDX-License-Identifier: MIT */
/* Which hosts are connected to the target. The kernel checks a host only when it connects. */
#pragma once

#include "fabric/export.h"
#include "trace/target_sockets.h"

struct connected_hosts {
	struct target_sockets sockets;
	/* If false, `sockets` has every TCP connection from another node, without NQNs. */
	bool are_named;
	struct error why_unnamed;
};

/* Free `hosts->sockets.items` whatever the result. */
int connected_hosts_read(const struct target *live, struct connected_hosts *hosts,
			 struct error *error);
/* Whether the open port may have a host whose NQN cannot be read. If so, `why` has the reason. */
bool port_may_hide_hosts(const struct connected_hosts *hosts, const struct part *port,
			 const char *nqn, struct error *why);
/* The host's first socket to the subsystem, or NULL. If `host` is NULL, any host matches. */
const struct target_socket *connected_hosts_find(const struct connected_hosts *hosts,
						 const char *nqn, const char *host);

/* Adds findings for hosts that are connected but would be refused if they reconnected. */
void target_review_hosts(const struct targets *targets, struct plan *plan);
