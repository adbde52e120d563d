// SPDX-License-Identifier: MIT
/* The tables about what is below fio: drives, stages and the rungs of a ladder. */
#include <math.h>

#include "bench/print.h"
#include "util/array_size.h"

static void fill_shares(struct table *table, const struct result_set *set)
{
	table_left_column(table, "NAME");
	table_right_column(table, "IN FLIGHT");
	table_left_column(table, "PERCENT OF BYTES BY DRIVE");
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;
		char shares[1024] = "";
		double depth = 0;

		if (result->members.count < 2)
			continue;
		for (size_t k = 0; k < result->members.count; k++) {
			WRITE(shares, "%s%s", k ? "  " : "",
			      percent_figure(result->members.items[k].share).text);
			depth += result->members.items[k].depth;
		}
		table_cell(table, set->items[i].label.text);
		table_cell(table, rate_figure(depth).text);
		table_cell(table, shares);
	}
}

const struct bench_table shares_table = {
	"Members",
	"From the drives' own counters, in the order of the Drives table. IN FLIGHT is the mean number of I/Os at the drives.",
	fill_shares,
};

static void fill_stages(struct table *table, const struct result_set *set)
{
	table_left_column(table, "NAME");
	table_left_column(table, "STAGE");
	table_left_column(table, "OP");
	table_right_columns(table, (const char *const[]){ "COUNT", "MEAN", "P50", "P99", "P99.9",
							  "UNTRACED", NULL });
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;

		for (size_t k = 0; k < result->stages.count; k++) {
			const struct stage_row *row = &result->stages.items[k];

			table_cell(table, set->items[i].label.text);
			table_cell(table, row->stage);
			table_cell(table, row->op);
			table_cell(table, format_count(row->count).text);
			table_cell(table, latency_figure(row->mean_ns).text);
			table_cell(table, latency_figure(row->p50_ns).text);
			table_cell(table, latency_figure(row->p99_ns).text);
			table_cell(table, latency_figure(row->p999_ns).text);
			table_cell(table, k ? "" : format_count(result->untraced_ios).text);
		}
	}
}

const struct bench_table stages_table = {
	"Stages",
	"From nvmescope's own probes. UNTRACED counts the I/Os that they missed, over all stages.",
	fill_stages
};

static void fill_drives(struct table *table, const struct result_set *set)
{
	static const char *const headings[] = { "DRIVE", "MODEL", "SERIAL", "FIRMWARE", "LINK" };

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		table_left_column(table, headings[i]);
	table_right_columns(table, (const char *const[]){ "SIZE", "WRITTEN", "THIS RUN", "USED",
							  "AFTER", NULL });
	for (size_t i = 0; i < set->run->drives.count; i++) {
		const struct run_drive *drive = &set->run->drives.items[i];
		const char *const texts[] = { drive->device, drive->model, drive->serial,
					      drive->firmware, drive->link };

		for (size_t k = 0; k < ARRAY_SIZE(texts); k++)
			table_cell(table, texts[k][0] ? texts[k] : "-");
		table_cell(table, bytes_figure((double)drive->size_bytes).text);
		table_cell(table, bytes_figure(drive->lifetime_bytes_before).text);
		table_cell(table,
			   bytes_figure(drive->lifetime_bytes_after - drive->lifetime_bytes_before)
				   .text);
		table_cell(table, percent_figure(drive->used_percent_before / 100).text);
		table_cell(table, percent_figure(drive->used_percent_after / 100).text);
	}
}

const struct bench_table drives_table = {
	"Drives",
	"From each drive's health log. WRITTEN and USED are its lifetime writes and used endurance before the run; AFTER is its used endurance afterwards.",
	fill_drives
};

static void fill_ladder(struct table *table, const struct result_set *set)
{
	const struct ladder *ladder = &set->run->ladder;

	table_right_columns(
		table, (const char *const[]){ "JOBS", "IOPS", "x ONE DRIVE", "OF IDEAL", NULL });
	table_left_column(table, "LIMIT");
	for (size_t i = 0; i < ladder->steps.count; i++) {
		const struct ladder_step *step = &ladder->steps.items[i];

		table_cell(table, format_count(step->jobs).text);
		table_cell(table, rate_figure(step->iops).text);
		table_cell(table, rate_figure(step->iops / ladder->one_drive_iops).text);
		table_cell(table, percent_figure(step->share_of_ideal).text);
		table_cell(table, limit_words(step->limit));
	}
}

const struct bench_table ladder_table = {
	"Scaling",
	"For the highest layer that was measured. The ideal is the median drive's best IOPS, times the number of drives.",
	fill_ladder
};
