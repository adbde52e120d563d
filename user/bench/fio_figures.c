// SPDX-License-Identifier: MIT
#include "bench/fio_figures.h"

#include <glib.h>
#include <inttypes.h>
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

/* `share` is the part of the time for which the direction's rates count. */
static void sum_add(struct sum *sum, const struct fio_direction *direction, double share)
{
	const struct io_figures *from = &direction->figures;

	if (!from->ios)
		return;
	sum->figures.ios += from->ios;
	sum->figures.bytes += from->bytes;
	sum->figures.iops += from->iops * share;
	sum->figures.bytes_per_s += from->bytes_per_s * share;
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

	for (size_t i = 0; i < jobs->count; i++) {
		const struct fio_direction *io = jobs->items[i]->io;

		for (enum direction k = 0; k < IO_DIRECTIONS; k++)
			if (k == direction || (direction == IO_TOTAL && k != IO_SYNC))
				sum_add(&sum, &io[k], direction == IO_TOTAL ? io[k].time_share : 1);
	}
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

struct fio_jobs fio_jobs_of(const struct fio_output *output)
{
	struct fio_jobs jobs = { g_new(const struct fio_job *, output->jobs.count), 0 };

	for (; jobs.count < output->jobs.count; jobs.count++)
		jobs.items[jobs.count] = &output->jobs.items[jobs.count];
	return jobs;
}

static void free_part(void *part)
{
	g_free(((struct fio_jobs *)part)->items);
	g_free(part);
}

GPtrArray *fio_jobs_split(const struct fio_jobs *jobs, enum job_key by)
{
	g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *parts = g_ptr_array_new_with_free_func(free_part);

	for (size_t i = 0; i < jobs->count; i++) {
		const struct fio_job *job = jobs->items[i];
		g_autofree char *key = g_strdup_printf("%" PRIu64 " %" PRIu64 " %s",
						       by == JOB_CLIENT ? 0 : job->group,
						       by == JOB_FLOW ? job->flow_id : 0,
						       by == JOB_CLIENT ? job->client
						       : by == JOB_NAME ? job->name
									: "");
		struct fio_jobs *part = g_hash_table_lookup(found, key);

		if (!part) {
			part = g_new0(struct fio_jobs, 1);
			g_ptr_array_add(parts, part);
			g_hash_table_insert(found, g_steal_pointer(&key), part);
		}
		part->items = g_renew(const struct fio_job *, part->items, part->count + 1);
		part->items[part->count++] = job;
	}
	return parts;
}

uint32_t fio_jobs_traits(const struct fio_jobs *jobs)
{
	uint32_t traits = 0;

	for (size_t i = 0; i < jobs->count; i++)
		traits |= jobs->items[i]->traits;
	return traits;
}

double fio_jobs_flow(const struct fio_jobs *jobs)
{
	double flow = 0;

	for (size_t i = 0; i < jobs->count; i++)
		flow += jobs->items[i]->flow * (double)jobs->items[i]->load.jobs;
	return flow;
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

static double fairness_of(const part_list *parts)
{
	double slowest = INFINITY, fastest = 0;

	for (size_t i = 0; i < parts->count; i++) {
		slowest = fmin(slowest, parts->items[i].io[IO_TOTAL].iops);
		fastest = fmax(fastest, parts->items[i].io[IO_TOTAL].iops);
	}
	return slowest / fastest;
}

static void add_tenants(const struct fio_jobs *jobs, struct result *result)
{
	for (size_t i = 0; i < jobs->count; i++) {
		struct result_part *tenant = add_part(&(struct fio_jobs){ &jobs->items[i], 1 },
						      result, &result->tenants);

		WRITE(tenant->name, ".%zu", i);
	}
	result->fairness = fairness_of(&result->tenants);
}

static void add_streams(const struct fio_jobs *jobs, const GPtrArray *streams,
			struct result *result)
{
	bool has_one_flow = true;

	for (size_t i = 0; i < jobs->count; i++)
		has_one_flow &= jobs->items[i]->flow > 0 &&
				jobs->items[i]->flow_id == jobs->items[0]->flow_id;
	RESULT_TEXT(result->load.rw, "mix");
	result->load.bs[0] = '\0';
	result->load.read_percent = NAN;
	for (size_t i = 0; i < streams->len; i++) {
		const struct fio_jobs *own = streams->pdata[i];

		add_part(own, result, &result->streams)->asked_share =
			has_one_flow ? fio_jobs_flow(own) / fio_jobs_flow(jobs) : NAN;
	}
}

static void add_clients(const struct fio_jobs *jobs, struct result *result)
{
	g_autoptr(GPtrArray) clients = fio_jobs_split(jobs, JOB_CLIENT);

	for (size_t i = 0; i < clients->len; i++) {
		const struct fio_jobs *own = clients->pdata[i];
		struct result_part *client = add_part(own, result, &result->clients);

		RESULT_TEXT(client->name, own->items[0]->client);
	}
	if (clients->len > 1)
		result->client_fairness = fairness_of(&result->clients);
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

/* Syncs are left out: with an asynchronous engine, their times overlap those of the writes. */
static double in_flight(const struct fio_job *job)
{
	double sum = 0;

	for (enum direction i = 0; i < IO_DIRECTIONS; i++) {
		const struct io_figures *figures = &job->io[i].figures;

		if (i != IO_SYNC && figures->ios)
			sum += figures->iops * job->io[i].time_share * figures->mean_ns / NS_PER_S;
	}
	return sum;
}

void fio_jobs_sum(const struct fio_jobs *jobs, struct result *result)
{
	g_autoptr(GPtrArray) streams = fio_jobs_split(jobs, JOB_NAME);
	const struct fio_job *first = jobs->items[0];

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
		result->achieved_depth += in_flight(job);
	}
	result_set_cpu_cost(result, result->cpu.fio_cores, result->io[IO_TOTAL].iops);
	RESULT_TEXT(result->percentiles_of, first->percentiles_of);
	if (streams->len > 1)
		add_streams(jobs, streams, result);
	else if (jobs->count > 1)
		add_tenants(jobs, result);
	if (first->client[0])
		add_clients(jobs, result);
}
