/* SPDX-License-Identifier: MIT */
/*
 * Takes things out of the live and the saved target. Each function adds its steps, refuses the plan
 * if a connected host would lose something, and leaves `targets` as they will be afterwards.
 */
#pragma once

#include "fabric/target_hosts.h"

struct remover {
	struct targets *targets;
	struct connected_hosts hosts;
	bool may_cut;
	struct plan *plan;
};

/* Fails the plan if the connections cannot be read. Call remover_close() either way. */
void remover_open(struct remover *remover, struct targets *targets, bool may_cut,
		  struct plan *plan);
/* Also drops the saved ports and hosts that no subsystem has any more. */
void remover_close(struct remover *remover);

/* -EBUSY if the host is connected to the subsystem on that port, or may be. NULL matches any. */
int remover_check_unused(const struct remover *remover, const char *nqn, const char *host,
			 const struct part *port, struct error *why);
/* Refuses the plan for that, unless it may cut. */
void remover_guard(struct remover *remover, const char *nqn, const char *host,
		   const struct part *port);
/* Ends all the subsystem's connections on the ports where hosts' names cannot be read. */
void remover_reset_hidden(struct remover *remover, const char *nqn);

/* These return whether there was any such thing. */
bool remove_subsystem(struct remover *remover, const char *nqn);
bool remove_namespace(struct remover *remover, const char *nqn, const char *nsid);
bool remove_host(struct remover *remover, const char *nqn, const char *host);
/* Removes the host's TLS keys for the subsystem, except those `kept`. Either may be NULL. */
bool remove_tls_keys(struct remover *remover, const char *nqn, const char *host,
		     const struct strings *kept);
/* For a live port. It goes with its last subsystem, if it is saved or with `removes_port`. */
void remove_from_port(struct remover *remover, struct part *port, const char *nqn,
		      bool removes_port);

/* These two have no guard. Each adds the steps, and takes the link or the part out of `live`. */
void plan_unlink(struct plan *plan, struct part *part, const char *link);
void plan_remove_part(struct plan *plan, struct target *live, struct part *part);
/*
 * Adds a step that closes the host's connections, or without `may_close` fails if it has any. With
 * `nqn`, only those to that subsystem count, and only if it no longer admits the host.
 */
void plan_cut(struct plan *plan, const char *nqn, const char *host, bool may_close);
