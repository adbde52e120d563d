// SPDX-License-Identifier: MIT
#include "bench/node.h"

#include <string.h>
#include <unistd.h>

#include "bench/schema.h"
#include "sys/knobs.h"
#include "sys/wear.h"
#include "util/clock.h"

bool drive_ask_wear(const struct node *node, const char *device, struct wear *wear)
{
	const struct device *found = node_find_drive(node, device);
	struct error error;

	return found && found->facts->has_wear && !wear_ask(found->disk->controller, wear, &error);
}

static void add_drive(struct run *run, const struct host *host, const struct node *node,
		      const char *device)
{
	const struct device *found = node_find_drive(node, device);
	const struct disk *disk = found ? found->disk : host_find(host, device);
	struct run_drive *drive = json_schema_append(&drive_schema, &run->drives);
	char note[640] = "";

	RESULT_TEXT(drive->device, device);
	if (disk) {
		RESULT_TEXT(drive->model, disk->model);
		RESULT_TEXT(drive->serial, disk->serial);
		RESULT_TEXT(drive->firmware, disk->firmware);
		drive->size_bytes = disk->state.size_bytes;
	}
	if (found && pcie_link_is_known(found->facts->pci.link)) {
		RESULT_TEXT(drive->link, pcie_link_format(found->facts->pci.link).text);
		RESULT_TEXT(drive->best_link, pcie_link_format(found->facts->pci.own_best).text);
	}
	if (found && found->facts->has_wear) {
		drive->lifetime_bytes_before = found->facts->wear.written_bytes;
		drive->used_percent_before = found->facts->wear.used_percent;
		return;
	}
	WRITE(note, "Wear was not read: %s.",
	      found && disk_is_pcie(found->disk) ? found->facts->wear_failure.text
						 : "only NVMe drives on PCIe report it");
	strings_add_unique(&run->notes, note);
}

void run_note_wear_after(struct run *run, const struct node *node)
{
	for (size_t i = 0; i < run->drives.count; i++) {
		struct run_drive *drive = &run->drives.items[i];
		struct wear wear;

		if (drive_ask_wear(node, drive->device, &wear)) {
			drive->lifetime_bytes_after = wear.written_bytes;
			drive->used_percent_after = wear.used_percent;
		}
	}
}

static void add_arrays(struct run *run, const struct host *host, const struct node *node,
		       const struct bench_target *target)
{
	for (size_t i = 0; i < node->arrays.count; i++) {
		const struct md_array *md = &node->arrays.items[i];
		struct run_array *array;

		if (!bench_target_has_array(target, host, host_find(host, md->name)))
			continue;
		array = json_schema_append(&array_schema, &run->arrays);
		RESULT_TEXT(array->name, md->name);
		RESULT_TEXT(array->level, md->level);
		array->size_bytes = md->size_bytes;
		array->slots = md->health.slots;
		array->near_copies = md->near_copies;
		array->far_copies = md->far_copies;
		if (node->facts.array_settings) {
			array->chunk_bytes = node->facts.array_settings[i].chunk_bytes;
			RESULT_TEXT(array->consistency_policy,
				    node->facts.array_settings[i].crash_policy);
		}
	}
}

static void describe_filesystem(struct run_filesystem *filesystem, const struct volume *volume)
{
	RESULT_TEXT(filesystem->type, volume->type);
	RESULT_TEXT(filesystem->options, volume->options);
	filesystem->block_bytes = volume->block_bytes;
	filesystem->allocation_groups = volume->allocation_groups;
	filesystem->log_bytes = volume->log_bytes;
	filesystem->stripe_unit_bytes = volume->stripe_unit_bytes;
	filesystem->stripe_width_bytes = volume->stripe_width_bytes;
}

static void add_setting(struct run *run, const char *name, const char *value)
{
	struct run_setting *setting;

	if (!value[0])
		return;
	setting = json_schema_append(&setting_schema, &run->tuning);
	RESULT_TEXT(setting->name, name);
	RESULT_TEXT(setting->value, value);
}

/* If the drives differ in the setting, lists each value. */
static void add_disk_setting(struct run *run, struct host *host, const struct bench_target *target,
			     const struct knob *knob)
{
	struct strings values = { 0 };
	struct knob_value value;

	for (size_t i = 0; i < target->disks.count; i++) {
		value = knob_of_disk(host, target->disks.items[i], knob->path);
		if (value.text[0])
			strings_add_unique(&values, value.text);
	}
	strings_sort(&values);
	strings_summarize(&values, value.text, sizeof(value.text));
	strings_free(&values);
	add_setting(run, knob->name, value.text);
}

void run_describe_node(struct run *run, struct host *host, const struct node *node,
		       const struct bench_target *target)
{
	add_arrays(run, host, node, target);
	RESULT_TEXT(run->time, format_time(clock_ns(CLOCK_REALTIME)).text);
	RESULT_TEXT(run->nvmescope_version, VERSION);
	RESULT_TEXT(run->hostname, node->hostname);
	RESULT_TEXT(run->kernel, node->kernel);
	RESULT_TEXT(run->target, target->label);
	run->cpu_count = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	describe_filesystem(&run->filesystem, &target->volume);
	for (size_t i = 0; i < target->drives.count; i++)
		add_drive(run, host, node, target->drives.items[i]);
	for (const struct knob *knob = disk_knobs; knob->name; knob++)
		add_disk_setting(run, host, target, knob);
	for (const struct knob *knob = node_knobs; knob->name; knob++)
		add_setting(run, knob->name, knob_of_node(host, knob).text);
	add_setting(run, "irqbalance", node->facts.irqbalance_pid[0] ? "running" : "not running");
}

uint64_t run_hash_node(const struct run *run)
{
	uint64_t hash = text_hash(text_hash(0, run->kernel), run->hostname);

	hash = text_hash(text_hash(hash, run->filesystem.type), run->filesystem.options);
	for (size_t i = 0; i < run->tuning.count; i++)
		hash = text_hash(hash, run->tuning.items[i].value);
	for (size_t i = 0; i < run->arrays.count; i++)
		hash = text_hash(hash + run->arrays.items[i].chunk_bytes,
				 run->arrays.items[i].level);
	for (size_t i = 0; i < run->drives.count; i++)
		hash += text_hash(text_hash(0, run->drives.items[i].serial),
				  run->drives.items[i].firmware);
	return hash;
}
