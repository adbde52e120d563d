// SPDX-License-Identifier: MIT
#include "filter_stream.h"

#include <netinet/tcp.h>

#include "support.h"

const uint8_t icreq[128] = { 0, 0, 128, 0, 128 };
const uint8_t tls_hello[32] = { 0x16, 3, 1, 0, 0xe6, 1 };
struct packet connection;
struct stream stream;

struct judgement stream_segment(struct fixture *fixture, uint8_t flags, uint32_t offset,
				const void *bytes, size_t size)
{
	struct packet packet = connection;

	packet.tcp_flags = flags;
	packet.sequence += 1 + offset;
	packet.payload = bytes;
	packet.payload_size = size;
	packet.padding = size < 6 ? 6 - size : 0;
	return fixture_send(fixture, &packet);
}

bool stream_passes(struct fixture *fixture, uint32_t offset, const void *bytes, size_t size)
{
	return stream_segment(fixture, TH_ACK, offset, bytes, size).verdict == VERDICT_PASSED;
}

void stream_open_from(struct fixture *fixture, uint16_t port, uint32_t sequence)
{
	connection = (struct packet){ .source = address_of("192.0.2.2"),
				      .destination = address_of("192.0.2.1"),
				      .protocol = IPPROTO_TCP,
				      .source_port = port,
				      .port = 4420,
				      .sequence = sequence };
	assert_int_equal(stream_segment(fixture, TH_SYN, -1U, NULL, 0).verdict, VERDICT_PASSED);
	assert_true(stream_passes(fixture, 0, NULL, 0)); /* its padding is not its first bytes */
}

struct fixture *stream_start(void **fixture, const char *policy)
{
	fixture_load(*fixture, MULTI_BUFFER);
	fixture_install(*fixture, FILTER_SLOT_CURRENT, policy, true, 0);
	stream_open_from(*fixture, 40000, 1000);
	return *fixture;
}

static uint8_t *add_pdu(uint8_t type, uint8_t header_size, uint32_t data_size, uint8_t digest)
{
	uint8_t *pdu = stream.bytes + stream.size;
	uint32_t size = header_size + digest + (data_size ? data_size + digest : 0U);

	/* The data is made of what looks like PDUs. */
	for (uint32_t i = 0; i < size; i++)
		pdu[i] = i < header_size ? 0 : (uint8_t[]){ COMMAND, 0, 72, 0, 72, 0, 0, 0 }[i % 8];
	memcpy(pdu,
	       (uint8_t[]){ type, 0, header_size, (uint8_t)(data_size ? header_size + digest : 0),
			    (uint8_t)size, (uint8_t)(size >> 8) },
	       6);
	stream.size += size;
	return pdu;
}

void stream_make(uint8_t queue, uint8_t digest, const char *nqn)
{
	uint8_t *pdu;

	stream.size = 0;
	add_pdu(ICREQ, 128, 0, 0);
	pdu = add_pdu(COMMAND, 72, 1024, digest);
	pdu[8] = 0x7f;
	pdu[12] = 1;
	pdu[50] = queue;
	memcpy(pdu + pdu[3] + 512, nqn, strlen(nqn) + 1);
	for (int i = 0; i < 130; i++)
		add_pdu(COMMAND, 72, 0, digest)[8] = 2;
	add_pdu(COMMAND, 72, 4096, digest)[8] = 1;
	add_pdu(DATA, 24, 8192, digest);
}

void stream_send(struct fixture *fixture, size_t from, size_t to, size_t step)
{
	for (size_t at = from; at < to; at += step)
		assert_true(stream_passes(fixture, (uint32_t)at, stream.bytes + at,
					  at + step < to ? step : to - at));
}
