// SPDX-License-Identifier: MIT
/* The collector stays privileged, follows the disks, and answers its child, the HTTP server. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "export/cmd_options.h"
#include "export/cmd_places.h"
#include "export/scrape.h"
#include "sys/container.h"
#include "trace/cmd_session.h"
#include "trace/hostname.h"
#include "util/message.h"
#include "util/signals.h"

/* Long enough for Prometheus to see a vanished disk's last counts. */
#define KEEP_GONE_NS (300 * NS_PER_S)
/* However many clients ask, building scrapes takes at most a fifth of a core. */
#define LEAST_REST_NS (50 * NS_PER_MS)
#define REST_PER_WORK 4
/* Seconds end just after the clock's own, so that a range of round times is made of whole steps. */
#define SECOND_DELAY_NS (2 * NS_PER_MS)
/* On a node where they would take over a tenth of a core for this long, they become longer. */
#define SECONDS_PER_WORK 10
#define WORK_SPAN_NS (30 * NS_PER_S)

struct exporter {
	struct session session;
	struct scraper scraper;
	struct monitor monitor;
	struct places places;
	struct credential_reloader reloader;
	pid_t server;
	int channel;
	uint64_t rest_until_ns, second_end_ns;
	uint64_t
		work_paid_ns; /* when the seconds' work so far will have been a tenth of the time */
};

static _Noreturn void become_server(const struct server_options *options, int channel)
{
	/* The terminal signals both processes. The server exits only after the collector. */
	signal(SIGINT, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	dup2(channel, STDERR_FILENO + 1);
	closefrom(STDERR_FILENO + 2);
	_exit(server_run(options, STDERR_FILENO + 1));
}

static int fork_server(struct exporter *exporter, const struct server_options *options)
{
	int ends[2], result = message_pair(ends);

	if (result)
		return result;
	exporter->server = fork();
	if (!exporter->server)
		become_server(options, ends[1]);
	result = exporter->server < 0 ? -errno : 0;
	exporter->channel = ends[0];
	exporter->reloader =
		(struct credential_reloader){ &options->files, ends[0], .report = say };
	close(ends[1]);
	return result;
}

/* Call this before any BPF object is loaded, so that the server inherits no map. */
static int start_server(struct exporter *exporter, const struct server_options *options,
			struct greeting *greeting)
{
	int result = fork_server(exporter, options);

	if (!result && message_receive(exporter->channel, greeting, sizeof(*greeting), NULL) < 0)
		result = -EPIPE;
	if (result)
		return error_set(&greeting->error, result, "cannot-start-process",
				 "cannot start the server: %s", strerror(-result));
	return greeting->result;
}

static void stop_server(const struct exporter *exporter)
{
	if (exporter->channel >= 0)
		close(exporter->channel);
	if (exporter->server > 0)
		waitpid(exporter->server, NULL, 0);
}

static int answer_question(struct exporter *exporter)
{
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), rest_ns;
	struct answer answer = { false };
	struct question question;
	ssize_t size = message_receive(exporter->channel, &question, sizeof(question), NULL);
	int body, result;

	if (size != sizeof(question) || question.topic >= TOPIC_COUNT)
		return -EPROTO;
	body = scraper_answer(&exporter->scraper, &question, &answer);
	result = message_send(exporter->channel, &answer, sizeof(answer), body);
	if (body >= 0)
		close(body);
	rest_ns = REST_PER_WORK * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
	exporter->rest_until_ns =
		clock_ns(CLOCK_MONOTONIC) + (rest_ns > LEAST_REST_NS ? rest_ns : LEAST_REST_NS);
	return result;
}

static void plan_second(struct exporter *exporter, uint64_t work_ns)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), unix_ns = clock_ns(CLOCK_REALTIME);
	uint64_t wait_ns = NS_PER_S / 2;

	exporter->work_paid_ns = MAX(exporter->work_paid_ns, now_ns) + SECONDS_PER_WORK * work_ns;
	if (exporter->work_paid_ns > now_ns + WORK_SPAN_NS + wait_ns)
		wait_ns = exporter->work_paid_ns - now_ns - WORK_SPAN_NS;
	wait_ns += NS_PER_S - (unix_ns + wait_ns) % NS_PER_S;
	exporter->second_end_ns = now_ns + wait_ns + SECOND_DELAY_NS;
}

