/* SPDX-License-Identifier: MIT */
/* The interfaces through which a protected port can be reached without passing the filter. */
#pragma once

#include "filter/running.h"
#include "filter/saved.h"
#include "sys/connections.h"
#include "sys/routes.h"

/* An interface gets the first reason that applies. JSON and metrics use the names: keep them. */
enum bypass_reason {
	BYPASS_NOT_FIRST,   /* it has the filter at tc ingress, behind another program */
	BYPASS_SAVED,	    /* it is saved for boot */
	BYPASS_BOND_MEMBER, /* another member of its bond has the filter, or is saved */
	BYPASS_TUNNEL,
	BYPASS_ON_PATH,		/* it, or an interface above it, has the port's address or subnet */
	BYPASS_OTHER_INTERFACE, /* Linux accepts any local address on any interface */
	BYPASS_REASONS
};

extern const char *const bypass_reason_names[BYPASS_REASONS];

struct bypass {
	char name[IF_NAMESIZE];
	enum bypass_reason reason;
	bool is_direct; /* the port's own traffic is expected there */
	bool is_absent; /* it is saved, and does not exist */
	bool needs_tc;
};

struct bypasses {
	struct bypass *items;
	size_t count;
};

/* The input of the search. The pointers are borrowed. */
struct network {
	const struct nics *nics;
	const struct links *links;
	const struct links *planned; /* counted as attached; may be NULL */
	const struct saved *saved;
	struct local_addresses addresses;
	struct listening_sockets sockets;
	bool vrfs_share_listeners; /* net.ipv4.tcp_l3mdev_accept */
};

/* Call network_free() whatever the result. */
int network_read(struct network *network, const struct running *running, const struct saved *saved,
		 struct error *error);
void network_free(struct network *network);
/* False if the port is for any address, or if no external interface has its address. */
bool network_has_interface_for(const struct network *network, const struct endpoint *port);

/* These functions add to the list. An interface is listed only once. */
void bypasses_of_port(const struct network *network, const struct endpoint *port,
		      struct bypasses *list);
/* Covers every port of the policy, adds each saved interface that lacks the filter, and sorts. */
void bypasses_of_policy(const struct network *network, const struct policy *policy,
			struct bypasses *list);
/* Adds only the interfaces that this peer would use if it connected again. */
void bypasses_of_connection(const struct network *network, const struct connection *connection,
			    struct bypasses *list);
void bypasses_free(struct bypasses *list);

/* One line, which begins with the interface's name and ends with what to do. */
struct error bypass_describe(const struct bypass *bypass);
/* "a, b, c and 21 more" */
void bypasses_summarize(const struct bypasses *list, char *to, size_t size);
