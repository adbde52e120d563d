// SPDX-License-Identifier: MIT
#include "trace/print_slow.h"

#include "commands.h"
#include "trace/cmd_session.h"
#include "trace/cmd_slow_past.h"
#include "trace/kernel.h"

#define NOT_GIVEN UINT64_MAX
#define DEFAULT_PER_SECOND 100

struct slow_options {
	struct session_options session;
	struct past_options past;
	uint64_t over_ns, per_second;
};

struct run {
	struct session session;
	const struct slow_view *view;
	struct slow_reader *reader;
	uint64_t suppressed; /* as reported so far */
};

static void print_request(void *context, const struct slow_request *request)
{
	struct run *run = context;

	run->view->print_request(run->session.output.stream, request);
}

/* Prints a line only if something was suppressed or lost, and always for the last interval. */
static int report_missed(struct run *run, bool is_last)
{
	uint64_t suppressed = slow_reader_suppressed(run->reader) - run->suppressed;
	bool has_missed_io = is_last || suppressed;
	struct snapshot interval;
	int result = session_interval(&run->session, &interval);

	run->suppressed += suppressed;
	tracer_forget_gone(run->session.tracer);
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		has_missed_io |= interval.lost[reason] > 0;
	if (!result && has_missed_io) {
		run->view->print_missed(run->session.output.stream, suppressed, &interval);
		result = output_flush(&run->session.output, &run->session.error);
	}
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
		slow_reader_drain(run->reader);
		result = output_flush(&session->output, &session->error);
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
	error_set_text(&why, "cannot read NVMe status codes: %s", why.text);
	say(why.text);
}

static int read_requests(struct run *run)
{
	int result;

	warn_of_hidden_statuses();
	result = slow_reader_open(&run->reader, run->session.tracer, print_request, run,
				  &run->session.error);
	if (result)
		return result;
	result = watch(run);
	slow_reader_close(run->reader);
	return result;
}

static int list_slow_requests(struct invocation *invocation, struct slow_options *options)
{
	const struct tracer_options tracing = {
		.features = SLOW_FEATURES,
		.required = BIT(FEATURE_SLOW),
		.slow = { options->over_ns == NOT_GIVEN ? DEFAULT_SLOW_OVER_NS : options->over_ns,
			  .per_second = options->per_second },
	};
	struct run run = { .view = invocation->as_json ? &slow_json_view : &slow_text_view };
	int result;

	session_options_take(&options->session, invocation);
	result = session_open(&run.session, &options->session, tracing);
	if (!result)
		result = read_requests(&run);
	return session_close(&run.session, result);
}

static int check(struct invocation *invocation, void *own)
{
	struct slow_options *options = own;

	return past_options_check(invocation, &options->past,
				  invocation->tail || options->session.duration_ns
					  ? "--duration and the command"
					  : NULL);
}

static int run_slow(struct invocation *invocation, void *own)
{
	struct slow_options *options = own;
	const struct slow_query query = { &options->session.devices,
					  options->over_ns == NOT_GIVEN ? 0 : options->over_ns,
					  options->per_second };

	return options->past.since ? slow_history(invocation, &options->past, &query)
				   : list_slow_requests(invocation, options);
}

static void set_defaults(void *options)
{
	*(struct slow_options *)options =
		(struct slow_options){ .over_ns = NOT_GIVEN, .per_second = DEFAULT_PER_SECOND };
}

#define OPTIONS_TYPE struct slow_options
static const struct option_row option_rows[] = {
	OPT_LATENCY("over", over_ns, 0,
		    "list requests slower than this; needs a unit (default: 5ms)"),
	OPT_NUMBER("rate", per_second, 1, SLOW_MAX_PER_SECOND,
		   "print at most N lines a second (default: 100)"),
	OPT_DEVICE(DEVICE_HELP),
	OPT_DURATION("stop after this long"),
	OPT_PAST("list those that the exporter has recorded since"),
	OPT_JSON("print one JSON object per line"),
	OPT_OUTPUT,
	OPT_VERBOSE,
	{ 0 },
};

const struct command slow_command = {
	.name = "slow",
	.summary = "print a line for each slow request",
	.description =
		"Lists requests that took long from allocation to completion, until Ctrl-C or the\n"
		"end of the command. Requests past the rate limit are only counted.\n",
	.examples = "  nvmescope slow --over 500us -d md0 --duration 1m\n"
		    "  nvmescope slow --since 03:10 --until 03:20\n",
	.options = option_rows,
	.tail = TAIL_COMMAND,
	.size = sizeof(struct slow_options),
	.set_defaults = set_defaults,
	.check = check,
	.run = run_slow,
};
