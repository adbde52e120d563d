// SPDX-License-Identifier: MIT
#include "filter/print_log.h"

#include <inttypes.h>
#include <string.h>

#include "filter/names.h"
#include "util/json_output.h"
#include "util/units.h"

#define SHOWN_DIFFERENCES 20

static void print_json(FILE *stream, const struct log_record *record, bool with_policy)
{
	const struct json line = json_begin();

	json_add_u64(line, "number", record->number);
	log_record_add_json(line, record, with_policy);
	json_finish(line, stream);
}

static void print_heading(FILE *stream, const struct log_record *record)
{
	fprintf(stream, "%" PRIu64 "  %.19sZ  ", record->number, format_time(record->unix_ns).text);
	if (record->event == EVENT_CHANGE)
		fprintf(stream, "%s: %s\n", record->user, record->command);
	else if (record->event == EVENT_ROLLBACK)
		fputs("rolled back, because it was not confirmed\n", stream);
	else
		fputs("found like this; who changed it, and when, is not known\n", stream);
}

void filter_log_print(FILE *stream, const struct log_record *record, bool as_json)
{
	const size_t shown = MIN(record->differences.count, SHOWN_DIFFERENCES);
	const uint64_t rest = record->differences.count - shown + record->more_differences;

	if (as_json) {
		print_json(stream, record, false);
		return;
	}
	print_heading(stream, record);
	for (size_t i = 0; i < shown; i++)
		fprintf(stream, "    %s\n", record->differences.items[i]);
	if (rest)
		fprintf(stream, "    and %s\n", counted(rest, "more difference").text);
	if (record->rollback_unix_ns)
		fprintf(stream, "    on trial until %.19sZ\n",
			format_time(record->rollback_unix_ns).text);
}

void filter_log_print_policy(FILE *stream, const struct log_record *record, bool as_json)
{
	g_auto(GStrv) lines = g_strsplit(record->policy, "\n", -1);

	if (as_json) {
		print_json(stream, record, true);
		return;
	}
	fprintf(stream, "# The filter's policy after record %" PRIu64 " of %.19sZ, in mode %s.\n",
		record->number, format_time(record->unix_ns).text, mode_names[record->enforce]);
	/* Or loading it would keep a later limit. */
	if (!strstr(record->policy, "\nnew_connections = "))
		fputs("new_connections = off\n", stream);
	for (char **line = lines; *line && line[1]; line++) {
		char printable[1024];

		text_copy_printable(printable, sizeof(printable), *line);
		fprintf(stream, "%s\n", printable);
	}
}
