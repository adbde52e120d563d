// SPDX-License-Identifier: MIT
#include "export/server.h"

#include <errno.h>
#include <glib.h>
#include <gnutls/abstract.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include "export/routes.h"
#include "sys/access.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define CLIENT_MEMORY_BYTES ((size_t)16 << 10)
#define IDLE_SECONDS 30U
#define LONGEST_SLEEP_MS 1000

struct server {
	const struct server_options *options;
	struct site site;
	struct MHD_Daemon *daemon;
	int channel;
	bool has_asked, has_reload_failed;
	char first_error[200]; /* from libmicrohttpd */
};

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
			  enum MHD_ConnectionNotificationCode event)
{
	struct site *site = context;

	if (event == MHD_CONNECTION_NOTIFY_STARTED)
		*client = clients_add(&site->clients, connection, site->credentials);
	else if (*client)
		clients_remove(&site->clients, *client);
}

/* NOLINTBEGIN(readability-non-const-parameter): the library fixes the prototype */
static enum MHD_Result on_request(void *site, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload,
				  size_t *upload_size, void **admitted)
{
	struct client *client =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;

	(void)version, (void)upload;
	if (!client || client->is_cut || *upload_size)
		return MHD_NO;
	if (*admitted)
		return routes_serve(site, client, path);
	if (routes_admit(site, client, path, method))
		*admitted = client;
	return MHD_YES;
}
/* NOLINTEND(readability-non-const-parameter) */

static void on_request_end(void *context, struct MHD_Connection *connection, void **admitted,
			   enum MHD_RequestTerminationCode reason)
{
	(void)context, (void)connection, (void)reason;
	if (*admitted)
		client_end_request(*admitted);
}

/* Only errors at start-up are reported. Otherwise any client could fill the log. */
__attribute__((format(printf, 2, 0))) static void on_library_error(void *context,
								   const char *format,
								   va_list arguments)
{
	char *text = ((struct server *)context)->first_error;

	if (text[0])
		return;
	vsnprintf(text, sizeof(((struct server *)context)->first_error), format, arguments);
	text[strcspn(text, "\n")] = '\0';
}

static int read_credentials(struct server *server, struct error *error)
{
	const struct credential_files *files = &server->options->files;
	g_autoptr(GString) texts = g_string_new(NULL);
	const int result = credential_files_read(files, texts, error);

	if (result)
		return result;
	return credentials_parse(files, texts->str, texts->len, &server->site.credentials, error);
}

/*
 * The library cannot change its certificate, so it gets none, and clients_add() gives each
 * session the current one.
 */
/* NOLINTBEGIN(readability-non-const-parameter): the library fixes the prototype */
static int offer_no_certificate(gnutls_session_t session, const gnutls_datum_t *authorities,
				int authority_count, const gnutls_pk_algorithm_t *algorithms,
				int algorithm_count, gnutls_pcert_st **chain, unsigned int *length,
				gnutls_privkey_t *key)
{
	(void)session, (void)authorities, (void)authority_count, (void)algorithms;
	(void)algorithm_count, (void)chain, (void)length, (void)key;
	return -1;
}
/* NOLINTEND(readability-non-const-parameter) */

static int start_daemon(struct server *server, int listener, struct error *error)
{
	static char tls_versions[] = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
	const bool has_tls = server_has_tls(server->options);
	struct MHD_OptionItem tls[] = {
		{ has_tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, 0,
		  (void *)offer_no_certificate },
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, tls_versions },
		{ MHD_OPTION_END, 0, NULL },
	};
	/* Not epoll: with it, the library spins for as long as a TLS handshake is incomplete. */
	unsigned int flags =
		MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG | (has_tls ? MHD_USE_TLS : 0);

	/* The limit has room for connections that were cut and are not yet closed. */
	/* clang-format off */
	server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_request, &server->site,
		MHD_OPTION_EXTERNAL_LOGGER, on_library_error, server,
		MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_LIMIT, 2U * MAX_CLIENTS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, CLIENT_MEMORY_BYTES,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, &server->site,
		MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL,
		MHD_OPTION_ARRAY, tls,
		MHD_OPTION_END);
	/* clang-format on */
	if (server->daemon)
		return 0;
	return error_set(error, -EIO, "cannot-serve", "cannot serve HTTP: %s", server->first_error);
}

static int start(struct server *server, const struct server_options *options,
		 struct greeting *greeting)
{
	struct error *error = &greeting->error;
	int result = read_credentials(server, error);
	int listener;

	if (result)
		return result;
	listener = listen_open(options->listen, &greeting->authority, error);
	if (listener < 0)
		return listener;
	result = access_drop_all(options->user, error);
	if (result)
		return result;
	return start_daemon(server, listener, error);
}

