// SPDX-License-Identifier: MIT
/* The documents of --output-format=json and json+, from one fio or from a client of several. */
#include <errno.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/fio_reader.h"
#include "bench/schema.h"

#define MAX_START_SKEW_MS 1000
#define USUAL_PORT 8765
#define LEAST_GROUP_THREADS 1.5
#define MOST_EARLIER_SHARE 0.9 /* of a job's runtime, at the first of its reports */

static uint64_t requests(const struct field *disk, const char *ios, const char *merges)
{
	return field_number(field_get(disk, ios), INT64_MAX) +
	       field_number(field_get(disk, merges), INT64_MAX);
}

static void read_disks(const struct field *list, struct fio_output *output)
{
	struct fio_disks disks = { 0 };

	for (size_t i = 0; i < field_length(list); i++) {
		struct field disk = field_at(list, i);
		bool is_array = field_has(&disk, "aggr_read_ios");

		disks.count[is_array]++;
		disks.reads[is_array] += requests(&disk, "read_ios", "read_merges");
		disks.writes[is_array] += requests(&disk, "write_ios", "write_merges");
	}
	fio_output_set_disks(output, &disks);
}

/* Empty for a local job. The caller frees it. */
static char *client_of(const struct field *entry)
{
	const char *host = field_word(field_get(entry, "hostname"));
	uint64_t port = field_number(field_get(entry, "port"), UINT16_MAX);

	return port && port != USUAL_PORT ? g_strdup_printf("%s:%" PRIu64, host, port)
					  : g_strdup(host);
}

/* What a job's clones have in common. The caller frees it. */
static char *key_of(const struct field *entry)
{
	g_autofree char *client = client_of(entry);

	return g_strdup_printf("%s\n%.0f\n%s", client, field_real(field_get(entry, "groupid")),
			       field_word(field_get(entry, "jobname")));
}

static GHashTable *count_same_names(const struct field *entries, GHashTable *replaced)
{
	GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (size_t i = 0;
	     i < field_length(entries) && i <= FIO_MAX_JOBS + g_hash_table_size(replaced); i++) {
		struct field entry = field_at(entries, i);
		g_autofree char *key = key_of(&entry);
		size_t *count = g_hash_table_lookup(counts, key);

		if (g_hash_table_contains(replaced, entry.node))
			continue;
		if (!count) {
			count = g_new0(size_t, 1);
			g_hash_table_insert(counts, g_steal_pointer(&key), count);
		}
		(*count)++;
	}
	return counts;
}

/* A client of several servers has a list of them in newer releases of fio. */
static struct field global_options_of(const struct field *global, const char *client)
{
	if (!json_object_is_type(global->node, json_type_array))
		return *global;
	for (size_t i = 0; i < field_length(global); i++) {
		struct field options = field_at(global, i);
		g_autofree char *owner = client_of(&options);

		if (!strcmp(owner, client))
			return options;
	}
	return (struct field){ .status = global->status };
}

/* The client's own sum of its servers, and what stats=0 leaves of a job. */
static bool is_no_job(const struct field *entry)
{
	double group = field_real(field_get(entry, "groupid"));

	return group < 0 || group >= UINT32_MAX ||
	       (field_has(entry, "hostname") &&
		!strcmp(field_word(field_get(entry, "jobname")), ALL_CLIENTS));
}

static void read_alone(const struct field *entries, size_t index, const struct field *global,
		       struct fio_job *job)
{
	const struct field entry = field_at(entries, index);
	g_autofree char *client = client_of(&entry);
	const struct fio_options options = { field_get(&entry, "job options"),
					     global_options_of(global, client),
					     &(struct strings){ 0 }, 1 };

	*job = fio_job_new();
	fio_json_read_job(&entry, &options, job);
}

