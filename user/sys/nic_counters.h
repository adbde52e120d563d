/* SPDX-License-Identifier: MIT */
/*
 * Drops and pause frames of the NICs below some interfaces. The kernel reads them under a lock that
 * a NIC's reset holds for seconds, so a helper process asks, and its answer is taken later.
 */
#pragma once

#include <glib.h>
#include <netlink/msg.h>

#include "model/tcp.h"
#include "util/worker.h"

#define MAX_WATCHED_INTERFACES 64

struct watched_interface {
	uint32_t network_namespace, index;
	char name[IF_NAMESIZE];
};

/* All zeros at first. */
struct nic_watch {
	struct worker helper;
	bool is_waiting;
	struct tcp_nic *nics; /* from the last answer, with the drivers' own totals */
	size_t count;
};

/* Does nothing while an answer is outstanding. */
void nic_watch_ask(struct nic_watch *watch, const struct watched_interface *interfaces,
		   size_t count);
/* Takes the answer if it comes within that time. */
void nic_watch_collect(struct nic_watch *watch, int limit_ms);
void nic_watch_close(struct nic_watch *watch);

/* These add what a reply to RTM_GETSTATS, or to ethtool's PAUSE_GET, has. `nic` is a tcp_nic. */
int nic_take_link_counts(struct nlmsghdr *reply, void *nic);
int nic_take_pause_counts(struct nlmsghdr *reply, void *nic);