static int ask(struct server *server)
{
	struct question question = { .cut_connections = server->site.clients.cut_count,
				     .has_reload_failed = server->has_reload_failed };
	enum topic topic;

	if (server->has_asked || !clients_ask(&server->site.clients, &topic))
		return 0;
	server->has_asked = true;
	question.topic = topic;
	question.cost = process_cost();
	return message_send(server->channel, &question, sizeof(question), -1);
}

/* `body` has the files' text, or says why they could not be read. */
static int parse_reload(const struct server *server, const struct body *body,
			struct credentials **credentials, struct error *error)
{
	if (!body)
		return error_set(error, -EIO, "cannot-read",
				 "the process that reads the files gave no answer");
	if (!body->is_ok)
		return error_set(error, -EIO, "cannot-read", "%.*s", (int)body->size,
				 (const char *)body->bytes);
	return credentials_parse(&server->options->files, body->bytes, body->size, credentials,
				 error);
}

/* All of the files take effect, or none. */
static void reload(struct server *server, const struct body *body)
{
	const struct server_options *options = server->options;
	struct credentials *credentials = NULL;
	struct error error, line;

	server->has_reload_failed = parse_reload(server, body, &credentials, &error);
	if (server->has_reload_failed) {
		error_set_text(
			&line,
			"not reloaded, so the old certificates and token stay in use: %s [%s]",
			error.text, error.id);
		options->report(line.text);
		return;
	}
	credentials_unref(server->site.credentials);
	server->site.credentials = credentials;
	options->report(
		server_has_tls(options) || credentials_token(credentials)
			? "reloaded the certificates and the token; other settings need a restart"
			: "there is no certificate or token to reload; other settings need a restart");
}

static int take_answer(struct server *server)
{
	struct answer answer;
	struct body *body = NULL;
	int fd;
	ssize_t size = message_receive(server->channel, &answer, sizeof(answer), &fd);

	if (size < 0)
		return (int)size;
	if (fd >= 0) {
		body = body_open(fd, answer.is_ok);
		close(fd);
	}
	if (answer.is_waiting) {
		server->has_reload_failed = true;
		server->options->report(
			"the reload is waiting for a file that does not answer; the old certificates and token are still in use");
	} else if (answer.is_reload) {
		reload(server, body);
	} else {
		server->has_asked = false;
		clients_answer(&server->site.clients, body);
	}
	body_unref(body);
	return 0;
}

static int sleep_ms(struct MHD_Daemon *daemon)
{
	MHD_UNSIGNED_LONG_LONG ms;

	return MHD_get_timeout(daemon, &ms) && ms < LONGEST_SLEEP_MS ? (int)ms : LONGEST_SLEEP_MS;
}

struct ready_sockets {
	fd_set readable, writable, failed;
};

static struct ready_sockets await_sockets(const struct server *server)
{
	int ms = sleep_ms(server->daemon), highest = server->channel;
	struct timeval timeout = { ms / 1000, ms % 1000 * 1000L };
	struct ready_sockets ready = { 0 };

	FD_SET(server->channel, &ready.readable);
	MHD_get_fdset(server->daemon, &ready.readable, &ready.writable, &ready.failed, &highest);
	if (select(highest + 1, &ready.readable, &ready.writable, &ready.failed, &timeout) < 0)
		return (struct ready_sockets){ 0 };
	return ready;
}

static int serve(struct server *server)
{
	for (;;) {
		struct ready_sockets ready = await_sockets(server);
		int result = FD_ISSET(server->channel, &ready.readable) ? take_answer(server) : 0;

		clients_expire(&server->site.clients, clock_ns(CLOCK_MONOTONIC));
		/* MHD_run() would read from a resumed client first, and drop it if half-closed. */
		MHD_run_from_select(server->daemon, &ready.readable, &ready.writable,
				    &ready.failed);
		if (result)
			return result;
		result = ask(server);
		if (result)
			return result;
	}
}

int server_run(const struct server_options *options, int channel)
{
	struct server server = { options, .channel = channel,
				 .site.has_exemplars = options->has_exemplars };
	struct greeting greeting = { 0 };
	int result;

	clients_init(&server.site.clients);
	greeting.result = start(&server, options, &greeting);
	result = message_send(channel, &greeting, sizeof(greeting), -1);
	if (!result && !greeting.result)
		result = serve(&server);
	if (server.daemon) {
		clients_expire(&server.site.clients, UINT64_MAX);
		MHD_stop_daemon(server.daemon);
	}
	credentials_unref(server.site.credentials);
	return result == -EPIPE || result == -ECONNRESET ? EXIT_SUCCESS : EXIT_FAILURE;
}
