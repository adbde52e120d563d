// SPDX-License-Identifier: MIT
#include "bench/repeats.h"

#include <glib.h>
#include <math.h>

#include "bench/schema.h"
#include "bench/statistics.h"
#include "bench/workload.h"

static double iops_of(const struct result *result)
{
	return result->io[IO_TOTAL].iops;
}

static size_t find_median(const result_list *repeats, double *spread_share)
{
	double rates[MAX_REPEATS], median;
	bool has_valid = false;
	size_t count = 0;

	for (size_t i = 0; i < repeats->count; i++)
		has_valid |= repeats->items[i].is_valid;
	for (size_t i = 0; i < repeats->count && count < MAX_REPEATS; i++)
		if (repeats->items[i].is_valid == has_valid)
			rates[count++] = iops_of(&repeats->items[i]);
	median = median_of(rates, count);
	*spread_share = count > 1 ? (rates[count - 1] - rates[0]) / median : NAN;
	for (size_t i = 0; i < repeats->count; i++)
		if (repeats->items[i].is_valid == has_valid &&
		    iops_of(&repeats->items[i]) == median)
			return i;
	return 0;
}

static void add_repeat(struct result *folded, const struct result *other, bool is_itself)
{
	const struct io_figures *total = &other->io[IO_TOTAL];
	struct repeat *repeat = json_schema_append(&repeat_schema, &folded->repeats);

	*repeat = (struct repeat){ other->is_valid, total->iops, total->bytes_per_s,
				   total->percentiles_ns[P99] };
	folded->is_valid &= other->is_valid;
	folded->is_finished &= other->is_finished;
	folded->ramp_s = fmax(folded->ramp_s, other->ramp_s);
	for (size_t i = 0; !is_itself && i < other->findings.count; i++) {
		const struct finding *finding = &other->findings.items[i];

		if (finding->severity > SEVERITY_INFO &&
		    !findings_find(&folded->findings, finding->id))
			findings_add(&folded->findings, finding);
	}
}

void repeats_fold(result_list *repeats, result_list *results)
{
	struct result *folded = json_schema_append(&result_schema, results);
	double spread_share;
	size_t median = find_median(repeats, &spread_share);

	*folded = repeats->items[median];
	folded->spread_share = spread_share;
	for (size_t i = 0; i < repeats->count; i++) {
		add_repeat(folded, &repeats->items[i], i == median);
		if (i != median)
			json_schema_free(&result_schema, &repeats->items[i]);
	}
	g_free(repeats->items);
	*repeats = (result_list){ 0 };
}
