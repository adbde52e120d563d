// SPDX-License-Identifier: MIT
#include "trace/holders.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "holder.skel.h"
#include "model/names.h"
#include "trace/kernel.h"

static struct holder_bpf *attach(const struct store *store)
{
	struct holder_bpf *bpf = holder_bpf__open();

	if (bpf && !kernel_share_maps(store_object(store), bpf->obj) && !holder_bpf__load(bpf) &&
	    !holder_bpf__attach(bpf))
		return bpf;
	holder_bpf__destroy(bpf);
	return NULL;
}

void holders_update(struct holders *holders, const struct host *host,
		    const struct traced_disks *traced)
{
	const uint32_t unused = 0;

	if (!traced->selection->names.count || !(traced->features & REQUEST_STAGES))
		return;
	for (size_t i = 0; i < host->disk_count; i++) {
		const struct disk *disk = host->disks[i];

		if ((disk->kind != DISK_MD && !disk->members.count) ||
		    !selection_has(traced->selection, host, disk))
			continue;
		if (!holders->was_tried)
			holders->bpf = attach(traced->store);
		holders->was_tried = true;
		if (holders->bpf)
			bpf_map_update_elem(bpf_map__fd(holders->bpf->maps.holders),
					    &disk->state.diskseq, &unused, BPF_ANY);
	}
}

uint64_t holders_members_added(const struct holders *holders)
{
	return holders->bpf ? __atomic_load_n(&holders->bpf->bss->members_added, __ATOMIC_ACQUIRE)
			    : 0;
}

void holders_close(struct holders *holders)
{
	holder_bpf__destroy(holders->bpf);
	*holders = (struct holders){ 0 };
}
