// SPDX-License-Identifier: MIT
#include "export/clients.h"

#include <glib.h>
#include <sys/socket.h>

#include "util/clock.h"

#define LONGEST_WAIT_NS (10 * NS_PER_S)
#define READY_WAIT_NS (3 * NS_PER_S)
#define LEAST_BUDGET_BYTES (16U << 20)
#define BUDGET_BODIES 3

void clients_init(struct clients *clients)
{
	*clients = (struct clients){ 0 };
	TAILQ_INIT(&clients->list);
}

static bool is_suspended(const struct client *client)
{
	return client->state == CLIENT_WAITING || client->state == CLIENT_ASKED;
}

static void resume(struct client *client, struct body *body)
{
	client->state = CLIENT_ANSWERED;
	client->body = body_ref(body);
	MHD_resume_connection(client->connection);
}

/* The library then finds the socket closed, and cleans up as usual. */
static void cut(struct clients *clients, struct client *client)
{
	if (is_suspended(client))
		resume(client, NULL);
	client->is_cut = true;
	clients->cut_count++;
	shutdown(MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
			 ->connect_fd,
		 SHUT_RDWR);
}

/*
 * Closes the oldest idle connection. If few are idle, they may be new clients that have not sent
 * their request yet, so it closes the oldest busy connection instead.
 */
static void make_room(struct clients *clients)
{
	struct client *oldest_idle = NULL, *oldest_busy = NULL;
	size_t idle = 0, busy = 0;

	for (struct client *at = TAILQ_FIRST(&clients->list); at; at = TAILQ_NEXT(at, link)) {
		if (at->is_cut)
			continue;
		if (at->state == CLIENT_IDLE && !idle++)
			oldest_idle = at;
		if (at->state != CLIENT_IDLE && !busy++)
			oldest_busy = at;
	}
	if (idle + busy >= MAX_CLIENTS)
		cut(clients, oldest_idle && (idle > MAX_CLIENTS / 8) ? oldest_idle : oldest_busy);
}

struct client *clients_add(struct clients *clients, struct MHD_Connection *connection,
			   struct credentials *credentials)
{
	const union MHD_ConnectionInfo *tls =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
	struct client *client = g_new0(struct client, 1);

	make_room(clients);
	client->connection = connection;
	if (tls && tls->tls_session) {
		client->session = tls->tls_session;
		client->offered = credentials_ref(credentials);
		credentials_offer(credentials, client->session);
	}
	TAILQ_INSERT_TAIL(&clients->list, client, link);
	return client;
}

void clients_remove(struct clients *clients, struct client *client)
{
	TAILQ_REMOVE(&clients->list, client, link);
	body_unref(client->body);
	credentials_unref(client->offered);
	g_free(client);
}

void clients_wait(struct clients *clients, struct client *client, enum topic topic)
{
	client->state = CLIENT_WAITING;
	client->topic = topic;
	client->deadline_ns = clock_ns(CLOCK_MONOTONIC) +
			      (topic == TOPIC_READY ? READY_WAIT_NS : LONGEST_WAIT_NS);
	TAILQ_REMOVE(&clients->list, client, link);
	TAILQ_INSERT_TAIL(&clients->list, client, link);
	MHD_suspend_connection(client->connection);
}

size_t clients_count_waiting(const struct clients *clients, enum topic topic)
{
	size_t count = 0;

	for (const struct client *at = TAILQ_FIRST(&clients->list); at; at = TAILQ_NEXT(at, link))
		count += is_suspended(at) && at->topic == topic;
	return count;
}

void client_end_request(struct client *client)
{
	body_unref(client->body);
	client->body = NULL;
	client->state = CLIENT_IDLE;
}

bool clients_ask(struct clients *clients, enum topic *topic)
{
	bool has_topic = false;

	for (struct client *at = TAILQ_FIRST(&clients->list); at; at = TAILQ_NEXT(at, link)) {
		if (at->state != CLIENT_WAITING || (has_topic && at->topic != *topic))
			continue;
		has_topic = true;
		*topic = at->topic;
		at->state = CLIENT_ASKED;
	}
	return has_topic;
}

/* Each slow reader can hold a different body in memory. This closes the oldest body's readers. */
static void limit_body_memory(struct clients *clients, const struct body *newest)
{
	const struct body *oldest = NULL;

	if (newest->size > clients->largest_body_bytes)
		clients->largest_body_bytes = newest->size;
	if (body_total_bytes() <= LEAST_BUDGET_BYTES + BUDGET_BODIES * clients->largest_body_bytes)
		return;
	for (struct client *at = TAILQ_FIRST(&clients->list); at; at = TAILQ_NEXT(at, link)) {
		if (at->is_cut || !at->body || at->body == newest || (oldest && at->body != oldest))
			continue;
		oldest = at->body;
		cut(clients, at);
	}
}

void clients_answer(struct clients *clients, struct body *body)
{
	for (struct client *at = TAILQ_FIRST(&clients->list); at; at = TAILQ_NEXT(at, link))
		if (at->state == CLIENT_ASKED)
			resume(at, body);
	if (body)
		limit_body_memory(clients, body);
}

void clients_expire(struct clients *clients, uint64_t now_ns)
{
	for (struct client *at = TAILQ_FIRST(&clients->list); at; at = TAILQ_NEXT(at, link))
		if (is_suspended(at) && at->deadline_ns < now_ns)
			resume(at, NULL);
}
