// SPDX-License-Identifier: MIT
/*
 * The exporter of a simulated node that also has a boot disk. The tracer, the rules of diagnose and
 * the server are the real ones. It prints the server's address and process id, and ends with it.
 *
 *   simulated-node DRIVES idle|busy|slow-drive [compact]
 */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "export/scrape.h"
#include "export/server.h"
#include "full-node.h"
#include "model/names.h"
#include "trace/live_window.h"
#include "util/message.h"

/* Few enough that the slow drive has no deep queue, with which it would count as saturated. */
#define IOS_PER_QUEUE 6
#define SLOW_DRIVE "nvme2n1"

struct simulation {
	struct full_node node;
	struct monitor monitor;
	struct scraper scraper;
	struct snapshot last;
	bool is_idle;
};

static void report(const char *line)
{
	warnx("%s", line);
}

/* Returns the channel to it. */
static int start_server(struct greeting *greeting, pid_t *server)
{
	struct server_options options = { .listen = listen_default(), .user = "nobody" };
	int ends[2];

	options.listen.port = 0;
	if (message_pair(ends))
		err(1, "socketpair");
	*server = fork();
	if (!*server) {
		close(ends[0]);
		_exit(server_run(&options, ends[1]));
	}
	close(ends[1]);
	if (message_receive(ends[0], greeting, sizeof(*greeting), NULL) < 0 || greeting->result)
		errx(1, "the server did not start");
	return ends[0];
}

static void end_second(struct simulation *simulation)
{
	struct snapshot now = { 0 };
	struct window window = { 0 };
	struct error error;

	if (!simulation->is_idle)
		full_node_do_io(&simulation->node, IOS_PER_QUEUE);
	if (tracer_read(simulation->node.tracer, &now, &error))
		errx(1, "%s", error.text);
	snapshot_subtract(&window.snapshot, &now, &simulation->last);
	snapshot_free(&simulation->last);
	simulation->last = now;
	tracer_add_inflight(simulation->node.tracer, &window.snapshot);
	live_window_describe(simulation->node.tracer, DETAIL_ARRAYS, &window);
	monitor_add(&simulation->monitor, &window);
}

/* Returns false once the server has ended. */
static bool answer_question(struct scraper *scraper, int channel)
{
	struct question question;
	struct answer answer = { 0 };
	int body;

	if (message_receive(channel, &question, sizeof(question), NULL) <= 0)
		return false;
	body = scraper_answer(scraper, &question, &answer);
	message_send(channel, &answer, sizeof(answer), body);
	close(body);
	return true;
}

static void serve(struct simulation *simulation, int channel)
{
	struct pollfd wanted = { channel, POLLIN, 0 };
	uint64_t next_ns = 0;

	do {
		if (clock_ns(CLOCK_MONOTONIC) < next_ns)
			continue;
		end_second(simulation);
		next_ns = clock_ns(CLOCK_MONOTONIC) + NS_PER_S;
	} while (poll(&wanted, 1, 100) <= 0 || answer_question(&simulation->scraper, channel));
}

int main(int argc, char **argv)
{
	static const char *const states[] = { "idle", "busy", "slow-drive", NULL };
	static struct simulation simulation;
	struct scraper *scraper = &simulation.scraper;
	struct full_node *node = &simulation.node;
	struct greeting greeting;
	struct error error;
	guint64 drives;
	pid_t server;
	int channel;

	if (argc < 3 || !g_ascii_string_to_unsigned(argv[1], 10, 4, 240, &drives, NULL) ||
	    !g_strv_contains(states, argv[2]) || (argv[3] && strcmp(argv[3], "compact") != 0))
		errx(2, "usage: simulated-node DRIVES idle|busy|slow-drive [compact]");
	channel = start_server(&greeting, &server);
	full_node_make(node, (unsigned int)drives);
	full_node_add_boot_disk(node, (unsigned int)drives);
	full_node_trace(node, DEFAULT_STAGES);
	simulation.is_idle = !strcmp(argv[2], "idle");
	if (!strcmp(argv[2], "slow-drive"))
		strings_add(&node->slow_disks, SLOW_DRIVE);
	*scraper = (struct scraper){ .tracer = node->tracer,
				     .monitor = &simulation.monitor,
				     .places = { "/nonexistent", "/nonexistent" },
				     .is_compact = argv[3],
				     .report = report };
	simulation.monitor.places = &scraper->places;
	if (monitor_begin(&simulation.monitor, node->tracer, &error))
		errx(1, "%s", error.text);
	printf("%s %d\n", greeting.authority.text, server);
	fflush(stdout);
	serve(&simulation, channel);
	monitor_close(&simulation.monitor);
	scraper_free(scraper);
	snapshot_free(&simulation.last);
	full_node_close(node);
	return 0;
}
