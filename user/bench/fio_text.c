// SPDX-License-Identifier: MIT
/*
 * fio's normal output, also as it comes from a terminal, a log or a ticket. Its pieces are found
 * anywhere in the text, so quoting, times before each line and other text between do no harm.
 */
#include "bench/fio_text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "bench/schema.h"
#include "bench/workload.h"

#define BREAKS "\r\n"
#define MARKUP "`\"{}<>"
#define DATE_BYTES 16
#define LOOK_BYTES 1024 /* how far a piece may be from another that it needs */

struct text_reader {
	const char *text;
	struct fio_reading *reading;
	struct fio_output output;
	struct text_job job;
	struct fio_disks disks;
	GHashTable *headers; /* by group and name, and by group alone */
	char version[64];
	bool has_summary; /* the output's jobs have ended */
	bool has_start;	  /* it has the lines from before the run, so it is a run of its own */
	bool is_of_clients;
	bool has_other_job;	      /* than ALL_CLIENTS */
	double pid, last_pid, time_s; /* of its first job; last_pid is of the output before */
};

/* The servers of several clients may have the same process numbers. */
static bool continues(const struct text_reader *reader)
{
	const struct fio_output *last = fio_reading_last(reader->reading);

	if (!last || reader->has_start || reader->pid <= 0 || reader->pid != reader->last_pid)
		return false;
	return reader->is_of_clients
		       ? fio_output_continues(&reader->output, last)
		       : reader->output.jobs.items->runtime_ms >= last->jobs.items->runtime_ms;
}

/* A client's sum of its servers is a result only if the text has no other. */
static void drop_sum(struct text_reader *reader)
{
	struct fio_output *output = &reader->output;

	for (size_t i = 0; i < output->jobs.count; i++)
		reader->has_other_job |= strcmp(output->jobs.items[i].name, ALL_CLIENTS) != 0;
	for (size_t i = output->jobs.count; i-- && reader->has_other_job;) {
		struct fio_job *job = &output->jobs.items[i];

		if (strcmp(job->name, ALL_CLIENTS) != 0)
			continue;
		fio_job_free(job);
		memmove(job, job + 1, (--output->jobs.count - i) * sizeof(*job));
		reader->reading->job_count--;
	}
}

static void end_output(struct text_reader *reader)
{
	struct fio_output *output = &reader->output;

	text_job_finish(&reader->job);
	if (!output->jobs.count)
		return;
	drop_sum(reader);
	fio_output_set_disks(output, &reader->disks);
	RESULT_TEXT(output->version, reader->version);
	if (output->jobs.count)
		fio_reading_add(reader->reading, output, continues(reader));
	else
		fio_output_join(fio_reading_last(reader->reading), output);
	reader->last_pid = reader->pid;
	reader->disks = (struct fio_disks){ 0 };
	reader->has_summary = reader->has_start = false;
}

static const char *line_start(const char *text, const char *at)
{
	const char *start = at;

	while (start > text && at - start < LOOK_BYTES && !strchr(BREAKS, start[-1]))
		start--;
	return start;
}

/* What the line has before `at`, without the colon at its end. The caller frees it. */
static char *text_before(const char *text, const char *at)
{
	const char *start;

	while (at > text && g_ascii_isspace(at[-1]))
		at--;
	at -= at > text && at[-1] == ':';
	start = line_start(text, at);
	return g_strstrip(g_strndup(start, (size_t)(at - start)));
}

static const char *last_word(const char *text)
{
	const char *word = text + strlen(text);

	while (word > text && !strchr(" \t" MARKUP, word[-1]))
		word--;
	return word;
}

/* What is before the job's first figures on their line, or NULL. The caller frees it. */
static char *find_prefix(const char *text, const char *from)
{
	for (const char *at = from; *at && at - from < LOOK_BYTES; at++) {
		const char *rest = at, *start;
		struct fio_direction found;
		enum direction direction;

		if (!g_ascii_islower(*at) || !text_scan_direction(&rest, &direction, &found))
			continue;
		start = line_start(text, at);
		return start <= from ? NULL : g_strstrip(g_strndup(start, (size_t)(at - start)));
	}
	return NULL;
}

/*
 * A name may have spaces. What comes before it is what the job's other lines begin with too, or as
 * many words, if that is a time.
 */
static const char *name_in(const char *line, const char *prefix)
{
	const char *name = line;

	if (!prefix)
		return last_word(line);
	if (g_str_has_prefix(line, prefix))
		name += strlen(prefix);
	else
		for (; *prefix; prefix += strspn(prefix, " \t")) {
			prefix += strcspn(prefix, " \t");
			name += strspn(name, " \t");
			name += strcspn(name, " \t");
		}
	name += strspn(name, " \t`\"");
	return *name ? name : last_word(line);
}

