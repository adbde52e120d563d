// SPDX-License-Identifier: MIT
/* libpcap reads this format but does not write it. Numbers are in this machine's byte order. */
#include "filter/print_pcapng.h"

#include <string.h>

#include "filter/names.h"
#include "util/clock.h"

#define SECTION_HEADER 0x0a0d0d0aU
#define INTERFACE_DESCRIPTION 1
#define ENHANCED_PACKET 6
#define BYTE_ORDER_MAGIC 0x1a2b3c4dU
#define LINK_ETHERNET 1
#define OPTION_COMMENT 1
#define OPTION_INTERFACE_NAME 2
#define OPTION_APPLICATION 4

static void add_padded(GByteArray *body, const void *bytes, size_t size)
{
	static const uint8_t zeros[3];

	g_byte_array_append(body, bytes, (guint)size);
	g_byte_array_append(body, zeros, (guint)(-size % 4));
}

/* A block has fixed fields, perhaps a frame, and here always one option. */
static void write_block(FILE *stream, uint32_t type, GByteArray *body, uint16_t option,
			const char *text)
{
	const uint16_t heading[2] = { option, (uint16_t)strlen(text) }, end[2] = { 0, 0 };
	uint32_t length;

	add_padded(body, heading, sizeof(heading));
	add_padded(body, text, strlen(text));
	add_padded(body, end, sizeof(end));
	length = body->len + 3 * (uint32_t)sizeof(length);
	fwrite((const uint32_t[]){ type, length }, sizeof(length), 2, stream);
	fwrite(body->data, 1, body->len, stream);
	fwrite(&length, sizeof(length), 1, stream);
}

static void write_interface(FILE *stream, const char *name)
{
	const struct {
		uint16_t link_type, reserved;
		uint32_t snap_length;
	} fields = { LINK_ETHERNET, 0, FILTER_SNAP_LENGTH };
	g_autoptr(GByteArray) body = g_byte_array_new();
	char label[4 * IF_NAMESIZE];

	text_escape(label, sizeof(label), name, ESCAPE_NON_ASCII);
	add_padded(body, &fields, sizeof(fields));
	write_block(stream, INTERFACE_DESCRIPTION, body, OPTION_INTERFACE_NAME, label);
}

GArray *filter_pcapng_begin(FILE *stream, const struct running *running)
{
	const struct {
		uint32_t magic;
		uint16_t major, minor;
		int64_t length;
	} fields = { BYTE_ORDER_MAGIC, 1, 0, -1 };
	GArray *interfaces = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GByteArray) body = g_byte_array_new();

	add_padded(body, &fields, sizeof(fields));
	write_block(stream, SECTION_HEADER, body, OPTION_APPLICATION, "nvmescope");
	for (size_t i = 0; i < running->nics.count; i++) {
		const struct nic *nic = &running->nics.items[i];

		if (!links_find(&running->links, nic->index) &&
		    !links_find(&running->links, nic->bond))
			continue;
		write_interface(stream, nic->name);
		g_array_append_val(interfaces, nic->index);
	}
	/* For one that gets the filter during the capture. */
	write_interface(stream, "other");
	return interfaces;
}

void filter_pcapng_add(FILE *stream, const GArray *interfaces, const struct refused_frame *refused)
{
	const struct filter_event *event = refused->event;
	const uint64_t unix_us = refused->unix_ns / NS_PER_US;
	const uint32_t captured = MIN(event->captured, FILTER_SNAP_LENGTH);
	g_autoptr(GByteArray) body = g_byte_array_new();
	char comment[64] = "";
	uint32_t number = 0;

	while (number < interfaces->len &&
	       g_array_index(interfaces, uint32_t, number) != event->ifindex)
		number++;
	add_padded(body,
		   (const uint32_t[]){ number, (uint32_t)(unix_us >> 32), (uint32_t)unix_us,
				       captured, event->frame.length },
		   5 * sizeof(uint32_t));
	add_padded(body, event->bytes, captured);
	WRITE(comment, "%s: %s", verdict_names[event->verdict % FILTER_VERDICTS],
	      reason_names[event->reason % FILTER_REASONS]);
	write_block(stream, ENHANCED_PACKET, body, OPTION_COMMENT, comment);
}
