// SPDX-License-Identifier: MIT
#include "frames.h"

#include <string.h>

static void set16(uint8_t *at, size_t value)
{
	at[0] = (uint8_t)(value >> 8);
	at[1] = (uint8_t)value;
}

/* Appends zeros, and returns where they begin. */
static uint8_t *extend(struct frame *frame, size_t size)
{
	uint8_t *start = memset(frame->bytes + frame->size, 0, size);

	frame->size += size;
	return start;
}

static void add_ipv4(struct frame *frame, const struct packet *packet)
{
	static const uint16_t fragment_words[] = { 0x4000, 0x2000, 0x00b9 };
	size_t options = (size_t)packet->option_words * 4;
	uint8_t *ip = extend(frame, 20 + options);

	ip[0] = (uint8_t)(0x45 + packet->option_words);
	set16(ip + 6, fragment_words[packet->fragment]);
	ip[8] = 64;
	ip[9] = packet->protocol;
	memcpy(ip + 12, &packet->source.s6_addr[12], 4);
	memcpy(ip + 16, &packet->destination.s6_addr[12], 4);
	memset(ip + 20, 1, options); /* no-operations */
	if (packet->is_source_routed)
		memcpy(ip + 20 + options - 7, (uint8_t[]){ 131, 7, 4 }, 3);
	else if (options)
		memcpy(ip + 20, (uint8_t[]){ 148, 4, 131, 137 }, 4); /* only looks routed */
}

/* `next` is where the type of the following header goes. */
static uint8_t *add_extension(struct frame *frame, uint8_t **next, uint8_t type, uint8_t units)
{
	uint8_t *header = extend(frame, type == IPPROTO_AH ? (units + 2UL) * 4 : (units + 1UL) * 8);

	**next = type;
	*next = header;
	header[1] = units;
	return header;
}

static void add_ipv6(struct frame *frame, const struct packet *packet)
{
	uint8_t *ip = extend(frame, 40), *next = ip + 6;

	ip[0] = 0x60;
	ip[7] = 64;
	memcpy(ip + 8, &packet->source, 16);
	memcpy(ip + 24, &packet->destination, 16);
	if (packet->is_source_routed)
		add_extension(frame, &next, IPPROTO_ROUTING, 2)[3] = 1;
	if (packet->fragment != WHOLE) {
		uint8_t *header = add_extension(frame, &next, IPPROTO_FRAGMENT, 0);

		header[1] = 0xff; /* reserved: it is no length */
		set16(header + 2, packet->fragment == FIRST_FRAGMENT ? 1 : 1448);
	}
	for (unsigned int i = 0; i < packet->chain_length; i++)
		add_extension(frame, &next, packet->chain[i],
			      packet->chain[i] == IPPROTO_FRAGMENT ? 0 : (uint8_t)(i % 3 * 2));
	*next = packet->protocol;
}

void frame_end_packet(struct frame *frame, size_t end)
{
	uint8_t *ip = frame->bytes + frame->ip_at;

	if (ip[0] >> 4 == 4)
		set16(ip + 2, end - frame->ip_at);
	else
		set16(ip + 4, end - frame->ip_at - 40);
}

void frame_build(struct frame *frame, const struct packet *packet)
{
	bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&packet->source),
	     is_tcp = packet->protocol == IPPROTO_TCP;
	uint8_t *transport, *payload;

	frame->size = 0;
	memcpy(extend(frame, 12), (uint8_t[]){ 2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2 }, 12);
	for (unsigned int left = packet->tags; left; left--)
		set16(extend(frame, 4), left % 2 ? 0x8100 : 0x88a8);
	set16(extend(frame, 2), is_ipv4 ? 0x0800 : 0x86dd);
	frame->ip_at = frame->size;
	if (is_ipv4)
		add_ipv4(frame, packet);
	else
		add_ipv6(frame, packet);

	frame->transport_at = frame->size;
	transport = extend(frame, is_tcp ? 20 + packet->tcp_option_words * 4 : 8);
	set16(transport, packet->source_port);
	set16(transport + 2, packet->port);
	if (is_tcp) {
		set16(transport + 4, packet->sequence >> 16);
		set16(transport + 6, packet->sequence);
		transport[12] = (uint8_t)((5 + packet->tcp_option_words) << 4);
		transport[13] = packet->tcp_flags;
	}
	payload = extend(frame, packet->payload_size);
	if (packet->payload)
		memcpy(payload, packet->payload, packet->payload_size);
	if (!packet->has_no_length)
		frame_end_packet(frame, frame->size);
	memset(extend(frame, packet->padding), 0xee, packet->padding);
}
