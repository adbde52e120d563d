/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* From a frame to its addresses, ports and TCP payload. */
#pragma once

#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/tcp.h>

#include "filter_read.bpf.h"

#define TAG_SIZE 4
#define IPV4_MORE_FRAGMENTS 0x2000
#define IPV4_FRAGMENT_OFFSET 0x1fff
#define IPV6_MORE_FRAGMENTS 0x0001
#define IPV6_FRAGMENT_OFFSET 0xfff8

/* A parser returns this, or the reason that settles the frame without a look at the policy. */
#define PARSED REASON_ALLOWED

/* The headers of plain TCP, without its options. */
#define SHORTEST_HEADERS (ETH_HLEN + sizeof(struct iphdr) + sizeof(struct tcphdr))
#define LONGEST_HEADERS (ETH_HLEN + TAG_SIZE + sizeof(struct ipv6hdr) + sizeof(struct tcphdr))

/* The stack must be read with aligned loads. This aligns the IP header to four bytes. */
struct headers_copy {
	__u16 padding;
	__u8 bytes[LONGEST_HEADERS];
} __attribute__((aligned(8)));

/* The beginning of an Ethernet frame: its linear area, or a copy. */
struct headers {
	const void *start, *limit;
};

static __always_inline struct headers linear_headers(frame_context *context)
{
	return (struct headers){ (const void *)(long)context->data,
				 (const void *)(long)context->data_end };
}

static __always_inline bool has_linear_headers(frame_context *context)
{
	const struct headers headers = linear_headers(context);

	return headers.start + SHORTEST_HEADERS <= headers.limit;
}

/* One call fetches them all. They are empty if the frame is too short to be plain TCP. */
static __always_inline struct headers copy_headers(frame_context *context, __u64 size,
						   struct headers_copy *copy)
{
	*copy = (struct headers_copy){ 0 };
	/* Without the barriers the bounds are tested on copies, which older verifiers do not
	 * follow. */
	barrier_var(size);
	if (size > LONGEST_HEADERS)
		size = LONGEST_HEADERS;
	barrier_var(size);
	if (size < SHORTEST_HEADERS || !load_bytes(context, 0, copy->bytes, size))
		size = 0;
	return (struct headers){ copy->bytes, copy->bytes + size };
}

static __always_inline bool is_tag(__u16 type)
{
	return type == ETH_P_8021Q || type == ETH_P_8021AD;
}

static __always_inline void take_ipv4(struct filter_frame *frame, const struct iphdr *ip)
{
	frame->source.words[2] = frame->destination.words[2] = bpf_htonl(0xffff);
	frame->source.words[3] = ip->saddr;
	frame->destination.words[3] = ip->daddr;
	frame->flags = FRAME_ADDRESSES;
}

static __always_inline void take_ipv6(struct filter_frame *frame, const struct ipv6hdr *ip)
{
#pragma unroll
	for (int i = 0; i < 4; i++) {
		frame->source.words[i] = ip->saddr.in6_u.u6_addr32[i];
		frame->destination.words[i] = ip->daddr.in6_u.u6_addr32[i];
	}
	frame->flags = FRAME_ADDRESSES | FRAME_IPV6;
}

/* `end` is where the IP packet ends: Ethernet padding is not payload. */
static __always_inline void take_tcp(struct filter_frame *frame, const struct tcphdr *tcp,
				     __u32 offset, __u32 end)
{
	__u32 size = tcp->doff * 4;

	frame->tcp_flags = ((const __u8 *)tcp)[13];
	if (rarely(size < sizeof(*tcp) || offset + size > end))
		return;
	frame->sequence = bpf_ntohl(tcp->seq);
	frame->payload_offset = offset + size;
	frame->payload_length = end - offset - size;
	frame->flags |= FRAME_SEGMENT;
}

/*
 * Plain TCP over Ethernet with at most one tag: nearly every frame. Callers pass constants, and so
 * get straight-line code for each of the four forms.
 */
