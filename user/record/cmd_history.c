// SPDX-License-Identifier: MIT
/* `history list` and `history save`. */
#include <errno.h>
#include <string.h>

#include "commands.h"
#include "record/cmd_past.h"
#include "record/print_history.h"
#include "record/write.h"

/* Of the gaps, and of the incidents, that a saved recording names. */
#define MOST_NAMED 20

struct history_options {
	struct past_options past;
};

static uint64_t size_of(const struct history *history)
{
	return history_file_bytes(&history->file, "") + history_file_bytes(&history->file, "-wal");
}

static void print_list_text(FILE *stream, const struct history_contents *contents, size_t columns)
{
	const struct history *history = contents->history;
	struct error heading;

	error_set_text(&heading, "%s: %sB%s%s", history->dir,
		       format_bytes((double)size_of(history)).text,
		       contents->hostname[0] ? ", of " : "", contents->hostname);
	fprintf(stream, "%s\n\n", heading.text);
	if (history->steps->len) {
		history_print_steps(stream, history, columns);
	} else if (contents->incidents->len || contents->events->len) {
		fputs("No step was recorded.\n", stream);
	} else {
		fputs("Nothing was recorded.\n", stream);
		return;
	}
	history_print_contents(stream, contents, false, columns);
}

static int print_list(struct invocation *invocation, const struct history_contents *contents)
{
	size_t columns;
	int result = command_open_output(invocation, &columns);

	if (result)
		return result;
	if (invocation->as_json) {
		const struct json document = json_begin();

		json_add_u64(document, "version", HISTORY_VERSION);
		json_add_u64(document, "bytes", size_of(contents->history));
		history_add_steps_json(document, contents->history);
		history_add_contents_json(document, contents);
		json_finish(document, invocation->output.stream);
	} else {
		print_list_text(invocation->output.stream, contents, columns);
	}
	return command_flush(invocation);
}

static int list(struct invocation *invocation, void *own)
{
	const struct past_options *past = &((struct history_options *)own)->past;
	struct error *error = &invocation->error;
	g_autoptr(GArray) incidents = NULL;
	g_autoptr(GArray) events = NULL;
	struct history history;
	struct node node = { 0 };
	uint64_t boot;
	int result = history_open(&history, past_dir(past), error);

	if (!result)
		result = history_select(&history, past->range, 0, error);
	if (!result)
		result = history_read_latest_node(&history, &node, &boot, error);
	if (!result)
		result = history_read_incidents(&history, &incidents, error);
	if (!result)
		result = history_read_events(&history, &events, error);
	if (result)
		goto out;
	for (guint i = 0; i < incidents->len; i++)
		incident_note_renaming(&g_array_index(incidents, struct incident, i), &node, boot);
	past_say_notes(&history, false);
	result = print_list(invocation, &(struct history_contents){ &history, node.hostname,
								    incidents, events });
out:
	node_free(&node);
	history_close(&history);
	return result;
}

/* In one recording, a name or a diskseq means one drive. */
static int check_one_part(const struct history *history, struct error *error)
{
	const size_t end = history_part_end(history, 0);
	const struct history_step *next;

	if (end == history->steps->len)
		return 0;
	next = history_step_at(history, end);
	return error_set(
		error, -EINVAL, "several-recordings",
		"a recording cannot go on across %s: save one file with --until %s, and another with --since %s",
		next->boot == next[-1].boot ? "a change in what the exporter measures" : "a reboot",
		format_time(next[-1].end_unix_ns).text,
		format_time(next->begin_unix_ns + NS_PER_MS).text);
}

/* So that whoever gets the recording is not told that nothing was wrong. */
static void name_what_is_left_out(const struct history *history, const GArray *incidents,
				  struct strings *warnings)
{
	for (guint i = 0; i < history->gaps->len && i < MOST_NAMED; i++)
		strings_add_unique(
			warnings,
			history_gap_phrase(&g_array_index(history->gaps, struct history_gap, i))
				.text);
	for (guint i = 0; i < incidents->len && i < MOST_NAMED; i++) {
		const struct incident *incident = &g_array_index(incidents, struct incident, i);
		struct phrase phrase = { INCIDENT_WORDS };

		WRITE(phrase.text, "%s %.100s, %s", incident->finding.id,
		      finding_subject_label(&incident->finding),
		      incident_time_phrase(incident).text);
		strings_add_unique(warnings, phrase.text);
	}
}

