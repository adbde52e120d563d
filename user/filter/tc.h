/* SPDX-License-Identifier: MIT */
/*
 * Puts the program first at an interface's tc ingress. A descriptor keeps it there, so that it ends
 * with its pin, as an XDP link does.
 *
 * With tcx, from Linux 6.6, that descriptor is a link. A classic tc filter has none and would stay
 * for ever. So that filter is a small program that calls the real one through a program array, and
 * the descriptor is the array: the kernel empties it when its last pin and descriptor are gone.
 */
#pragma once

#include "sys/nic.h"

#define LINK_TYPE_TCX 11 /* older headers lack it */

/* What runs at an interface's ingress. */
struct tc_chain {
	uint32_t filter; /* the id of the first nvmescope filter, or 0 */
	uint32_t before; /* how many programs and tc filters run before that */
};

/* With a `wanted` other than 0, it finds only the filter with that id. */
int tc_read(const struct nic *nic, uint32_t wanted, struct tc_chain *chain, struct error *error);

/* These two return the descriptor. The first uses tcx if the kernel has it. */
int tc_attach(const struct nic *nic, int program, struct error *error);
int tc_attach_classic(const struct nic *nic, int program, struct error *error);

/* The id of the program in a classic filter's array, or 0. */
uint32_t tc_classic_program(int array);
/* Whether a filter in any network namespace still calls it. True if that cannot be told. */
bool tc_classic_is_called(int array);
int tc_classic_set_program(int array, int program);
/* Moves the filter in front of the interface's other filters. */
int tc_classic_put_first(const struct nic *nic, int array, struct error *error);
int tc_classic_detach(const struct nic *nic, int array);
