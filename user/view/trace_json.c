// SPDX-License-Identifier: MIT
#include "view/trace_json.h"

#include "base/units.h"
#include "trace/names.h"
#include "view/json.h"

static void add_quantile(struct json object, const char *key, const struct histogram *histogram,
			 uint32_t thousandths)
{
	if (histogram_count(histogram))
		json_add_u64(object, key, histogram_quantile_ns(histogram, thousandths, 1000));
	else
		json_add_null(object, key);
}

static void add_buckets(struct json buckets, const struct histogram *histogram)
{
	for (uint32_t i = 0; i < BUCKET_COUNT; i++) {
		struct json pair;

		if (!histogram->buckets[i])
			continue;
		pair = json_add_array(buckets, NULL);
		json_add_u64(pair, NULL, bucket_upper_ns(i));
		json_add_u64(pair, NULL, histogram->buckets[i]);
	}
}

static void add_row(struct json object, const struct row *row)
{
	const struct histogram *histogram = &row->histogram;

	json_add_string(object, "stage", stage_terms[row->key.stage].name);
	json_add_string(object, "device", row->key.device);
	json_add_unless_empty(object, "path", row->key.path);
	if (row->key.diskseq)
		json_add_u64(object, "diskseq", row->key.diskseq);
	if (row->key.queue != ANY_QUEUE)
		json_add_u64(object, "queue", (uint64_t)row->key.queue);
	json_add_string(object, "op", op_name(row->key.op));
	json_add_u64(object, "count", histogram_count(histogram));
	json_add_u64(object, "bytes", histogram->bytes);
	json_add_u64(object, "sum_ns", histogram->sum_ns);
	add_quantile(object, "p50_ns", histogram, 500);
	add_quantile(object, "p99_ns", histogram, 990);
	add_quantile(object, "p999_ns", histogram, 999);
	if (row->key.stage == STAGE_DEVICE || row->key.stage == STAGE_ARRAY) {
		json_add_u64(object, "errors", histogram->errors);
		json_add_u64(object, "requeues", histogram->requeues);
		json_add_u64(object, "failovers", histogram->failovers);
	}
	add_buckets(json_add_array(object, "buckets"), histogram);
}

static void add_queues(struct json array, const struct hw_queues *queues)
{
	for (uint32_t i = 0; i < queues->count; i++) {
		const struct hw_queue *queue = &queues->items[i];
		struct json object = json_add_object(array, NULL);

		json_add_u64(object, "queue", i);
		json_add_string(object, "type", queue_type_name(queue->type));
		json_add_string(object, "cpus", queue->cpus);
		if (queue->irq == NO_IRQ)
			json_add_null(object, "irq");
		else
			json_add_u64(object, "irq", (uint64_t)queue->irq);
		json_add_u64(object, "tags", queue->tags);
	}
}

static void add_drive_details(struct json object, const struct disk *disk)
{
	json_add_unless_empty(object, "controller", disk->controller);
	json_add_unless_empty(object, "transport", disk->transport);
	json_add_unless_empty(object, "address", disk->address);
	json_add_unless_empty(object, "model", disk->model);
	json_add_unless_empty(object, "serial", disk->serial);
	json_add_unless_empty(object, "firmware", disk->firmware);
	json_add_unless_empty(object, "wwid", disk->wwid);
	json_add_bool(object, "rotational", disk->rotational);
	json_add_string(object, "scheduler", disk->state.scheduler);
	add_queues(json_add_array(object, "queues"), &disk->queues);
}

static void add_array_details(struct json object, const struct disk *disk)
{
	json_add_unless_empty(object, "level", disk->state.level);
	json_add_u64(object, "chunk_bytes", disk->state.chunk_bytes);
	json_add_strings(object, "members", &disk->members);
}

static void add_disks(struct json drives, struct json arrays, const struct roster *roster)
{
	static const char *const states[] = {
		[STANDING_TRACED] = "traced",
		[STANDING_REFUSED] = "refused",
		[STANDING_GONE] = "gone",
	};

	for (size_t i = 0; i < roster->count; i++) {
		const struct roster_entry *entry = &roster->entries[i];
		const struct disk *disk = entry->disk;
		struct json object;

		if (!states[entry->standing])
			continue;
		object = json_add_object(disk->kind == DISK_MD ? arrays : drives, NULL);
		json_add_string(object, "device", disk->device);
		json_add_unless_empty(object, "path", disk->is_path ? disk->name : "");
		json_add_u64(object, "diskseq", disk->state.diskseq);
		json_add_string(object, "state", states[entry->standing]);
		json_add_u64(object, "size_bytes", disk->state.size_bytes);
		if (disk->kind == DISK_MD)
			add_array_details(object, disk);
		else
			add_drive_details(object, disk);
	}
}

static void add_topology(struct json object, const struct topology *topology)
{
	struct json stages, drives;

	json_add_string(object, "hostname", topology->host->hostname);
	json_add_string(object, "kernel", topology->host->kernel);
	stages = json_add_array(object, "stages");
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (topology->roster->stages & STAGE_BIT(stage))
			json_add_string(stages, NULL, stage_terms[stage].name);
	json_add_strings(object, "gaps", topology->gaps);
	drives = json_add_array(object, "drives");
	add_disks(drives, json_add_array(object, "arrays"), topology->roster);
}

int trace_json_print(FILE *stream, const struct snapshot *snapshot, const struct topology *topology)
{
	bool failed;
	struct json line = json_begin(&failed), lost, rows;

	json_add_string(line, "time", format_time(snapshot->unix_ns).text);
	json_add_seconds(line, "interval_s", snapshot->span_ns);
	if (topology)
		add_topology(json_add_object(line, "topology"), topology);
	lost = json_add_object(line, "lost");
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		json_add_u64(lost, lost_terms[reason].name, snapshot->lost[reason]);
	rows = json_add_array(line, "rows");
	for (size_t i = 0; i < snapshot->row_count; i++)
		add_row(json_add_object(rows, NULL), snapshot->rows[i]);
	return json_finish(line, stream);
}
