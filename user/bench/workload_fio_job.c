// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "bench/workload_fio.h"
#include "util/array_size.h"
#include "util/clock.h"

#define USUAL_BLOCK_BYTES 4096
#define PLAIN_PUNCTUATION "_.,:/%+-"

struct translation {
	const GArray *settings;
	struct file_job *job;
	struct overrides *overrides;
	GString *options, *engine_options;
	uint64_t kb_base, largest_block_bytes, size_bytes;
	bool is_direct, is_time_based, has_several_sizes;
};

static const struct job_setting *find(const struct translation *translation, const char *name)
{
	for (size_t i = 0; i < translation->settings->len; i++) {
		const struct job_setting *setting =
			&g_array_index(translation->settings, struct job_setting, i);

		if (!strcmp(setting->name, name))
			return setting;
	}
	return NULL;
}

static int refuse_value(const struct job_setting *setting, const char *wanted, struct error *error)
{
	return error_set(error, -EINVAL, "bad-value", "%s: %s: '%.64s' is not %s", setting->place,
			 setting->name, setting->value, wanted);
}

/* Our job file keeps fio's usual kb_base, to which 1KiB is what 1k is to the other, and back. */
static void append_value(GString *options, const char *value, bool swaps_units)
{
	for (const char *at = value; *at; at++) {
		g_string_append_c(options, *at);
		if (!swaps_units || at == value || !g_ascii_isdigit(at[-1]) ||
		    !strchr("kmgtp", g_ascii_tolower(*at)))
			continue;
		if (!g_ascii_strncasecmp(at + 1, "ib", 2)) {
			at += 2;
		} else {
			at += g_ascii_tolower(at[1]) == 'b';
			g_string_append(options, "ib");
		}
	}
}

/* With these characters, a value can neither begin another line nor name a variable. */
static int pass_on(const struct translation *translation, const struct job_setting *setting,
		   struct error *error)
{
	static const char *const of_sizes[] = { "bs", "bsrange", "bssplit",  "ba",
						"rw", "rate",	 "rate_min", NULL };
	GString *options = setting->rule->action == FIO_PASSED_ENGINE ? translation->engine_options
								      : translation->options;

	for (const char *at = setting->value; *at; at++)
		if (!g_ascii_isalnum(*at) && !strchr(PLAIN_PUNCTUATION, *at))
			return refuse_value(
				setting, "made of letters, digits and " PLAIN_PUNCTUATION, error);
	g_string_append_printf(options, "%s=", setting->name);
	append_value(options, setting->value,
		     translation->kb_base == 1000 && g_strv_contains(of_sizes, setting->name));
	g_string_append_c(options, '\n');
	return 0;
}

