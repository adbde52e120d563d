/* SPDX-License-Identifier: MIT */
/* Attaches the program to interfaces, through pinned descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "filter/hook.h"
#include "filter/pins.h"
#include "filter/program.h"
#include "sys/nic.h"
#include "util/text.h"

struct link {
	struct nic nic;
	enum filter_hook hook;
	int fd;		    /* -1 while it is only planned */
	bool is_classic_tc; /* `fd` is not a bpf_link: see tc.h */
	uint32_t program_id;
	uint32_t programs_before; /* at tc ingress. They can keep frames from it. */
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

enum program_kind link_program_kind(const struct link *link);
/* The first link that runs this kind of program, or NULL. */
const struct link *links_find_kind(const struct links *links, enum program_kind kind);

/* In these, `programs` has a descriptor for each kind that the links need. */

/* Attaches to all of the planned interfaces, or to none. */
int links_attach(struct links *plan, const struct pins *pins, const int programs[PROGRAM_KINDS],
		 struct error *error);
/* A link that fails is removed from `plan`, and the reason is added to `refusals`. */
void links_attach_each(struct links *plan, const struct pins *pins,
		       const int programs[PROGRAM_KINDS], struct strings *refusals);
/* A negative descriptor matches no link. */
bool links_all_have(const struct links *links, const int programs[PROGRAM_KINDS]);
/* Gives every link its program. Some drivers, such as bnxt, reset the link for that. */
int links_upgrade(struct links *links, const int programs[PROGRAM_KINDS], struct error *error);

bool links_are_first(const struct links *links);
/* Moves each link in front of the other programs at its tc ingress. */
int links_put_first(struct links *links, const struct pins *pins, struct error *error);

void links_add(struct links *links, struct link link);
/* Returns a descriptor of the link's program. */
int link_get_program(const struct link *link, struct error *error);
int link_detach(const struct link *link, const struct pins *pins, struct error *error);
