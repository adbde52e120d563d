// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The programs of block.bpf.c, which here also report slow requests. A fast request then costs one
 * comparison more, and no second probe. It is a separate object so that other traces need neither
 * the ring nor the NVMe module's BTF.
 */
#define REPORTS_SLOW_REQUESTS
#include "slow.bpf.h"

#include "block.bpf.c" // NOLINT(bugprone-suspicious-include)
