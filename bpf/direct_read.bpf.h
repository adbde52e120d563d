/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * From Linux 6.2, this makes BPF_CORE_READ() a load instead of a call. The address is cast to a
 * kernel type that begins with a 64-bit number. That costs nothing, and the kernel then guards the
 * load as it does any other: a bad address gives 0. store.bpf.h includes this after `layout`.
 */
#pragma once

#include "direct_read.h"

static void *(*const cast_read_only)(const void *address, __u32 type) = (void *)CAST_PLACEHOLDER;

#define COPY_NUMBER(type, to, from) \
	__builtin_memcpy(to, &(type){ *(const type *)(from) }, sizeof(type))

static __always_inline long read_kernel(void *to, __u32 size, const void *from)
{
	const __u32 type = layout.number_type;

	if (!type || size > sizeof(__u64) || (size & (size - 1)))
		return bpf_probe_read_kernel(to, size, from);
	from = cast_read_only(from, type);
	if (size == sizeof(__u64))
		COPY_NUMBER(__u64, to, from);
	else if (size == sizeof(__u32))
		COPY_NUMBER(__u32, to, from);
	else if (size == sizeof(__u16))
		COPY_NUMBER(__u16, to, from);
	else
		COPY_NUMBER(__u8, to, from);
	return 0;
}

static __always_inline __u64 read_word(const void *from)
{
	__u64 word = 0;

	read_kernel(&word, sizeof(word), from);
	return word;
}

#undef bpf_core_read
#define bpf_core_read(to, size, from) \
	read_kernel(to, size, (const void *)__builtin_preserve_access_index(from))
