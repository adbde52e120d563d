/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

#include <linux/types.h>

#include "store.h"

/* 131,072 ways in 3 MiB. Sets begin to fill at about 20,000 bios in flight over all arrays. */
#define BIO_SET_BITS 14

struct bio_start {
	__u64 start_ns;
	__u32 bytes; /* splitting shrinks the bio's own size */
	__u8 op;
	__u8 has_reached_member; /* kept by the mirror collector */
};

struct bio_set {
	__u64 bios[SET_WAYS];
	struct bio_start starts[SET_WAYS];
};
