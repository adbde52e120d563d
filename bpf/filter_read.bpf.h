/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Reads from anywhere in a frame. A multi-buffer frame's linear area may hold few of its bytes, or
 * on mlx5 none. The program's own file defines, for its hook:
 *
 *   frame_context, ACTION_PASS, ACTION_DROP
 *   frame_length()     in bytes
 *   frames_in()        how many frames from the wire it holds
 *   load_bytes()       from beyond the linear area
 *   network_offset()   ETH_HLEN if and only if it begins with an Ethernet header
 *   network_type()     the EtherType of a frame without one
 *
 * The filter's functions that are not static are so on purpose: the verifier checks each of them
 * once, whatever loop calls it. It also makes them test their pointers for NULL.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "filter.h"

/* The verifier's limit for offsets into the linear area is 0xffff. */
#define MAX_LINEAR_OFFSET 0xff00

#define NS_PER_S 1000000000ULL

#define usually(condition) __builtin_expect(!!(condition), 1)
#define rarely(condition) __builtin_expect(!!(condition), 0)

/* An IPv4 or TCP header without options, or half an IPv6 header. */
struct block {
	__u32 words[5];
};

static __always_inline bool read_bytes(frame_context *context, __u64 offset, void *to, __u32 size)
{
	const __u8 *end = (const __u8 *)(long)context->data_end;
	const __u8 *from = (const __u8 *)(long)context->data;

	barrier_var(offset);
	if (offset <= MAX_LINEAR_OFFSET) {
		from += offset;
		if (from + size <= end) {
			__builtin_memcpy(to, from, size);
			return true;
		}
	}
	return load_bytes(context, offset, to, size);
}

/* These two are negative beyond the frame's end. */
__noinline int read_byte(frame_context *context, __u64 offset)
{
	__u8 byte = 0;

	return read_bytes(context, offset, &byte, sizeof(byte)) ? byte : -1;
}

__noinline __s64 read_be32(frame_context *context, __u64 offset)
{
	__u32 word = 0;

	return read_bytes(context, offset, &word, sizeof(word)) ? (__s64)bpf_ntohl(word) : -1;
}

__noinline int read_block(frame_context *context, __u64 offset, struct block *block)
{
	return block && read_bytes(context, offset, block, sizeof(*block));
}
