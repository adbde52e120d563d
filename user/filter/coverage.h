/* SPDX-License-Identifier: MIT */
/* Whether the filter is in front of one listening port, for the commands that open ports. */
#pragma once

#include "filter/bypass.h"

/* It points into itself, so it must not be copied. */
struct filter_coverage {
	struct running running;
	struct saved saved;
	struct network network;
};

/* Holds the filter's lock for reading. Call coverage_close() whatever the result. */
int coverage_open(struct filter_coverage *coverage, const struct filter_places *places,
		  struct error *error);
void coverage_close(struct filter_coverage *coverage);

/* Adds the interfaces through which the port can be reached without the filter. */
void coverage_find_bypasses(const struct filter_coverage *coverage, const struct endpoint *port,
			    struct bypasses *list);

/*
 * -EAGAIN while the saved filter enforces on this port and is missing from one of the port's own
 * interfaces. Any other error means that the check could not be made.
 */
int coverage_check_port(const struct filter_places *places, const struct endpoint *port,
			struct error *error);
/* The same for a network that has been read, and a port that the saved filter enforces on. */
int coverage_check_interfaces(const struct network *network, const struct endpoint *port,
			      struct error *error);
/* Whether the filter that a boot restores enforces on the port. */
int coverage_is_saved(const char *state_dir, const struct endpoint *port, bool *is_enforced,
		      struct error *error);
