/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* The NVMe driver's part of a request. */
#pragma once

#include "modules.h"
#include "store.bpf.h"

/* Type and code, without the bits that say whether and when to retry. */
#define NVME_STATUS_MASK 0x7ff

static __always_inline const struct nvme_request *nvme_part(__u64 request_address)
{
	return (const struct nvme_request *)(request_address + bpf_core_type_size(struct request));
}

static __always_inline __u16 nvme_status(const struct nvme_request *request)
{
	return BPF_CORE_READ(request, status) & NVME_STATUS_MASK;
}
