// SPDX-License-Identifier: MIT
/* The tables with a row or a few for each result. */
#include <math.h>
#include <string.h>

#include "bench/print.h"

static const char *const direction_names[IO_DIRECTIONS] = { "read", "write", "trim", "sync",
							    "all" };

static void begin(struct table *table, const char *second, const char *const *headings)
{
	table_left_column(table, "NAME");
	if (second)
		table_left_column(table, second);
	table_right_columns(table, headings);
}

static void cells_of_rates(struct table *table, const struct io_figures *figures)
{
	table_cell(table, rate_figure(figures->ios ? figures->iops : NAN).text);
	table_cell(table, bytes_figure(figures->ios ? figures->bytes_per_s : NAN).text);
}

static void cell_of_validity(struct table *table, const struct result *result)
{
	char text[96] = INVALID_MARK;

	if (result->findings.count)
		WRITE(text, ": %s", result->findings.items[0].id);
	table_cell(table, result->is_valid ? "valid" : text);
}

static void fill_results(struct table *table, const struct result_set *set)
{
	begin(table, NULL,
	      (const char *const[]){ "READ IOPS", "B/s", "WRITE IOPS", "B/s", "ALL IOPS", "B/s",
				     "MEAN", "P99", "SPREAD", NULL });
	table_left_column(table, "CHECKS");
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;

		table_cell(table, set->items[i].label.text);
		cells_of_rates(table, &result->io[IO_READ]);
		cells_of_rates(table, &result->io[IO_WRITE]);
		cells_of_rates(table, &result->io[IO_TOTAL]);
		table_cell(table, latency_figure(result->io[IO_TOTAL].mean_ns).text);
		table_cell(table, p99_figure(&result->io[IO_TOTAL]).text);
		table_cell(table, percent_figure(result->spread_share).text);
		cell_of_validity(table, result);
	}
}

const struct bench_table results_table = {
	"Results",
	"Each row is the repeat with the median IOPS. SPREAD is the range of the repeats' IOPS, divided by that median.",
	fill_results,
};

static void fill_loads(struct table *table, const struct result_set *set)
{
	begin(table, "PATTERN",
	      (const char *const[]){ "READS", "BLOCK", "DEPTH", "JOBS", "IN FLIGHT", "RAMP",
				     "RUNTIME", "REPEATS", "STATE", "ORIGIN", NULL });
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;
		const struct load *load = &result->load;

		table_cell(table, set->items[i].label.text);
		table_cell(table, load->rw[0] ? load->rw : "-");
		table_cell(table, percent_figure(load->read_percent / 100).text);
		table_cell(table, load->bs[0] ? load->bs : "-");
		table_cell(table, load->depth ? format_count(load->depth).text : "-");
		table_cell(table, load->jobs ? format_count(load->jobs).text : "-");
		table_cell(table, rate_figure(result->achieved_depth).text);
		table_cell(table,
			   latency_figure(result->ramp_s > 0 ? result->ramp_s * 1e9 : NAN).text);
		table_cell(table, latency_figure(result->runtime_s * 1e9).text);
		table_cell(table,
			   format_count(result->repeats.count ? result->repeats.count : 1).text);
		table_cell(table, result->steadiness.state[0] ? result->steadiness.state : "-");
		table_cell(table, result->origin[0] ? result->origin : "-");
	}
}

const struct bench_table loads_table = {
	"Loads",
	"IN FLIGHT is IOPS times mean latency. A reconstructed load has parameters that its source does not state.",
	fill_loads,
};

static void fill_latency(struct table *table, const struct result_set *set)
{
	begin(table, "OP",
	      (const char *const[]){ "MEAN", "P50", "P90", "P99", "P99.9", "P99.99", "MAX", NULL });
	for (size_t i = 0; i < set->count; i++) {
		const struct io_figures *io = set->items[i].result->io;

		for (enum direction op = 0; op < IO_DIRECTIONS; op++) {
			if (!io[op].ios || (op == IO_TOTAL &&
					    io[IO_READ].ios + io[IO_WRITE].ios + io[IO_TRIM].ios))
				continue;
			table_cell(table, set->items[i].label.text);
			table_cell(table, direction_names[op]);
			table_cell(table, latency_figure(io[op].mean_ns).text);
			for (enum percentile k = 0; k < PERCENTILES; k++) {
				if (k == P99)
					table_cell(table, p99_figure(&io[op]).text);
				else
					table_cell(table,
						   latency_figure(io[op].percentiles_ns[k]).text);
			}
			table_cell(table, latency_figure(io[op].max_ns).text);
		}
	}
}

const struct bench_table latency_table = {
	"Latency",
	"A write's latency does not include the sync after it. Jobs' percentiles can be merged only from fio's json+ output; otherwise the worst job's p99 is shown, marked <=.",
	fill_latency,
};

