/* SPDX-License-Identifier: MIT */
/* The program on interfaces, through pinned bpf_links. */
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
	/* Only of one that is planned. */
	char driver[32]; /* for a bond, its first member's */
	bool has_unlike_members;
};

struct links {
	struct link *items;
	size_t count;
};

/* The pinned ones whose interface still exists. Call links_close() whatever the result. */
int links_open(struct links *links, const struct pins *pins, const struct nics *nics,
	       struct error *error);
/* Those that were never pinned come off their interfaces. */
void links_close(struct links *links);
const struct link *links_find(const struct links *links, uint32_t index);

/* Adds an interface to `plan` unless it has the filter. Refuses what is sure to fail. */
int links_plan(struct links *plan, const struct links *existing, const struct nics *nics,
	       const char *name, bool is_generic, struct error *error);
/* All or nothing. */
int links_attach(struct links *plan, const struct pins *pins, int program, struct error *error);
/* One that fails leaves `plan`, and adds the reason to `refusals`. */
void links_attach_each(struct links *plan, const struct pins *pins, int program,
		       struct strings *refusals);

/* Returns a descriptor of the program on it. */
int link_get_program(const struct link *link, struct error *error);
/* A negative descriptor is a program that no link has. */
bool links_all_have(const struct links *links, int program);
/* Gives every link this program. Some drivers, such as bnxt, reset the link for that. */
int links_upgrade(const struct links *links, int program, struct error *error);

int link_detach(const struct link *link, const struct pins *pins, struct error *error);
