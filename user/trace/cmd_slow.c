// SPDX-License-Identifier: MIT
#include "trace/print_slow.h"

#include <errno.h>
#include <string.h>

#include "trace/cmd_session.h"
#include "trace/kernel.h"
#include "util/parse.h"

#define DEFAULT_OVER_NS (5 * NS_PER_MS)
#define DEFAULT_PER_SECOND 100

enum {
	OPTION_OVER = FIRST_OWN_OPTION,
	OPTION_RATE,
};

struct run {
	struct session session;
	const struct slow_view *view;
	struct slow_reader *reader;
	uint64_t suppressed; /* as reported so far */
};

static int take_option(int option, void *own, struct error *error)
{
	struct slow_limits *limits = own;
	uint64_t value = 0;
	int result;

	if (option == OPTION_RATE) {
		if (parse_u64(optarg, &value) || !value || value > SLOW_MAX_PER_SECOND)
			return error_set(error, -EINVAL, "bad-value",
					 "--rate: '%.64s' is not a whole number from 1 to %d",
					 optarg, SLOW_MAX_PER_SECOND);
		limits->per_second = value;
		return 0;
	}
	result = take_time("--over", 0, &value, error);
	/* Elsewhere a bare number is seconds, but here 5 would far more likely mean 5ms. */
	if (!result && value && !optarg[strspn(optarg, "0123456789.")])
		return error_set(error, -EINVAL, "missing-unit",
				 "--over: '%.64s' needs a unit: us, ms or s", optarg);
	limits->over_ns = value;
	return result;
}

static int print_request(void *context, const struct slow_request *request)
{
	struct run *run = context;

	return run->view->print_request(run->session.output.stream, request);
}

/* A quiet second has no line, except the last. */
static int report_missed(struct run *run, bool is_last)
{
	uint64_t suppressed = slow_reader_suppressed(run->reader) - run->suppressed;
	bool has_news = is_last || suppressed;
	struct snapshot interval;
	int result = session_interval(&run->session, &interval);

	run->suppressed += suppressed;
	tracer_forget_gone(run->session.tracer);
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		has_news |= interval.lost[reason] > 0;
	if (!result && has_news)
		result = output_flush(
			&run->session.output,
			run->view->print_missed(run->session.output.stream, suppressed, &interval),
			&run->session.error);
	snapshot_free(&interval);
	return result;
}

static int watch(struct run *run)
{
	struct session *session = &run->session;
	uint64_t next = clock_ns(CLOCK_MONOTONIC) + NS_PER_S;
	bool is_last = false;
	int result = session_begin(session);

	if (result)
		return result;
	run->view->print_heading(session->output.stream);
	result = output_keep_heading(&session->output, &session->error);
	while (!result && !is_last) {
		result = session_wait(session, next);
		if (result)
			break;
		is_last = session_is_over(session);
		result = output_flush(&session->output, slow_reader_drain(run->reader),
				      &session->error);
		if (!result && (is_last || clock_ns(CLOCK_MONOTONIC) >= next)) {
			result = report_missed(run, is_last);
			next = clock_ns(CLOCK_MONOTONIC) + NS_PER_S;
		}
	}
	return result;
}

static void warn_of_hidden_statuses(void)
{
	struct error why;

	if (!kernel_check_modules(&why))
		return;
	error_set_text(&why, "NVMe's own status codes are not read: %s", why.text);
	say(why.text);
}

static int list_slow_requests(const struct session_options *options, struct slow_limits limits)
{
	const struct tracer_options tracing = {
		.features = SLOW_FEATURES,
		.required = BIT(FEATURE_SLOW),
		.slow = limits,
	};
	struct run run = { .view = options->as_json ? &slow_json_view : &slow_text_view };
	int result = session_open(&run.session, options, tracing);

	if (!result)
		warn_of_hidden_statuses();
	if (!result)
		result = slow_reader_open(&run.reader, run.session.tracer, print_request, &run,
					  &run.session.error);
	if (!result)
		result = watch(&run);
	slow_reader_close(run.reader);
	return session_close(&run.session, result);
}

static int run_slow(int argc, char **argv)
{
	static const struct option long_options[] = {
		SESSION_LONG_OPTIONS,
		{ "over", required_argument, NULL, OPTION_OVER },
		{ "rate", required_argument, NULL, OPTION_RATE },
		{ 0 },
	};
	static const struct option_table table = { SESSION_LETTERS, long_options, take_option };
	struct slow_limits limits = { DEFAULT_OVER_NS, DEFAULT_PER_SECOND };
	struct session_options options;
	struct error error;
	int status;

	if (session_options_parse(argc, argv, &table, &limits, &options, &error))
		status = fail_usage(&slow_command, &error);
	else
		status = options.wants_help ? print_help(&slow_command)
					    : list_slow_requests(&options, limits);
	session_options_free(&options);
	return status;
}

const struct command slow_command = {
	.name = "slow",
	.summary = "a line for each slow request",
	.help = "Usage: nvmescope slow [OPTION]... [-- COMMAND...]\n"
		"\n"
		"Lists requests that took long from allocation to completion, until Ctrl-C or the\n"
		"command's end. Those over the rate are counted instead.\n"
		"\n"
		"  --over TIME          the threshold, with its unit (default: 5ms)\n"
		"  --rate N             most lines a second (default: 100)\n"
		"  -d, --device DEVICE  as for trace; repeatable\n"
		"  --duration SECONDS   stop after this long\n"
		"  --json               one JSON object per line\n"
		"  -o, --output FILE    write the results to FILE\n"
		"  -v, --verbose        show libbpf's and the verifier's logs\n"
		"\n"
		"Example:\n"
		"  nvmescope slow --over 500us -d md0 --duration 1m\n",
	.run = run_slow,
};