static __always_inline bool parse_plain(const struct headers *headers, struct filter_frame *frame,
					bool is_tagged, bool is_ipv6)
{
	const void *start = headers->start;
	const __u32 ip_at = ETH_HLEN + (is_tagged ? TAG_SIZE : 0);
	const __u32 tcp_at = ip_at + (is_ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr));
	const struct ipv6hdr *ipv6 = start + ip_at;
	const struct iphdr *ipv4 = start + ip_at;
	const struct tcphdr *tcp = start + tcp_at;
	const __be16 *type = start + ip_at - sizeof(*type);
	__u32 end;

	if (rarely((const void *)(tcp + 1) > headers->limit) ||
	    rarely(*type != (is_ipv6 ? bpf_htons(ETH_P_IPV6) : bpf_htons(ETH_P_IP))) ||
	    (is_tagged && rarely(type[-2] != bpf_htons(ETH_P_8021Q))))
		return false;
	if (is_ipv6) {
		if (rarely(ipv6->version != 6) || rarely(ipv6->nexthdr != IPPROTO_TCP))
			return false;
		take_ipv6(frame, ipv6);
		end = tcp_at + bpf_ntohs(ipv6->payload_len);
	} else {
		if (rarely(*(const __u8 *)ipv4 != 0x45) || rarely(ipv4->protocol != IPPROTO_TCP) ||
		    rarely(ipv4->frag_off & bpf_htons(IPV4_MORE_FRAGMENTS | IPV4_FRAGMENT_OFFSET)))
			return false;
		take_ipv4(frame, ipv4);
		end = ip_at + bpf_ntohs(ipv4->tot_len);
	}
	if (rarely(tcp_at + sizeof(*tcp) > end))
		return false;
	frame->source_port = bpf_ntohs(tcp->source);
	frame->port = bpf_ntohs(tcp->dest);
	frame->flags |= FRAME_PORTS;
	take_tcp(frame, tcp, tcp_at, end);
	return true;
}

/* Headers that run into the next fragment hide the ports. Anywhere else the kernel discards them.
 */
static __always_inline int cut_short(const struct filter_frame *frame)
{
	return frame->flags & FRAME_FRAGMENT ? PARSED : REASON_MALFORMED;
}

__noinline int parse_transport(frame_context *context, struct filter_frame *frame, __u32 protocol,
			       __u32 offset, __u32 end)
{
	struct block tcp = { 0 };
	__s64 ports;

	if (!frame || (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP))
		return REASON_OTHER_TRAFFIC;
	ports = offset + 4 <= end ? read_be32(context, offset) : -1;
	if (ports < 0)
		return cut_short(frame);
	frame->protocol = protocol == IPPROTO_TCP ? FILTER_TCP : FILTER_UDP;
	frame->source_port = ports >> 16;
	frame->port = ports;
	frame->flags |= FRAME_PORTS;
	if (protocol == IPPROTO_TCP && !(frame->flags & FRAME_FRAGMENT) &&
	    read_block(context, offset, &tcp))
		take_tcp(frame, (const struct tcphdr *)&tcp, offset, end);
	return PARSED;
}

__noinline int has_source_route(frame_context *context, __u32 offset, __u32 end)
{
	for (int i = 0; i < MAX_IPOPTLEN && offset < end; i++) {
		int type = read_byte(context, offset), size;

		if (type == IPOPT_LSRR || type == IPOPT_SSRR)
			return true;
		if (type <= IPOPT_END)
			break;
		size = type == IPOPT_NOOP ? 1 : read_byte(context, offset + 1);
		if (size <= 0)
			break;
		offset += size;
	}
	return false;
}

/* A length of 0 is BIG TCP or an IPv6 jumbogram, not an error. */
static __always_inline __u32 packet_end(const struct filter_frame *frame, __u32 from, __be16 length)
{
	return length ? from + bpf_ntohs(length) : frame->length;
}

__noinline int parse_ipv4(frame_context *context, struct filter_frame *frame, __u32 offset)
{
	struct block block = { 0 };
	const struct iphdr *ip = (const struct iphdr *)&block;
	__u32 transport, end;

	if (!frame || !read_block(context, offset, &block) || ip->version != 4 || ip->ihl < 5)
		return REASON_MALFORMED;
	take_ipv4(frame, ip);
	if (ip->frag_off & bpf_htons(IPV4_FRAGMENT_OFFSET))
		return REASON_LATER_FRAGMENT;
	if (ip->frag_off & bpf_htons(IPV4_MORE_FRAGMENTS))
		frame->flags |= FRAME_FRAGMENT;
	transport = offset + ip->ihl * 4;
	end = packet_end(frame, offset, ip->tot_len);
	if (has_source_route(context, offset + sizeof(*ip), transport))
		frame->flags |= FRAME_ROUTED;
	return parse_transport(context, frame, ip->protocol, transport, end);
}

