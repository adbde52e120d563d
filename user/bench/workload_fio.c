// SPDX-License-Identifier: MIT
#include "bench/workload_fio.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"
#include "util/ini.h"

#define MAX_INCLUDE_DEPTH 8
#define INCLUDE_COST_BYTES 1024 /* so that empty files cannot be included without end */
#define INCLUDE "include "

struct job_reading {
	const char *path; /* of the file whose lines are being read */
	unsigned int depth;
	size_t bytes;
	GArray *global, *own; /* of struct job_setting */
	GArray *section;      /* one of those two; NULL before the first heading */
	char heading[JOB_VALUE_BYTES];
	GArray *jobs; /* of struct file_job */
	struct overrides overrides;
	struct error failure; /* of a job, which has its own place */
};

void overrides_add(struct overrides *overrides, const char *name, const char *reason)
{
	size_t i = 0;

	while (i < overrides->reasons.count && strcmp(overrides->reasons.items[i], reason) != 0)
		i++;
	if (i == overrides->reasons.count) {
		strings_add(&overrides->reasons, reason);
		overrides->names = g_renew(struct strings, overrides->names, i + 1);
		overrides->names[i] = (struct strings){ 0 };
	}
	strings_add_unique(&overrides->names[i], name);
}

/* Frees the overrides. */
static void note_overrides(struct overrides *overrides, const char *path, struct strings *notes)
{
	for (size_t i = 0; i < overrides->reasons.count; i++) {
		const struct strings *names = &overrides->names[i];
		char list[320] = "";
		struct error note;

		for (size_t k = 0; k < names->count; k++)
			WRITE(list, "%s%s", k ? ", " : "", names->items[k]);
		error_set_text(&note, "%.80s: overridden: %s (%s).", path, list,
			       overrides->reasons.items[i]);
		strings_add(notes, note.text);
		strings_free(&overrides->names[i]);
	}
	g_free(overrides->names);
	strings_free(&overrides->reasons);
}

static bool is_global(const char *heading)
{
	return !g_ascii_strncasecmp(heading + strspn(heading, " \t"), "global", strlen("global"));
}

/* fio puts nothing in place of a variable that is not set, which would change the load unseen. */
static int expand(const char *text, char value[JOB_VALUE_BYTES], struct error *error)
{
	g_autoptr(GString) expanded = g_string_new(NULL);
	const char *start, *end;

	while ((start = strstr(text, "${")) && (end = strchr(start, '}')) &&
	       expanded->len < JOB_VALUE_BYTES) {
		g_autofree char *name = g_strndup(start + 2, (size_t)(end - start - 2));
		const char *found = getenv(name);

		if (!found || !*found)
			return error_set(
				error, -EINVAL, "missing-value",
				"the environment variable %.64s is not set; sudo passes it on as 'sudo %.64s=VALUE nvmescope'",
				name, name);
		g_string_append_len(expanded, text, start - text);
		g_string_append(expanded, found);
		text = end + 1;
	}
	g_string_append(expanded, text);
	if (expanded->len >= JOB_VALUE_BYTES)
		return error_set(error, -EINVAL, "bad-value", "the value is over %d bytes long",
				 JOB_VALUE_BYTES - 1);
	text_copy(value, JOB_VALUE_BYTES, expanded->str);
	return 0;
}

/* Names become file names and fio's section headings. */
static void set_name(char name[WORKLOAD_NAME_SIZE], const char *text)
{
	char expanded[JOB_VALUE_BYTES] = "";
	struct error unset;
	size_t length = 0;

	for (const char *at = expand(text, expanded, &unset) ? text : expanded;
	     *at && length < WORKLOAD_NAME_SIZE - sizeof("-4096"); at++) {
		if (g_ascii_isalnum(*at) || (length && strchr("._", *at)))
			name[length++] = *at;
		else if (length && name[length - 1] != '-')
			name[length++] = '-';
	}
	length -= length && name[length - 1] == '-';
	name[length] = '\0';
	if (!length)
		text_copy(name, WORKLOAD_NAME_SIZE, "job");
}