static void add_parts(struct table *table, const char *label, const part_list *parts, bool of_mix)
{
	for (const struct result_part *part = parts->items; part < parts->items + parts->count;
	     part++) {
		table_cell(table, label);
		table_cell(table, part->name);
		if (of_mix)
			table_cell(table, percent_figure(part->asked_share).text);
		table_cell(table, percent_figure(part->share).text);
		table_cell(table, percent_figure(part->byte_share).text);
		cells_of_rates(table, &part->io[IO_TOTAL]);
		table_cell(table, latency_figure(part->io[IO_TOTAL].mean_ns).text);
		table_cell(table, p99_figure(&part->io[IO_TOTAL]).text);
		table_cell(table, latency_figure(part->io[IO_TOTAL].percentiles_ns[P9999]).text);
	}
}

static const char *const part_headings[] = { "ASKED", "OF I/OS", "OF BYTES", "IOPS", "B/s",
					     "MEAN",  "P99",	 "P99.99",   NULL };

static void fill_streams(struct table *table, const struct result_set *set)
{
	begin(table, "STREAM", part_headings);
	for (size_t i = 0; i < set->count; i++)
		add_parts(table, set->items[i].label.text, &set->items[i].result->streams, true);
}

const struct bench_table streams_table = { "Mixes", "ASKED is the requested share of the I/Os.",
					   fill_streams };

static void fill_tenants(struct table *table, const struct result_set *set)
{
	begin(table, "JOB", part_headings + 1);
	for (size_t i = 0; i < set->count; i++)
		add_parts(table, set->items[i].label.text, &set->items[i].result->tenants, false);
}

const struct bench_table tenants_table = { "Each tenant", NULL, fill_tenants };

static void fill_clients(struct table *table, const struct result_set *set)
{
	begin(table, "CLIENT", part_headings + 1);
	for (size_t i = 0; i < set->count; i++)
		add_parts(table, set->items[i].label.text, &set->items[i].result->clients, false);
}

const struct bench_table clients_table = { "Each client", NULL, fill_clients };

/* Returns the slowest part. */
static const struct result_part *add_fairness(struct table *table, const char *label,
					      const part_list *parts, double fairness)
{
	const struct result_part *slowest = parts->items;
	double most = NAN, best = NAN, worst = NAN;

	for (const struct result_part *part = parts->items; part < parts->items + parts->count;
	     part++) {
		const struct io_figures *total = &part->io[IO_TOTAL];

		slowest = total->iops < slowest->io[IO_TOTAL].iops ? part : slowest;
		most = fmax(most, total->iops);
		best = fmin(best, total->percentiles_ns[P99]);
		worst = fmax(worst, total->percentiles_ns[P99]);
	}
	table_cell(table, label);
	table_cell(table, format_count(parts->count).text);
	table_cell(table, rate_figure(slowest->io[IO_TOTAL].iops).text);
	table_cell(table, rate_figure(most).text);
	table_cell(table, percent_figure(fairness).text);
	table_cell(table, latency_figure(best).text);
	table_cell(table, latency_figure(worst).text);
	return slowest;
}

static const char *const fairness_headings[] = { "LEAST IOPS", "MOST IOPS", "FAIRNESS",
						 "BEST P99",   "WORST P99", NULL };

/* With one job on each client, its tenants are its clients. */
static void fill_fairness(struct table *table, const struct result_set *set)
{
	begin(table, NULL, (const char *const[]){ "JOBS", NULL });
	table_right_columns(table, fairness_headings);
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;

		if (result->tenants.count > result->clients.count)
			add_fairness(table, set->items[i].label.text, &result->tenants,
				     result->fairness);
	}
}

const struct bench_table fairness_table = {
	"Tenants", "Fairness is the slowest job's IOPS divided by the fastest job's.", fill_fairness
};

static void fill_client_fairness(struct table *table, const struct result_set *set)
{
	begin(table, NULL, (const char *const[]){ "CLIENTS", NULL });
	table_right_columns(table, fairness_headings);
	table_left_column(table, "SLOWEST");
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;

		if (result->clients.count)
			table_cell(table, add_fairness(table, set->items[i].label.text,
						       &result->clients, result->client_fairness)
						  ->name);
	}
}

const struct bench_table client_fairness_table = {
	"Clients", "Fairness is the slowest client's IOPS divided by the fastest client's.",
	fill_client_fairness
};

static void fill_cpu(struct table *table, const struct result_set *set)
{
	begin(table, NULL,
	      (const char *const[]){ "FIO CORES", "ALL CORES", "MEAN", "BUSIEST", "PER I/O",
				     "IOPS/CORE", "B/s/CORE", NULL });
	for (size_t i = 0; i < set->count; i++) {
		const struct cpu_use *cpu = &set->items[i].result->cpu;

		table_cell(table, set->items[i].label.text);
		table_cell(table, rate_figure(cpu->fio_cores).text);
		table_cell(table, rate_figure(cpu->host_cores).text);
		table_cell(table, percent_figure(cpu->mean_share).text);
		table_cell(table, percent_figure(cpu->busiest_share).text);
		table_cell(table, latency_figure(cpu->ns_per_io).text);
		table_cell(table, rate_figure(cpu->iops_per_core).text);
		table_cell(table, bytes_figure(cpu->bytes_per_s_per_core).text);
	}
}

const struct bench_table cpu_table = {
	"CPU",
	"Costs use the busy time of all cores where that was measured. Otherwise they use fio's own CPU time, which leaves out interrupts and kernel threads.",
	fill_cpu,
};
