// SPDX-License-Identifier: MIT
#include "record/cmd_past.h"

#include <errno.h>

#include "record/print_history.h"
#include "util/past_time.h"

static int read_time(const char *option, const char *text, uint64_t now_ns, uint64_t after_ns,
		     uint64_t *unix_ns, struct error *error)
{
	int result = text ? past_time_parse(text, now_ns, after_ns, unix_ns, error) : 0;

	return result ? error_set(error, result, error->id, "%s: %s", option, error->text) : 0;
}

int past_options_read(struct invocation *invocation, struct past_options *past)
{
	const uint64_t now_ns = clock_ns(CLOCK_REALTIME);
	struct time_range *range = &past->range;
	struct error *error = &invocation->error;
	int result;

	*range = past->since ? (struct time_range){ 0, now_ns } : ALL_TIME;
	result = read_time("--since", past->since, now_ns, 0, &range->since_ns, error);
	if (!result)
		result = read_time("--until", past->until, now_ns, range->since_ns,
				   &range->until_ns, error);
	if (result || range->since_ns < range->until_ns)
		return result;
	return command_refuse_usage(invocation, "out-of-range",
				    "--since is %s, which is not before %s",
				    format_second(range->since_ns).text,
				    past->until ? format_second(range->until_ns).text : "now");
}

int past_options_check(struct invocation *invocation, struct past_options *past,
		       const char *conflicts)
{
	if (!past->since && (past->until || past->dir))
		return command_refuse_usage(invocation, "missing-option", "%s needs --since",
					    past->until ? "--until" : "--history");
	if (!past->since)
		return 0;
	if (conflicts)
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--since shows what the exporter recorded: leave out %s", conflicts);
	return past_options_read(invocation, past);
}

const char *past_dir(const struct past_options *past)
{
	return past->dir ? past->dir : DEFAULT_HISTORY_DIR;
}

int past_open_with_incidents(struct history *history, const struct past_options *past,
			     unsigned int level, struct error *error)
{
	g_autoptr(GArray) incidents = NULL;
	int result = history_open(history, past_dir(past), error);

	if (!result)
		result = history_select(history, past->range, level, error);
	if (result || history->steps->len)
		return result;
	result = history_read_incidents(history, &incidents, error);
	history->damaged_records = 0; /* the caller reads them again */
	if (result || incidents->len)
		return result;
	result = history_select(history, ALL_TIME, COARSEST_LEVEL, error);
	if (result)
		return result;
	if (!history->steps->len)
		return error_set(error, -ENODATA, "not-recorded", "the history in %s is empty",
				 history->dir);
	return error_set(error, -ENODATA, "not-recorded",
			 "nothing was recorded from %s; the history runs from %s",
			 time_range_phrase(past->range).text,
			 time_range_phrase(history_range_of(history, 0, history->steps->len)).text);
}

int past_open(struct history *history, const struct past_options *past, unsigned int level,
	      struct error *error)
{
	const int result = past_open_with_incidents(history, past, level, error);

	if (result || history->steps->len)
		return result;
	return error_set(
		error, -ENODATA, "not-recorded",
		"only incidents were recorded from %s: 'nvmescope diagnose --since' shows them",
		time_range_phrase(past->range).text);
}

void past_say_notes(const struct history *history, bool with_gaps)
{
	struct strings notes = { 0 };

	history_list_notes(history, with_gaps, &notes);
	for (size_t i = 0; i < notes.count; i++)
		say(notes.items[i]);
	strings_free(&notes);
}
