// SPDX-License-Identifier: MIT
/*
 * results.json sums up the run. raw/ has each repeat's job file, fio's output, and the repeat as a
 * result, from which an interrupted run resumes.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/safe_path.h"
#include "bench/campaign.h"
#include "bench/input.h"
#include "bench/schema.h"
#include "host/sysfs.h"

struct path campaign_stem(const struct campaign *campaign, const struct stint *stint, size_t repeat)
{
	return path_of("%s/raw/%03td-%s.%zu", campaign->folder.text,
		       stint - campaign->stints.items + 1, stint->order.workload->name, repeat + 1);
}

struct recall {
	const char *plan;
	struct result *result;
};

static void read_repeat(const struct field *document, void *context)
{
	const struct recall *recall = context;

	if (field_number(field_need(document, BENCH_FORMAT_KEY), UINT32_MAX) == BENCH_FORMAT &&
	    !strcmp(field_word(field_need(document, "plan")), recall->plan))
		shape_read(&result_shape, recall->result, document);
}

/* A repeat that cannot be read is measured again. */
static int recall_repeats(struct campaign *campaign, struct stint *stint)
{
	while (stint->done.count < stint->repeats) {
		struct path stem = campaign_stem(campaign, stint, stint->done.count);
		struct recall recall = { campaign_run(campaign)->plan,
					 shape_append(&result_shape, &stint->done) };
		struct error ignored;

		if (!recall.result)
			return -ENOMEM;
		if (field_read_file(path_of("%s.result", stem.text).text, read_repeat, &recall,
				    &ignored) ||
		    !recall.result->is_finished) {
			shape_free(&result_shape, recall.result);
			stint->done.count--;
			return 0;
		}
	}
	stint->is_over = true;
	return 0;
}

static int resume(struct campaign *campaign, const struct run *earlier)
{
	struct run *run = campaign_run(campaign);
	struct preparation now = run->preparation;
	char note[96] = "";
	int code = 0;

	WRITE(note, "Resumed at %s.", run->time);
	RESULT_TEXT(run->time, earlier->time);
	RESULT_TEXT(campaign->rig.fio_version, earlier->fio_version);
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
	for (size_t i = 0; i < campaign->stints.count && !code; i++)
		code = recall_repeats(campaign, &campaign->stints.items[i]);
	return code ? code : strings_add(&run->notes, note);
}

static bool holds_repeats(const char *folder)
{
	struct strings names;
	bool is_found = false;

	sysfs_list(AT_FDCWD, path_of("%s/raw", folder).text, &names);
	for (size_t i = 0; i < names.count; i++)
		is_found |= !fnmatch("*.result", names.items[i], 0);
	strings_free(&names);
	return is_found;
}

/* -EEXIST if the folder holds what must be kept. */
static int try_folder(struct campaign *campaign, bool is_wanted, struct error *error)
{
	const char *folder = campaign->folder.text;
	const struct path file = path_of("%s/" RESULTS_FILE, folder);
	struct benchmarks earlier = { 0 };
	int code;

	if (access(file.text, F_OK))
		return !access(is_wanted ? path_of("%s/raw", folder).text : folder, F_OK)
			       ? error_set(error, -EEXIST, "folder-in-use",
					   "%s/raw is not of a run: name another folder", folder)
			       : 0;
	code = benchmarks_read(&earlier, file.text, error) ? -EEXIST : 0;
	if (!code && earlier.runs.count == 1 &&
	    !strcmp(earlier.runs.items->plan, campaign_run(campaign)->plan) &&
	    !earlier.runs.items->is_finished)
		code = resume(campaign, earlier.runs.items) ? error_no_memory(error) : 0;
	else if (!code && (earlier.results.count || holds_repeats(folder) || !is_wanted))
		code = error_set(error, -EEXIST, "folder-in-use",
				 "%s holds %s, and is left untouched: name another folder", folder,
				 earlier.runs.count && earlier.runs.items->is_finished
					 ? "a finished run"
					 : "a run with other options, drives, kernel or settings");
	benchmarks_free(&earlier);
	return code;
}

int campaign_find_folder(struct campaign *campaign, const char *wanted, struct error *error)
{
	int code = -EEXIST;

	if (wanted) {
		campaign->folder = path_of("%s", wanted);
		return try_folder(campaign, true, error);
	}
	for (unsigned int number = 1; code == -EEXIST; number++) {
		campaign->folder = path_of("nvmescope-%s-%u", campaign_run(campaign)->kind, number);
		code = try_folder(campaign, false, error);
	}
	return code;
}

int campaign_make_folder(struct campaign *campaign, struct error *error)
{
	const char *folder = campaign->folder.text;
	const struct path raw = path_of("%s/raw", folder);

	if (safe_path_make_folder(folder, 0755, error) ||
	    safe_path_make_folder(raw.text, 0755, error))
		return error_set(error, -EIO, error->id, "%s; see --results", error->text);
	campaign->lock = safe_path_open(raw.text, O_RDONLY | O_DIRECTORY, 0, error);
	if (campaign->lock < 0)
		return campaign->lock;
	if (flock(campaign->lock, LOCK_EX | LOCK_NB))
		return error_set(error, -EBUSY, "locked", "another nvmescope is running in %s",
				 folder);
	return campaign_save(campaign, error);
}

static int put(struct json document, const char *path, struct error *error)
{
	char *text = json_finish_as_text(document);
	int code = text ? file_put(path, text, 0644, error) : error_no_memory(error);

	free(text);
	return code;
}

int campaign_save_repeat(const struct campaign *campaign, const struct stint *stint,
			 struct error *error)
{
	size_t last = stint->done.count - 1;
	bool failed;
	struct json document = json_new_object(&failed);

	json_add_u64(document, BENCH_FORMAT_KEY, BENCH_FORMAT);
	json_add_string(document, "plan", campaign_run(campaign)->plan);
	shape_write(&result_shape, &stint->done.items[last], document);
	return put(document, path_of("%s.result", campaign_stem(campaign, stint, last).text).text,
		   error);
}

int campaign_save(struct campaign *campaign, struct error *error)
{
	bool failed;
	struct json document = json_new_object(&failed);

	RESULT_TEXT(campaign_run(campaign)->fio_version, campaign->rig.fio_version);
	campaign->saved_ns = clock_ns(CLOCK_MONOTONIC);
	benchmarks_add_json(document, &campaign->benchmarks);
	return put(document, path_of("%s/" RESULTS_FILE, campaign->folder.text).text, error);
}
