/* SPDX-License-Identifier: MIT */
/* One request to the kernel over netlink, and its replies. */
#pragma once

#include <netlink/msg.h>
#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

#define NETLINK_DUMP_TRIES 20

struct netlink_request {
	int protocol, type;
	bool is_dump;
	void *body;
	size_t size;
	/* Called for each reply, if not NULL. A negative errno ends the request. */
	int (*take)(struct nlmsghdr *reply, void *context);
	void *context;
	struct error *reason; /* if not NULL, it gets the kernel's message with a refusal */
};

/* Returns 0 or a negative errno, which is -EAGAIN if the list changed during a dump. */
int netlink_ask(const struct netlink_request *request);
