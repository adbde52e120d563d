// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * Reads the hostname of the node's first process. It is attached to nothing: user space runs it.
 * Entering that process's UTS namespace instead would need CAP_SYS_PTRACE.
 */
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define MAX_ANCESTORS 256
#define HOSTNAME_BYTES 65

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct new_utsname {
	char nodename[HOSTNAME_BYTES];
} __attribute__((preserve_access_index));

struct uts_namespace {
	struct new_utsname name;
} __attribute__((preserve_access_index));

struct nsproxy {
	struct uts_namespace *uts_ns;
} __attribute__((preserve_access_index));

struct task_struct___child {
	int tgid;
	struct task_struct___child *real_parent;
	struct nsproxy *nsproxy;
} __attribute__((preserve_access_index));

char hostname[HOSTNAME_BYTES];

SEC("raw_tp")
int read_hostname(void *unused)
{
	struct task_struct___child *task = (void *)bpf_get_current_task();

	for (int i = 0; i < MAX_ANCESTORS; i++) {
		if (BPF_CORE_READ(task, tgid) == 1)
			return BPF_CORE_READ_STR_INTO(&hostname, task, nsproxy, uts_ns,
						      name.nodename) > 0;
		task = BPF_CORE_READ(task, real_parent);
	}
	return 0;
}
