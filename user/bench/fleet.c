// SPDX-License-Identifier: MIT
#include "bench/fleet.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/statistics.h"
#include "bench/verdicts.h"
#include "util/units.h"

/* The results of one load, on drives of one model and size. Each run's are together. */
typedef GPtrArray peer_results;

static void free_peers(void *peers)
{
	g_ptr_array_unref(peers);
}

/* A blank drive returns data without reading flash, so it has only blank peers. */
static GPtrArray *find_peers(const struct benchmarks *benchmarks)
{
	g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *all = g_ptr_array_new_with_free_func(free_peers);

	for (size_t i = 0; i < benchmarks->results.count; i++) {
		const struct result *result = &benchmarks->results.items[i];
		const struct run *run = &benchmarks->runs.items[result->run];
		const struct run_drive *drive = result_drive(run, result);
		const struct load *load = &result->load;
		g_autofree char *key = NULL;
		peer_results *peers;

		if (strcmp(run->kind, "accept") != 0 || !drive || !result->is_valid ||
		    !(result_best_iops(result) > 0))
			continue;
		key = g_strdup_printf("%s %s %s %s %" PRIu64 " %" PRIu64 " %d %" PRIu64 " %d %s",
				      result->name, load->rw, load->bs, load->engine, load->depth,
				      load->jobs, load->is_polled, drive->size_bytes,
				      result_read_blanks(result), drive->model);
		peers = g_hash_table_lookup(found, key);
		if (!peers) {
			peers = g_ptr_array_new();
			g_ptr_array_add(all, peers);
			g_hash_table_insert(found, g_steal_pointer(&key), peers);
		}
		g_ptr_array_add(peers, (void *)result);
	}
	return all;
}

static const struct result *result_at(const peer_results *peers, size_t index)
{
	return peers->pdata[index];
}

/* Returns the median of the run that begins at `*index`, and moves that to the next run. */
static const struct result *median_of_run(const peer_results *peers, size_t *index, double *rates)
{
	size_t first = *index, count = 0;
	double median;

	for (; *index < peers->len && result_at(peers, *index)->run == result_at(peers, first)->run;
	     (*index)++)
		rates[count++] = result_best_iops(result_at(peers, *index));
	median = median_of(rates, count);
	while (result_best_iops(result_at(peers, first)) != median)
		first++;
	return result_at(peers, first);
}

/* The fleet's rate is the median of the nodes' medians, so a node with more drives has no more say.
 */
static void compare_peers(const peer_results *peers, struct fleet_node *by_run)
{
	g_autofree double *rates = g_new(double, peers->len);
	g_autoptr(GPtrArray) medians = g_ptr_array_new();
	double fleet_iops;

	for (size_t i = 0; i < peers->len;)
		g_ptr_array_add(medians, (void *)median_of_run(peers, &i, rates));
	if (medians->len < 2)
		return;
	for (size_t i = 0; i < medians->len; i++)
		rates[i] = result_best_iops(result_at(medians, i));
	fleet_iops = median_of(rates, medians->len);
	for (size_t i = 0; i < medians->len; i++) {
		struct fleet_node *node = &by_run[result_at(medians, i)->run];
		double share = result_best_iops(result_at(medians, i)) / fleet_iops;

		if (!node->median_result || share < node->median_share) {
			node->median_share = share;
			node->median_result = result_at(medians, i);
		}
	}
	for (size_t i = 0; i < peers->len; i++) {
		struct fleet_node *node = &by_run[result_at(peers, i)->run];
		double share = result_best_iops(result_at(peers, i)) / fleet_iops;

		node->compared_results++;
		if (!node->slowest_result || share < node->lowest_share) {
			node->lowest_share = share;
			node->slowest_result = result_at(peers, i);
		}
	}
}

static void add_finding(struct fleet *fleet, const struct fleet_node *node)
{
	bool is_whole = node->median_share < LEAST_SHARE_OF_PEERS;
	const struct result *result = is_whole ? node->median_result : node->slowest_result;
	const char *serial = result_drive(node->run, result)->serial;
	double share = is_whole ? node->median_share : node->lowest_share;
	double iops = result_best_iops(result);
	struct finding finding = { "slow-node", SEVERITY_WARNING, .weight = 1 / share };

	WRITE(finding.subject, "%s", node->name);
	WRITE(finding.evidence, "On %s, %s", node->name,
	      is_whole ? "the median drive" : result->target);
	if (!is_whole && serial[0])
		WRITE(finding.evidence, " (serial %s)", serial);
	WRITE(finding.evidence, " does %s IOPS in %s: %.0f%% of the fleet's %s.",
	      format_number(iops).text, result->name, share * 100,
	      format_number(iops / share).text);
	WRITE(finding.remedy, "%s",
	      result_has_other_bottleneck(result)
		      ? "The CPU limited that result, and not the drive. Compare the node's CPUs, power settings and interrupts with its peers'."
	      : is_whole
		      ? "Most of its drives are slow, so look at what they share: a PCIe switch, firmware, cooling or settings."
		      : "Check the drive's link, temperature, wear and firmware.");
	WRITE(finding.command, "nvmescope audit");
	findings_add(&fleet->findings, &finding);
}

