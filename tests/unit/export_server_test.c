// SPDX-License-Identifier: MIT
/* The real server in a child process. The test is its collector, and so can send any size. */
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/protocol.h"
#include "export/server.h"
#include "support.h"
#include "util/array_size.h"
#include "util/message.h"

#define BODY_BYTES (8 << 20)
#define SLOW_READERS 40

struct fio_runner {
	pid_t server;
	int channel;
	uint16_t port;
};

static int start_server(void **state)
{
	static struct fio_runner runner;
	struct server_options options = { .listen = listen_default(), .user = "nobody" };
	struct greeting greeting;
	int ends[2];

	options.listen.port = 0;
	assert_int_equal(message_pair(ends), 0);
	runner.server = fork();
	if (!runner.server) {
		close(ends[0]);
		_exit(server_run(&options, ends[1]));
	}
	close(ends[1]);
	runner.channel = ends[0];
	assert_int_equal(message_receive(runner.channel, &greeting, sizeof(greeting), NULL),
			 sizeof(greeting));
	assert_string_equal(greeting.error.text, "");
	runner.port = (uint16_t)strtoul(strchr(greeting.authority.text, ':') + 1, NULL, 10);
	*state = &runner;
	alarm(120);
	return 0;
}

static int stop_server(void **state)
{
	const struct fio_runner *runner = *state;
	int status = -1;

	close(runner->channel);
	waitpid(runner->server, &status, 0);
	return status;
}

static int send_request(const struct fio_runner *runner, const char *text)
{
	const struct sockaddr_in server = { .sin_family = AF_INET,
					    .sin_port = htons(runner->port),
					    .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(connect(fd, (const struct sockaddr *)&server, sizeof(server)), 0);
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	return fd;
}

static int request(const struct fio_runner *runner)
{
	return send_request(runner, "GET /metrics HTTP/1.0\r\n\r\n");
}

static struct question await_question(const struct fio_runner *runner)
{
	struct question question;

	assert_int_equal(message_receive(runner->channel, &question, sizeof(question), NULL),
			 sizeof(question));
	return question;
}

static void answer(const struct fio_runner *runner, off_t size)
{
	int body = memfd_create("body", 0);

	assert_int_equal(ftruncate(body, size), 0);
	assert_int_equal(message_send(runner->channel, &(struct answer){ .is_ok = true },
				      sizeof(struct answer), body),
			 0);
	close(body);
}

/* The bodies are zeros. Closes the socket. */
static size_t body_bytes(int fd)
{
	static char bytes[65536];
	size_t total = 0;
	ssize_t count;

	while ((count = read(fd, bytes, sizeof(bytes))) > 0)
		for (ssize_t i = 0; i < count; i++)
			total += !bytes[i];
	close(fd);
	return total;
}

static void clients_that_do_not_read_cannot_each_keep_a_body(void **state)
{
	int readers[SLOW_READERS], whole = 0;
	uint64_t cut = 0;

	for (int i = 0; i < SLOW_READERS; i++) {
		readers[i] = request(*state);
		cut = await_question(*state).cut_connections;
		answer(*state, BODY_BYTES);
	}
	assert_int_equal(body_bytes(readers[SLOW_READERS - 1]), BODY_BYTES);
	for (int i = 0; i < SLOW_READERS - 1; i++)
		whole += body_bytes(readers[i]) == BODY_BYTES;
	assert_int_equal(whole, 4);
	assert_int_equal(cut, SLOW_READERS - 6);
}

static void a_request_never_gets_an_answer_that_was_asked_for_before_it(void **state)
{
	int early = request(*state), late;

	await_question(*state);
	late = request(*state);
	answer(*state, 100);
	assert_int_equal(body_bytes(early), 100);
	await_question(*state);
	answer(*state, 200);
	assert_int_equal(body_bytes(late), 200);
}

static void a_client_that_has_closed_its_half_is_answered(void **state)
{
	int client = request(*state);

	shutdown(client, SHUT_WR);
	await_question(*state);
	answer(*state, 100);
	assert_int_equal(body_bytes(client), 100);
}

static int probe(const struct fio_runner *runner)
{
	return send_request(runner, "GET /-/ready HTTP/1.0\r\n\r\n");
}

/* Closes the socket. */
static long status_of(int fd)
{
	char line[sizeof("HTTP/1.1 200")] = "";

	assert_int_equal(recv(fd, line, sizeof(line) - 1, MSG_WAITALL), sizeof(line) - 1);
	close(fd);
	return strtol(strchr(line, ' '), NULL, 10);
}

static void probes_cannot_displace_a_scrape(void **state)
{
	const int scrape = request(*state);
	struct pollfd probes[64];
	size_t answered = 0;

	await_question(*state);
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = (struct pollfd){ probe(*state), .events = POLLIN };
	/* All but 16 are told at once that the collector has not answered a probe yet. */
	while (poll(probes, ARRAY_SIZE(probes), -1) < (int)ARRAY_SIZE(probes) - 16)
		usleep(1000);
	answer(*state, 7);
	assert_int_equal(body_bytes(scrape), 7);
	assert_int_equal(await_question(*state).topic, TOPIC_READY);
	answer(*state, 1);
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		answered += status_of(probes[i].fd) == 200;
	assert_int_equal(answered, 16);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(probes_cannot_displace_a_scrape, start_server,
						stop_server),
		cmocka_unit_test_setup_teardown(clients_that_do_not_read_cannot_each_keep_a_body,
						start_server, stop_server),
		cmocka_unit_test_setup_teardown(
			a_request_never_gets_an_answer_that_was_asked_for_before_it, start_server,
			stop_server),
		cmocka_unit_test_setup_teardown(a_client_that_has_closed_its_half_is_answered,
						start_server, stop_server),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
