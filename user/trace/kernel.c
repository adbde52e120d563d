// SPDX-License-Identifier: MIT
#include "trace/kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/access.h"
#include "util/array_size.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define KERNEL_ENOTSUPP 524 /* internal to the kernel, but bpf() returns it */
#define LOCKED_DOWN "the kernel is in lockdown (confidentiality), where BPF may not read its memory"
#define LOCKDOWN_REMEDY "boot with lockdown=integrity to measure this"
#define MODULES_REMEDY "run it as root: a module's BTF needs CAP_SYS_ADMIN"

int kernel_check(struct error *error)
{
	/* CAP_SYS_ADMIN includes CAP_BPF and CAP_PERFMON. */
	bool is_admin = access_has(CAP_SYS_ADMIN);
	int result = access_require(is_admin ? CAP_SYS_ADMIN : CAP_BPF,
				    is_admin ? CAP_SYS_ADMIN : CAP_PERFMON, "trace", error);

	access_route_bpf_log();
	if (result)
		return result;
	if (access(KERNEL_BTF, R_OK))
		return error_set(error, -errno, "no-btf",
				 "this kernel has no BTF (" KERNEL_BTF
				 ": %s): boot one built with CONFIG_DEBUG_INFO_BTF=y",
				 strerror(errno));
	return 0;
}

/*
 * Finds out by loading a program, because securityfs is seldom mounted in a container. Lockdown is
 * never lifted, so a positive answer is kept.
 */
bool kernel_is_locked_down(void)
{
	static const struct bpf_insn read_nothing[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_1 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_2 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_3 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read_kernel },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static bool is_locked_down;
	char log[1024] = "";
	LIBBPF_OPTS(bpf_prog_load_opts, options, .log_level = 1, .log_buf = log,
		    .log_size = sizeof(log));
	int fd;

	if (is_locked_down)
		return true;
	fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "Dual MIT/GPL", read_nothing,
			   ARRAY_SIZE(read_nothing), &options);
	if (fd >= 0)
		close(fd);
	/* A kernel without such programs refuses before the verifier has written anything. */
	is_locked_down = fd == -EINVAL && log[0];
	return is_locked_down;
}

int kernel_check_lockdown(struct error *error)
{
	return kernel_is_locked_down() ? error_set(error, -EPERM, "kernel-lockdown",
						   LOCKED_DOWN "; " LOCKDOWN_REMEDY)
				       : 0;
}

int kernel_check_modules(struct error *error)
{
	return access_has(CAP_SYS_ADMIN) ? kernel_check_lockdown(error)
					 : error_set(error, -EPERM, "needs-root", MODULES_REMEDY);
}

/*
 * libbpf searches every module for a type that vmlinux lacks, such as one from an older kernel.
 * Without the privilege for that search, libbpf 1.1 fails unless it is told which BTF to use.
 */
const struct bpf_object_open_opts *kernel_open_options(bool needs_module)
{
	static const struct bpf_object_open_opts without_modules = {
		.sz = sizeof(without_modules),
		.btf_custom_path = KERNEL_BTF,
	};
	struct error unused;

	return needs_module || !kernel_check_modules(&unused) ? NULL : &without_modules;
}

int kernel_explain(int code, const char *what, struct error *error)
{
	const char *cause = strerror(-code), *remedy = "--verbose shows the kernel's log";

	if ((code == -EINVAL || code == -EPERM) && kernel_is_locked_down()) {
		cause = LOCKED_DOWN;
		remedy = LOCKDOWN_REMEDY;
	} else if ((code == -EPERM || code == -ESRCH || code == -EINVAL) &&
		   !access_has(CAP_SYS_ADMIN)) {
		cause = strerror(EPERM);
		remedy = MODULES_REMEDY;
	} else if (code == -EPERM) {
		remedy =
			"run it outside the container, or lift the seccomp or security policy that forbids BPF";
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
	return error_set(error, code, "bpf-failed", "cannot %s: %s; %s", what, cause, remedy);
}

uint32_t kernel_run_program(const struct bpf_program *program, const void *arguments, size_t size)
{
	struct bpf_test_run_opts run = { .sz = sizeof(run),
					 .ctx_in = arguments,
					 .ctx_size_in = (uint32_t)size };

	return bpf_prog_test_run_opts(bpf_program__fd(program), &run) ? 0 : run.retval;
}

void *kernel_map_memory(void *address, int map, size_t bytes, int protection)
{
	void *memory =
		mmap(address, bytes, protection, MAP_SHARED | (address ? MAP_FIXED : 0), map, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, bytes, MADV_DONTFORK);
	return memory;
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
