// SPDX-License-Identifier: MIT
/* Whether this machine can carry a plan out, and the name by which it is known again. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/vector.h"
#include "bench/campaign.h"
#include "bench/figures.h"
#include "bench/node.h"
#include "host/knobs.h"

static uint64_t room_for_buffers(const struct inventory *inventory, const struct engine *engine)
{
	uint64_t available = host_available_memory(&inventory->host);

	for (size_t i = 0; i < inventory->pool_count; i++)
		if (inventory->pools[i].page_bytes == engine->huge_page_bytes)
			return inventory->pools[i].free * engine->huge_page_bytes;
	return available ? available / 2 : UINT64_MAX;
}

static int check_stint(struct campaign *campaign, const struct stint *stint, struct error *error)
{
	const struct job_order *order = &stint->order;
	const struct disk *top = stint->target->top;
	uint64_t needed = job_order_memory(order), page = order->engine.huge_page_bytes;
	uint64_t room = room_for_buffers(&campaign->inventory, &order->engine);

	if (!job_order_fits(order))
		return error_set(error, -EINVAL, "too-small",
				 "%s needs a block for each job, and %s is too small: see --size",
				 order->workload->name,
				 bytes_figure((double)order->region_bytes).text);
	if (needed > room && page)
		return error_set(error, -ENOMEM, "not-enough-memory",
				 "--huge-pages: %s needs %" PRIu64 " of %s, and %" PRIu64
				 " are free: raise vm.nr_hugepages",
				 order->workload->name, needed / page,
				 bytes_figure((double)page).text, room / page);
	if (needed > room)
		return error_set(
			error, -ENOMEM, "not-enough-memory",
			"%s needs %s of buffers, which is over half of the available memory",
			order->workload->name, bytes_figure((double)needed).text);
	/* Some kernels take the request to poll, and then wait for the interrupt. */
	if (order->engine.is_polled && top &&
	    strcmp(knob_of_disk(&campaign->inventory.host, top, "queue/io_poll").text, "1") != 0)
		return error_set(
			error, -EOPNOTSUPP, "cannot-poll", "--poll: %s cannot be polled: %s",
			top->name,
			top->kind == DISK_MD
				? "no md array can"
				: "its queue/io_poll is not 1; NVMe needs the module option poll_queues");
	return 0;
}

/* Results are resumed only under the same plan on the same machine, set up the same way. */
static void name_plan(struct campaign *campaign, uint32_t stages)
{
	struct run *run = campaign_run(campaign);
	const struct engine *engine = &campaign->rig.engine;
	uint64_t hash = text_hash(run_hash_node(run) + stages, run->kind);

	hash = text_hash(hash, path_of("%s %d %" PRIu64 " %d", engine->name, engine->is_polled,
				       engine->huge_page_bytes, campaign_preconditions(campaign))
				       .text);
	for (const struct stint *at = campaign->stints.items;
	     at < campaign->stints.items + campaign->stints.count; at++) {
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
		}
	}
	/* A size that follows the free space may differ a little from one attempt to the next. */
	hash = text_hash(hash, size_word(campaign->wishes.size_bytes).text);
	hash = text_hash(hash, format_share(campaign->wishes.size_share).text);
	WRITE(run->plan, "%016" PRIx64, hash + campaign->wishes.is_quick);
}

int campaign_review(struct campaign *campaign, uint32_t stages, struct error *error)
{
	int code = 0;

	for (size_t i = 0; i < campaign->stints.count && !code; i++)
		code = check_stint(campaign, &campaign->stints.items[i], error);
	name_plan(campaign, stages);
	return code;
}
