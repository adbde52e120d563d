// SPDX-License-Identifier: MIT
#include "record/print_history.h"

#include <string.h>

#include "model/clock_step.h"
#include "model/names.h"
#include "model/print_findings.h"
#include "util/table.h"

/* In text. JSON has them all. */
#define LISTED_EVENTS 50

static const struct term gap_terms[] = {
	[GAP_NOT_RECORDED] = { "not_recorded", "" },
	[GAP_STOPPED] = { "stopped", "the exporter was not running" },
	[GAP_REBOOT] = { "reboot", "the node rebooted" },
	[GAP_DROPPED] = { "dropped", "the history could not be written" },
	[GAP_CLOCK_SET] = { "clock_set", "the clock was set forward, or the node slept" },
	[GAP_DAMAGED] = { "damaged", "that part of the file is damaged" },
	[GAP_DELETED] = { "deleted", "it was deleted to make room while it was being read" },
};

struct figure format_second(uint64_t unix_ns)
{
	struct figure figure = format_time(unix_ns);
	char *point = strchr(figure.text, '.');

	if (point)
		memcpy(point, "Z", sizeof("Z"));
	return figure;
}

struct phrase time_range_phrase(struct time_range range)
{
	struct phrase phrase = { "" };

	WRITE(phrase.text, "%s to %s", format_second(range.since_ns).text,
	      format_second(range.until_ns).text);
	return phrase;
}

static struct figure format_length(uint64_t begin_ns, uint64_t end_ns)
{
	return format_wait((double)(end_ns - MIN(begin_ns, end_ns)) / NS_PER_S);
}

static struct figure format_incident_length(const struct incident *incident)
{
	struct figure figure = format_length(incident->begin_unix_ns, incident->end_unix_ns);

	if (incident->is_ongoing)
		WRITE(figure.text, " or more");
	return figure;
}

struct phrase incident_time_phrase(const struct incident *incident)
{
	struct phrase phrase = { "" };

	WRITE(phrase.text, "from %s, for %s", format_second(incident->begin_unix_ns).text,
	      format_incident_length(incident).text);
	return phrase;
}

struct phrase history_gap_phrase(const struct history_gap *gap)
{
	const char *cause = gap_terms[gap->reason].meaning;
	struct phrase phrase = { "" };

	WRITE(phrase.text, NOT_RECORDED_WORDS "%s (%s)%s%s",
	      time_range_phrase((struct time_range){ gap->begin_unix_ns, gap->end_unix_ns }).text,
	      format_length(gap->begin_unix_ns, gap->end_unix_ns).text, cause[0] ? ": " : "",
	      cause);
	return phrase;
}

static const struct history_gap *gap_at(const struct history *history, guint index)
{
	return &g_array_index(history->gaps, struct history_gap, index);
}

static void note_wider_range(const struct history *history, struct strings *notes)
{
	const struct time_range held = history_range_of(history, 0, history->steps->len);
	struct error note;

	if (!history->steps->len || (held.since_ns + 2 * NS_PER_S >= history->range.since_ns &&
				     held.until_ns <= history->range.until_ns + 2 * NS_PER_S))
		return;
	error_set_text(&note, "that time is held only in longer steps, so this covers %s",
		       time_range_phrase(held).text);
	strings_add(notes, note.text);
}

void history_list_notes(const struct history *history, bool with_gaps, struct strings *notes)
{
	const struct unknowns *unknowns = &history->reader.recording.unknowns;
	struct error note;

	for (guint i = 0; with_gaps && i < history->gaps->len; i++)
		strings_add(notes, history_gap_phrase(gap_at(history, i)).text);
	note_wider_range(history, notes);
	if (history->goes_back)
		strings_add(notes, "the clock was set back, so some of these times occur twice");
	if (unknowns->rows || unknowns->lost)
		strings_add(notes, "a newer nvmescope recorded things that " VERSION " leaves out");
	if (!history->damaged_records)
		return;
	error_set_text(&note, "incidents and events left out, because they are damaged: %s",
		       format_count(history->damaged_records).text);
	strings_add(notes, note.text);
}

static struct phrase subject_phrase(const struct incident *incident)
{
	const struct finding *finding = &incident->finding;
	struct phrase phrase = { "" };

	WRITE(phrase.text, "%s%s%s", finding_subject_label(finding), finding->path[0] ? "/" : "",
	      finding->path);
	if (incident->drive.serial[0])
		WRITE(phrase.text, " (serial %s)", incident->drive.serial);
	return phrase;
}

static void print_incident_table(FILE *stream, const GArray *incidents, size_t columns)
{
	static const char *const headings[] = { "START", "LENGTH", "SEVERITY", "FINDING",
						"SUBJECT" };
	struct table table = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		table_left_column(&table, headings[i]);
	for (guint i = 0; i < incidents->len; i++) {
		const struct incident *incident = &g_array_index(incidents, struct incident, i);

		table_cell(&table, format_second(incident->begin_unix_ns).text);
		table_cell(&table, format_incident_length(incident).text);
		table_cell(&table, severity_name(incident->finding.severity));
		table_cell(&table, incident->finding.id);
		table_cell(&table, subject_phrase(incident).text);
	}
	table_finish(&table, stream, columns);
}

static void print_incident(FILE *stream, const struct incident *incident, size_t columns)
{
	const struct finding *finding = &incident->finding;

	fprintf(stream, "%s, for %s: %s: %s %s\n", format_second(incident->begin_unix_ns).text,
		format_incident_length(incident).text, severity_name(finding->severity),
		finding->id, finding_subject_label(finding));
	print_wrapped(stream, "   ", finding->evidence, columns);
}