struct chain {
	__u32 protocol, offset, end;
};

#define CHAIN_GOES_ON (-1)

/* Steps over one IPv6 extension header, or parses what follows the last. */
__noinline int parse_next_header(frame_context *context, struct filter_frame *frame,
				 struct chain *chain)
{
	__u32 protocol, units;
	__s64 word;

	if (!frame || !chain)
		return REASON_MALFORMED;
	protocol = chain->protocol;
	if (protocol != IPPROTO_HOPOPTS && protocol != IPPROTO_ROUTING &&
	    protocol != IPPROTO_FRAGMENT && protocol != IPPROTO_DSTOPTS && protocol != IPPROTO_AH)
		return parse_transport(context, frame, protocol, chain->offset, chain->end);
	word = chain->offset + 4 <= chain->end ? read_be32(context, chain->offset) : -1;
	if (word < 0)
		return cut_short(frame);
	units = word >> 16 & 0xff;
	if (protocol == IPPROTO_FRAGMENT) {
		if (word & IPV6_FRAGMENT_OFFSET)
			return REASON_LATER_FRAGMENT;
		if (word & IPV6_MORE_FRAGMENTS)
			frame->flags |= FRAME_FRAGMENT;
		units = 0;
	}
	if (protocol == IPPROTO_ROUTING && word & 0xff) /* segments left */
		frame->flags |= FRAME_ROUTED;
	chain->offset += protocol == IPPROTO_AH ? (units + 2) * 4 : (units + 1) * 8;
	chain->protocol = word >> 24;
	return CHAIN_GOES_ON;
}

__noinline int parse_ipv6(frame_context *context, struct filter_frame *frame, __u32 offset)
{
	struct block blocks[2] __attribute__((aligned(8))) = { 0 };
	const struct ipv6hdr *ip = (const struct ipv6hdr *)blocks;
	struct chain chain;

	if (!frame || !read_block(context, offset, &blocks[0]) ||
	    !read_block(context, offset + sizeof(blocks[0]), &blocks[1]) || ip->version != 6)
		return REASON_MALFORMED;
	take_ipv6(frame, ip);
	chain.protocol = ip->nexthdr;
	chain.offset = offset + sizeof(*ip);
	chain.end = packet_end(frame, chain.offset, ip->payload_len);
	for (int i = 0; i <= FILTER_MAX_EXTENSIONS; i++) {
		int result = parse_next_header(context, frame, &chain);

		if (result != CHAIN_GOES_ON)
			return result;
	}
	return PARSED; /* without ports */
}

/* Linux strips any number of priority tags, so a frame with more than we read must not pass. */
__noinline int parse_any(frame_context *context, struct filter_frame *frame, __u32 offset)
{
	const bool has_type = offset == ETH_HLEN;

	if (!frame)
		return REASON_MALFORMED;
	*frame = (struct filter_frame){ .length = frame->length };
	for (int tags = 0; tags <= FILTER_MAX_TAGS; tags++, offset += TAG_SIZE) {
		__s64 word =
			tags || has_type ? read_be32(context, offset - 4) : network_type(context);
		__u16 type = word;

		if (word < 0)
			return REASON_MALFORMED;
		if (type == ETH_P_IP)
			return parse_ipv4(context, frame, offset);
		if (type == ETH_P_IPV6)
			return parse_ipv6(context, frame, offset);
		if (!is_tag(type))
			return REASON_OTHER_TRAFFIC;
	}
	return REASON_TOO_MANY_TAGS;
}

static __always_inline int parse(frame_context *context, const struct headers *headers,
				 struct filter_frame *frame)
{
	if (parse_plain(headers, frame, false, false) || parse_plain(headers, frame, true, false) ||
	    parse_plain(headers, frame, false, true) || parse_plain(headers, frame, true, true))
		return PARSED;
	return parse_any(context, frame, network_offset(context));
}
