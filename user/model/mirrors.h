/* SPDX-License-Identifier: MIT */
/* The mirror collector's rows, gathered by member. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/snapshot.h"

struct mirror_member {
	const struct row_key *key; /* the array, with the member as its owner */
	uint64_t reads, read_bytes;
	uint64_t array_reads;	     /* of all the array's members */
	uint64_t writes;	     /* that had another copy */
	const struct histogram *lag; /* one sample per write that it finished last */
};

/* Sorted by array and member. They point into the snapshot; the caller frees the list. */
void mirrors_list(const struct snapshot *snapshot, struct mirror_member **members, size_t *count);
