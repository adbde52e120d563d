/* SPDX-License-Identifier: MIT */
/* Which hosts are connected to the target. The kernel checks a host only when it connects. */
#pragma once

#include "fabric/export.h"
#include "trace/target_sockets.h"

struct connected_hosts {
	struct target_sockets sockets;
	/* If not, the sockets are every TCP connection from another node, with no names. */
	bool are_named;
	struct error why_unnamed;
};

/* Free `hosts->sockets.items` whatever the result. */
int connected_hosts_read(const struct target *live, struct connected_hosts *hosts,
			 struct error *error);
/* Whether a host may be on the open port whose name cannot be read; if so, `why` says why. */
bool port_may_hide_hosts(const struct connected_hosts *hosts, const struct part *port,
			 const char *nqn, struct error *why);
/* The first socket of the subsystem and, unless that is NULL, of the host. NULL if there is none.
 */
const struct target_socket *connected_hosts_find(const struct connected_hosts *hosts,
						 const char *nqn, const char *host);

/* Findings for hosts that are connected and could not connect again. */
void target_review_hosts(const struct target *live, struct plan *plan);
