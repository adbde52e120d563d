// SPDX-License-Identifier: MIT
/* Users' workloads in our own format. The keys are fio's, but only those that cannot name a file or
 * run a program. */
#include <ctype.h>
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "bench/workload_fio.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/ini.h"
#include "util/parse.h"

#define MAX_OWN_STREAMS 7
#define NO_SHARE UINT64_MAX

struct reading {
	workload_list *workloads;
	size_t first;		   /* of the file's */
	struct workload *workload; /* of the present section, or NULL */
	struct stream *stream;	   /* likewise */
	struct strings keys;	   /* already seen in this section */
};

enum value_kind {
	NUMBER,
	SIZE,
	TIME,
};

#define OF_STREAM(member) offsetof(struct stream, member), true
#define OF_WORKLOAD(member) offsetof(struct workload, member), false

static const struct setting {
	const char *key;
	size_t offset;
	bool is_of_stream;
	enum value_kind kind;
	uint64_t least, most;
} settings[] = {
	{ "bs", OF_STREAM(block_bytes), SIZE, SECTOR_BYTES, MAX_BLOCK_BYTES },
	{ "iodepth", OF_STREAM(depth), NUMBER, 1, MAX_DEPTH },
	{ "rwmixread", OF_STREAM(read_percent), NUMBER, 0, 100 },
	{ "fsync", OF_STREAM(fsync), NUMBER, 0, 1000000 },
	{ "fdatasync", OF_STREAM(fdatasync), NUMBER, 0, 1000000 },
	{ "flow", OF_STREAM(flow), NUMBER, 1, 1000 },
	{ "rate_iops", OF_STREAM(rate_iops), NUMBER, 1, 100000000 },
	{ "numjobs", OF_WORKLOAD(jobs), NUMBER, 1, MAX_JOBS },
	{ "repeats", OF_WORKLOAD(repeats), NUMBER, 1, MAX_REPEATS },
	{ "runtime", OF_WORKLOAD(runtime_ns), TIME, WORKLOAD_LEAST_TIME_NS, WORKLOAD_MAX_TIME_NS },
	{ "ramp_time", OF_WORKLOAD(ramp_ns), TIME, WORKLOAD_LEAST_TIME_NS, WORKLOAD_MAX_TIME_NS },
};

/* Names become file names and fio's section headings. */
static int take_name(char *to, size_t size, const char *text, struct error *error)
{
	size_t length;

	text += strspn(text, " \t");
	for (length = 0; isalnum((unsigned char)text[length]) ||
			 (length && text[length] && strchr("._-", text[length]));)
		length++;
	if (!length || length >= size || text[length + strspn(text + length, " \t")])
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.64s' is not a name: use up to %zu letters, digits, '.', '_' and '-'",
			text, size - 1);
	text_copy(to, length + 1, text);
	if (!strcasecmp(to, "global"))
		return error_set(
			error, -EINVAL, "bad-workload",
			"only a job file of fio has [global], and that has no version, category or repeats");
	return 0;
}

static int begin_workload(struct reading *reading, const char *name, struct error *error)
{
	if (reading->workloads->count - reading->first == MAX_WORKLOADS)
		return error_set(error, -EFBIG, "too-many-entries", "there are over %d workloads",
				 MAX_WORKLOADS);
	for (size_t i = 0; i < reading->workloads->count; i++)
		if (!strcasecmp(reading->workloads->items[i].name, name))
			return error_set(error, -EINVAL, "given-twice",
					 "there is already a workload '%s'", name);
	reading->workload = workloads_add(reading->workloads);
	*reading->workload = (struct workload){
		.category = "custom",
		.origin = "user",
		.jobs = 1,
		.streams = { { .pattern = PATTERNS, .depth = 1, .read_percent = NO_SHARE } },
	};
	WRITE(reading->workload->name, "%s", name);
	reading->stream = reading->workload->streams;
	return 0;
}