static int take_number(const struct translation *translation, const struct job_setting *setting,
		       uint64_t least, uint64_t most, uint64_t *number, struct error *error)
{
	char wanted[80] = "";

	if (!fio_parse_number(setting->value, translation->kb_base, number) && *number >= least &&
	    *number <= most)
		return 0;
	WRITE(wanted, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
	return refuse_value(setting, wanted, error);
}

static int take_time(const struct job_setting *setting, uint64_t *ns, struct error *error)
{
	if (fio_parse_time(setting->value, ns) || *ns > WORKLOAD_MAX_TIME_NS ||
	    (*ns && *ns < WORKLOAD_LEAST_TIME_NS))
		return refuse_value(setting, "a time from 100ms to a week, such as 30s or 5m",
				    error);
	return 0;
}

static int take_pattern(struct translation *translation, const struct job_setting *setting,
			struct error *error)
{
	size_t length = strcspn(setting->value, ":");
	g_autofree char *word = g_ascii_strdown(setting->value, (gssize)length);

	if (strstr(word, "trim"))
		return error_set(
			error, -EPERM, "refused-option",
			"%s: rw=%.32s is refused: later workloads would read unwritten blocks",
			setting->place, word);
	for (enum pattern i = 0; i < PATTERNS; i++) {
		if (strcmp(strcmp(word, "readwrite") ? word : "rw", pattern_names[i]) != 0)
			continue;
		translation->job->stream.pattern = i;
		return setting->value[length] ? pass_on(translation, setting, error) : 0;
	}
	return refuse_value(setting, "read, write, rw, randread, randwrite or randrw", error);
}

/* "4k", "4k,8k" by direction, "4k-64k" of bsrange, or "4k/90:64k/10" of bssplit. */
static int take_block_sizes(struct translation *translation, const struct job_setting *setting,
			    struct error *error)
{
	bool is_split = !strcmp(setting->name, "bssplit");
	bool is_single = !strcmp(setting->name, "bs") && !strpbrk(setting->value, ",:-");
	g_auto(GStrv) sizes = g_strsplit_set(setting->value, ",:-", -1);

	for (char **size = sizes; *size; size++) {
		uint64_t bytes;

		(*size)[is_split ? strcspn(*size, "/") : strlen(*size)] = '\0';
		if (!**size)
			continue;
		if (fio_parse_number(*size, translation->kb_base, &bytes) || !bytes ||
		    bytes % SECTOR_BYTES || bytes > MAX_BLOCK_BYTES)
			return refuse_value(
				setting,
				"a multiple of 512 bytes up to 64M, as direct I/O needs; to fio, 4k is 4096 and 4KiB is 4000",
				error);
		translation->largest_block_bytes = MAX(translation->largest_block_bytes, bytes);
		if (is_single)
			translation->job->stream.block_bytes = bytes;
	}
	translation->has_several_sizes |= !is_single;
	return is_single ? 0 : pass_on(translation, setting, error);
}

static int take_engine(struct translation *translation, const struct job_setting *setting,
		       struct error *error)
{
	static const char *const kept[] = { "io_uring", "libaio", "posixaio", "psync",
					    "sync",	"pvsync", "pvsync2" };
	static const char *const replaced[] = { "mmap",	      "vsync",	    "splice",
						"windowsaio", "solarisaio", NULL };

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (!g_ascii_strcasecmp(setting->value, kept[i])) {
			translation->job->stream.engine = kept[i];
			return 0;
		}
	if (!g_strv_contains(replaced, setting->value))
		return error_set(
			error, -EPERM, "refused-option",
			"%s: ioengine=%.64s is refused: it runs a program, or does not read and write the target",
			setting->place, setting->value);
	translation->job->stream.engine = NULL;
	overrides_add(translation->overrides, setting->name,
		      "this one does no direct I/O on Linux; see --engine");
	return 0;
}

static int take_memory(const struct translation *translation, const struct job_setting *setting,
		       struct error *error)
{
	if (strchr(setting->value, ':'))
		return error_set(error, -EPERM, "refused-option",
				 "%s: mem=%.64s is refused: it writes another file", setting->place,
				 setting->value);
	overrides_add(translation->overrides, setting->name, "see --huge-pages");
	return 0;
}

static int take_size(struct translation *translation, const struct job_setting *setting,
		     struct error *error)
{
	if (strchr(setting->value, '%')) {
		overrides_add(translation->overrides, setting->name,
			      "for a percentage, see --size");
		return 0;
	}
	if (fio_parse_number(setting->value, translation->kb_base, &translation->size_bytes))
		return refuse_value(setting, "a size, such as 512m or 4g", error);
	return 0;
}

static int take_count(struct translation *translation, const struct job_setting *setting,
		      struct error *error)
{
	struct stream *stream = &translation->job->stream;
	const struct {
		const char *name;
		uint64_t *number, least, most;
	} counts[] = {
		{ "iodepth", &stream->depth, 1, MAX_DEPTH },
		{ "numjobs", &stream->jobs, 1, MAX_JOBS },
		{ "rwmixread", &stream->read_percent, 0, 100 },
		{ "rwmixwrite", &stream->read_percent, 0, 100 },
		{ "fsync", &stream->fsync, 0, UINT32_MAX },
		{ "fdatasync", &stream->fdatasync, 0, UINT32_MAX },
		{ "flow", &stream->flow, 0, UINT32_MAX },
		{ "rate_iops", &stream->rate_iops, 0, UINT32_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		if (strcmp(setting->name, counts[i].name) != 0)
			continue;
		if (take_number(translation, setting, counts[i].least, counts[i].most,
				counts[i].number, error))
			return -EINVAL;
		if (!strcmp(setting->name, "rwmixwrite"))
			stream->read_percent = 100 - stream->read_percent;
	}
	return 0;
}

static int take(struct translation *translation, const struct job_setting *setting,
		struct error *error)
{
	const char *name = setting->name;
	bool is_on = strcmp(setting->value, "0") != 0;

	if (!strcmp(name, "rw"))
		return take_pattern(translation, setting, error);
	if (g_str_has_prefix(name, "bs"))
		return take_block_sizes(translation, setting, error);
	if (!strcmp(name, "ioengine"))
		return take_engine(translation, setting, error);
	if (!strcmp(name, "mem"))
		return take_memory(translation, setting, error);
	if (!strcmp(name, "size"))
		return take_size(translation, setting, error);
	if (!strcmp(name, "runtime"))
		return take_time(setting, &translation->job->runtime_ns, error);
	if (!strcmp(name, "ramp_time"))
		return take_time(setting, &translation->job->ramp_ns, error);
	if (!strcmp(name, "rate_iops") && strchr(setting->value, ','))
		return pass_on(translation, setting, error);
	if (!strcmp(name, "direct") || !strcmp(name, "buffered"))
		translation->is_direct = is_on == !strcmp(name, "direct");
	if (!strcmp(name, "time_based"))
		translation->is_time_based = is_on;
	if (!strcmp(name, "wait_for"))
		overrides_add(translation->overrides, name,
			      "the job waits for all before it, as with stonewall");
	if (!strcmp(name, "stonewall") || !strcmp(name, "wait_for"))
		translation->job->waits |= is_on;
	return take_count(translation, setting, error);
}

static int apply(struct translation *translation, const struct job_setting *setting,
		 struct error *error)
{
	switch (setting->rule->action) {
	case FIO_TAKEN:
		return take(translation, setting, error);
	case FIO_PASSED:
	case FIO_PASSED_ENGINE:
		return pass_on(translation, setting, error);
	case FIO_OVERRIDDEN:
		overrides_add(translation->overrides, setting->name, setting->rule->reason);
		return 0;
	default:
		return 0;
	}
}

static void say_what_differs(const struct translation *translation)
{
	const struct file_job *job = translation->job;

	if (!translation->is_direct)
		overrides_add(translation->overrides, "direct",
			      "all I/O is direct, and not through the page cache");
	if (!translation->is_time_based || !job->runtime_ns)
		overrides_add(
			translation->overrides, "time_based",
			"each job runs for a time, and not once over its size; see --runtime");
	if (find(translation, "ramp_time") && !job->ramp_ns)
		overrides_add(translation->overrides, "ramp_time", "for none, use --ramp 0");
	if (!pattern_is_mixed(job->stream.pattern) && job->stream.read_percent % 100 &&
	    (find(translation, "rwmixread") || find(translation, "rwmixwrite")))
		overrides_add(translation->overrides, "rwmixread",
			      "to fio too, it means nothing without rw=rw or rw=randrw");
}

/* Clones share a file that they name, and otherwise have one each. */
static void complete(const struct translation *translation)
{
	struct stream *stream = &translation->job->stream;
	uint64_t files = find(translation, "filename") ? 1 : stream->jobs;

	if (translation->has_several_sizes) {
		g_autofree char *usual = g_strdup_printf("bs=%" PRIu64 "\n", stream->block_bytes);

		g_string_prepend(translation->options, usual);
		stream->block_bytes = MAX(stream->block_bytes, translation->largest_block_bytes);
	}
	if (translation->size_bytes)
		stream->span_bytes =
			MAX(MIN(translation->size_bytes, UINT64_MAX / 2 / MAX_JOBS) * files,
			    stream->block_bytes * stream->jobs);
	if (translation->options->len)
		stream->options = g_intern_string(translation->options->str);
	if (translation->engine_options->len && stream->engine)
		stream->engine_options = g_intern_string(translation->engine_options->str);
}

int file_job_read(const GArray *settings, struct file_job *job, struct overrides *overrides,
		  struct error *error)
{
	g_autoptr(GString) options = g_string_new(NULL);
	g_autoptr(GString) engine_options = g_string_new(NULL);
	struct translation translation = { settings,	   job, overrides, options, engine_options,
					   .kb_base = 1024 };
	const struct job_setting *base = find(&translation, "kb_base");

	/* These are fio's defaults. */
	*job = (struct file_job){ .stream = { "", PATTERN_READ, USUAL_BLOCK_BYTES, .depth = 1,
					      .read_percent = 50, .jobs = 1, .engine = "psync" } };
	if (base && !strcmp(base->value, "1000"))
		translation.kb_base = 1000;
	else if (base && strcmp(base->value, "1024") != 0)
		return refuse_value(base, "1000 or 1024", error);
	for (size_t i = 0; i < settings->len; i++) {
		int code =
			apply(&translation, &g_array_index(settings, struct job_setting, i), error);

		if (code)
			return code;
	}
	say_what_differs(&translation);
	complete(&translation);
	return 0;
}
