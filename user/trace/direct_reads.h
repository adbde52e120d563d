/* SPDX-License-Identifier: MIT */
/* The loader's side of bpf/direct_read.bpf.h. */
#pragma once

#include <stdint.h>

struct bpf_object_open_opts;
struct bpf_object_skeleton;

/* For `number_type` in the store's layout. 0 if programs must read through a call. */
uint32_t direct_reads_type(void);

/* As bpf_object__open_skeleton(), for an object that is to be given `number_type`. */
int direct_reads_open(struct bpf_object_skeleton *skeleton,
		      const struct bpf_object_open_opts *options, uint32_t number_type);