/* Each stream starts from the settings under [NAME], which are kept in the last slot. */
static int begin_stream(struct reading *reading, const char *name, struct error *error)
{
	struct workload *workload = reading->workload;
	int code;

	if (workload->stream_count == MAX_OWN_STREAMS)
		return error_set(error, -EINVAL, "bad-workload",
				 "a workload has at most %d streams", MAX_OWN_STREAMS);
	if (!workload->stream_count)
		workload->streams[MAX_STREAMS - 1] = workload->streams[0];
	reading->stream = &workload->streams[workload->stream_count++];
	*reading->stream = workload->streams[MAX_STREAMS - 1];
	code = take_name(reading->stream->name, sizeof(reading->stream->name), name, error);
	if (code)
		return code;
	for (const struct stream *other = workload->streams; other < reading->stream; other++)
		if (!strcmp(other->name, reading->stream->name))
			return error_set(error, -EINVAL, "given-twice",
					 "there is already a stream '%s'", other->name);
	return 0;
}

/* The heading is NAME or NAME/STREAM. */
static int take_section(struct reading *reading, char *heading, struct error *error)
{
	char *stream_name = strchr(heading, '/'), name[WORKLOAD_NAME_SIZE];
	int code;

	strings_free(&reading->keys);
	if (stream_name)
		*stream_name++ = '\0';
	code = take_name(name, sizeof(name), heading, error);
	if (code)
		return code;
	if (!stream_name || !reading->workload || strcmp(reading->workload->name, name) != 0) {
		code = begin_workload(reading, name, error);
		if (code)
			return code;
	}
	return stream_name ? begin_stream(reading, stream_name, error) : 0;
}

static int take_setting(struct reading *reading, const struct setting *setting, const char *text,
			struct error *error)
{
	static const char *const forms[] = {
		[SIZE] = "a multiple of 512 bytes up to 64M, such as 4k",
		[TIME] = "a time from 100ms to a week, such as 30s or 5m",
	};
	char *owner = setting->is_of_stream ? (char *)reading->stream : (char *)reading->workload;
	uint64_t value = 0;
	int code = setting->kind == SIZE   ? parse_size(text, &value)
		   : setting->kind == TIME ? parse_duration(text, &value)
					   : parse_u64(text, &value);

	if (!setting->is_of_stream && reading->workload->stream_count)
		return error_set(error, -EINVAL, "bad-workload",
				 "%s is for all streams: put it under [%s]", setting->key,
				 reading->workload->name);
	if (!code && value >= setting->least && value <= setting->most &&
	    (setting->kind != SIZE || value % SECTOR_BYTES == 0)) {
		memcpy(owner + setting->offset, &value, sizeof(value));
		return 0;
	}
	if (setting->kind != NUMBER)
		return error_set(error, -EINVAL, "bad-value", "%s: '%.64s' is not %s", setting->key,
				 text, forms[setting->kind]);
	return error_set(error, -EINVAL, "bad-value",
			 "%s: '%.64s' is not a whole number from %" PRIu64 " to %" PRIu64,
			 setting->key, text, setting->least, setting->most);
}

static int take_key(struct reading *reading, struct ini_line *line, struct error *error)
{
	char known[256] = "category, rw";
	size_t choice;
	int code;

	if (!strcmp(line->key, "category"))
		return take_name(reading->workload->category, sizeof(reading->workload->category),
				 ini_whole_value(line), error);
	if (!strcmp(line->key, "rw")) {
		code = ini_take_choice(line, pattern_names, PATTERNS, &choice, error);
		reading->stream->pattern = (enum pattern)choice;
		return code;
	}
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (!strcmp(line->key, settings[i].key))
			return take_setting(reading, &settings[i], ini_whole_value(line), error);
		WRITE(known, ", %s", settings[i].key);
	}
	return error_set(error, -EINVAL, "bad-value", "'%.64s' is not one of %s", line->key, known);
}

