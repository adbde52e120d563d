// SPDX-License-Identifier: MIT
#include "bench/fio_output.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <string.h>

#include "bench/schema.h"

#define MAX_START_SKEW_MS 1000

static void output_free(struct fio_output *output)
{
	for (size_t i = 0; i < output->jobs.count; i++)
		for (enum direction k = 0; k < IO_DIRECTIONS; k++)
			g_free(output->jobs.items[i].io[k].bins.items);
	g_free(output->jobs.items);
	strings_free(&output->messages);
}

void fio_outputs_free(fio_outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++)
		output_free(&outputs->items[i]);
	g_free(outputs->items);
	*outputs = (fio_outputs){ 0 };
}

static uint64_t requests(const struct field *disk, const char *ios, const char *merges)
{
	return field_number(field_get(disk, ios), INT64_MAX) +
	       field_number(field_get(disk, merges), INT64_MAX);
}

/* An array is listed beside its members. Either layer may lack counters, so use the larger sum. */
static void read_disks(const struct field *disks, struct fio_output *output)
{
	uint64_t reads[2] = { 0 }, writes[2] = { 0 };

	for (size_t i = 0; i < field_length(disks); i++) {
		struct field disk = field_at(disks, i);
		bool is_array = field_has(&disk, "aggr_read_ios");

		reads[is_array] += requests(&disk, "read_ios", "read_merges");
		writes[is_array] += requests(&disk, "write_ios", "write_merges");
		output->drive_count += !is_array;
		output->has_disks = true;
	}
	output->disk_reads = reads[reads[1] > reads[0]];
	output->disk_writes = writes[writes[1] > writes[0]];
}

static size_t count_same_name(const struct field *jobs, const struct field *entry)
{
	const char *name = field_word(field_get(entry, "jobname"));
	double group = field_real(field_get(entry, "groupid"));
	size_t count = 1;

	for (size_t i = 0; i < field_length(jobs); i++) {
		struct field other = field_at(jobs, i);

		count += i != entry->index && field_real(field_get(&other, "groupid")) == group &&
			 !strcmp(field_word(field_get(&other, "jobname")), name);
	}
	return count;
}

/* It stops at the first bad entry, so that a long list of junk takes no memory. */
static void read_jobs(const struct field *entries, const struct field *global, bool is_of_clients,
		      struct fio_output *output)
{
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct fio_job));

	for (size_t i = 0; i < field_length(entries) && !entries->status->result; i++) {
		struct field entry = field_at(entries, i);
		struct fio_job job;

		if (is_of_clients &&
		    !strcmp(field_word(field_get(&entry, "jobname")), "All clients"))
			continue;
		fio_job_read(&entry, global, count_same_name(entries, &entry), &job);
		g_array_append_val(jobs, job);
	}
	output->jobs.items = g_array_steal(jobs, &output->jobs.count);
}

static void read_document(const struct field *document, struct fio_output *output)
{
	bool is_of_clients = field_has(document, "client_stats");
	struct field jobs = field_need(document, is_of_clients ? "client_stats" : "jobs");
	struct field global = field_get(document, "global options");
	struct field disks = field_get(document, "disk_util");

	RESULT_TEXT(output->version, field_word(field_get(document, "fio version")));
	output->unix_ms =
		field_has(document, "timestamp_ms")
			? field_number(field_get(document, "timestamp_ms"), 1ULL << 43)
			: field_number(field_get(document, "timestamp"), 1ULL << 33) * 1000;
	read_jobs(&jobs, &global, is_of_clients, output);
	read_disks(&disks, output);
}

/*
 * Returns whether both are --status-interval reports of one run: they then have the same start
 * time.
 */
static bool continues(const struct fio_output *later, const struct fio_output *earlier)
{
	double ran_ms = 0, had_run_ms = 0,
	       passed_ms = (double)later->unix_ms - (double)earlier->unix_ms;

	if (!earlier->unix_ms || later->jobs.count != earlier->jobs.count || passed_ms < 0)
		return false;
	for (size_t i = 0; i < later->jobs.count; i++) {
		const struct fio_job *now = &later->jobs.items[i], *then = &earlier->jobs.items[i];

		if (strcmp(now->name, then->name) != 0 || now->runtime_ms < then->runtime_ms)
			return false;
		ran_ms = fmax(ran_ms, now->runtime_ms - then->runtime_ms);
		had_run_ms = fmax(had_run_ms, then->runtime_ms);
	}
	return had_run_ms <= 0 ||
	       (passed_ms > 0 && passed_ms - ran_ms < fmin(MAX_START_SKEW_MS, had_run_ms));
}

/* Takes ownership of `output`. */
static void add_output(GArray *outputs, const struct fio_output *output)
{
	struct fio_output *last =
		outputs->len ? &g_array_index(outputs, struct fio_output, outputs->len - 1) : NULL;

	if (last && continues(output, last)) {
		output_free(last);
		*last = *output;
	} else {
		g_array_append_vals(outputs, output, 1);
	}
}

static int refuse_empty(const struct json_stream *stream, const struct strings *messages,
			struct error *error)
{
	char said[400] = "";

	for (size_t i = 0; i < messages->count; i++)
		WRITE(said, "%s%s", i ? "; " : "", messages->items[i]);
	return error_set(
		error, -ENODATA, "no-result", "%s holds no result%s%s", json_stream_name(stream),
		!said[0]		    ? ""
		: strstr(said, "(groupid=") ? " in JSON: run fio with --output-format=json+"
					    : ", and fio said: ",
		strstr(said, "(groupid=") ? "" : said);
}

static int read_documents(struct json_stream *stream, GArray *outputs, struct strings *messages,
			  struct error *error)
{
	struct field_status status = { 0 };
	struct field document = { .status = &status };
	int code;

	while (!(code = json_stream_next(stream, &document.node, error)) && document.node) {
		struct fio_output output = { .messages = *messages };

		*messages = (struct strings){ 0 };
		read_document(&document, &output);
		add_output(outputs, &output);
		if (status.result)
			return error_set(error, status.result, status.error.id, "%s:%zu: %s",
					 json_stream_name(stream), json_stream_line(stream),
					 status.error.text);
	}
	if (!code && json_stream_is_cut(stream))
		return error_set(error, -EINVAL, "cut-off", "%s:%zu: fio's JSON is cut off",
				 json_stream_name(stream), json_stream_line(stream));
	return code;
}

int fio_outputs_read(struct json_stream *stream, fio_outputs *outputs, struct error *error)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct fio_output));
	struct strings messages = { 0 };
	struct fio_output *last;
	int code;

	json_stream_keep_text(stream, &messages);
	code = read_documents(stream, found, &messages, error);
	json_stream_keep_text(stream, NULL);
	outputs->items = g_array_steal(found, &outputs->count);
	last = outputs->count ? &outputs->items[outputs->count - 1] : NULL;
	for (size_t i = 0; last && i < messages.count; i++)
		strings_add(&last->messages, messages.items[i]);
	if (!code && (!last || !last->jobs.count))
		code = refuse_empty(stream, last ? &last->messages : &messages, error);
	strings_free(&messages);
	return code;
}
