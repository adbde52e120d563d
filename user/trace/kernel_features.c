// SPDX-License-Identifier: MIT
#include "trace/kernel_features.h"

#include <bpf/btf.h>
#include <glib.h>
#include <stdint.h>
#include <string.h>

/* 0 if there is none. */
static int find(const struct btf *btf, const char *name, uint32_t kind)
{
	const int id = btf ? btf__find_by_name_kind(btf, name, kind) : 0;

	return MAX(id, 0);
}

static bool has_member(const struct btf *btf, const char *structure, const char *member)
{
	const int id = find(btf, structure, BTF_KIND_STRUCT);
	const struct btf_type *type = id ? btf__type_by_id(btf, (uint32_t)id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), member))
			return true;
	return false;
}

/*
 * Tracepoints became preemptible when they moved to SRCU-fast. Up to 6.12 they had an SRCU domain
 * too, but SRCU-fast and its `srcu_ctr` did not exist. `active` is the guard for each CPU.
 */
static bool skips_after_preemption(const struct btf *btf)
{
	return find(btf, "srcu_ctr", BTF_KIND_STRUCT) &&
	       find(btf, "tracepoint_srcu_srcu_data", BTF_KIND_VAR) &&
	       has_member(btf, "bpf_prog", "active");
}

const struct kernel_features *kernel_features(void)
{
	static struct kernel_features features;
	struct btf *btf;

	if (features.has_btf)
		return &features;
	btf = btf__load_vmlinux_btf();
	features = (struct kernel_features){
		.has_btf = btf,
		.caches_plug_time = has_member(btf, "blk_plug", "cur_ktime"),
		.has_current_io_uring = find(btf, "io_cmd_data", BTF_KIND_STRUCT),
		.skips_after_preemption = skips_after_preemption(btf),
		.cast_function = find(btf, "bpf_rdonly_cast", BTF_KIND_FUNC),
		.number_type = find(btf, "__kernel_timespec", BTF_KIND_STRUCT),
	};
	btf__free(btf);
	return &features;
}

bool kernel_md_always_clones(void)
{
	static bool is_known, clones;

	if (!is_known) {
		struct btf *base = btf__load_vmlinux_btf();
		struct btf *module = base ? btf__load_module_btf("md_mod", base) : NULL;

		clones = find(module ? module : base, "md_io_clone", BTF_KIND_STRUCT);
		is_known = true;
		btf__free(module);
		btf__free(base);
	}
	return clones;
}
