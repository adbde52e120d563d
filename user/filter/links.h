/* SPDX-License-Identifier: MIT */
/* Attaches the program to interfaces, through pinned bpf_links. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "filter/pins.h"
#include "sys/nic.h"
#include "util/text.h"

struct link {
	struct nic nic;
	bool is_generic;
	int fd; /* -1 while it is only planned */
	/* These are set only in a planned link. */
	char driver[32]; /* for a bond, its first member's */
	bool has_mixed_drivers;
};

struct links {
	struct link *items;
	size_t count;
};

/* Opens the pinned links whose interface still exists. Call links_close() whatever the result. */
int links_open(struct links *links, const struct pins *pins, const struct nics *nics,
	       struct error *error);
/* Closing a link that was never pinned detaches it. */
void links_close(struct links *links);
const struct link *links_find(const struct links *links, uint32_t index);

/* Adds an interface to `plan` unless it has the filter. Refuses what is sure to fail. */
int links_plan(struct links *plan, const struct links *existing, const struct nics *nics,
	       const char *name, bool is_generic, struct error *error);
/* Attaches to all of the planned interfaces, or to none. */
int links_attach(struct links *plan, const struct pins *pins, int program, struct error *error);
/* A link that fails is removed from `plan`, and the reason is added to `refusals`. */
void links_attach_each(struct links *plan, const struct pins *pins, int program,
		       struct strings *refusals);

/* Returns a descriptor of the link's program. */
int link_get_program(const struct link *link, struct error *error);
/* A negative `program` matches no link. */
bool links_all_have(const struct links *links, int program);
/* Gives every link this program. Some drivers, such as bnxt, reset the link for that. */
int links_upgrade(const struct links *links, int program, struct error *error);

int link_detach(const struct link *link, const struct pins *pins, struct error *error);
