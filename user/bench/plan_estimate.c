// SPDX-License-Identifier: MIT
#include <math.h>
#include <string.h>

#include "bench/plan.h"

#define ASSUMED_WRITE_BYTES_PER_S 0x1p30
#define LEAST_MEASURED_S 2

bool bench_plan_preconditions(const struct bench_plan *plan)
{
	return plan->request.kind == BENCH_PLAN_RUN && plan->target.may_write &&
	       !plan->request.skips_preconditioning;
}

bool bench_plan_takes_turns(const struct bench_plan *plan)
{
	return plan->request.kind != BENCH_PLAN_RUN;
}

static double links_bytes_per_s(const struct bench_plan *plan)
{
	const struct strings *drives = &plan->target.drives;
	double sum = drives->count ? 0 : NAN;

	for (size_t i = 0; i < drives->count; i++)
		sum += bench_target_link_bytes_per_s(&plan->node, drives->items[i]);
	return sum;
}

static void add_bench_case(const struct bench_plan *plan, const struct bench_case *bench_case,
			   struct bench_estimate *estimate)
{
	double repeats = (double)(bench_case->repeats - bench_case->done.count);
	double ramps = !bench_case->ramp_ns ? 0 : bench_plan_takes_turns(plan) ? repeats : 1;
	double timed_s = (repeats * (double)bench_case->order.runtime_ns +
			  ramps * (double)bench_case->ramp_ns) /
			 NS_PER_S;

	estimate->timed_s += timed_s;
	estimate->settle_s += ramps * (double)bench_case->settle_ns / NS_PER_S;
	estimate->seconds += timed_s + (repeats + ramps) * plan->overhead_s;
	if (workload_writes(bench_case->order.workload))
		estimate->writing_s += timed_s;
	if (bench_case->target->may_write && !plan->is_filled)
		estimate->fill_bytes = bench_case->target->region_bytes;
}

struct bench_estimate bench_plan_estimate(const struct bench_plan *plan)
{
	struct bench_estimate estimate = { .cases = plan->cases.count };
	double spent_s = (double)(clock_ns(CLOCK_MONOTONIC) - plan->activity_ns) / NS_PER_S;
	double pending = plan->writing_bytes ? (double)plan->runner.pending_bytes : 0;
	const char *category = plan->conditioned;

	for (size_t i = 0; i < plan->cases.count; i++) {
		const struct bench_case *bench_case = &plan->cases.items[i];

		estimate.cases_over += bench_case->is_over;
		if (bench_case->is_over)
			continue;
		add_bench_case(plan, bench_case, &estimate);
		estimate.preconditionings +=
			bench_plan_preconditions(plan) &&
			(!category || strcmp(category, bench_case->order.workload->category) != 0);
		category = bench_case->order.workload->category;
	}
	estimate.precondition_bytes =
		estimate.preconditionings * PRECONDITION_PASSES * plan->target.region_bytes;
	estimate.most_timed_bytes = estimate.writing_s * links_bytes_per_s(plan);
	estimate.write_bytes_per_s = pending > 0 && spent_s > LEAST_MEASURED_S ? pending / spent_s
				     : plan->write_bytes_per_s > 0 ? plan->write_bytes_per_s
								   : ASSUMED_WRITE_BYTES_PER_S;
	estimate.seconds +=
		fmax(0, (double)(estimate.fill_bytes + estimate.precondition_bytes) - pending) /
			estimate.write_bytes_per_s -
		fmin(spent_s, plan->activity_s);
	estimate.seconds = fmax(0, estimate.seconds);
	return estimate;
}
