/* SPDX-License-Identifier: MIT */
/* Builds Ethernet frames, for the filter's tests and its benchmark. Checksums are left at 0. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRAME_ROOM 20000
#define MAX_CHAIN 40

enum fragment {
	WHOLE,
	FIRST_FRAGMENT,
	LATER_FRAGMENT,
};

struct packet {
	struct in6_addr source, destination; /* IPv4 as ::ffff:a.b.c.d */
	uint8_t protocol;
	uint16_t source_port, port;
	unsigned int tags;
	unsigned int option_words; /* IPv4 */
	uint8_t chain[MAX_CHAIN];  /* IPv6 extension headers, after any for routing or fragments */
	unsigned int chain_length;
	bool is_source_routed; /* with IPv4 it needs two option words */
	enum fragment fragment;
	bool has_no_length; /* as BIG TCP */
	uint32_t sequence;
	uint8_t tcp_flags;
	unsigned int tcp_option_words;
	const void *payload; /* NULL for zeros */
	size_t payload_size;
	size_t padding;
};

struct frame {
	uint8_t bytes[FRAME_ROOM];
	size_t size;
	size_t ip_at, transport_at; /* where these headers begin */
};

void frame_build(struct frame *frame, const struct packet *packet);

/* Ends the IP packet at this offset, and leaves the rest behind as padding. */
void frame_end_packet(struct frame *frame, size_t end);
