// SPDX-License-Identifier: MIT
#include "trace/coverage_warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "model/names.h"
#include "sys/access.h"
#include "sys/array.h"
#include "sys/cgroup.h"
#include "sys/container.h"
#include "trace/kernel_features.h"

struct writer {
	const struct traced_disks *traced;
	struct strings *coverage_warnings;
};

/* The names of some disks; empty if there are none. */
struct disk_names {
	char text[192];
};

__attribute__((format(printf, 3, 4))) static void add_coverage_warning(struct writer *writer,
								       const char *subject,
								       const char *format, ...)
{
	char text[sizeof(struct error) + sizeof(struct disk_names)];
	size_t used = (size_t)snprintf(text, sizeof(text), "%s: ", subject);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + used, sizeof(text) - used, format, arguments);
	va_end(arguments);
	strings_add_unique(writer->coverage_warnings, text);
}

static bool is_array(const struct disk *disk)
{
	return disk->kind == DISK_MD;
}

static bool is_mirror(const struct disk *disk)
{
	return array_level_is_mirror(disk->state.level);
}

static bool is_parity_array(const struct disk *disk)
{
	return disk->state.sync_action[0] && disk->state.level[0] && !is_mirror(disk);
}

static bool is_nvme(const struct disk *disk)
{
	return disk->transport[0];
}

static bool is_fabric_drive(const struct disk *disk)
{
	return is_nvme(disk) && strcmp(disk->transport, "pcie") != 0;
}

static bool is_other_drive(const struct disk *disk)
{
	return !is_array(disk) && !is_nvme(disk);
}

static bool is_unstamped_drive(const struct disk *disk)
{
	return !is_array(disk) && !disk->state.iostats && !disk->is_partial;
}

static struct disk_names summarize(struct strings *list)
{
	struct disk_names names;

	strings_summarize(list, names.text, sizeof(names.text));
	strings_free(list);
	return names;
}

static struct disk_names name_traced(const struct traced_disks *traced,
				     bool (*matches)(const struct disk *disk))
{
	struct strings list = { 0 };

	for (size_t i = 0; i < traced->count; i++)
		if (traced->entries[i].trace_state == TRACE_STATE_TRACED &&
		    matches(traced->entries[i].disk))
			strings_add_unique(&list, traced->entries[i].disk->device);
	return summarize(&list);
}

static void note_if_none(struct writer *writer, uint32_t feature,
			 bool (*matches)(const struct disk *disk), const char *kind)
{
	if ((writer->traced->features & BIT(feature)) &&
	    !name_traced(writer->traced, matches).text[0])
		add_coverage_warning(writer, feature_name(feature).text, "no %s is being traced",
				     kind);
}

/* The names go between `before` and `after`. */
static void note_if_any(struct writer *writer, uint32_t feature,
			bool (*matches)(const struct disk *disk), const char *before,
			const char *after)
{
	struct disk_names names;

	if (!(writer->traced->features & BIT(feature)))
		return;
	names = name_traced(writer->traced, matches);
	if (names.text[0])
		add_coverage_warning(writer, feature_name(feature).text, "%s %s%s", before,
				     names.text, after);
}

/* One line per reason, however many disks share it. */
static void describe_refusals(struct writer *writer)
{
	const struct traced_disks *traced = writer->traced;

	for (size_t i = 0; i < traced->count; i++) {
		const char *reason = traced->entries[i].refusal.text;
		char subject[sizeof(struct disk_names) + 16] = "not tracing ";
		struct strings refused = { 0 };

		if (traced->entries[i].trace_state != TRACE_STATE_REFUSED)
			continue;
		for (size_t j = 0; j < traced->count; j++)
			if (traced->entries[j].trace_state == TRACE_STATE_REFUSED &&
			    strcmp(traced->entries[j].refusal.text, reason) == 0)
				strings_add_unique(&refused, traced->entries[j].disk->device);
		text_append(subject, sizeof(subject), "%s", summarize(&refused).text);
		add_coverage_warning(writer, subject, "%s", reason);
	}
}

static void describe_locks(struct writer *writer, const struct host *host)
{
	for (size_t i = 0; i < writer->traced->count; i++) {
		const struct traced_disk *entry = &writer->traced->entries[i];

		if (entry->trace_state == TRACE_STATE_TRACED &&
		    guard_is_stalled(&host->guard, entry->disk->state.diskseq))
			add_coverage_warning(
				writer, entry->disk->device,
				"its settings cannot be read: a change to them is waiting for I/O in flight; new I/O is blocked behind that change and is not measured");
	}
}

static void describe_hook(struct writer *writer, const struct probes *probes, enum hook_id id)
{
	const struct name feature = feature_name(hook_kinds[id].feature);
	const char *failure = probes->failures[id].text, *without = hook_kinds[id].without;

	if (failure[0])
		add_coverage_warning(writer, feature.text, "%s%s%s", without ? without : "",
				     without ? ": " : "", failure);
	for (size_t i = 0; probes->hooks[id] && i < hook_missing(probes->hooks[id])->count; i++)
		add_coverage_warning(writer, feature.text, "%s",
				     hook_missing(probes->hooks[id])->items[i]);
}

