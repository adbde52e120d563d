/* SPDX-License-Identifier: MIT */
/* One TCP connection to the fixture's filter, and an initiator's bytes to send on it. */
#pragma once

#include "filter_fixture.h"

#define NQN "nqn.2026-01.example:host1"
#define JUNK "GET / HTTP/1.1\r\n"

enum {
	ICREQ = 0,
	COMMAND = 4,
	DATA = 6
};

struct stream {
	uint8_t bytes[65536];
	size_t size;
};

extern const uint8_t icreq[128], tls_hello[32];
extern struct packet connection;
extern struct stream stream;

/* Loads the program, enforces the policy, and opens a connection. */
struct fixture *stream_start(void **fixture, const char *policy);
void stream_open_from(struct fixture *fixture, uint16_t port, uint32_t sequence);
/* `offset` counts from the connection's first byte. */
struct judgement stream_segment(struct fixture *fixture, uint8_t flags, uint32_t offset,
				const void *bytes, size_t size);
bool stream_passes(struct fixture *fixture, uint32_t offset, const void *bytes, size_t size);

/* An ICReq, a Connect, 130 commands with opcode 2, a write with data, and one H2CData. */
void stream_make(uint8_t queue, uint8_t digest, const char *nqn);
/* Sends these bytes of it in segments of `step`. All must pass. */
void stream_send(struct fixture *fixture, size_t from, size_t to, size_t step);