static int write_lines(struct history *history, const GArray *incidents, struct output *output,
		       struct error *error)
{
	int64_t topology = 0;
	guint gaps = 0;

	for (size_t i = 0; i < history->steps->len; i++) {
		struct window *window;
		struct json line;
		bool has_changed;
		int result = history_read_step(history, i, &window, error);

		if (result)
			return result;
		if (!window)
			continue;
		has_changed = history->read_topology != topology || history->gaps->len != gaps;
		if (has_changed)
			name_what_is_left_out(history, incidents, &window->coverage_warnings);
		line = json_begin();
		trace_json_add(line, window, has_changed);
		slow_log_json_add(line, &history->reader.slow);
		json_finish(line, output->stream);
		topology = history->read_topology;
		gaps = history->gaps->len;
		result = output_flush(output, error);
		if (result)
			return result;
	}
	return topology ? 0
			: error_set(error, -EBADMSG, "history-damaged",
				    "all of that span is damaged in %s", history->dir);
}

static int save(struct invocation *invocation, void *own)
{
	struct error *error = &invocation->error;
	g_autoptr(GArray) incidents = NULL;
	struct output output = { 0 };
	struct history history;
	int result = past_open(&history, &((struct history_options *)own)->past, 0, error);

	if (!result)
		result = check_one_part(&history, error);
	if (!result)
		result = history_read_incidents(&history, &incidents, error);
	if (!result)
		result = output_open_whole(&output, invocation->operands.items[0], 0600, error);
	if (!result)
		result = write_lines(&history, incidents, &output, error);
	if (!result)
		past_say_notes(&history, true);
	history_close(&history);
	return output_close(&output, result, error);
}

static int check_list(struct invocation *invocation, void *options)
{
	return past_options_read(invocation, &((struct history_options *)options)->past);
}

static int check_save(struct invocation *invocation, void *own)
{
	struct history_options *options = own;

	if (!options->past.since)
		return command_refuse_usage(invocation, "missing-option", "save needs --since");
	if (!invocation->operands.items[0][0])
		return command_refuse_usage(invocation, "missing-value",
					    "the file's name is empty");
	note_file_option(OPTION_OUTPUT_FILE, "file", invocation->operands.items[0]);
	return past_options_read(invocation, &options->past);
}

#define OPTIONS_TYPE struct history_options
static const struct option_row list_rows[] = {
	OPT_PAST("only from this time on"),
	OPT_JSON_AND_OUTPUT,
	{ 0 },
};

static const struct option_row save_rows[] = {
	OPT_PAST("save from this time on"),
	{ 0 },
};

static const struct command list_verb = {
	.name = "list",
	.summary = "show what is held, and its incidents",
	.description =
		"Shows the time that the history holds, in steps of each length, and then its\n"
		"gaps, its incidents, and the changes to arrays and paths.\n",
	.options = list_rows,
	.only_observes = true,
	.size = sizeof(struct history_options),
	.check = check_list,
	.run = list,
};

static const struct command save_verb = {
	.name = "save",
	.summary = "write a span as a recording",
	.description =
		"Writes a span as 'trace --json' would have, for 'report' or --from on another\n"
		"machine. It has file and process names, so only its owner may read the file.\n",
	.examples = "  nvmescope history save stall.jsonl --since 03:10 --until 03:20\n",
	.options = save_rows,
	.operands = "FILE",
	.least = 1,
	.most = 1,
	.operands_are_names = true,
	.only_observes = true,
	.size = sizeof(struct history_options),
	.check = check_save,
	.run = save,
};

static const struct command *const verbs[] = { &list_verb, &save_verb, NULL };

const struct command history_command = {
	.name = "history",
	.summary = "list or save what the exporter has recorded",
	.description =
		"Reads the history that 'export --history' keeps. diagnose, why, slow, report and\n"
		"top read it too, with --since.\n",
	.examples = "  nvmescope history list\n"
		    "  nvmescope history save stall.jsonl --since 10m\n",
	.verbs = verbs,
};
