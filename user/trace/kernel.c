// SPDX-License-Identifier: MIT
#include "trace/kernel.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "host/access.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define KERNEL_ENOTSUPP 524 /* internal to the kernel, but BPF lets it out */

int kernel_check(struct error *error)
{
	access_route_bpf_log();
	if (!access_has(CAP_SYS_ADMIN) && !(access_has(CAP_BPF) && access_has(CAP_PERFMON)))
		return error_set(
			error, -EPERM,
			"no privilege to trace: run it as root (sudo), or with CAP_BPF and CAP_PERFMON");
	if (access(KERNEL_BTF, R_OK))
		return error_set(error, -errno,
				 "this kernel has no BTF (" KERNEL_BTF
				 ": %s): boot one built with CONFIG_DEBUG_INFO_BTF=y",
				 strerror(errno));
	return 0;
}

int kernel_explain(int code, const char *what, struct error *error)
{
	const char *cause = strerror(-code), *remedy = "--verbose shows the kernel's log";

	if (code == -EPERM && !access_has(CAP_SYS_ADMIN)) {
		remedy = "run it as root: a module's BTF needs CAP_SYS_ADMIN";
	} else if (code == -EPERM) {
		remedy =
			"run it outside the container, or lift the lockdown or policy that forbids BPF";
	} else if (code == -EACCES) {
		cause = "the kernel's verifier refused the program";
	} else if (code == -ESRCH) {
		cause = "the kernel's BTF does not have the hook";
		remedy = "it needs CONFIG_BPF_EVENTS and CONFIG_DEBUG_INFO_BTF_MODULES";
	} else if (code == -KERNEL_ENOTSUPP || code == -EOPNOTSUPP) {
		cause = "the kernel does not support this kind of probe";
		remedy = "it needs CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS";
	} else if (code == -ENOMEM) {
		remedy = "raise the memory limit, or choose fewer devices or stages";
	}
	return error_set(error, code, "cannot %s: %s; %s", what, cause, remedy);
}

static const struct btf_type *find_struct(const struct btf *btf, const char *name)
{
	int id = btf ? btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT) : -1;

	return id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;
}

/* Parsing BTF takes tens of milliseconds, so each answer is kept. */
enum answer {
	UNASKED,
	NO,
	YES
};

bool kernel_caches_plug_time(void)
{
	static enum answer answer;

	if (answer == UNASKED) {
		struct btf *btf = btf__load_vmlinux_btf();
		const struct btf_type *plug = find_struct(btf, "blk_plug");

		answer = NO;
		for (int i = 0; plug && i < btf_vlen(plug); i++)
			if (!strcmp(btf__name_by_offset(btf, btf_members(plug)[i].name_off),
				    "cur_ktime"))
				answer = YES;
		btf__free(btf);
	}
	return answer == YES;
}

bool kernel_md_always_clones(void)
{
	static enum answer answer;

	if (answer == UNASKED) {
		struct btf *base = btf__load_vmlinux_btf();
		struct btf *module = base ? btf__load_module_btf("md_mod", base) : NULL;

		answer = find_struct(module ? module : base, "md_io_clone") ? YES : NO;
		btf__free(module);
		btf__free(base);
	}
	return answer == YES;
}

int kernel_share_maps(const struct bpf_object *owner, struct bpf_object *object)
{
	struct bpf_map *map = bpf_object__next_map(object, NULL);
	int result = 0;

	for (; map && !result; map = bpf_object__next_map(object, map)) {
		const struct bpf_map *shared =
			bpf_object__find_map_by_name(owner, bpf_map__name(map));

		if (shared && !bpf_map__is_internal(map))
			result = bpf_map__reuse_fd(map, bpf_map__fd(shared));
	}
	return result;
}
