// SPDX-License-Identifier: MIT
#include "bench/input.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "bench/fio_import.h"
#include "bench/fleet.h"
#include "bench/schema.h"

static bool has_key(const char *text, const char *quoted)
{
	for (const char *at = text; (at = strstr(at, quoted));) {
		at += strlen(quoted);
		if (at[strspn(at, " \t")] == ':')
			return true;
	}
	return false;
}

/* Recognizes fio's JSON, its other outputs, and its error messages without any report. */
static bool is_of_fio(const char *text)
{
	if (has_key(text, "\"fio version\"") || has_key(text, "\"jobname\""))
		return true;
	return !has_key(text, "\"schema\"") &&
	       (g_str_has_prefix(text, "fio: ") || strstr(text, "\nfio: ") ||
		fio_text_is_report(text));
}

int input_kind_of(struct json_stream *stream, enum input_kind *kind, struct error *error)
{
	const char *text;
	int code = json_stream_peek(stream, &text, error);

	if (has_key(text, "\"" BENCH_FORMAT_KEY "\""))
		*kind = INPUT_RESULTS;
	else
		*kind = is_of_fio(text) ? INPUT_FIO : INPUT_OTHER;
	return code;
}

struct path input_path(const char *path)
{
	struct path inside = path_of("%s/" RESULTS_FILE, path);

	return strcmp(path, "-") != 0 && !access(inside.text, F_OK) ? inside : path_of("%s", path);
}

static void read_results(const struct field *document, struct benchmarks *benchmarks,
			 const char *source)
{
	uint64_t format = field_number(field_need(document, BENCH_FORMAT_KEY), UINT32_MAX);
	size_t first_run = benchmarks->runs.count, first_result = benchmarks->results.count;

	if (format != BENCH_FORMAT)
		field_fail_as(document, "unknown-version",
			      "the results have format %" PRIu64 ", and nvmescope " VERSION
			      " reads only format %d: use a newer nvmescope",
			      format, BENCH_FORMAT);
	field_need(document, "runs");
	field_need(document, "results");
	json_schema_read(&benchmarks_schema, benchmarks, document);
	for (size_t i = first_run; i < benchmarks->runs.count; i++)
		if (strcmp(benchmarks->runs.items[i].kind, "fio") != 0)
			RESULT_TEXT(benchmarks->runs.items[i].source, source);
	for (size_t i = first_result; i < benchmarks->results.count; i++) {
		struct result *result = &benchmarks->results.items[i];

		if (result->run >= benchmarks->runs.count - first_run)
			field_fail(document, "results[%zu].run is not among the runs",
				   i - first_result);
		result->run += first_run;
	}
}

static int read_ours(struct benchmarks *benchmarks, struct json_stream *stream, const char *source,
		     struct error *error)
{
	struct field_status status = { 0 };
	struct field document = { .status = &status };
	int code;

	while (!(code = json_stream_next(stream, &document.node, error)) && document.node) {
		read_results(&document, benchmarks, source);
		if (status.result)
			return error_set(error, status.result, status.error.id, "%s: %s",
					 json_stream_name(stream), status.error.text);
	}
	if (!code && json_stream_is_cut(stream))
		return error_set(error, -EINVAL, "cut-off", "%s is cut off",
				 json_stream_name(stream));
	return code;
}

int benchmarks_read_stream(struct benchmarks *benchmarks, struct json_stream *stream,
			   enum input_kind kind, const char *source, struct error *error)
{
	fio_outputs outputs;
	int code;

	if (!strcmp(source, "-"))
		source = json_stream_name(stream);
	if (kind == INPUT_RESULTS)
		return read_ours(benchmarks, stream, source, error);
	code = fio_outputs_read(stream, &outputs, error);
	for (size_t i = 0; i < outputs.count && !code; i++)
		benchmarks_add_fio(benchmarks, &outputs.items[i], source);
	fio_outputs_free(&outputs);
	return code;
}

static int read_either_kind(struct benchmarks *benchmarks, struct json_stream *stream,
			    const char *source, struct error *error)
{
	enum input_kind kind;
	int code = input_kind_of(stream, &kind, error);

	if (code)
		return code;
	if (kind == INPUT_OTHER)
		return error_set(
			error, -EINVAL, "wrong-file-type",
			"%s is neither the results of 'nvmescope bench' nor fio's output in UTF-8",
			json_stream_name(stream));
	return benchmarks_read_stream(benchmarks, stream, kind, source, error);
}

int benchmarks_read(struct benchmarks *benchmarks, const char *source, struct error *error)
{
	const struct path path = input_path(source);
	struct json_stream *stream;
	int code = json_stream_open(&stream, path.text, BENCH_MAX_OBJECT_MIB, OWN_CHATTER, error);

	if (code)
		return code;
	code = read_either_kind(benchmarks, stream, source, error);
	json_stream_close(stream);
	return code;
}

void benchmarks_add_json(struct json document, const struct benchmarks *benchmarks)
{
	json_add_u64(document, BENCH_FORMAT_KEY, BENCH_FORMAT);
	json_schema_write(&benchmarks_schema, benchmarks, document);
	fleet_add_json(document, benchmarks);
}
