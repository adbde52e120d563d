/* SPDX-License-Identifier: MIT */
/* How kernels differ. Features come from BTF, never from the kernel's version. */
#pragma once

#include <stdbool.h>

struct kernel_features {
	bool has_btf;		     /* without it, everything below is false or 0 */
	bool caches_plug_time;	     /* the requests of one plug share a timestamp (from 6.9) */
	bool has_current_io_uring;   /* its tracepoints have their arguments of Linux 6.0 */
	bool skips_after_preemption; /* a preempted program is skipped for other tasks (from 7.0) */
	int cast_function;	     /* the id of bpf_rdonly_cast() (from 6.2) */
	int number_type;	     /* the id of a struct that begins with a 64-bit number */
};

/* The first call parses the kernel's BTF. */
const struct kernel_features *kernel_features(void);

/* Whether every md level clones a bio before passing it on (from Linux 6.6). md must be loaded. */
bool kernel_md_always_clones(void);
