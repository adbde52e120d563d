// SPDX-License-Identifier: MIT
#include "bench/node.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "bench/schema.h"
#include "sys/knobs.h"
#include "util/clock.h"

static bool has_wear(const struct inventory_drive *stock)
{
	return stock && stock->is_pcie && !stock->wear_failure.text[0];
}

bool drive_ask_wear(const struct inventory *inventory, const char *device, struct wear *wear)
{
	const struct inventory_drive *stock = bench_target_read_inventory(inventory, device);
	struct error error;

	return has_wear(stock) && !wear_ask(stock->disk->controller, wear, &error);
}

static int add_drive(struct run *run, const struct inventory *inventory, const char *device)
{
	const struct inventory_drive *stock = bench_target_read_inventory(inventory, device);
	const struct disk *disk = stock ? stock->disk : host_find(&inventory->host, device);
	struct run_drive *drive = json_schema_append(&drive_schema, &run->drives);
	char note[640] = "";

	if (!drive)
		return -ENOMEM;
	RESULT_TEXT(drive->device, device);
	if (disk) {
		RESULT_TEXT(drive->model, disk->model);
		RESULT_TEXT(drive->serial, disk->serial);
		RESULT_TEXT(drive->firmware, disk->firmware);
		drive->size_bytes = disk->state.size_bytes;
	}
	if (stock && pcie_link_is_known(stock->pci.link)) {
		RESULT_TEXT(drive->link, pcie_link_format(stock->pci.link).text);
		RESULT_TEXT(drive->best_link, pcie_link_format(stock->pci.own_best).text);
	}
	if (has_wear(stock)) {
		drive->lifetime_bytes_before = stock->wear.written_bytes;
		drive->used_percent_before = stock->wear.used_percent;
		return 0;
	}
	WRITE(note, "Wear was not read: %s.",
	      stock && stock->is_pcie ? stock->wear_failure.text
				      : "only NVMe drives on PCIe tell it");
	return strings_add_unique(&run->notes, note);
}

void run_note_wear_after(struct run *run, const struct inventory *inventory)
{
	for (size_t i = 0; i < run->drives.count; i++) {
		struct run_drive *drive = &run->drives.items[i];
		struct wear wear;

		if (drive_ask_wear(inventory, drive->device, &wear)) {
			drive->lifetime_bytes_after = wear.written_bytes;
			drive->used_percent_after = wear.used_percent;
		}
	}
}

static int add_arrays(struct run *run, const struct inventory *inventory,
		      const struct bench_target *target)
{
	for (size_t i = 0; i < inventory->arrays.count; i++) {
		const struct md_array *md = &inventory->arrays.items[i];
		struct run_array *array;

		if (!bench_target_has_array(target, inventory,
					    host_find(&inventory->host, md->name)))
			continue;
		array = json_schema_append(&array_schema, &run->arrays);
		if (!array)
			return -ENOMEM;
		RESULT_TEXT(array->name, md->name);
		RESULT_TEXT(array->level, md->level);
		array->size_bytes = md->size_bytes;
		array->slots = md->health.slots;
		array->near_copies = md->near_copies;
		array->far_copies = md->far_copies;
		if (inventory->settings) {
			array->chunk_bytes = inventory->settings[i].chunk_bytes;
			RESULT_TEXT(array->consistency_policy, inventory->settings[i].crash_policy);
		}
	}
	return 0;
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

static int add_setting(struct run *run, const char *name, const char *value)
{
	struct run_setting *setting =
		value[0] ? json_schema_append(&setting_schema, &run->tuning) : NULL;

	if (setting) {
		RESULT_TEXT(setting->name, name);
		RESULT_TEXT(setting->value, value);
	}
	return setting || !value[0] ? 0 : -ENOMEM;
}

/* With each value that one of the drives has. */
static int add_disk_setting(struct run *run, struct host *host, const struct bench_target *target,
			    const struct knob *knob)
{
	struct strings values = { 0 };
	struct knob_value value;
	int code = 0;

	for (size_t i = 0; i < target->disks.count && !code; i++) {
		value = knob_of_disk(host, target->disks.items[i], knob->path);
		code = value.text[0] ? strings_add_unique(&values, value.text) : 0;
	}
	strings_sort(&values);
	strings_summarize(&values, value.text, sizeof(value.text));
	strings_free(&values);
	return code ? code : add_setting(run, knob->name, value.text);
}

int run_describe_node(struct run *run, struct inventory *inventory,
		      const struct bench_target *target)
{
	int code = add_arrays(run, inventory, target);

	RESULT_TEXT(run->time, format_time(clock_ns(CLOCK_REALTIME)).text);
	RESULT_TEXT(run->nvmescope_version, VERSION);
	RESULT_TEXT(run->hostname, inventory->host.hostname);
	RESULT_TEXT(run->kernel, inventory->host.kernel);
	RESULT_TEXT(run->target, target->label);
	run->cpu_count = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	describe_filesystem(&run->filesystem, &target->volume);
	for (size_t i = 0; i < target->drives.count && !code; i++)
		code = add_drive(run, inventory, target->drives.items[i]);
	for (const struct knob *knob = disk_knobs; knob->name && !code; knob++)
		code = add_disk_setting(run, &inventory->host, target, knob);
	for (const struct knob *knob = node_knobs; knob->name && !code; knob++)
		code = add_setting(run, knob->name, knob_of_node(&inventory->host, knob).text);
	return code ? code
		    : add_setting(run, "irqbalance",
				  inventory->irqbalance_pid[0] ? "running" : "not running");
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