static int end_section(struct job_reading *reading, struct error *error)
{
	const char *name = reading->heading;
	struct file_job job;
	int code;

	if (reading->section != reading->own)
		return 0;
	if (reading->jobs->len == MAX_WORKLOADS)
		return error_set(error, -EFBIG, "too-many-entries", "%s has over %d jobs",
				 reading->path, MAX_WORKLOADS);
	code = file_job_read(reading->own, &job, &reading->overrides, error);
	if (code)
		return code;
	for (size_t i = 0; i < reading->own->len; i++)
		if (!strcmp(g_array_index(reading->own, struct job_setting, i).name, "name"))
			name = g_array_index(reading->own, struct job_setting, i).value;
	set_name(job.stream.name, name);
	g_array_append_val(reading->jobs, job);
	return 0;
}

/* A job starts from what the [global] sections before it have set. */
static int take_heading(struct job_reading *reading, const char *heading, struct error *error)
{
	int code;

	if (reading->depth)
		return error_set(error, -EINVAL, "bad-line",
				 "an included file cannot have sections");
	code = end_section(reading, &reading->failure);
	if (code)
		return error_set(error, code, reading->failure.id, "see the job before");
	text_copy(reading->heading, sizeof(reading->heading), heading);
	reading->section = is_global(heading) ? reading->global : reading->own;
	g_array_set_size(reading->own, 0);
	g_array_append_vals(reading->own, reading->global->data, reading->global->len);
	return 0;
}

static void set(GArray *settings, const struct job_setting *setting)
{
	for (unsigned int i = settings->len; i--;)
		if (!strcmp(g_array_index(settings, struct job_setting, i).name, setting->name))
			g_array_remove_index(settings, i);
	g_array_append_vals(settings, setting, 1);
}

static int take_option(struct job_reading *reading, const char *key, const char *value,
		       size_t number, struct error *error)
{
	const char *name = fio_main_name(key);
	struct job_setting setting = { fio_rule_of(name), .value = "1" };
	enum fio_action action;

	if (!setting.rule)
		return error_set(error, -EINVAL, "unknown-key",
				 "'%.64s' is not among the options of fio that bench can use", key);
	action = setting.rule->action;
	if (action == FIO_REFUSED ||
	    (action == FIO_REFUSED_IF_ON && (!value || strcmp(value, "0") != 0)))
		return error_set(error, -EPERM, "refused-option", "%s is refused: it %s", key,
				 setting.rule->reason);
	if (value && !strcmp(name, "name"))
		text_copy(setting.value, sizeof(setting.value), value);
	else if (value && action <= FIO_PASSED_ENGINE && expand(value, setting.value, error))
		return -EINVAL;
	WRITE(setting.name, "%s", name);
	WRITE(setting.place, "%.128s:%zu", reading->path, number);
	set(reading->section, &setting);
	return 0;
}

static int read_text(struct job_reading *reading, char *text, const char *path,
		     struct error *error);

/* As in fio, the name is relative to the working directory, or else to the including file. */
static int take_include(struct job_reading *reading, const char *name, struct error *error)
{
	g_autofree char *dir = g_path_get_dirname(reading->path), *text = NULL;
	const struct path path = name[0] == '/' || !access(name, F_OK)
					 ? path_of("%s", name)
					 : path_of("%s/%s", dir, name);
	struct stat status;
	int code;

	if (reading->depth == MAX_INCLUDE_DEPTH)
		return error_set(error, -ELOOP, "bad-line", "includes are nested over %d deep",
				 MAX_INCLUDE_DEPTH);
	if (!strcmp(path.text, "-") || (!stat(path.text, &status) && !S_ISREG(status.st_mode)))
		return error_set(error, -EINVAL, "not-a-plain-file", "%s is not a plain file",
				 path.text);
	code = file_read_text(path.text, &text, error);
	if (code)
		return code;
	reading->depth++;
	reading->bytes += INCLUDE_COST_BYTES;
	code = read_text(reading, text, path.text, error);
	reading->depth--;
	return code;
}

