// SPDX-License-Identifier: MIT
#include "trace/print_collectors.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "model/mirrors.h"
#include "model/names.h"
#include "trace/labels.h"
#include "util/clock.h"
#include "util/table.h"

#define WIDTH 80

void mirrors_print(FILE *stream, const struct snapshot *snapshot)
{
	static const char *const figures[] = { "READS",	 "SHARE",  "WRITES", "LAST",
					       "BY-P50", "BY-P99", NULL };
	g_autofree struct mirror_member *members = NULL;
	struct table table = { 0 };
	size_t count;

	mirrors_list(snapshot, &members, &count);
	if (!count)
		return;
	fputs("\nmirror: each member's reads, how often it ends a write last, and by how much\n",
	      stream);
	table_left_column(&table, "ARRAY");
	table_left_column(&table, "MEMBER");
	table_right_columns(&table, figures);
	for (const struct mirror_member *member = members; member < members + count; member++) {
		table_cell(&table, device_label(snapshot, member->key).text);
		table_cell(&table, member->key->owner);
		table_cell(&table, format_count(member->reads).text);
		table_cell(&table, format_ratio(member->reads, member->array_reads).text);
		table_cell(&table, format_count(member->writes).text);
		table_cell(&table, format_ratio(histogram_count(member->lag), member->writes).text);
		table_cell(&table, format_quantile(member->lag, 500).text);
		table_cell(&table, format_quantile(member->lag, 990).text);
	}
	table_finish(&table, stream, WIDTH);
}

static void add_cost_row(struct table *table, const char *name, const struct path_cost *cost,
			 const struct snapshot *snapshot)
{
	uint64_t ios = cpu_cost_ios(&snapshot->cpu), batches = 0;

	for (int i = 0; i < BATCH_CLASSES; i++)
		batches += cost->batches[i];
	table_cell(table, name);
	table_cell(table, ios ? format_ns((double)cost->ns / (double)ios).text : "-");
	table_cell(table, format_ratio(cost->ns, snapshot->cpu.busy_ns).text);
	table_cell(table, format_number((double)cost->ns / (double)snapshot->span_ns).text);
	table_cell(table, format_count(cost->calls).text);
	table_cell(table,
		   batches ? format_number((double)cost->commands / (double)batches).text : "-");
}

static void print_remote_share(FILE *stream, const struct snapshot *snapshot)
{
	uint64_t remote = 0, count = 0;

	for (size_t i = 0; i < snapshot->row_count; i++) {
		if (snapshot->rows[i]->key.stage != STAGE_DEVICE)
			continue;
		remote += snapshot->rows[i]->histogram.remote;
		count += histogram_count(&snapshot->rows[i]->histogram);
	}
	fprintf(stream, "on another CPU than the submitter's: %s reaped, %s completed\n",
		format_ratio(snapshot->cpu.reaped_remotely, cpu_cost_ios(&snapshot->cpu)).text,
		format_ratio(remote, count).text);
}

void cpu_cost_print(FILE *stream, const struct snapshot *snapshot)
{
	static const char *const figures[] = {
		"PER-I/O", "OF-BUSY", "CORES", "CALLS", "BATCH", NULL
	};
	struct path_cost total = { 0 };
	struct table table = { 0 };

	for (int path = 0; path < PATH_COUNT; path++) {
		total.ns += snapshot->cpu.paths[path].ns;
		total.calls += snapshot->cpu.paths[path].calls;
	}
	if (!total.calls)
		return;
	fprintf(stream, "\ncpu: time in the NVMe driver for %s I/Os, with %s cores busy\n",
		format_count(cpu_cost_ios(&snapshot->cpu)).text,
		format_number((double)snapshot->cpu.busy_ns / (double)snapshot->span_ns).text);
	table_left_column(&table, "PATH");
	table_right_columns(&table, figures);
	for (int path = PATH_COUNT - 1; path >= 0; path--)
		add_cost_row(&table, cpu_path_names[path], &snapshot->cpu.paths[path], snapshot);
	add_cost_row(&table, "total", &total, snapshot);
	table_finish(&table, stream, WIDTH);
	print_remote_share(stream, snapshot);
}

static void print_stuck(FILE *stream, const struct snapshot *snapshot, const struct node *node)
{
	for (size_t next = 0; next < snapshot->inflight_count;) {
		struct inflight disk = snapshot_disk_inflight(snapshot, &next);
		const struct device *device = node_find(node, disk.diskseq);
		struct row_key key = { 0 };

		if (!inflight_stuck_ns(&disk) || !device)
			continue;
		row_key_set_disk(&key, device->disk);
		fprintf(stream, "%s: STUCK: %u in flight, the oldest for %s %s\n",
			device_label(snapshot, &key).text, disk.count,
			format_ns((double)disk.oldest_ns).text, inflight_place(&disk).text);
	}
}

static void print_count(FILE *stream, const char *name, uint64_t count)
{
	if (count)
		fprintf(stream, " %s %" PRIu64, name, count);
}

static void print_outcomes(FILE *stream, const struct snapshot *snapshot, const struct row *row)
{
	const struct histogram *histogram = &row->histogram;

	if (!(histogram->errors | histogram->requeues | histogram->failovers))
		return;
	fprintf(stream, "%s:%s", device_label(snapshot, &row->key).text,
		stage_has_namespaces(row->key.stage) ? " target" : "");
	print_count(stream, "errors", histogram->errors);
	print_count(stream, "requeues", histogram->requeues);
	print_count(stream, "failovers", histogram->failovers);
	fputc('\n', stream);
}

static void print_event(FILE *stream, const struct snapshot *snapshot, const struct row *row)
{
	const struct row_key *key = &row->key;

	fprintf(stream, "%s: %" PRIu64 " x %s", device_label(snapshot, key).text,
		histogram_count(&row->histogram), stage_table[key->stage].name);
	if (key->stage == SERIES_STATUS)
		fprintf(stream, " %#x (%s)", key->code, nvme_status_name((uint16_t)key->code).text);
	if (key->diskseq)
		fprintf(stream, " of a %s", key->op == OP_OTHER ? "command" : op_name(key->op));
	fputc('\n', stream);
}

void down_drives_print(FILE *stream, const struct node *node)
{
	FOR_EACH_DEVICE(device, node) {
		const struct controller_health *controller = device_controller(device);
		const struct disk *disk = device->disk;

		if (controller && strcmp(controller->state, "live") != 0)
			fprintf(stream, "%s: DOWN: its controller %s is %s\n", disk->name,
				disk->controller, controller->state);
		else if (controller && device_has_no_usable_path(node, device))
			fprintf(stream, "%s: DOWN: it is %s, and %s has no usable path\n",
				disk->name, controller->ana_state, disk->device);
	}
}

void troubles_print(FILE *stream, const struct snapshot *snapshot, const struct node *node)
{
	struct snapshot disks = { 0 };

	snapshot_merge(&disks, snapshot, BY_DEVICE);
	print_stuck(stream, snapshot, node);
	for (size_t i = 0; i < disks.row_count; i++) {
		if (disks.rows[i]->key.stage >= SERIES_STATUS)
			print_event(stream, snapshot, disks.rows[i]);
		else
			print_outcomes(stream, snapshot, disks.rows[i]);
	}
	snapshot_free(&disks);
	print_losses(stream, snapshot->lost);
}
