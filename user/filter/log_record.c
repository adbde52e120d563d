// SPDX-License-Identifier: MIT
#include "filter/log_record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "filter/names.h"
#include "sys/sysfs.h"
#include "util/array_size.h"
#include "util/file.h"
#include "util/json_schema.h"
#include "util/parse.h"
#include "util/safe_path.h"
#include "util/units.h"

#define MAX_RECORDS 1000
#define MAX_BYTES (32 << 20)

const char *log_event_name(unsigned int event)
{
	static const char *const names[EVENT_COUNT] = { "change", "rollback", "found" };

	return names[event];
}

static void write_time(struct json object, const char *key, const void *place)
{
	const uint64_t unix_ns = *(const uint64_t *)place;

	if (unix_ns)
		json_add_string(object, key, format_time(unix_ns).text);
}

static void read_time(const struct field *field, void *unix_ns)
{
	if (field->node && parse_time(field_word(*field), unix_ns))
		field_fail(field, "is not a time such as 2025-01-31T23:59:59.000Z");
}

static void write_mode(struct json object, const char *key, const void *enforce)
{
	json_add_string(object, key, mode_names[*(const bool *)enforce]);
}

static void read_mode(const struct field *field, void *enforce)
{
	*(bool *)enforce = !strcmp(field_word(*field), mode_names[true]);
	if (!*(bool *)enforce && strcmp(field_word(*field), mode_names[false]) != 0)
		field_fail(field, "is neither observe nor enforce");
}

/* A comment may have any printable character, which JSON_TEXTS() would escape. */
static void write_lines(struct json object, const char *key, const void *lines)
{
	json_add_strings(object, key, lines);
}

static void read_lines(const struct field *list, void *lines)
{
	for (size_t i = 0; i < field_length(list); i++) {
		struct error line;

		text_copy_printable(line.text, sizeof(line.text), field_word(field_at(list, i)));
		strings_add(lines, line.text);
	}
}

/* clang-format off */
#define JSON_OWNER struct log_record
static const struct json_schema schema = JSON_SCHEMA_OF(
	JSON_CUSTOM("time", unix_ns, write_time, read_time, .presence = JSON_REQUIRED),
	JSON_CHOICE("event", event, log_event_name, EVENT_COUNT, JSON_REQUIRED),
	JSON_LABEL("user", user, JSON_IF_SET),
	JSON_LABEL("command", command, JSON_IF_SET),
	JSON_CUSTOM("rollback_at", rollback_unix_ns, write_time, read_time),
	JSON_CUSTOM("differences", differences, write_lines, read_lines),
	JSON_U64("more_differences", more_differences, JSON_IF_SET),
	JSON_CUSTOM("mode", enforce, write_mode, read_mode, .presence = JSON_REQUIRED),
	JSON_CUSTOM("interfaces", interfaces, write_lines, read_lines));
#undef JSON_OWNER
/* clang-format on */

void log_record_add_json(struct json object, const struct log_record *record, bool with_policy)
{
	json_schema_write(&schema, record, object);
	if (with_policy)
		json_add_string(object, "policy", record->policy);
}

static void take_record(const struct field *document, void *context)
{
	struct log_record *record = context;

	field_check_version(document, FILTER_LOG_VERSION);
	json_schema_read(&schema, record, document);
	record->policy = g_strdup(field_word(field_need(document, "policy")));
}

int log_record_read(const char *path, struct log_record *record, struct error *error)
{
	*record = (struct log_record){ 0 };
	return field_read_file(path, take_record, record, error);
}

int log_record_write(const char *dir, const char *name, const struct log_record *record,
		     struct error *error)
{
	const struct json document = json_new_object();
	g_autofree char *state_dir = g_path_get_dirname(dir);
	g_autofree char *text = NULL;
	int result;

	json_add_u64(document, "version", FILTER_LOG_VERSION);
	log_record_add_json(document, record, true);
	text = json_finish_as_text(document);
	result = safe_path_make_dir(state_dir, 0700, error);
	return result ? result : file_replace(dir, name, text, error);
}

void log_record_free(struct log_record *record)
{
	strings_free(&record->differences);
	strings_free(&record->interfaces);
	g_free(record->policy);
	*record = (struct log_record){ 0 };
}

struct log_name log_name_of(uint64_t number)
{
	struct log_name name = { "" };

	WRITE(name.text, "%08" PRIu64 ".json", number);
	return name;
}

static int compare_numbers(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

GArray *log_list(const char *dir)
{
	GArray *numbers = g_array_new(false, false, sizeof(uint64_t));
	struct strings names;

	sysfs_list(AT_FDCWD, dir, &names);
	for (size_t i = 0; i < names.count; i++) {
		const uint64_t number = strtoull(names.items[i], NULL, 10);

		if (number && !strcmp(names.items[i], log_name_of(number).text))
			g_array_append_val(numbers, number);
	}
	strings_free(&names);
	g_array_sort(numbers, compare_numbers);
	return numbers;
}

int log_read(const char *dir, uint64_t number, struct log_record *record, struct error *error)
{
	const int result = log_record_read(path_of("%s/%s", dir, log_name_of(number).text).text,
					   record, error);

	record->number = number;
	return result;
}

void log_prune(const char *dir)
{
	g_autoptr(GArray) numbers = log_list(dir);
	uint64_t bytes = 0;

	for (guint kept = 0; kept < numbers->len; kept++) {
		const uint64_t number = g_array_index(numbers, uint64_t, numbers->len - 1 - kept);
		const struct path path = path_of("%s/%s", dir, log_name_of(number).text);
		struct stat status;

		if (!stat(path.text, &status))
			bytes += (uint64_t)status.st_size;
		if (kept >= MAX_RECORDS || (kept && bytes > MAX_BYTES))
			unlink(path.text);
	}
}