/* To fio, a comment also begins at a ';' within a word. */
static char *value_of(struct ini_line *line)
{
	line->value[strcspn(line->value, ";")] = '\0';
	return ini_whole_value(line);
}

static int take_line(void *context, struct ini_line *line, struct error *error)
{
	struct job_reading *reading = context;
	char *value = value_of(line);
	g_autofree char *flag = NULL;

	if (line->section)
		return take_heading(reading, line->section, error);
	/* util/ini.h takes a heading with a colon for an address. */
	if (line->key ? line->key[0] == '[' : value[0] == '[')
		return take_heading(reading, (line->key ? line->key : value) + 1, error);
	if (!reading->section)
		return error_set(error, -EINVAL, "bad-line", "'%.64s' comes before any [NAME]",
				 line->key ? line->key : value);
	if (line->key && !*value)
		return error_set(error, -EINVAL, "missing-value", "%.64s has no value", line->key);
	if (line->key)
		return take_option(reading, line->key, value, line->number, error);
	if (g_str_has_prefix(value, INCLUDE))
		return take_include(reading, g_strchug(value + strlen(INCLUDE)), error);
	flag = g_ascii_strdown(value, -1);
	return take_option(reading, flag, NULL, line->number, error);
}

static int read_text(struct job_reading *reading, char *text, const char *path, struct error *error)
{
	const char *outer = reading->path;
	int code;

	reading->bytes += strlen(text);
	if (reading->bytes > (size_t)JOB_FILE_MAX_MIB << 20)
		return error_set(error, -EFBIG, "file-too-large",
				 "%s makes the job file longer than %d MiB", path,
				 JOB_FILE_MAX_MIB);
	reading->path = path;
	code = ini_read(text, path, take_line, reading, error);
	reading->path = outer;
	return code;
}

static int read_jobs(struct job_reading *reading, char *text, struct error *error)
{
	int code = read_text(reading, text, reading->path, error);

	if (reading->failure.id[0])
		*error = reading->failure;
	if (code)
		return code;
	code = end_section(reading, error);
	if (!code && !reading->jobs->len)
		return error_set(error, -EINVAL, "bad-workload",
				 "%s has no job: begin one with [NAME]", reading->path);
	return code;
}

int workloads_add_fio(workload_list *workloads, char *text, const char *path, struct strings *notes,
		      struct error *error)
{
	g_autoptr(GArray) global = g_array_new(false, false, sizeof(struct job_setting));
	g_autoptr(GArray) own = g_array_new(false, false, sizeof(struct job_setting));
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct file_job));
	struct job_reading reading = { path, .global = global, .own = own, .jobs = jobs };
	int code = read_jobs(&reading, text, error);

	if (!code)
		code = workloads_add_jobs(workloads, jobs, path, &reading.overrides, notes, error);
	note_overrides(&reading.overrides, path, notes);
	return code;
}

struct marks {
	bool of_fio, of_ours;
};

static int find_marks(void *context, struct ini_line *line, struct error *error)
{
	struct marks *marks = context;

	(void)error;
	if (line->section) {
		marks->of_fio |= !strcmp(line->section, "global");
	} else if (!line->key) {
		marks->of_fio |= g_str_has_prefix(line->value, INCLUDE) ||
				 fio_rule_of(fio_main_name(line->value));
	} else if (workload_key_is_ours(line->key)) {
		marks->of_ours |= !fio_rule_of(line->key);
		marks->of_fio |= strchr(line->value, '$') != NULL;
	} else {
		marks->of_fio |= fio_rule_of(fio_main_name(line->key)) != NULL;
	}
	return 0;
}

enum workload_format workload_format_of(const char *text)
{
	g_autofree char *copy = g_strndup(text, MIN(strlen(text), (size_t)JOB_FILE_MAX_MIB << 20));
	struct marks marks = { 0 };
	struct error ignored;

	ini_read(copy, "", find_marks, &marks, &ignored);
	return marks.of_ours ? FORMAT_OURS : marks.of_fio ? FORMAT_FIO : FORMAT_EITHER;
}
