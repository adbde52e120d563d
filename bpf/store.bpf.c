// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* No programs: this object owns the shared maps, so that any other can come and go. */
#include "store.bpf.h"
#include "detail_maps.bpf.h"
#include "submit.bpf.h"
