// SPDX-License-Identifier: MIT
#include "trace/hostname.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "hostname.skel.h"
#include "trace/kernel.h"
#include "util/text.h"

int hostname_read(char *label, size_t size, struct error *error)
{
	struct hostname_bpf *bpf = hostname_bpf__open_opts(kernel_open_options(false));
	int result = bpf ? hostname_bpf__load(bpf) : -errno;

	if (!result && !kernel_run_program(bpf->progs.read_hostname, NULL, 0))
		result = -EIO;
	text_escape(label, size, bpf && !result ? bpf->bss->hostname : "unknown", ESCAPE_NON_ASCII);
	hostname_bpf__destroy(bpf);
	return result ? kernel_explain(result, "read the node's hostname", error) : 0;
}
