// SPDX-License-Identifier: MIT
/* Gives a file to the reader of each format, and keeps each run once. */
#include "bench/fio_output.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "bench/fio_reader.h"

#define FIRST_KEY "\"fio version\""

/* From the most exact to the least. */
enum format {
	FORMAT_JSON,
	FORMAT_TEXT,
	FORMAT_TERSE,
	FORMATS,
};

/* All of a file that is not JSON. */
struct other_text {
	const char *name;
	GString *text; /* its line feeds are the file's, so that a message can name a line */
	size_t line;
	struct fio_output messages; /* since the last JSON document */
};

void fio_outputs_free(fio_outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++)
		fio_output_free(&outputs->items[i]);
	g_free(outputs->items);
	*outputs = (fio_outputs){ 0 };
}

const char *fio_output_find_message(const struct fio_output *output, const char *part)
{
	for (size_t i = 0; i < output->messages.count; i++)
		if (strstr(output->messages.items[i], part))
			return output->messages.items[i];
	return NULL;
}

void fio_output_join(struct fio_output *to, struct fio_output *from)
{
	to->jobs.items = g_renew(struct fio_job, to->jobs.items, to->jobs.count + from->jobs.count);
	for (size_t i = 0; i < from->jobs.count; i++)
		to->jobs.items[to->jobs.count++] = from->jobs.items[i];
	from->jobs.count = 0;
	for (size_t i = 0; i < from->messages.count; i++)
		fio_output_add_message(to, from->messages.items[i],
				       strlen(from->messages.items[i]));
	if (from->version[0])
		text_copy(to->version, sizeof(to->version), from->version);
	fio_output_free(from);
}

static bool has_terse_2(const char *text)
{
	return (g_str_has_prefix(text, "2;") || strstr(text, "\n2;")) && strstr(text, "%=");
}

bool fio_text_is_report(const char *text)
{
	return strstr(text, "(groupid=") || strstr(text, "): rw=") ||
	       (strstr(text, "IOPS=") && strstr(text, "BW=")) ||
	       (strstr(text, "iops=") && strstr(text, "runt=")) || strstr(text, ";fio-") ||
	       has_terse_2(text);
}

/* A terminal's log has its colours and cursor movements. */
static void append_without_escapes(GString *text, const char *line)
{
	while (*line) {
		size_t length = strcspn(line, "\033");

		g_string_append_len(text, line, (gssize)length);
		line += length;
		if (!*line)
			break;
		line += line[1] == '[' ? 2 + strspn(line + 2, "0123456789;?") : 1;
		line += *line != '\0';
	}
}

static int take_line(void *context, const char *line, size_t number, struct error *error)
{
	struct other_text *other = context;
	GString *text = other->text;
	size_t start;

	if (text->len + (number - other->line) + strlen(line) > (size_t)FIO_MAX_TEXT_MIB << 20)
		return error_set(error, -EFBIG, "file-too-large", "%s has over %d MiB of text",
				 other->name, FIO_MAX_TEXT_MIB);
	if (number == other->line && text->len)
		g_string_append_c(text, '\r');
	for (; other->line < number; other->line++)
		g_string_append_c(text, '\n');
	start = text->len;
	append_without_escapes(text, line);
	text_blank_invisibles(text->str + start);
	while (text->len > start && g_ascii_isspace(text->str[text->len - 1]))
		g_string_truncate(text, text->len - 1);
	/* A prompt before the JSON says nothing. */
	if (strlen(line) > 2)
		fio_output_add_message(&other->messages, line, strlen(line));
	return 0;
}

static int refuse_empty(const struct other_text *other, const struct strings *messages,
			struct error *error)
{
	char said[400] = "";

	if (strstr(other->text->str, FIRST_KEY))
		return error_set(
			error, -EINVAL, "bad-json",
			"%s has fio's JSON with other text in its lines, such as '> ' or times: remove that text",
			other->name);
	if (has_terse_2(other->text->str))
		return error_set(
			error, -EPROTO, "unknown-version",
			"%s is fio's terse output of version 2: run fio with --output-format=json+, or --terse-version=3, 4 or 5",
			other->name);
	for (size_t i = 0; i < messages->count; i++)
		WRITE(said, "%s%s", i ? "; " : "", messages->items[i]);
	return error_set(error, -ENODATA, "no-result", "%s holds no result%s%s", other->name,
			 said[0] ? FIO_SAID : "", said);
}

