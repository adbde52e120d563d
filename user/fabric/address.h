/* SPDX-License-Identifier: MIT */
/* A target's address, as a user writes it and as the kernel takes it. */
#pragma once

#include <net/if.h>

#include "sys/target.h"

struct fabric_address {
	struct endpoint endpoint;
	char zone[IF_NAMESIZE]; /* the interface of a link-local address; otherwise empty */
};

/* Parses ADDRESS, ADDRESS:PORT or [ADDRESS]:PORT. A link-local ADDRESS ends with %INTERFACE. */
int fabric_address_parse(const char *text, struct fabric_address *address, struct error *error);
/* "fe80::1%eth2" */
struct path fabric_address_host(const struct fabric_address *address);
/* "[fe80::1%eth2]:4420", which fabric_address_parse() reads. */
struct path fabric_address_format(const struct fabric_address *address);
/* An interface's name equals its number. */
bool fabric_address_is(const struct fabric_address *address, const struct endpoint *endpoint,
		       const char *zone);
