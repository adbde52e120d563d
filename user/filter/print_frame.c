// SPDX-License-Identifier: MIT
#include "filter/print_frame.h"

#include <pcap/pcap.h>

#include "filter/counts.h"
#include "filter/names.h"
#include "util/clock.h"
#include "util/json_output.h"
#include "util/memory.h"
#include "util/units.h"

static struct address_text describe_end(const struct filter_frame *frame,
					const union filter_address *address, uint16_t port)
{
	struct endpoint end = { counts_address(address), port, frame->protocol == FILTER_UDP };

	if (frame->flags & FRAME_PORTS)
		return endpoint_format(&end);
	return frame->flags & FRAME_ADDRESSES ? address_format(&end.address)
					      : (struct address_text){ "?" };
}

static void add_ends(struct json document, const struct filter_frame *frame)
{
	struct in6_addr source = counts_address(&frame->source);
	struct in6_addr destination = counts_address(&frame->destination);

	if (frame->flags & FRAME_ADDRESSES) {
		json_add_string(document, "source", address_format(&source).text);
		json_add_string(document, "destination", address_format(&destination).text);
	}
	if (frame->flags & FRAME_PORTS) {
		json_add_string(document, "protocol",
				frame->protocol == FILTER_UDP ? "udp" : "tcp");
		json_add_u64(document, "source_port", frame->source_port);
		json_add_u64(document, "destination_port", frame->port);
	}
}

void filter_frame_print(FILE *stream, const struct refused_frame *refused, bool as_json)
{
	const struct filter_frame *frame = &refused->event->frame;
	const char *verdict = verdict_names[refused->event->verdict % FILTER_VERDICTS];
	const char *reason = reason_names[refused->event->reason % FILTER_REASONS];
	struct json document;

	if (!as_json) {
		fprintf(stream, "%s %s %s %s %s > %s %u bytes\n",
			format_time(refused->unix_ns).text, refused->interface, verdict, reason,
			describe_end(frame, &frame->source, frame->source_port).text,
			describe_end(frame, &frame->destination, frame->port).text, frame->length);
		return;
	}
	document = json_begin();
	json_add_string(document, "time", format_time(refused->unix_ns).text);
	json_add_string(document, "interface", refused->interface);
	json_add_string(document, "verdict", verdict);
	json_add_string(document, "reason", reason);
	add_ends(document, frame);
	json_add_u64(document, "bytes", frame->length);
	json_finish(document, stream);
}

struct pcap_dumper *filter_capture_begin(FILE *stream)
{
	pcap_t *format = pcap_open_dead(DLT_EN10MB, FILTER_SNAP_LENGTH);
	pcap_dumper_t *capture;

	memory_require(format);
	/* This only buffers the header, so a write error shows at the first flush. */
	capture = pcap_dump_fopen(format, stream);
	memory_require(capture);
	pcap_close(format);
	return capture;
}

void filter_capture_add(struct pcap_dumper *capture, const struct refused_frame *refused)
{
	const struct pcap_pkthdr header = {
		.ts = { (time_t)(refused->unix_ns / NS_PER_S),
			(suseconds_t)(refused->unix_ns % NS_PER_S / 1000) },
		.caplen = refused->event->captured,
		.len = refused->event->frame.length,
	};

	pcap_dump((unsigned char *)capture, &header, refused->event->bytes);
}