/*
 * What all three formats print alike. Two timed runs often have the same name and runtime. The
 * caller frees it.
 */
static char *key_of(const struct fio_job *job)
{
	return g_strdup_printf(
		"%s %" PRIu64 " %.0f", job->name, job->context_switches,
		MAX(MAX(job->io[IO_WRITE].runtime_ms, job->io[IO_TOTAL].runtime_ms),
		    job->io[IO_WRITE].figures.ios ? 0 : job->io[IO_READ].runtime_ms));
}

static bool is_seen(GHashTable *seen, const struct fio_output *output)
{
	for (size_t i = 0; i < output->jobs.count; i++) {
		g_autofree char *key = key_of(&output->jobs.items[i]);

		if (g_hash_table_contains(seen, key))
			return true;
	}
	return false;
}

/* With other formats beside the JSON, most lines around it are those reports. */
static void keep_only_remarks(struct strings *messages)
{
	for (size_t i = messages->count; i--;) {
		const char *line = messages->items[i];

		if (!strstr(line, "fio: ") && !strstr(line, "note: ") &&
		    !g_str_has_prefix(line, "client")) {
			g_autofree char *copy = g_strdup(line);

			strings_remove(messages, copy);
		}
	}
}

/* --output-format=normal,terse,json prints one run three times. Takes over the readings' outputs.
 */
static void keep_each_run_once(struct fio_reading readings[FORMATS], fio_outputs *outputs)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) kept = g_array_new(false, false, sizeof(struct fio_output));
	bool has_others = readings[FORMAT_TEXT].job_count || readings[FORMAT_TERSE].job_count;

	for (enum format format = 0; format < FORMATS; format++) {
		GArray *found = readings[format].outputs;
		size_t first = kept->len;

		for (size_t i = 0; i < found->len; i++) {
			struct fio_output *output = &g_array_index(found, struct fio_output, i);

			if (format == FORMAT_JSON && has_others)
				keep_only_remarks(&output->messages);
			if (is_seen(seen, output))
				fio_output_free(output);
			else
				g_array_append_vals(kept, output, 1);
		}
		for (size_t i = first; i < kept->len; i++) {
			const struct fio_output *output =
				&g_array_index(kept, struct fio_output, i);

			for (size_t k = 0; k < output->jobs.count; k++)
				g_hash_table_add(seen, key_of(&output->jobs.items[k]));
		}
		g_array_unref(found);
	}
	outputs->items = g_array_steal(kept, &outputs->count);
}

static int read_formats(struct json_stream *stream, struct other_text *other,
			struct fio_reading readings[FORMATS], struct error *error)
{
	const struct json_text taker = { FIRST_KEY, take_line, other };
	struct fio_output *last;
	int code;

	json_stream_keep_text(stream, &taker);
	code = fio_json_read(stream, &other->messages, &readings[FORMAT_JSON], error);
	json_stream_keep_text(stream, NULL);
	last = fio_reading_last(&readings[FORMAT_JSON]);
	if (last)
		fio_output_join(last, &other->messages);
	if (code)
		return code;
	code = fio_text_read(other->text->str, &readings[FORMAT_TEXT], error);
	if (code)
		return code;
	return fio_terse_read(other->text->str, &readings[FORMAT_TERSE], error);
}

int fio_outputs_read(struct json_stream *stream, fio_outputs *outputs, struct error *error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct other_text other = { json_stream_name(stream), text, .line = 1 };
	struct fio_reading readings[FORMATS];
	const struct fio_output *last;
	int code;

	for (enum format i = 0; i < FORMATS; i++)
		readings[i] = (struct fio_reading){
			other.name, g_array_new(false, false, sizeof(struct fio_output)), 0
		};
	code = read_formats(stream, &other, readings, error);
	keep_each_run_once(readings, outputs);
	last = outputs->count ? &outputs->items[outputs->count - 1] : &other.messages;
	if (!code && !last->jobs.count)
		code = refuse_empty(&other, &last->messages, error);
	fio_output_free(&other.messages);
	return code;
}