/* Returns the features whose kernel module is not loaded. */
static uint32_t describe_failures(struct writer *writer, const struct warning_sources *sources)
{
	uint32_t missing = 0;
	struct error error;

	for (uint32_t feature = 0; feature < FEATURE_COUNT; feature++) {
		if (sources->only_failures || !(writer->traced->features & BIT(feature)) ||
		    !probes_check_modules(sources->host, feature, &error))
			continue;
		missing |= BIT(feature);
		add_coverage_warning(writer, feature_name(feature).text, "%s", error.text);
	}
	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		describe_hook(writer, sources->probes, id);
	coverage_describe(sources->coverage, writer->coverage_warnings);
	if (sources->inspector_failure->text[0])
		add_coverage_warning(writer, "stuck I/O", "%s", sources->inspector_failure->text);
	if (writer->traced->pathless.failure.text[0])
		add_coverage_warning(writer, "stuck I/O",
				     "I/O that waits for a path is not counted: %s",
				     writer->traced->pathless.failure.text);
	if (sources->tcp)
		tcp_reader_describe(sources->tcp, feature_name(FEATURE_TCP).text,
				    writer->coverage_warnings);
	if (sources->background_failure->text[0])
		add_coverage_warning(writer, feature_name(FEATURE_BACKGROUND).text, "%s",
				     sources->background_failure->text);
	return missing;
}

static void describe_stamps(struct writer *writer)
{
	uint32_t features = writer->traced->features;

	if ((features & BIT(STAGE_QUEUE)) && kernel_features()->caches_plug_time)
		add_coverage_warning(
			writer, feature_name(STAGE_QUEUE).text,
			"this kernel takes one timestamp per plugged batch, so a request is timed from the start of its batch");
	if (features & BIT(FEATURE_LEAN))
		add_coverage_warning(
			writer, feature_name(FEATURE_LEAN).text,
			"does not measure stuck I/O, passthrough, requeues, failovers or arrays%s",
			kernel_features()->caches_plug_time
				? "; this kernel takes one timestamp per plugged batch, so latency includes the time to build the batch"
				: "");
}

/* These features know a cgroup only by its id. */
static void describe_cgroups(struct writer *writer, const struct host *host)
{
	if (!(writer->traced->features & (BIT(FEATURE_SLOW) | BIT(FEATURE_WHY))))
		return;
	if (!cgroups_are_visible(host))
		add_coverage_warning(
			writer, "cgroups",
			"shown by id instead of path, because the root cgroup is not mounted here; in a container, mount the node's /sys/fs/cgroup");
	else if (!access_has(CAP_DAC_READ_SEARCH))
		add_coverage_warning(writer, "cgroups",
				     "shown by id instead of path; add CAP_DAC_READ_SEARCH");
}

static bool is_all_stages(uint32_t features)
{
	return !(ALL_STAGES & ~NAMED_ONLY_FEATURES & ~features);
}

void coverage_warnings_describe(const struct warning_sources *sources,
				struct strings *coverage_warnings)
{
	struct writer writer = { sources->traced, coverage_warnings };
	uint32_t missing;

	describe_refusals(&writer);
	missing = describe_failures(&writer, sources);
	describe_locks(&writer, sources->host);
	note_if_any(&writer, STAGE_QUEUE, is_unstamped_drive,
		    "the kernel does not timestamp requests on", "; write 1 to queue/iostats");
	describe_cgroups(&writer, sources->host);
	container_describe(coverage_warnings);
	if (sources->probes->hooks[HOOK_WHY] && !access_sees_all_processes())
		add_coverage_warning(
			&writer, feature_name(FEATURE_WHY).text,
			"calls that are still waiting are counted but not explained, because processes are hidden here; use the node's PID namespace");
	if (sources->only_failures)
		return;
	describe_stamps(&writer);

	/* Most hosts have no array, and the default stages should not complain of that. */
	if ((sources->traced->features & ALL_STAGES) != DEFAULT_STAGES)
		note_if_none(&writer, STAGE_ARRAY, is_array, "md array");
	if ((sources->traced->features & BIT(STAGE_VOLUME)) &&
	    !is_all_stages(sources->traced->features) &&
	    !probes_have_volume(sources->host, sources->traced))
		add_coverage_warning(&writer, feature_name(STAGE_VOLUME).text,
				     "no device-mapper device is being traced");
	if (!(missing & BIT(STAGE_SUBMIT))) {
		note_if_none(&writer, STAGE_SUBMIT, is_nvme, "NVMe drive");
		note_if_any(&writer, STAGE_SUBMIT, is_other_drive, "NVMe only, so not measured on",
			    "");
	}
	if (!(missing & BIT(FEATURE_MIRROR)))
		note_if_none(&writer, FEATURE_MIRROR, is_mirror, "RAID-1 or RAID-10 array");
	note_if_any(&writer, FEATURE_BACKGROUND, is_parity_array,
		    "RAID-1 and RAID-10 only, so resync I/O of", " is counted as foreground");
	note_if_any(&writer, FEATURE_CPU, is_fabric_drive, "PCIe only, so not measured on", "");
}