static int take_line(void *context, struct ini_line *line, struct error *error)
{
	struct reading *reading = context;

	if (line->section)
		return take_section(reading, line->section, error);
	if (!line->key)
		return error_set(error, -EINVAL, "bad-line",
				 "'%.64s' is neither [NAME] nor KEY = VALUE", line->value);
	if (!reading->workload && !strcmp(line->key, "version"))
		return ini_take_version(line, WORKLOAD_FILE_VERSION, error);
	if (!reading->workload)
		return error_set(error, -EINVAL, "bad-line", "%.64s comes before any [NAME]",
				 line->key);
	if (strings_contain(&reading->keys, line->key))
		return error_set(error, -EINVAL, "given-twice", "%.64s is set twice", line->key);
	strings_add(&reading->keys, line->key);
	return take_key(reading, line, error);
}

static const char *complete_stream(struct stream *stream, bool is_alone)
{
	if (stream->pattern == PATTERNS || !stream->block_bytes)
		return "needs rw and bs";
	if (stream->read_percent != NO_SHARE && !pattern_is_mixed(stream->pattern))
		return "has rwmixread, which needs rw = randrw or rw = rw";
	if (is_alone && stream->flow)
		return "has a flow, which needs several streams";
	if (!is_alone && !stream->flow == !stream->rate_iops)
		return "is one of several streams, so it needs either flow or rate_iops, but not both";
	if (stream->read_percent == NO_SHARE)
		stream->read_percent = 50;
	return NULL;
}

static int complete(struct workload *workload, const char *path, struct error *error)
{
	workload->stream_count += !workload->stream_count;
	for (size_t i = 0; i < workload->stream_count; i++) {
		struct stream *stream = &workload->streams[i];
		const char *complaint = complete_stream(stream, workload->stream_count == 1);

		if (!complaint && !stream->flow != !workload->streams[0].flow)
			complaint =
				"differs from the first stream: all streams must use flow, or all rate_iops";
		if (complaint)
			return error_set(error, -EINVAL, "bad-workload", "%s: [%s%s%s] %s", path,
					 workload->name, stream->name[0] ? "/" : "", stream->name,
					 complaint);
	}
	return 0;
}

bool workload_key_is_ours(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (!strcmp(key, settings[i].key))
			return true;
	return !strcmp(key, "version") || !strcmp(key, "category") || !strcmp(key, "rw");
}

static int add_own(workload_list *workloads, const char *whole, const char *path,
		   struct error *error)
{
	size_t first = workloads->count;
	struct reading reading = { .workloads = workloads, .first = first };
	g_autofree char *text = g_strdup(whole);
	int code = ini_read(text, path, take_line, &reading, error);

	strings_free(&reading.keys);
	if (code)
		return code;
	if (workloads->count == first)
		return error_set(error, -EINVAL, "bad-workload",
				 "%s has no workload: begin one with [NAME]", path);
	for (size_t i = first; i < workloads->count; i++) {
		code = complete(&workloads->items[i], path, error);
		if (code)
			return code;
	}
	return 0;
}

/* A file that fits both formats is ours, whose sections run one after the other. */
int workloads_add_file(workload_list *workloads, const char *path, struct strings *notes,
		       struct error *error)
{
	bool is_named_fio = g_str_has_suffix(path, ".fio") || g_str_has_suffix(path, ".job");
	size_t first = workloads->count;
	g_autofree char *text = NULL;
	int code = file_read_text(path, &text, error);
	enum workload_format format;
	struct error note;

	if (code)
		return code;
	format = workload_format_of(text);
	if (format == FORMAT_FIO)
		return workloads_add_fio(workloads, text, path, notes, error);
	code = add_own(workloads, text, path, error);
	if (format == FORMAT_OURS || !is_named_fio)
		return code;
	if (code) {
		workloads->count = first;
		return workloads_add_fio(workloads, text, path, notes, error);
	}
	error_set_text(
		&note,
		"%.80s has nothing that only fio's job files have, so each section is a workload of its own. With a [global], they run at once.",
		path);
	if (workloads->count > first + 1)
		strings_add(notes, note.text);
	return 0;
}
