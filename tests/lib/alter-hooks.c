// SPDX-License-Identifier: MIT
/*
 * Preloaded into nvmescope, it stands for a kernel that differs from the lab's. Each variable is a
 * list of words between spaces.
 *
 *   ABSENT_HOOKS      tracepoints and functions that its BTF lacks
 *   SILENT_PROGRAMS   programs that attach, but that it never runs
 */
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A program's spares go with it. */
static bool is_listed(const char *variable, const char *name)
{
	const char *list = getenv(variable);

	for (size_t length; list && *list; list += length + strspn(list + length, " ")) {
		length = strcspn(list, " ");
		if (!strncmp(list, name, length) &&
		    (!name[length] || !strncmp(name + length, "_spare", strlen("_spare"))))
			return true;
	}
	return false;
}

int bpf_program__set_attach_target(struct bpf_program *prog, int attach_prog_fd,
				   const char *attach_func_name)
{
	__typeof__(bpf_program__set_attach_target) *real = dlsym(RTLD_NEXT, __func__);

	return real(prog, attach_prog_fd,
		    is_listed("ABSENT_HOOKS", attach_func_name) ? "no_such_hook"
								: attach_func_name);
}

struct bpf_link *bpf_program__attach(const struct bpf_program *prog)
{
	__typeof__(bpf_program__attach) *real = dlsym(RTLD_NEXT, __func__);
	struct bpf_link *link = real(prog);

	/* The kernel detaches a program when its link's descriptor is replaced. */
	if (link && is_listed("SILENT_PROGRAMS", bpf_program__name(prog)))
		dup3(STDERR_FILENO, bpf_link__fd(link), O_CLOEXEC);
	return link;
}
