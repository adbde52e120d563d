// SPDX-License-Identifier: MIT
#include "export/routes.h"

#include <string.h>

#include "export/headers.h"

#define PLAIN "text/plain; charset=utf-8"
/* libmicrohttpd renamed its own in 0.9.74, and RHEL 9 has 0.9.72. */
#define HTTP_CONTENT_TOO_LARGE 413
#define LIVENESS_PATH "/-/healthy"
#define READINESS_PATH "/-/ready"
/* Anyone may probe. More than these get the last answer, so that they cannot displace a scrape. */
#define MAX_WAITING_PROBES 16

static const char *const content_types[TOPIC_COUNT] = {
	[TOPIC_TEXT] = "text/plain; version=0.0.4; charset=utf-8",
	[TOPIC_PROTOBUF] =
		"application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited",
	[TOPIC_OPENMETRICS] = "application/openmetrics-text; version=1.0.0; charset=utf-8",
	[TOPIC_HEALTH] = PLAIN,
};

static const char landing_page[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<title>nvmescope</title>\n"
	"<h1>nvmescope " VERSION "</h1>\n"
	"<p>Latency of this node's drives, arrays and NVMe target.</p>\n<ul>\n"
	"<li><a href=\"metrics\">Metrics</a></li>\n<li><a href=\"health\">Health</a></li>\n"
	"</ul>\n</html>\n";

struct reply {
	unsigned int status;
	const char *type;
	const void *bytes; /* must last until the request ends */
	size_t size;	   /* 0 if they are a string */
	const char *header, *value;
};

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(reply.size ? reply.size : strlen(reply.bytes),
						(void *)reply.bytes, MHD_RESPMEM_PERSISTENT);
	bool is_sent =
		response && MHD_add_response_header(response, "Content-Type", reply.type) &&
		MHD_add_response_header(response, "Cache-Control", "no-store") &&
		MHD_add_response_header(response, "X-Content-Type-Options", "nosniff") &&
		(!reply.header || MHD_add_response_header(response, reply.header, reply.value)) &&
		MHD_queue_response(connection, reply.status, response);

	if (response)
		MHD_destroy_response(response);
	return is_sent ? MHD_YES : MHD_NO;
}

static struct reply refusal(unsigned int status, const char *text)
{
	return (struct reply){ .status = status, .type = PLAIN, .bytes = text };
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

bool routes_admit(const struct site *site, const struct client *client, const char *path,
		  const char *method)
{
	struct MHD_Connection *connection = client->connection;
	const bool is_probe = !strcmp(path, LIVENESS_PATH) || !strcmp(path, READINESS_PATH);
	const char *token = is_probe ? NULL : credentials_token(site->credentials);
	const char *length = header(connection, "Content-Length");
	struct reply reply;

	/* For each request: Prometheus keeps a connection open past a reload or an expiry. */
	if (!is_probe && !credentials_trust_client(site->credentials, client->session)) {
		reply = refusal(MHD_HTTP_FORBIDDEN, "A valid client certificate is required.\n");
	} else if (token && !headers_have_token(header(connection, "Authorization"), token)) {
		reply = refusal(MHD_HTTP_UNAUTHORIZED, "A valid bearer token is required.\n");
		reply.header = "WWW-Authenticate";
		reply.value = "Bearer";
	} else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
		reply = refusal(MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are served.\n");
		reply.header = "Allow";
		reply.value = "GET, HEAD";
	} else if (header(connection, "Transfer-Encoding") ||
		   (length && strcmp(length, "0") != 0)) {
		reply = refusal(HTTP_CONTENT_TOO_LARGE, "A request must not have a body.\n");
	} else {
		return true;
	}
	send_reply(connection, reply);
	return false;
}

static struct reply answer_of(const struct client *client)
{
	struct body *body = client->body;
	struct reply reply;

	if (!body)
		return refusal(MHD_HTTP_SERVICE_UNAVAILABLE, "The collector did not answer.\n");
	reply = (struct reply){ .status = body->is_ok ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE,
				.type = body->is_ok ? content_types[client->topic] : PLAIN,
				.bytes = body->bytes,
				.size = body->size };
	if (headers_accept_gzip(header(client->connection, "Accept-Encoding")) &&
	    body_compress(body)) {
		reply.bytes = body->compressed;
		reply.size = body->compressed_size;
		reply.header = "Content-Encoding";
		reply.value = "gzip";
	}
	return reply;
}

/* Exemplars are all that OpenMetrics adds. */
static enum topic choose_format(const struct site *site, const char *accept)
{
	if (headers_prefer_protobuf(accept))
		return TOPIC_PROTOBUF;
	return site->has_exemplars && headers_prefer_openmetrics(accept) ? TOPIC_OPENMETRICS
									 : TOPIC_TEXT;
}

static enum MHD_Result answer_probe(const struct client *client, bool is_ok)
{
	return send_reply(
		client->connection,
		(struct reply){ .status = is_ok ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE,
				.type = PLAIN,
				.bytes = is_ok ? "ok\n" : "not ready\n" });
}

static enum MHD_Result serve_readiness(struct site *site, struct client *client)
{
	if (client->state == CLIENT_ANSWERED) {
		site->was_ready = client->body;
	} else if (clients_count_waiting(&site->clients, TOPIC_READY) < MAX_WAITING_PROBES) {
		clients_wait(&site->clients, client, TOPIC_READY);
		return MHD_YES;
	}
	return answer_probe(client, site->was_ready);
}

enum MHD_Result routes_serve(struct site *site, struct client *client, const char *path)
{
	struct MHD_Connection *connection = client->connection;

	if (!strcmp(path, LIVENESS_PATH))
		return answer_probe(client, true);
	if (!strcmp(path, READINESS_PATH))
		return serve_readiness(site, client);
	if (client->state == CLIENT_ANSWERED)
		return send_reply(connection, answer_of(client));
	if (!strcmp(path, "/"))
		return send_reply(connection, (struct reply){ .status = MHD_HTTP_OK,
							      .type = "text/html; charset=utf-8",
							      .bytes = landing_page });
	if (!strcmp(path, "/health"))
		clients_wait(&site->clients, client, TOPIC_HEALTH);
	else if (!strcmp(path, "/metrics"))
		clients_wait(&site->clients, client,
			     choose_format(site, header(connection, "Accept")));
	else
		return send_reply(connection, refusal(MHD_HTTP_NOT_FOUND,
						      "Not found. Try /metrics or /health.\n"));
	return MHD_YES;
}
