/* SPDX-License-Identifier: MIT */
/* The index that spares the BPF program most steps of its search. */
#pragma once

#include "bpf/filter.h"

/* Call it once the listeners are all in the tables, with so many ranges of each family. */
void tables_add_index(struct filter_tables *tables, __u32 ipv4_count, __u32 ipv6_count);