static void scan_block_sizes(const char **at, struct text_header *header)
{
	static const char *const patterns[] = { "(R)$B-$B,(W)$B-$B,(T)$B-$B,", "^-^/^-^/^-^,",
						"$B-$B,$B-$B,$B-$B,", "^-^/^-^," };
	size_t shown = fio_pattern_reads(header->load.rw) ? IO_READ : IO_WRITE;
	struct scanned found = { 0 };
	const double *sizes = found.numbers;

	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
		if (!fio_scan(at, patterns[i], &found))
			continue;
		for (size_t k = IO_READ; k <= IO_TRIM; k++)
			header->block_bytes[k] =
				sizes[2 * k] == sizes[2 * k + 1] ? sizes[2 * k] : 0;
		WRITE(header->load.bs, "%s", size_word((uint64_t)sizes[2 * shown]).text);
		if (header->block_bytes[shown] <= 0)
			WRITE(header->load.bs, "-%s",
			      size_word((uint64_t)sizes[2 * shown + 1]).text);
		return;
	}
	fio_scan(at, "*,*,bs_is_seq_rand,", &found);
}

static void take_start(struct text_reader *reader)
{
	if (reader->output.jobs.count) {
		end_output(reader);
		g_hash_table_remove_all(reader->headers);
	}
	reader->has_start = true;
}

/* Jobs that differ, under one name or in one group, leave a header without a load. */
static void add_header(GHashTable *headers, const char *key, const struct text_header *header)
{
	struct text_header *first = g_hash_table_lookup(headers, key);

	if (first && !loads_are_alike(&first->load, &header->load))
		*first = (struct text_header){ 0 };
	else if (!first && g_hash_table_size(headers) < 2 * FIO_MAX_JOBS)
		g_hash_table_insert(headers, g_strdup(key), g_memdup2(header, sizeof(*header)));
}

static bool scan_header(struct text_reader *reader, const char **at)
{
	struct text_header header = { .load.read_percent = NAN };
	const char *start = *at;
	g_autofree char *line = NULL, *key = NULL, *group = NULL;
	struct scanned found;

	if (!fio_scan(at, "(g=#):rw=*,bs=", &found))
		return false;
	take_start(reader);
	line = text_before(reader->text, start);
	key = g_strdup_printf("%.0f %s", found.numbers[0], last_word(line));
	group = g_strdup_printf("%.0f", found.numbers[0]);
	RESULT_TEXT(header.load.rw, found.word);
	scan_block_sizes(at, &header);
	if (fio_scan(at, "ioengine=*,iodepth=#", &found)) {
		RESULT_TEXT(header.load.engine, found.word);
		header.load.depth = (uint64_t)found.numbers[0];
	}
	add_header(reader->headers, key, &header);
	add_header(reader->headers, group, &header);
	return true;
}

static void find_header(struct text_reader *reader, const struct fio_job *job)
{
	g_autofree char *key = job->load.jobs > 1 ? g_strdup_printf("%" PRIu64, job->group)
						  : g_strdup_printf("%" PRIu64 " %s", job->group,
								    last_word(job->name));
	const struct text_header *header = g_hash_table_lookup(reader->headers, key);

	if (header)
		reader->job.header = *header;
}

/*
 * fio prints all reports of a run at once, so one with another time is of another run. `at` is
 * after the job's error number.
 */
static void place_in_run(struct text_reader *reader, const char *at)
{
	struct scanned found = { .numbers = { 0 } };
	double time_s = NAN, pid;

	pid = fio_scan(&at, ":pid=#:", &found) || fio_scan(&at, "(*):pid=#:", &found)
		      ? found.numbers[0]
		      : 0;
	/* The date is like "Mon Sep 21 09:00:10 2026". The day joins the hour if a line breaks. */
	for (size_t i = 0; i < DATE_BYTES && at[i] && isnan(time_s); i++) {
		const char *rest = at + i;

		if (fio_scan(&rest, "#:#:#", &found))
			time_s = fmod(found.numbers[0], 100) * 3600 + found.numbers[1] * 60 +
				 found.numbers[2];
	}
	if (reader->has_summary || !(fabs(time_s - reader->time_s) <= 1))
		end_output(reader);
	if (!reader->output.jobs.count) {
		reader->pid = pid;
		reader->time_s = time_s;
	}
}

static int begin_job(struct text_reader *reader, const char *start, const char *end,
		     const double *numbers, struct error *error)
{
	g_autofree char *line = text_before(reader->text, start);
	g_autofree char *prefix = find_prefix(reader->text, end);
	struct fio_job *job;

	text_job_finish(&reader->job);
	place_in_run(reader, end);
	job = reader->job.job = fio_reading_add_job(reader->reading, &reader->output, error);
	if (!job)
		return -EFBIG;
	RESULT_TEXT(job->name, name_in(line, prefix));
	job->group = (uint64_t)numbers[0];
	job->load.jobs = (uint64_t)fmin(UINT32_MAX, numbers[1]);
	job->error = (int)fmin(INT_MAX, numbers[2]);
	find_header(reader, job);
	return 0;
}

