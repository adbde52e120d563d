// SPDX-License-Identifier: MIT
#include "trace/gaps.h"

#include <errno.h>
#include <string.h>

#include "trace/kernel.h"
#include "trace/names.h"

int gaps_check_nvme(const struct host *host, struct error *error)
{
	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		if (hook_kinds[id].module && host_has_module(host, hook_kinds[id].module))
			return 0;
	return error_set(
		error, -ENOENT,
		"the nvme module is not loaded; run 'modprobe nvme' or leave the stage out");
}

int gaps_name_stage(enum stage stage, const struct error *failure, int code, struct error *error)
{
	return error_set(error, code, "stage %s: %s", stage_terms[stage].name, failure->text);
}

static bool is_array(const struct disk *disk)
{
	return disk->kind == DISK_MD;
}

static bool is_nvme(const struct disk *disk)
{
	return disk->transport[0];
}

static bool is_other_drive(const struct disk *disk)
{
	return !is_array(disk) && !is_nvme(disk);
}

static bool is_unstamped_drive(const struct disk *disk)
{
	return !is_array(disk) && !disk->state.iostats;
}

/* The names of some traced disks; empty if there are none. */
struct disk_names {
	char text[192];
};

static struct disk_names name_traced(const struct roster *roster,
				     bool (*matches)(const struct disk *disk))
{
	struct strings list = { 0 };
	struct disk_names names;

	for (size_t i = 0; i < roster->count; i++)
		if (roster->entries[i].standing == STANDING_TRACED &&
		    matches(roster->entries[i].disk))
			strings_add(&list, roster->entries[i].disk->name);
	strings_summarize(&list, names.text, sizeof(names.text));
	strings_free(&list);
	return names;
}

static int describe_queue(const struct roster *roster, struct strings *gaps)
{
	struct disk_names unstamped = name_traced(roster, is_unstamped_drive);
	struct error gap;
	int result = 0;

	if (unstamped.text[0]) {
		error_set(
			&gap, 0,
			"stage queue: the kernel's stamp is absent on %s; write 1 to queue/iostats",
			unstamped.text);
		result = strings_add(gaps, gap.text);
	}
	if (!result && kernel_caches_plug_time())
		result = strings_add(
			gaps,
			"stage queue: this kernel's stamp is plug-cached, so a request is timed from the start of its batch");
	return result;
}

static int describe_submit(const struct host *host, const struct roster *roster,
			   struct strings *gaps)
{
	struct disk_names others = name_traced(roster, is_other_drive);
	struct error gap;

	if (gaps_check_nvme(host, &gap)) {
		gaps_name_stage(STAGE_SUBMIT, &gap, 0, &gap);
		return strings_add(gaps, gap.text);
	}
	if (!name_traced(roster, is_nvme).text[0])
		return strings_add(gaps, "stage submit: no NVMe drive is being traced");
	if (!others.text[0])
		return 0;
	error_set(&gap, 0, "stage submit: NVMe only, so not measured on %s", others.text);
	return strings_add(gaps, gap.text);
}

/* One line per reason, however many disks share it. */
static int describe_refusals(const struct roster *roster, struct strings *gaps)
{
	int result = 0;

	for (size_t i = 0; i < roster->count && !result; i++) {
		const char *reason = roster->entries[i].refusal.text;
		struct strings refused = { 0 };
		struct disk_names names;
		struct error gap;

		if (roster->entries[i].standing != STANDING_REFUSED)
			continue;
		for (size_t j = 0; j < roster->count; j++)
			if (roster->entries[j].standing == STANDING_REFUSED &&
			    strcmp(roster->entries[j].refusal.text, reason) == 0)
				strings_add(&refused, roster->entries[j].disk->name);
		strings_summarize(&refused, names.text, sizeof(names.text));
		strings_free(&refused);
		error_set(&gap, 0, "not tracing %s: %s", names.text, reason);
		result = strings_add_unique(gaps, gap.text);
	}
	return result;
}

int gaps_describe(const struct host *host, const struct roster *roster,
		  const struct error failures[HOOK_COUNT], uint32_t named, struct strings *gaps)
{
	int result = describe_refusals(roster, gaps);
	struct error gap;

	for (enum hook_id id = 0; id < HOOK_COUNT && !result; id++) {
		if (!failures[id].text[0])
			continue;
		gaps_name_stage(hook_kinds[id].stage, &failures[id], 0, &gap);
		result = strings_add(gaps, gap.text);
	}
	if (!result && (roster->stages & STAGE_BIT(STAGE_QUEUE)))
		result = describe_queue(roster, gaps);
	if (!result && (roster->stages & STAGE_BIT(STAGE_SUBMIT)))
		result = describe_submit(host, roster, gaps);
	if (!result && (named & STAGE_BIT(STAGE_ARRAY)) && !name_traced(roster, is_array).text[0])
		result = strings_add(gaps, "stage array: no md array is being traced");
	return result;
}
