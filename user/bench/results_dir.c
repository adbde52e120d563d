// SPDX-License-Identifier: MIT
/*
 * results.json sums up the run. raw/ has each repeat's job file, fio's output, and the repeat as a
 * result, from which an interrupted run resumes.
 */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/input.h"
#include "bench/plan.h"
#include "bench/schema.h"
#include "sys/sysfs.h"
#include "util/safe_path.h"

struct path bench_plan_stem(const struct bench_plan *plan, const struct bench_case *bench_case,
			    size_t repeat)
{
	return path_of("%s/raw/%03td-%s.%zu", plan->dir.text, bench_case - plan->cases.items + 1,
		       bench_case->order.workload->name, repeat + 1);
}

struct saved_repeat {
	const char *plan;
	struct result *result;
};

static void read_repeat(const struct field *document, void *context)
{
	const struct saved_repeat *saved = context;

	if (field_number(field_need(document, BENCH_FORMAT_KEY), UINT32_MAX) == BENCH_FORMAT &&
	    !strcmp(field_word(field_need(document, "plan")), saved->plan))
		json_schema_read(&result_schema, saved->result, document);
}

/* A repeat that cannot be read is measured again. */
static void load_saved_repeats(struct bench_plan *plan, struct bench_case *bench_case)
{
	while (bench_case->done.count < bench_case->repeats) {
		struct path stem = bench_plan_stem(plan, bench_case, bench_case->done.count);
		struct saved_repeat saved = { bench_plan_run(plan)->plan,
					      json_schema_append(&result_schema,
								 &bench_case->done) };
		struct error ignored;

		if (field_read_file(path_of("%s.result", stem.text).text, read_repeat, &saved,
				    &ignored) ||
		    !saved.result->is_finished) {
			json_schema_free(&result_schema, saved.result);
			bench_case->done.count--;
			return;
		}
	}
	bench_case->is_over = true;
}

static void resume(struct bench_plan *plan, const struct run *earlier)
{
	struct run *run = bench_plan_run(plan);
	struct preparation now = run->preparation;
	char note[96] = "";

	WRITE(note, "Resumed at %s.", run->time);
	RESULT_TEXT(run->time, earlier->time);
	RESULT_TEXT(plan->runner.fio_version, earlier->fio_version);
	run->preparation = earlier->preparation;
	run->preparation.region_bytes = now.region_bytes;
	for (size_t i = 0; i < run->drives.count; i++) {
		struct run_drive *drive = &run->drives.items[i];

		for (size_t k = 0; k < earlier->drives.count; k++) {
			if (strcmp(earlier->drives.items[k].serial, drive->serial) != 0)
				continue;
			drive->lifetime_bytes_before =
				earlier->drives.items[k].lifetime_bytes_before;
			drive->used_percent_before = earlier->drives.items[k].used_percent_before;
		}
	}
	for (size_t i = 0; i < plan->cases.count; i++)
		load_saved_repeats(plan, &plan->cases.items[i]);
	strings_add(&run->notes, note);
}

static bool holds_repeats(const char *dir)
{
	struct strings names;
	bool is_found = false;

	sysfs_list(AT_FDCWD, path_of("%s/raw", dir).text, &names);
	for (size_t i = 0; i < names.count; i++)
		is_found |= g_str_has_suffix(names.items[i], ".result");
	strings_free(&names);
	return is_found;
}

/* Resumes the directory's earlier run, or refuses to overwrite it. A run without results may be
 * replaced. */
static int take_earlier(struct bench_plan *plan, const struct benchmarks *earlier, bool is_wanted,
			struct error *error)
{
	const char *dir = plan->dir.text;
	const struct run *run = earlier->runs.items;

	if (earlier->runs.count == 1 && !strcmp(run->plan, bench_plan_run(plan)->plan) &&
	    !run->is_finished) {
		resume(plan, run);
		return 0;
	}
	if (is_wanted && !earlier->results.count && !holds_repeats(dir))
		return 0;
	return error_set(error, -EEXIST, "directory-in-use",
			 "%s holds %s, so it will not be overwritten: name another directory", dir,
			 earlier->runs.count && run->is_finished
				 ? "a finished run"
				 : "a run with other options, drives, kernel or settings");
}

/* Returns -EEXIST if the directory holds what must be kept. */
static int try_dir(struct bench_plan *plan, bool is_wanted, struct error *error)
{
	const char *dir = plan->dir.text;
	const struct path file = path_of("%s/" RESULTS_FILE, dir);
	struct benchmarks earlier = { 0 };
	int code;

	if (access(file.text, F_OK))
		return !access(is_wanted ? path_of("%s/raw", dir).text : dir, F_OK)
			       ? error_set(
					 error, -EEXIST, "directory-in-use",
					 "%s/raw exists, but does not belong to a benchmark run: name another directory",
					 dir)
			       : 0;
	code = benchmarks_read(&earlier, file.text, error)
		       ? -EEXIST
		       : take_earlier(plan, &earlier, is_wanted, error);
	benchmarks_free(&earlier);
	return code;
}

int bench_plan_find_dir(struct bench_plan *plan, const char *wanted, struct error *error)
{
	int code = -EEXIST;

	if (wanted) {
		plan->dir = path_of("%s", wanted);
		return try_dir(plan, true, error);
	}
	for (unsigned int number = 1; code == -EEXIST; number++) {
		plan->dir = path_of("nvmescope-%s-%u", bench_plan_run(plan)->kind, number);
		code = try_dir(plan, false, error);
	}
	return code;
}

int bench_plan_make_dir(struct bench_plan *plan, struct error *error)
{
	const char *dir = plan->dir.text;
	const struct path raw = path_of("%s/raw", dir);

	if (safe_path_make_dir(dir, 0755, error) || safe_path_make_dir(raw.text, 0755, error))
		return error_set(error, -EIO, error->id, "%s; see --results", error->text);
	plan->lock = safe_path_open(raw.text, O_RDONLY | O_DIRECTORY, 0, error);
	if (plan->lock < 0)
		return plan->lock;
	if (flock(plan->lock, LOCK_EX | LOCK_NB))
		return error_set(error, -EBUSY, "locked", "another nvmescope is running in %s",
				 dir);
	return bench_plan_save(plan, error);
}

static int put(struct json document, const char *path, struct error *error)
{
	g_autofree char *text = json_finish_as_text(document);

	return file_put(path, text, 0644, error);
}

int bench_plan_save_repeat(const struct bench_plan *plan, const struct bench_case *bench_case,
			   struct error *error)
{
	size_t last = bench_case->done.count - 1;
	struct json document = json_new_object();

	json_add_u64(document, BENCH_FORMAT_KEY, BENCH_FORMAT);
	json_add_string(document, "plan", bench_plan_run(plan)->plan);
	json_schema_write(&result_schema, &bench_case->done.items[last], document);
	return put(document,
		   path_of("%s.result", bench_plan_stem(plan, bench_case, last).text).text, error);
}

int bench_plan_save(struct bench_plan *plan, struct error *error)
{
	struct json document = json_new_object();

	RESULT_TEXT(bench_plan_run(plan)->fio_version, plan->runner.fio_version);
	plan->saved_ns = clock_ns(CLOCK_MONOTONIC);
	benchmarks_add_json(document, &plan->benchmarks);
	return put(document, path_of("%s/" RESULTS_FILE, plan->dir.text).text, error);
}