static int end_second(struct exporter *exporter)
{
	const uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct window window;
	int result;

	monitor_poll(&exporter->monitor);
	result = session_window(&exporter->session, DETAIL_ARRAYS, &window);
	if (!result)
		monitor_add(&exporter->monitor, &window);
	window_free(&window);
	plan_second(exporter, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
	return result;
}

static int collect(struct exporter *exporter)
{
	struct session *session = &exporter->session;
	int result = 0;

	while (!result && !signals_stop_requested()) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC),
			 deadline_ns = MIN(now + TRACER_FOLLOW_NS, exporter->second_end_ns);
		bool is_resting = now < exporter->rest_until_ns;

		if (is_resting && exporter->rest_until_ns < deadline_ns)
			deadline_ns = exporter->rest_until_ns;
		if (signals_wait_for_input(deadline_ns, is_resting ? -1 : exporter->channel) &&
		    answer_question(exporter) && !signals_stop_requested())
			return error_set(&session->error, -ECHILD, "process-killed",
					 "the process that serves HTTP has ended");
		result = clock_ns(CLOCK_MONOTONIC) >= exporter->second_end_ns
				 ? end_second(exporter)
				 : tracer_follow(session->tracer, &session->error);
		monitor_poll(&exporter->monitor);
		credential_reloader_poll(&exporter->reloader, signals_take_reload());
		tracer_forget_gone_for(session->tracer, KEEP_GONE_NS);
	}
	return result ? result : end_second(exporter);
}

static void announce(const struct server_options *options, const struct greeting *greeting)
{
	char line[128];

	if (options->files.paths[CREDENTIAL_TOKEN] && !server_has_tls(options) &&
	    !listen_is_loopback(&options->listen))
		say("warning: without TLS, the token crosses the network as plain text");
	snprintf(line, sizeof(line), "serving %s://%.63s/metrics",
		 server_has_tls(options) ? "https" : "http", greeting->authority.text);
	say(line);
	process_notify_ready();
}

static void use_node_hostname(struct host *host)
{
	struct error error;

	if (container_hides_hostname() &&
	    hostname_read(host->hostname, sizeof(host->hostname), &error))
		say_error(&error);
}

static int trace_and_answer(struct exporter *exporter, const struct export_options *options,
			    const struct greeting *greeting)
{
	const struct session_options tracing = { .devices = options->devices };
	const struct filter_places filter = { exporter->places.pin_dir.text,
					      exporter->places.state_dir.text };
	const char *history = exporter->places.history_dir.text;
	struct session *session = &exporter->session;
	/* Nothing is required: a module may be loaded later, and /health reports failures. */
	struct tracer_options features = { .features = options->choice.features,
					   .smart = options->choice.smart,
					   .is_scraped = true };
	int result;

	exporter->monitor =
		(struct monitor){ &filter, options->history_over_ns,
				  .writer = { history[0] ? history : NULL, options->history_bytes,
					      .report = say_error } };
	monitor_prepare(&exporter->monitor, &features);
	result = session_open(session, &tracing, features);
	exporter->scraper = (struct scraper){ .tracer = session->tracer,
					      .monitor = &exporter->monitor,
					      .places = filter,
					      .is_compact = options->is_compact,
					      .start_unix_ns = clock_ns(CLOCK_REALTIME),
					      .report = say };
	if (result)
		goto out;
	use_node_hostname(&session->host);
	result = session_begin(session);
	if (result)
		goto out;
	result = monitor_begin(&exporter->monitor, session->tracer, &session->error);
	if (result)
		goto out;
	plan_second(exporter, 0);
	announce(&options->server, greeting);
	result = collect(exporter);
out:
	monitor_close(&exporter->monitor);
	scraper_free(&exporter->scraper);
	return session_close(session, result);
}

static int run_exporter(const struct export_options *options)
{
	struct exporter exporter = { .channel = -1 };
	struct greeting greeting;
	int status;

	if (places_find(options, &exporter.places, &greeting.error))
		return fail(&greeting.error);
	status = start_server(&exporter, &options->server, &greeting)
			 ? fail(&greeting.error)
			 : trace_and_answer(&exporter, options, &greeting);
	stop_server(&exporter);
	return status;
}

static int run(struct invocation *invocation, void *options)
{
	int result;

	signals_reload_on_hangup();
	result = export_options_complete(invocation, options);
	return result ? result : run_exporter(options);
}

const struct command export_command = {
	.name = "export",
	.summary = "serve metrics to Prometheus",
	.description =
		"Serves latency, drive and array state and the filter's counters to Prometheus,\n"
		"at /metrics, until it is stopped. /health says whether every part works.\n"
		"SIGHUP reloads the certificates and the token.\n",
	.examples = "  nvmescope export --listen :10164 --with mirror,errors\n"
		    "  nvmescope export --history " DEFAULT_HISTORY_DIR " --with why,health\n"
		    "  nvmescope export --stages device,array,target --by initiator\n",
	.options = export_option_rows,
	.only_observes = true,
	.size = sizeof(struct export_options),
	.set_defaults = export_options_set_defaults,
	.free = export_options_free,
	.run = run,
};
