/* SPDX-License-Identifier: MIT */
/*
 * The open connections. A request gets an answer that the collector began after the request
 * arrived. Requests that wait together share the answer. When connections or memory run short, old
 * connections are closed, so that idle or slow clients cannot block a scrape.
 */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include "export/body.h"
#include "export/credentials.h"
#include "export/protocol.h"

#define MAX_CLIENTS 256

enum client_state {
	CLIENT_IDLE,	 /* or still sending its request */
	CLIENT_WAITING,	 /* the collector has not been asked yet */
	CLIENT_ASKED,	 /* the collector is working on the answer */
	CLIENT_ANSWERED, /* with no body if none came in time */
};

struct client {
	TAILQ_ENTRY(client) link;
	struct MHD_Connection *connection;
	gnutls_session_t session;    /* NULL without TLS */
	struct credentials *offered; /* in that session's handshake */
	enum client_state state;
	bool is_cut;
	enum topic topic;
	uint64_t deadline_ns;
	struct body *body;
};

struct clients {
	TAILQ_HEAD(, client) list; /* by the time of the connection or its last request */
	uint64_t cut_count;
	size_t largest_body_bytes;
};

void clients_init(struct clients *clients);
struct client *clients_add(struct clients *clients, struct MHD_Connection *connection,
			   struct credentials *credentials);
void clients_remove(struct clients *clients, struct client *client);

/* Suspends the connection until it is answered. */
void clients_wait(struct clients *clients, struct client *client, enum topic topic);
size_t clients_count_waiting(const struct clients *clients, enum topic topic);
void client_end_request(struct client *client);

/* Picks the topic that has waited longest, if any, for the next clients_answer(). */
bool clients_ask(struct clients *clients, enum topic *topic);
/* `body` may be NULL. */
void clients_answer(struct clients *clients, struct body *body);
/* Resumes, without a body, each waiting client whose deadline is before `now_ns`. */
void clients_expire(struct clients *clients, uint64_t now_ns);
