// SPDX-License-Identifier: MIT
#include "export/server.h"

#include <ctype.h>
#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include "export/routes.h"
#include "sys/access.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

#define CLIENT_MEMORY_BYTES ((size_t)16 << 10)
#define IDLE_SECONDS 30U
#define LONGEST_SLEEP_MS 1000
#define MAX_TOKEN_BYTES 4096
#define SPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct server {
	struct site site;
	struct MHD_Daemon *daemon;
	int channel;
	bool has_asked;
	char *certificate, *key, *token_file;
	char first_error[200]; /* from libmicrohttpd */
};

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
			  enum MHD_ConnectionNotificationCode event)
{
	struct site *site = context;

	if (event == MHD_CONNECTION_NOTIFY_STARTED)
		*client = clients_add(&site->clients, connection);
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
	if (routes_admit(site, connection, method))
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

static int read_token(struct server *server, const char *path, struct error *error)
{
	int result = file_read_text(path, &server->token_file, error);
	char *token = server->token_file;
	size_t length = 0;

	if (result)
		return result;
	if (g_str_has_prefix(token, BYTE_ORDER_MARK))
		token += strlen(BYTE_ORDER_MARK);
	token += strspn(token, SPACE);
	while (isgraph((unsigned char)token[length]))
		length++;
	if (!length || length > MAX_TOKEN_BYTES || token[length + strspn(token + length, SPACE)])
		return error_set(
			error, -EINVAL, "bad-token-file",
			"%s must hold just the token: one word of up to %d ASCII characters", path,
			MAX_TOKEN_BYTES);
	token[length] = '\0';
	server->site.token = token;
	return 0;
}

static int read_secrets(struct server *server, const struct server_options *options,
			struct error *error)
{
	int result = options->token_path ? read_token(server, options->token_path, error) : 0;

	if (result || !options->key_path)
		return result;
	result = file_read_text(options->certificate_path, &server->certificate, error);
	if (result)
		return result;
	return file_read_text(options->key_path, &server->key, error);
}

static int start_daemon(struct server *server, const struct server_options *options, int listener,
			struct error *error)
{
	static char tls_versions[] = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
	struct MHD_OptionItem tls[] = {
		{ server->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, server->key },
		{ MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate },
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, tls_versions },
		{ MHD_OPTION_END, 0, NULL },
	};
	/* Not epoll: with it, the library spins for as long as a TLS handshake is incomplete. */
	unsigned int flags =
		MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG | (server->key ? MHD_USE_TLS : 0);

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
	if (!server->key)
		return error_set(error, -EIO, "cannot-serve", "cannot serve HTTP: %s",
				 server->first_error);
	return error_set(error, -EINVAL, "bad-certificate",
			 "%s and %s must be a PEM certificate and its unencrypted key (%s)",
			 options->certificate_path, options->key_path, server->first_error);
}

static int start(struct server *server, const struct server_options *options,
		 struct greeting *greeting)
{
	struct error *error = &greeting->error;
	int result = read_secrets(server, options, error);
	int listener;

	if (result)
		return result;
	listener = listen_open(options->listen, &greeting->authority, error);
	if (listener < 0)
		return listener;
	result = access_drop_all(options->user, error);
	if (result)
		return result;
	return start_daemon(server, options, listener, error);
}

static int ask(struct server *server)
{
	struct question question = { .cut_connections = server->site.clients.cut_count };
	enum topic topic;

	if (server->has_asked || !clients_ask(&server->site.clients, &topic))
		return 0;
	server->has_asked = true;
	question.topic = topic;
	question.cost = process_cost();
	return message_send(server->channel, &question, sizeof(question), -1);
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
	server->has_asked = false;
	clients_answer(&server->site.clients, body);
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
	struct server server = { .channel = channel, .site.has_exemplars = options->has_exemplars };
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
	g_free(server.certificate);
	g_free(server.key);
	g_free(server.token_file);
	return result == -EPIPE || result == -ECONNRESET ? EXIT_SUCCESS : EXIT_FAILURE;
}