/* Lines without the start of their report may be from any job, so each is a result of its own. */
static int take_direction(struct text_reader *reader, enum direction direction,
			  const struct fio_direction *found, struct error *error)
{
	static const char *const names[IO_DIRECTIONS] = { "read", "write", "trim", "", "mixed" };
	struct text_job *text = &reader->job;

	if (!text->job || text->is_alone || text->has_cpu || text->job->io[direction].figures.ios) {
		end_output(reader);
		reader->pid = 0;
		reader->time_s = NAN;
		text->job = fio_reading_add_job(reader->reading, &reader->output, error);
		if (!text->job)
			return -EFBIG;
		RESULT_TEXT(text->job->name, names[direction]);
		text->is_alone = true;
	}
	text_job_take_direction(text, direction, found);
	return 0;
}

static bool scan_disk(struct text_reader *reader, const char **at)
{
	struct scanned found, rest;
	const double *numbers = found.numbers;
	bool is_array;

	if (!fio_scan(at, "ios=#/#,sectors=*,merge=#/#,", &found) &&
	    !fio_scan(at, "ios=#/#,merge=#/#,", &found))
		return false;
	is_array = fio_scan(at, "ticks=*%,aggrios=", &rest);
	reader->disks.count[is_array]++;
	reader->disks.reads[is_array] += (uint64_t)(numbers[0] + numbers[2]);
	reader->disks.writes[is_array] += (uint64_t)(numbers[1] + numbers[3]);
	return true;
}

/* These are noted, and not consumed: a line that was joined to the next holds more. */
static void note_remark(struct text_reader *reader, const char *at)
{
	const char *rest = at;
	struct scanned found;

	if (at > reader->text && !g_ascii_isspace(at[-1]) && at[-1] != '>')
		return;
	if (!strncmp(at, "fio-", 4) && g_ascii_isdigit(at[4])) {
		size_t length = 0;

		while (length < sizeof(reader->version) - 1 && g_ascii_isgraph(at[length]))
			length++;
		if (reader->has_summary)
			end_output(reader);
		text_copy(reader->version, length + 1, at);
	} else if ((!strncmp(at, "fio: ", 5) || !strncmp(at, "note: ", 6) ||
		    !strncmp(at, "client: ", 8) || !strncmp(at, "client <", 8)) &&
		   !fio_scan(&rest, "*:(g", &found)) {
		size_t length = 0;

		while (length < LOOK_BYTES && !strchr(BREAKS, at[length]))
			length++;
		if (reader->has_summary)
			end_output(reader);
		fio_output_add_message(&reader->output, at, length);
	}
}

static bool scan_run(struct text_reader *reader, const char **at)
{
	struct scanned found;

	if (fio_scan(at, "Runstatusgroup#(", &found)) {
		text_job_finish(&reader->job);
		reader->has_summary = reader->output.jobs.count;
	} else if (fio_scan(at, "Starting#process", &found) ||
		   fio_scan(at, "Starting#thread", &found)) {
		take_start(reader);
	} else if (fio_scan(at, "hostname=*,be=", &found)) {
		reader->is_of_clients = true;
	} else {
		return scan_header(reader, at) || scan_disk(reader, at);
	}
	return true;
}

static bool is_in_word(char letter)
{
	return g_ascii_isalnum(letter) || letter == '_' || letter == '.';
}

/* Moves `*at` past the piece that begins there, or else past its word. */
static int scan_piece(struct text_reader *reader, const char **at, struct error *error)
{
	const char *start = *at;
	struct fio_direction figures;
	enum direction direction;
	struct scanned found;

	if (is_in_word(*start) || *start == '(') {
		if (fio_scan(at, "(groupid=#,jobs=#):err=#", &found))
			return begin_job(reader, start, *at, found.numbers, error);
		if (text_scan_direction(at, &direction, &figures))
			return take_direction(reader, direction, &figures, error);
		if (text_job_scan(&reader->job, at) || scan_run(reader, at))
			return 0;
		if (fio_scan(at, "read:IOPS=", &found) || fio_scan(at, "write:IOPS=", &found))
			return error_set(
				error, -EINVAL, "bad-line",
				"%s:%zu: this line of fio's report is cut off or changed: it should end like (312MiB/10000msec)",
				reader->reading->name, fio_scan_line(reader->text, start));
		note_remark(reader, start);
	}
	do
		(*at)++;
	while (is_in_word(*start) && is_in_word(**at));
	return 0;
}

int fio_text_read(const char *text, struct fio_reading *reading, struct error *error)
{
	g_autoptr(GHashTable) headers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct text_reader reader = { text, reading, .headers = headers };
	int code = 0;

	for (const char *at = text; *at && !code;)
		code = scan_piece(&reader, &at, error);
	end_output(&reader);
	fio_output_free(&reader.output);
	return code;
}