/* A job that has ended repeats its figures. Two jobs that are alike take the same time or size. */
static bool is_later_report(const struct fio_job *last, const struct fio_job *first)
{
	bool has_grown = false, is_same = true;

	for (enum direction i = 0; i < IO_DIRECTIONS; i++) {
		const struct io_figures *now = &last->io[i].figures, *then = &first->io[i].figures;

		has_grown |= now->bytes > then->bytes;
		is_same &=
			now->bytes == then->bytes && (!now->bytes || now->mean_ns == then->mean_ns);
	}
	return is_same || (has_grown && first->runtime_ms < last->runtime_ms * MOST_EARLIER_SHARE);
}

/* `indexes` are those of one job's entries. Each report has one for each clone, or for its group.
 */
static void add_replaced(const struct field *entries, const struct field *global,
			 const GArray *indexes, GHashTable *replaced)
{
	const size_t *index = &g_array_index(indexes, size_t, 0);
	struct fio_job jobs[3] = { 0 };
	size_t clones, earlier;

	read_alone(entries, index[indexes->len - 1], global, &jobs[0]);
	clones = jobs[0].threads > LEAST_GROUP_THREADS ? 1 : jobs[0].load.jobs;
	earlier = indexes->len - MIN(indexes->len, clones);
	if (earlier) {
		read_alone(entries, index[0], global, &jobs[1]);
		read_alone(entries, index[earlier], global, &jobs[2]);
	}
	if (earlier && is_later_report(&jobs[2], &jobs[1]))
		for (size_t i = 0; i < earlier; i++)
			g_hash_table_add(replaced, field_at(entries, index[i]).node);
	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
		fio_job_free(&jobs[i]);
}

static void free_indexes(void *indexes)
{
	g_array_unref(indexes);
}

/*
 * A client lists all the reports of its servers' --status-interval in one document. Returns the
 * entries that a later one replaces.
 */
static GHashTable *find_replaced(const struct field *entries, const struct field *global)
{
	g_autoptr(GHashTable) jobs =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_indexes);
	GHashTable *replaced = g_hash_table_new(NULL, NULL);
	GHashTableIter each;
	void *found;

	for (size_t i = 0; i < field_length(entries) && g_hash_table_size(jobs) <= FIO_MAX_JOBS;
	     i++) {
		const struct field entry = field_at(entries, i);
		g_autofree char *name = NULL, *key = NULL;
		GArray *indexes;

		if (!field_has(&entry, "hostname") || is_no_job(&entry))
			continue;
		name = key_of(&entry);
		key = g_strconcat(
			name, json_object_get_string(field_get(&entry, "job options").node), NULL);
		indexes = g_hash_table_lookup(jobs, key);
		if (!indexes) {
			indexes = g_array_new(false, false, sizeof(size_t));
			g_hash_table_insert(jobs, g_steal_pointer(&key), indexes);
		}
		g_array_append_val(indexes, i);
	}
	g_hash_table_iter_init(&each, jobs);
	while (g_hash_table_iter_next(&each, NULL, &found))
		add_replaced(entries, global, found, replaced);
	return replaced;
}

/* It stops at the first bad entry, so that a long list of junk takes no memory. */
static int read_jobs(const struct field *document, const struct strings *redefined,
		     struct fio_reading *reading, struct fio_output *output, struct error *error)
{
	const struct field entries =
		field_need(document, field_has(document, "client_stats") ? "client_stats" : "jobs");
	const struct field global = field_get(document, "global options");
	g_autoptr(GHashTable) replaced = find_replaced(&entries, &global);
	g_autoptr(GHashTable) counts = count_same_names(&entries, replaced);

	for (size_t i = 0; i < field_length(&entries); i++) {
		const struct field entry = field_at(&entries, i);
		g_autofree char *key = key_of(&entry), *client = client_of(&entry);
		const size_t *count = g_hash_table_lookup(counts, key);
		struct fio_options options = { field_get(&entry, "job options"),
					       global_options_of(&global, client), redefined,
					       count ? *count : 1 };
		struct fio_job *job;

		if (is_no_job(&entry) || g_hash_table_contains(replaced, entry.node))
			continue;
		job = fio_reading_add_job(reading, output, error);
		if (!job)
			return -EFBIG;
		RESULT_TEXT(job->client, client);
		fio_json_read_job(&entry, &options, job);
	}
	return 0;
}