static void print_events(FILE *stream, const GArray *events)
{
	const guint first = events->len - MIN(events->len, LISTED_EVENTS);

	fprintf(stream, "\n%s", counted(events->len, "change").text);
	if (first)
		fprintf(stream, ", of which --json has all; the last %d", LISTED_EVENTS);
	fputs(":\n", stream);
	for (guint i = first; i < events->len; i++) {
		const struct node_event *event = &g_array_index(events, struct node_event, i);

		fprintf(stream, "%s  %s %s: from %s to %s\n", format_second(event->unix_ns).text,
			event->subject, event->property, event->from, event->to);
	}
}

void history_print_contents(FILE *stream, const struct history_contents *contents,
			    bool with_evidence, size_t columns)
{
	const struct history *history = contents->history;
	const GArray *incidents = contents->incidents;

	if (history->gaps->len)
		fputc('\n', stream);
	for (guint i = 0; i < history->gaps->len; i++)
		print_wrapped(stream, "", history_gap_phrase(gap_at(history, i)).text, columns);
	if (incidents->len)
		fprintf(stream, "\n%s:\n", counted(incidents->len, "incident").text);
	else
		fputs("\nNo incident was recorded.\n", stream);
	if (incidents->len && !with_evidence)
		print_incident_table(stream, incidents, columns);
	for (guint i = 0; with_evidence && i < incidents->len; i++)
		print_incident(stream, &g_array_index(incidents, struct incident, i), columns);
	if (contents->events->len)
		print_events(stream, contents->events);
}

static struct json add_timed(struct json list, uint64_t begin_unix_ns, uint64_t end_unix_ns)
{
	const struct json object = json_add_object(list, NULL);

	json_add_string(object, "start", format_time(begin_unix_ns).text);
	json_add_string(object, "end", format_time(end_unix_ns).text);
	return object;
}

void history_add_contents_json(struct json document, const struct history_contents *contents)
{
	const struct history *history = contents->history;
	const struct time_range held = history_range_of(history, 0, history->steps->len);
	struct json list;

	json_add_string(document, "hostname", contents->hostname);
	if (history->steps->len) {
		json_add_string(document, "start", format_time(held.since_ns).text);
		json_add_string(document, "end", format_time(held.until_ns).text);
	}
	list = json_add_array(document, "not_recorded");
	for (guint i = 0; i < history->gaps->len; i++) {
		const struct history_gap *gap = gap_at(history, i);

		json_add_string(add_timed(list, gap->begin_unix_ns, gap->end_unix_ns), "reason",
				gap_terms[gap->reason].name);
	}
	list = json_add_array(document, "incidents");
	for (guint i = 0; i < contents->incidents->len; i++) {
		const struct incident *incident =
			&g_array_index(contents->incidents, struct incident, i);

		incident_json_add(add_timed(list, incident->begin_unix_ns, incident->end_unix_ns),
				  incident);
	}
	list = json_add_array(document, "events");
	for (guint i = 0; i < contents->events->len; i++) {
		const struct node_event *event =
			&g_array_index(contents->events, struct node_event, i);
		const struct json object = json_add_object(list, NULL);

		json_add_string(object, "time", format_time(event->unix_ns).text);
		event_json_add(object, event);
	}
}

/* The steps that follow one another from `first`, and have one length. */
static size_t stretch_end(const struct history *history, size_t first)
{
	size_t end = first + 1;

	for (; end < history->steps->len; end++) {
		const struct history_step *step = history_step_at(history, end);

		if (step->level != step[-1].level ||
		    !time_follows(step->begin_unix_ns, step[-1].end_unix_ns))
			break;
	}
	return end;
}

static struct figure format_step(unsigned int level)
{
	const uint64_t seconds = history_step_ns(level) / NS_PER_S;
	struct figure figure = { "" };

	WRITE(figure.text, "%u %s", (unsigned int)(seconds < 60 ? seconds : seconds / 60),
	      seconds < 60 ? "s" : "min");
	return figure;
}

static void add_level(struct table *table, const struct history *history, unsigned int level)
{
	struct time_range range = { UINT64_MAX, 0 };
	uint64_t held_ns = 0, stretches = 0;

	for (size_t first = 0, end; first < history->steps->len; first = end) {
		struct time_range stretch;

		end = stretch_end(history, first);
		if (history_step_at(history, first)->level != level)
			continue;
		stretch = history_range_of(history, first, end);
		range = (struct time_range){ MIN(range.since_ns, stretch.since_ns),
					     MAX(range.until_ns, stretch.until_ns) };
		held_ns += stretch.until_ns - stretch.since_ns;
		stretches++;
	}
	if (!stretches)
		return;
	table_cell(table, format_step(level).text);
	table_cell(table, format_length(0, held_ns).text);
	table_cell(table, format_count(stretches).text);
	table_cell(table, format_second(range.since_ns).text);
	table_cell(table, format_second(range.until_ns).text);
}

void history_print_steps(FILE *stream, const struct history *history, size_t columns)
{
	struct table table = { 0 };

	table_right_columns(&table, (const char *const[]){ "STEP", "HELD", "PIECES", NULL });
	table_left_column(&table, "OLDEST");
	table_left_column(&table, "NEWEST");
	for (unsigned int level = HISTORY_LEVELS; level--;)
		add_level(&table, history, level);
	table_finish(&table, stream, columns);
}

void history_add_steps_json(struct json document, const struct history *history)
{
	const struct json list = json_add_array(document, "held");

	for (size_t first = 0, end; first < history->steps->len; first = end) {
		struct time_range stretch;

		end = stretch_end(history, first);
		stretch = history_range_of(history, first, end);
		json_add_u64(add_timed(list, stretch.since_ns, stretch.until_ns), "step_s",
			     history_step_ns(history_step_at(history, first)->level) / NS_PER_S);
	}
}
