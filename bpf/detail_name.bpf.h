/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Copies a new row's names out of the kernel: their owner may be gone before user space looks. */
#pragma once

#include "detail_maps.bpf.h"

#include <bpf/bpf_core_read.h>

#define MAX_CGROUP_DEPTH 32

struct kernfs_node___named {
	const char *name;
} __attribute__((preserve_access_index));

/* Kernel addresses, as numbers so that a global function can take them. 0 where there is none. */
struct name_sources {
	__u64 blkg, cgroup;
	__u64 task, file;
	__u64 subsystem_nqn;
	__u64 host_nqn;
};

static __always_inline const struct cgroup_subsys_state *css_of(const struct name_sources *sources)
{
	const struct blkcg_gq *group = (const struct blkcg_gq *)sources->blkg;

	if (!bpf_core_type_exists(struct blkcg_gq) || !group)
		return (const void *)(sources->cgroup + bpf_core_field_offset(struct cgroup, self));
	return (const void *)((const char *)BPF_CORE_READ(group, blkcg) +
			      bpf_core_field_offset(struct blkcg, css));
}

static __always_inline void copy_cgroup_path(struct path_names *path,
					     const struct cgroup_subsys_state *css)
{
	__u64 used = 0;

	path->is_whole = false;
	for (__u32 depth = 0; depth < MAX_CGROUP_DEPTH; depth++) {
		const struct cgroup_subsys_state *parent = BPF_CORE_READ(css, parent);
		const struct kernfs_node___named *node =
			(const void *)BPF_CORE_READ(css, cgroup, kn);
		const char *name = BPF_CORE_READ(node, name);
		long size;

		if (!parent) {
			path->bytes = (__u32)used;
			path->is_whole = true;
			return;
		}
		barrier_var(used); /* or clang checks a copy, and the verifier loses the bound */
		if (used > sizeof(path->text) - NAME_BYTES)
			return;
		size = bpf_probe_read_kernel_str(path->text + used, NAME_BYTES, name);
		if (size <= 0)
			return;
		used += (__u64)size;
		css = parent;
	}
}

static __always_inline void copy_names(__u32 row, const struct name_sources *sources)
{
	union detail_name *name = bpf_map_lookup_elem(&detail_names, &row);

	/* User space then finds a cgroup by its id. */
	if (layout.is_locked_down || !name)
		return;
	if (is_on(STAGE_TARGET) && sources->subsystem_nqn) {
		bpf_probe_read_kernel_str(name->subsystem, NAME_BYTES,
					  (const void *)sources->subsystem_nqn);
		bpf_probe_read_kernel_str(name->host, NAME_BYTES, (const void *)sources->host_nqn);
	} else if (is_on(FEATURE_BY_CGROUP) && (sources->blkg || sources->cgroup)) {
		copy_cgroup_path(&name->cgroup, css_of(sources));
	}
}