static int compare_nodes(const void *a, const void *b)
{
	const struct fleet_node *left = a, *right = b;
	double first = isnan(left->lowest_share) ? INFINITY : left->lowest_share;
	double second = isnan(right->lowest_share) ? INFINITY : right->lowest_share;

	return first != second ? (first > second) - (first < second)
			       : (left->run > right->run) - (left->run < right->run);
}

static void name_nodes(struct fleet *fleet)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) twice = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < fleet->nodes.count; i++)
		if (!g_hash_table_add(seen, (void *)fleet->nodes.items[i].run->hostname))
			g_hash_table_add(twice, (void *)fleet->nodes.items[i].run->hostname);
	for (size_t i = 0; i < fleet->nodes.count; i++) {
		struct fleet_node *node = &fleet->nodes.items[i];

		WRITE(node->name, "%s", node->run->hostname);
		if (g_hash_table_contains(twice, node->run->hostname))
			WRITE(node->name, " (%s)", node->run->source);
	}
}

void fleet_rank(const struct benchmarks *benchmarks, struct fleet *fleet)
{
	g_autoptr(GPtrArray) all = NULL;
	struct fleet_node *nodes;
	size_t count = 0;

	*fleet = (struct fleet){ 0 };
	for (size_t i = 0; i < benchmarks->runs.count; i++)
		count += !strcmp(benchmarks->runs.items[i].kind, "accept");
	if (count < 2)
		return;
	nodes = fleet->nodes.items = g_new(struct fleet_node, benchmarks->runs.count);
	for (size_t i = 0; i < benchmarks->runs.count; i++)
		nodes[i] = (struct fleet_node){ &benchmarks->runs.items[i], .median_share = NAN,
						.lowest_share = NAN };
	all = find_peers(benchmarks);
	for (size_t i = 0; i < all->len; i++)
		compare_peers(all->pdata[i], nodes);
	for (size_t i = 0; i < benchmarks->runs.count; i++)
		if (!strcmp(nodes[i].run->kind, "accept"))
			nodes[fleet->nodes.count++] = nodes[i];
	qsort(nodes, fleet->nodes.count, sizeof(*nodes), compare_nodes);
	name_nodes(fleet);
	for (size_t i = 0; i < fleet->nodes.count; i++) {
		nodes[i].is_outlier = nodes[i].lowest_share < LEAST_SHARE_OF_PEERS;
		fleet->outlier_count += nodes[i].is_outlier;
		fleet->uncompared_count += !nodes[i].compared_results;
		if (nodes[i].is_outlier)
			add_finding(fleet, &nodes[i]);
	}
}

void fleet_free(struct fleet *fleet)
{
	g_free(fleet->nodes.items);
	findings_free(&fleet->findings);
}

void fleet_add_json(struct json document, const struct benchmarks *benchmarks)
{
	struct json object, list;
	struct fleet fleet;

	fleet_rank(benchmarks, &fleet);
	if (!fleet.nodes.count)
		return;
	object = json_add_object(document, "fleet");
	list = json_add_array(object, "nodes");
	for (size_t i = 0; i < fleet.nodes.count; i++) {
		const struct fleet_node *node = &fleet.nodes.items[i];
		struct json item = json_add_object(list, NULL);

		json_add_string(item, "name", node->name);
		json_add_u64(item, "run", (uint64_t)(node->run - benchmarks->runs.items));
		json_add_bool(item, "outlier", node->is_outlier);
		json_add_u64(item, "compared_results", node->compared_results);
		json_add_decimal(item, "median_share", node->median_share);
		json_add_decimal(item, "lowest_share", node->lowest_share);
		if (!node->slowest_result)
			continue;
		json_add_string(item, "slowest_drive", node->slowest_result->target);
		json_add_string(item, "workload", node->slowest_result->name);
	}
	findings_add_json(object, &fleet.findings);
	fleet_free(&fleet);
}
