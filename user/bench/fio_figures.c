// SPDX-License-Identifier: MIT
#include "bench/fio_figures.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "bench/schema.h"
#include "util/clock.h"

const double percentile_ranks[PERCENTILES] = { 50, 90, 99, 99.9, 99.99 };

/* Percentiles are never averaged: they come from one source, or from the bins of all. */
struct sum {
	struct io_figures figures;
	size_t sources;
	double latency_ns, worst_p99_ns;
	bool lacks_bins, lacks_p99;
	GArray *bins; /* of struct latency_bin */
};

struct io_figures no_figures(void)
{
	return (struct io_figures){ .mean_ns = NAN,
				    .max_ns = NAN,
				    .percentiles_ns = { NAN, NAN, NAN, NAN, NAN },
				    .p99_at_most_ns = NAN };
}

static void sum_add(struct sum *sum, const struct fio_direction *direction)
{
	const struct io_figures *from = &direction->figures;

	if (!from->ios)
		return;
	sum->figures.ios += from->ios;
	sum->figures.bytes += from->bytes;
	sum->figures.iops += from->iops;
	sum->figures.bytes_per_s += from->bytes_per_s;
	sum->figures.max_ns = fmax(sum->figures.max_ns, from->max_ns);
	sum->latency_ns += from->mean_ns * (double)from->ios;
	sum->worst_p99_ns = fmax(sum->worst_p99_ns, from->percentiles_ns[P99]);
	sum->lacks_p99 |= isnan(from->percentiles_ns[P99]);
	sum->lacks_bins |= !direction->bins.count;
	for (enum percentile i = 0; i < PERCENTILES; i++)
		sum->figures.percentiles_ns[i] = sum->sources ? NAN : from->percentiles_ns[i];
	sum->sources++;
	g_array_append_vals(sum->bins, direction->bins.items, (unsigned int)direction->bins.count);
}

static int compare_bins(const void *a, const void *b)
{
	const struct latency_bin *left = a, *right = b;

	return (left->ns > right->ns) - (left->ns < right->ns);
}

/* As in fio, a percentile is the first bin at which the running count reaches its rank. */
static void rank_bins(struct sum *sum)
{
	const struct latency_bin *bins;
	double all = 0, seen = 0;

	g_array_sort(sum->bins, compare_bins);
	bins = &g_array_index(sum->bins, struct latency_bin, 0);
	for (size_t i = 0; i < sum->bins->len; i++)
		all += (double)bins[i].count;
	for (size_t i = 0; i < sum->bins->len; i++) {
		seen += (double)bins[i].count;
		for (enum percentile k = 0; k < PERCENTILES; k++)
			if (isnan(sum->figures.percentiles_ns[k]) &&
			    seen * 100 >= percentile_ranks[k] * all)
				sum->figures.percentiles_ns[k] = (double)bins[i].ns;
	}
}

static void sum_direction(const struct fio_jobs *jobs, enum direction direction,
			  struct io_figures *figures)
{
	g_autoptr(GArray) bins = g_array_new(false, false, sizeof(struct latency_bin));
	struct sum sum = { .figures = no_figures(), .bins = bins };

	for (size_t i = 0; i < jobs->count; i++)
		for (enum direction k = 0; k < IO_DIRECTIONS; k++)
			if (k == direction || (direction == IO_TOTAL && k != IO_SYNC))
				sum_add(&sum, &jobs->items[i]->io[k]);
	if (sum.sources)
		sum.figures.mean_ns = sum.latency_ns / (double)sum.figures.ios;
	if (bins->len && !sum.lacks_bins)
		rank_bins(&sum);
	else if (sum.sources > 1 && !sum.lacks_p99)
		sum.figures.p99_at_most_ns = sum.worst_p99_ns;
	*figures = sum.figures;
}

static void sum_directions(const struct fio_jobs *jobs, struct io_figures io[IO_DIRECTIONS])
{
	for (enum direction i = 0; i < IO_DIRECTIONS; i++)
		sum_direction(jobs, i, &io[i]);
}

