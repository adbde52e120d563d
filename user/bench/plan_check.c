// SPDX-License-Identifier: MIT
/* Whether this machine can carry a plan out, and the hash that identifies it for resuming. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "bench/figures.h"
#include "bench/node.h"
#include "bench/plan.h"
#include "sys/knobs.h"
#include "util/array_size.h"

static uint64_t room_for_buffers(const struct bench_plan *plan, const struct engine *engine)
{
	const struct node_facts *facts = &plan->node.facts;
	uint64_t available = host_available_memory(&plan->host);

	for (size_t i = 0; i < facts->pool_count; i++)
		if (facts->pools[i].page_bytes == engine->huge_page_bytes)
			return facts->pools[i].free * engine->huge_page_bytes;
	return available ? available / 2 : UINT64_MAX;
}

static int check_bench_case(struct bench_plan *plan, const struct bench_case *bench_case,
			    struct error *error)
{
	const struct job_order *order = &bench_case->order;
	const struct disk *top = bench_case->target->top;
	uint64_t needed = job_order_memory(order), page = order->engine.huge_page_bytes;
	uint64_t room = room_for_buffers(plan, &order->engine);

	if (!job_order_fits(order))
		return error_set(error, -EINVAL, "too-small",
				 "%s needs a block for each job, and %s is too small: see --size",
				 order->workload->name,
				 bytes_figure((double)order->region_bytes).text);
	/* The buffers and the poll queues are the clients', where fio fails if it lacks them. */
	if (bench_case->target->clients.count)
		return 0;
	if (needed > room && page)
		return error_set(error, -ENOMEM, "not-enough-memory",
				 "--huge-pages: %s needs %" PRIu64 " pages of %s, and %" PRIu64
				 " are free: raise vm.nr_hugepages",
				 order->workload->name, needed / page,
				 bytes_figure((double)page).text, room / page);
	if (needed > room)
		return error_set(
			error, -ENOMEM, "not-enough-memory",
			"%s needs %s of buffers, which is over half of the available memory",
			order->workload->name, bytes_figure((double)needed).text);
	/* Some kernels accept a request to poll, and then wait for the interrupt anyway. */
	if (order->engine.is_polled && top &&
	    strcmp(knob_of_disk(&plan->host, top, "queue/io_poll").text, "1") != 0)
		return error_set(
			error, -EOPNOTSUPP, "cannot-poll", "--poll: %s cannot be polled: %s",
			top->name,
			top->kind == DISK_MD
				? "md arrays do not support polling"
				: "its queue/io_poll is not 1; NVMe needs the module option poll_queues");
	return 0;
}

static uint64_t hash_job_options(uint64_t hash, const struct stream *stream)
{
	const char *const texts[] = { stream->engine, stream->options, stream->engine_options };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		hash = texts[i] ? text_hash(hash, texts[i]) : hash;
	return hash + stream->jobs + stream->span_bytes;
}

/* Results are resumed only under the same plan on the same machine, set up the same way. */
static void name_plan(struct bench_plan *plan, uint32_t stages)
{
	struct run *run = bench_plan_run(plan);
	const struct engine *engine = &plan->runner.engine;
	uint64_t hash = text_hash(run_hash_node(run) + stages, run->kind);

	hash = text_hash(hash, path_of("%s %d %" PRIu64 " %d", engine->name, engine->is_polled,
				       engine->huge_page_bytes, bench_plan_preconditions(plan))
				       .text);
	for (const struct bench_case *at = plan->cases.items;
	     at < plan->cases.items + plan->cases.count; at++) {
		const struct workload *workload = at->order.workload;

		hash = text_hash(
			hash,
			path_of("%s %s %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
				workload->name, at->target->label,
				*at->rung && at->target->top ? at->target->top->serial : "",
				at->order.jobs, at->order.runtime_ns, at->ramp_ns, at->repeats)
				.text);
		for (const struct stream *stream = workload->streams;
		     stream < workload->streams + workload->stream_count; stream++) {
			const uint64_t numbers[] = { stream->pattern, stream->block_bytes,
						     stream->depth,   stream->read_percent,
						     stream->fsync,   stream->fdatasync,
						     stream->flow,    stream->rate_iops };

			for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
				hash = text_hash(hash, size_word(numbers[i]).text);
			hash = hash_job_options(hash, stream);
		}
	}
	for (size_t i = 0; i < plan->target.clients.count; i++)
		hash = text_hash(hash, plan->target.clients.items[i].address);
	/* A size that follows the free space may differ a little from one attempt to the next. */
	hash = text_hash(hash, size_word(plan->request.size_bytes).text);
	hash = text_hash(hash, format_share(plan->request.size_share).text);
	WRITE(run->plan, "%016" PRIx64, hash + plan->request.is_quick);
}

int bench_plan_check(struct bench_plan *plan, uint32_t stages, struct error *error)
{
	int code = 0;

	for (size_t i = 0; i < plan->cases.count && !code; i++)
		code = check_bench_case(plan, &plan->cases.items[i], error);
	name_plan(plan, stages);
	return code;
}
