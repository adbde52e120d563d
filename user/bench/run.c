// SPDX-License-Identifier: MIT
#include "bench/run.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/fleet.h"
#include "bench/schema.h"
#include "bench/statistics.h"
#include "bench/workload.h"

bool benchmarks_have_problem(const struct benchmarks *benchmarks)
{
	struct fleet fleet;
	bool has_outlier;

	for (size_t i = 0; i < benchmarks->runs.count; i++)
		if (!benchmarks->runs.items[i].is_finished ||
		    findings_have_problem(&benchmarks->runs.items[i].findings))
			return true;
	for (size_t i = 0; i < benchmarks->results.count; i++)
		if (!benchmarks->results.items[i].is_valid)
			return true;
	fleet_rank(benchmarks, &fleet);
	has_outlier = fleet.outlier_count;
	fleet_free(&fleet);
	return has_outlier;
}

struct result_label result_label(const struct result *result)
{
	struct result_label label = { "" };

	WRITE(label.text, "%s", result->name);
	if (result->rung[0])
		WRITE(label.text, " on %s x%" PRIu64, result->target, result->load.jobs);
	return label;
}

static void free_rates(void *rates)
{
	g_array_unref(rates);
}

/* fio's JSON has a block size as it was typed: 4k, 4K or 4096. */
static struct result_label block_key(const struct load *load)
{
	struct result_label key = { "" };
	uint64_t bytes;

	WRITE(key.text, "%s", parse_size(load->bs, &bytes) ? load->bs : size_word(bytes).text);
	return key;
}

/* The caller frees it. */
static char *load_key(const struct result *result)
{
	const struct load *load = &result->load;

	return g_strdup_printf("%s %s %" PRIu64 " %" PRIu64 " %g %s", load->rw,
			       block_key(load).text, load->depth, load->jobs,
			       fabs(load->read_percent), result->name);
}

/* From a load's key to the rates of single drives. */
static GHashTable *find_one_drive_rates(const result_list *results)
{
	GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_rates);

	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];
		g_autofree char *key = load_key(result);
		GArray *rates = g_hash_table_lookup(found, key);

		if (!result->is_valid || result->drive_count != 1 ||
		    isnan(result->io[IO_TOTAL].iops))
			continue;
		if (!rates) {
			rates = g_array_new(false, false, sizeof(double));
			g_hash_table_insert(found, g_steal_pointer(&key), rates);
		}
		g_array_append_vals(rates, &result->io[IO_TOTAL].iops, 1);
	}
	return found;
}

void benchmarks_relate_to_one_drive(struct benchmarks *benchmarks)
{
	g_autoptr(GHashTable) found = find_one_drive_rates(&benchmarks->results);

	for (size_t i = 0; i < benchmarks->results.count; i++) {
		struct result *result = &benchmarks->results.items[i];
		double one_drive = benchmarks->runs.items[result->run].ladder.one_drive_iops;
		g_autofree char *key = load_key(result);
		GArray *rates = g_hash_table_lookup(found, key);

		if (isnan(one_drive) && result->drive_count > 1 && rates) {
			one_drive = median_of(&g_array_index(rates, double, 0), rates->len);
			g_array_index(rates, double, 0) = one_drive;
			g_array_set_size(rates, 1);
		}
		if (one_drive > 0)
			result->one_drive_ratio = result->io[IO_TOTAL].iops / one_drive;
	}
}

bool loads_are_alike(const struct load *a, const struct load *b)
{
	return a->depth == b->depth && a->jobs == b->jobs && !strcmp(a->rw, b->rw) &&
	       !islessgreater(a->read_percent, b->read_percent) &&
	       (!strcmp(a->bs, b->bs) || !strcmp(block_key(a).text, block_key(b).text));
}

void benchmarks_free(struct benchmarks *benchmarks)
{
	json_schema_free(&benchmarks_schema, benchmarks);
}