void fio_jobs_pick(const struct fio_output *output, const struct fio_job *like,
		   struct fio_jobs *jobs)
{
	*jobs = (struct fio_jobs){ g_new(const struct fio_job *, output->jobs.count), 0 };
	for (size_t i = 0; i < output->jobs.count; i++) {
		const struct fio_job *job = &output->jobs.items[i];

		if (!like || (job->group == like->group && !strcmp(job->name, like->name)))
			jobs->items[jobs->count++] = job;
	}
}

static struct result_part *add_part(const struct fio_jobs *jobs, const struct result *result,
				    part_list *parts)
{
	struct result_part *part = json_schema_append(&part_schema, parts);

	sum_directions(jobs, part->io);
	RESULT_TEXT(part->name, jobs->items[0]->name);
	part->share = (double)part->io[IO_TOTAL].ios / (double)result->io[IO_TOTAL].ios;
	part->byte_share = (double)part->io[IO_TOTAL].bytes / (double)result->io[IO_TOTAL].bytes;
	return part;
}

static void add_tenants(const struct fio_jobs *jobs, struct result *result)
{
	double slowest = INFINITY, fastest = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		struct result_part *tenant = add_part(&(struct fio_jobs){ &jobs->items[i], 1 },
						      result, &result->tenants);

		WRITE(tenant->name, ".%zu", i);
		slowest = fmin(slowest, tenant->io[IO_TOTAL].iops);
		fastest = fmax(fastest, tenant->io[IO_TOTAL].iops);
	}
	result->fairness = slowest / fastest;
}

/* fio lists a job's clones together. */
static void add_streams(const struct fio_jobs *jobs, struct result *result)
{
	double all_flow = 0;

	for (size_t i = 0; i < jobs->count; i++)
		all_flow += jobs->items[i]->flow * (double)jobs->items[i]->load.jobs;
	for (size_t first = 0, end = 0; first < jobs->count; first = end) {
		struct result_part *stream;
		double flow = 0;

		for (;
		     end < jobs->count && !strcmp(jobs->items[end]->name, jobs->items[first]->name);
		     end++)
			flow += jobs->items[end]->flow * (double)jobs->items[end]->load.jobs;
		stream = add_part(&(struct fio_jobs){ &jobs->items[first], end - first }, result,
				  &result->streams);
		stream->asked_share = flow / all_flow;
	}
}

void result_set_cpu_cost(struct result *result, double cores, double iops)
{
	const struct io_figures *total = &result->io[IO_TOTAL];

	if (!(cores > 0 && iops > 0 && total->ios))
		return;
	result->cpu.ns_per_io = cores * NS_PER_S / iops;
	result->cpu.iops_per_core = iops / cores;
	result->cpu.bytes_per_s_per_core = iops / cores * (double)total->bytes / (double)total->ios;
}

static double in_flight(const struct io_figures *figures)
{
	return figures->ios ? figures->iops * figures->mean_ns / NS_PER_S : 0;
}

void fio_jobs_sum(const struct fio_jobs *jobs, struct result *result)
{
	const struct fio_job *first = jobs->items[0];
	bool is_mix = strcmp(first->name, jobs->items[jobs->count - 1]->name) != 0;

	sum_directions(jobs, result->io);
	result->load = first->load;
	result->load.jobs = 0;
	result->runtime_s = result->achieved_depth = 0;
	result->cpu.fio_cores = result->cpu.fio_user_cores = 0;
	for (size_t i = 0; i < jobs->count; i++) {
		const struct fio_job *job = jobs->items[i];

		result->load.jobs += job->load.jobs;
		result->runtime_s = fmax(result->runtime_s, job->runtime_ms / 1000);
		result->cpu.fio_user_cores += job->user_cores;
		result->cpu.fio_cores += job->user_cores + job->system_cores;
		for (enum direction k = 0; k < IO_DIRECTIONS; k++)
			result->achieved_depth += in_flight(&job->io[k].figures);
	}
	result_set_cpu_cost(result, result->cpu.fio_cores, result->io[IO_TOTAL].iops);
	RESULT_TEXT(result->percentiles_of, first->has_total_percentiles ? "total" : "completion");
	if (is_mix) {
		RESULT_TEXT(result->load.rw, "mix");
		result->load.bs[0] = '\0';
		result->load.read_percent = NAN;
	}
	if (is_mix)
		add_streams(jobs, result);
	else if (jobs->count > 1)
		add_tenants(jobs, result);
}