static int read_document(const struct field *document, const struct strings *redefined,
			 struct fio_reading *reading, struct fio_output *output,
			 struct error *error)
{
	struct field disks = field_get(document, "disk_util");

	RESULT_TEXT(output->version, field_word(field_get(document, "fio version")));
	output->unix_ms =
		field_has(document, "timestamp_ms")
			? field_number(field_get(document, "timestamp_ms"), 1ULL << 43)
			: field_number(field_get(document, "timestamp"), 1ULL << 33) * 1000;
	read_disks(&disks, output);
	/* Each client lists its own name for what may be one drive. */
	if (field_has(document, "client_stats"))
		output->drive_count = 0;
	return read_jobs(document, redefined, reading, output, error);
}

/*
 * Returns whether both are --status-interval reports of one run: they then have the same start
 * time.
 */
static bool continues(const struct fio_output *later, const struct fio_output *earlier)
{
	double ran_ms = 0, had_run_ms = 0, passed_ms;

	if (!earlier || !earlier->unix_ms || later->jobs.count != earlier->jobs.count ||
	    later->unix_ms < earlier->unix_ms)
		return false;
	passed_ms = (double)(later->unix_ms - earlier->unix_ms);
	for (size_t i = 0; i < later->jobs.count; i++) {
		const struct fio_job *now = &later->jobs.items[i], *then = &earlier->jobs.items[i];

		if (strcmp(now->name, then->name) != 0 || strcmp(now->client, then->client) != 0 ||
		    now->runtime_ms < then->runtime_ms)
			return false;
		ran_ms = fmax(ran_ms, now->runtime_ms - then->runtime_ms);
		had_run_ms = fmax(had_run_ms, then->runtime_ms);
	}
	return had_run_ms <= 0 ||
	       (passed_ms > 0 && passed_ms - ran_ms < fmin(MAX_START_SKEW_MS, had_run_ms));
}

/*
 * fio lists the options of every [global] in one object, where a key can then repeat. A JSON parser
 * keeps only the last, so this looks at the text: fio gives each option a line.
 */
static void find_redefined(const char *text, struct strings *redefined)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	const char *at = strstr(text, "\"global options\"");

	while (at && (at = strchr(at, '\n')) && at[strspn(at, " \t\r\n")] == '"') {
		char key[64], value[256];
		const char *earlier;

		if (sscanf(at++, " \"%63[^\"]\" : \"%255[^\"]", key, value) != 2)
			continue;
		earlier = g_hash_table_lookup(seen, key);
		if (earlier && strcmp(earlier, value) != 0)
			strings_add_unique(redefined, key);
		g_hash_table_insert(seen, g_strdup(key), g_strdup(value));
	}
}

static int read_documents(struct json_stream *stream, const struct strings *redefined,
			  struct fio_output *output, struct fio_reading *reading,
			  struct error *error)
{
	struct field_status status = { 0 };
	struct field document = { .status = &status };
	int code;

	while (!(code = json_stream_next(stream, &document.node, error)) && document.node) {
		code = read_document(&document, redefined, reading, output, error);
		fio_reading_add(reading, output, continues(output, fio_reading_last(reading)));
		if (code)
			return code;
		if (status.result)
			return error_set(error, status.result, status.error.id, "%s:%zu: %s",
					 reading->name, json_stream_line(stream),
					 status.error.text);
	}
	if (!code && json_stream_is_cut(stream))
		return error_set(error, -EINVAL, "cut-off", "%s:%zu: fio's output is cut off",
				 reading->name, json_stream_line(stream));
	return code;
}

int fio_json_read(struct json_stream *stream, struct fio_output *messages,
		  struct fio_reading *reading, struct error *error)
{
	struct strings redefined = { 0 };
	const char *start;
	int code = json_stream_peek(stream, &start, error);

	if (code)
		return code;
	find_redefined(start, &redefined);
	code = read_documents(stream, &redefined, messages, reading, error);
	strings_free(&redefined);
	return code;
}
