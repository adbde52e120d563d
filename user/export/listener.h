/* SPDX-License-Identifier: MIT */
/* The socket that Prometheus connects to. */
#pragma once

#include <stdint.h>

#include "util/address.h"

#define DEFAULT_EXPORT_PORT 10164

struct listen_address {
	struct in6_addr address; /* all zeros: every address of both families */
	uint16_t port;		 /* 0: any free port */
};

struct listen_address listen_default(void);
/* ADDRESS:PORT, ADDRESS, PORT for loopback, or :PORT for every address. */
int listen_parse(const char *text, struct listen_address *where, struct error *error);
bool listen_is_loopback(const struct listen_address *where);

/* Returns the socket, or a negative errno. */
int listen_open(struct listen_address where, struct address_text *authority, struct error *error);
