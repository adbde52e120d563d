// SPDX-License-Identifier: MIT
/* Busy time is the window less idle time, which the kernel measures; iowait counts as idle. */
#include <math.h>

#include "bench/watch.h"
#include "util/clock.h"

#define TICK_S 0.01 /* of /proc/stat */
#define LEAST_WINDOW_S 0.1
#define MOST_FIO_OVER_HOST 1.25
#define SLACK_CORES 0.15
#define NOTABLE_OTHER_CORES 0.5
#define CROWDED_SHARE 0.9

static void measure(const struct sample *first, const struct sample *last, struct cpu_use *cpu)
{
	double window_ns = (double)(last->ns - first->ns), user_cores = 0;

	cpu->window_s = window_ns / NS_PER_S;
	cpu->host_cores = cpu->busiest_share = 0;
	for (size_t i = 0; i < first->cpus.count && i < last->cpus.count; i++) {
		const struct cpu_time *before = &first->cpus.items[i],
				      *after = &last->cpus.items[i];
		double busy =
			1 - ((double)after->unused_ns - (double)before->unused_ns) / window_ns;

		if (!before->is_online || !after->is_online)
			continue;
		/* Rounding to ticks can make one negative. Over many CPUs, that cancels out. */
		cpu->host_cores += busy;
		user_cores += ((double)after->user_ns - (double)before->user_ns) / window_ns;
		cpu->online++;
		if (busy > cpu->busiest_share) {
			cpu->busiest_share = fmin(1, busy);
			cpu->busiest_cpu = i;
		}
	}
	cpu->host_cores = fmin((double)cpu->online, fmax(cpu->host_cores, cpu->busiest_share));
	cpu->mean_share = cpu->host_cores / (double)cpu->online;
	cpu->other_user_cores = fmax(0, user_cores - cpu->fio_user_cores);
}

static void check(struct checking *checking)
{
	const struct cpu_use *cpu = &checking->result->cpu;
	double rounding = sqrt((double)cpu->online) * TICK_S / cpu->window_s;

	if (cpu->fio_cores > cpu->host_cores * MOST_FIO_OVER_HOST + SLACK_CORES + 2 * rounding)
		check_fail(checking, CHECK_CPU,
			   "kept %.2f cores busy by fio's count, but the whole machine only %.2f",
			   cpu->fio_cores, cpu->host_cores);
	else if (cpu->other_user_cores >= NOTABLE_OTHER_CORES + 2 * rounding)
		check_fail(
			checking, cpu->mean_share >= CROWDED_SHARE ? CHECK_CPU : CHECK_OTHER_CPU,
			"kept %.2f cores busy by fio's count, but the machine had %.2f of its %u busy: other programs took at least %.2f",
			cpu->fio_cores, cpu->host_cores, (unsigned int)cpu->online,
			cpu->other_user_cores);
}

void watch_judge_cpu(const struct watch *watch, struct measured_span window,
		     struct checking *checking)
{
	const struct sample *first = &watch->samples.items[window.first];
	const struct sample *last = &watch->samples.items[window.last];
	struct result *result = checking->result;
	struct cpu_use *cpu = &result->cpu;

	if (!first->cpus.count || !last->cpus.count) {
		check_skip(checking, CHECK_CPU, "/proc/stat could not be read");
	} else if (window.ios <= 0 || (double)(last->ns - first->ns) < LEAST_WINDOW_S * NS_PER_S) {
		check_skip(
			checking, CHECK_CPU,
			"the run was too short to measure the machine, so the CPU figures are fio's own");
	} else if (result->clients.count) {
		measure(first, last, cpu);
		cpu->other_user_cores = NAN;
		result_set_cpu_cost(result, cpu->host_cores, window.ios / cpu->window_s);
		check_skip(checking, CHECK_CPU,
			   "fio's CPU time is the clients', and the machine's is the target's");
	} else {
		measure(first, last, cpu);
		result_set_cpu_cost(result, fmax(cpu->host_cores, cpu->fio_cores),
				    window.ios / cpu->window_s);
		check(checking);
	}
	if (!result->clients.count)
		check_submitter(checking);
}
