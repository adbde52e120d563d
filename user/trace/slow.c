// SPDX-License-Identifier: MIT
#include "trace/slow.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>

#include "sys/cgroup.h"
#include "sys/kernel_clock.h"
#include "trace/kernel.h"

struct slow_reader {
	const struct tracer *tracer;
	struct ring_buffer *ring;
	void (*take)(void *context, const struct slow_request *request);
	void *context;
};

static void name_request(const struct topology *topology, const struct slow_record *record,
			 struct slow_request *request)
{
	const struct traced_disk *entry = traced_disks_find(topology->traced, record->diskseq);

	request->key = (struct row_key){ STAGE_DEVICE, (int)record->queue,
					 record->op,   record->diskseq,
					 "gone",       .code = record->nvme_status };
	if (entry)
		row_key_set_disk(&request->key, entry->disk);
	cgroup_path(topology->host, record->cgroup, request->key.owner, sizeof(request->key.owner));
	WRITE(request->cgroup_name, "%s",
	      cgroup_namer_name(topology->host->cgroup_namer, request->key.owner).text);
	if (record->is_failover)
		request->status = (struct name){ "failover" };
	else if (record->nvme_status)
		request->status = nvme_status_name(record->nvme_status);
	else
		request->status = block_status_name(record->status);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libbpf fixes the type
static int take_record(void *context, void *data, size_t size)
{
	const struct slow_reader *reader = context;
	const struct slow_record *record = data;
	struct topology topology = tracer_topology(reader->tracer);
	uint64_t start_ns = record->allocation_ns ? record->allocation_ns : record->issue_ns;
	struct slow_request request = {
		.unix_ns = clock_ns(CLOCK_REALTIME) - kernel_clock_ns() + record->end_ns,
		.has_sector = record->op != OP_FLUSH && record->op != OP_OTHER,
		.sector = record->sector,
		.bytes = record->bytes,
		.total_ns = record->end_ns - start_ns,
		.queue_ns = record->allocation_ns ? record->issue_ns - start_ns : UNKNOWN_NS,
		.device_ns = record->end_ns - record->issue_ns,
		.complete_ns = record->reap_ns ? record->end_ns - record->reap_ns : UNKNOWN_NS,
	};

	(void)size;
	name_request(&topology, record, &request);
	reader->take(reader->context, &request);
	return 0;
}

int slow_reader_open(struct slow_reader **reader, const struct tracer *tracer,
		     void (*take)(void *context, const struct slow_request *request), void *context,
		     struct error *error)
{
	struct slow_reader *made = g_new(struct slow_reader, 1);

	*made = (struct slow_reader){ .tracer = tracer, .take = take, .context = context };
	made->ring = ring_buffer__new(hook_slow_ring(tracer_hook(tracer, HOOK_BLOCK)), take_record,
				      made, NULL);
	if (!made->ring) {
		int result = kernel_explain(-errno, "map the ring of slow requests", error);

		g_free(made);
		return result;
	}
	*reader = made;
	return 0;
}

void slow_reader_close(struct slow_reader *reader)
{
	if (reader)
		ring_buffer__free(reader->ring);
	g_free(reader);
}

void slow_reader_drain(struct slow_reader *reader)
{
	/* This fails only if take_record() does. */
	ring_buffer__consume(reader->ring);
}

uint64_t slow_reader_suppressed(const struct slow_reader *reader)
{
	return hook_slow_suppressed(tracer_hook(reader->tracer, HOOK_BLOCK));
}
