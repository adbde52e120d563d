// SPDX-License-Identifier: MIT
#include "trace/inspector.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "inspect.skel.h"
#include "sys/kernel_clock.h"
#include "trace/kernel.h"

struct inspector {
	struct inspect_bpf *object;
	uint64_t jiffy_ns;
};

int inspector_open(struct inspector **inspector, struct error *error)
{
	struct inspector *made = g_new0(struct inspector, 1);
	int result;

	made->jiffy_ns = kernel_tick_ns();
	made->object = inspect_bpf__open_opts(kernel_open_options(false));
	result = made->object ? inspect_bpf__load(made->object) : -errno;
	if (result) {
		inspector_close(made);
		return kernel_explain(result, "read the kernel's table of requests", error);
	}
	*inspector = made;
	return 0;
}

void inspector_close(struct inspector *inspector)
{
	if (inspector)
		inspect_bpf__destroy(inspector->object);
	g_free(inspector);
}

static const struct inspection *inspect(struct inspector *inspector,
					struct inspection_request request)
{
	request.jiffy_ns = inspector->jiffy_ns;
	if (!kernel_run_program(inspector->object->progs.inspect_queue, &request, sizeof(request)))
		return NULL;
	return &inspector->object->bss->inspection;
}

const struct inspection *inspector_look(struct inspector *inspector, int queue_directory,
					const struct disk *disk, uint32_t first_tag)
{
	if (queue_directory < 0)
		return NULL;
	return inspect(inspector, (struct inspection_request){ .directory = (__u64)queue_directory,
							       .diskseq = disk->state.diskseq,
							       .first_tag = first_tag });
}

bool inspector_add_backlog(struct inspector *inspector, int queue_directory, uint64_t diskseq,
			   bool includes_sharers, struct queue_backlog *backlog)
{
	struct inspection_request request = { .directory = (__u64)queue_directory,
					      .diskseq = diskseq,
					      .includes_sharers = includes_sharers };
	const struct inspection *seen;

	if (!backlog->now_ns)
		backlog->now_ns = kernel_clock_ns();
	do {
		seen = inspect(inspector, request);
		if (!seen)
			return false;
		backlog->is_frozen |= seen->is_frozen != 0;
		for (size_t i = 0; i < SLOTS_PER_PAGE; i++)
			if (seen->issue_ns[i] && (!backlog->oldest_issue_ns ||
						  seen->issue_ns[i] < backlog->oldest_issue_ns))
				backlog->oldest_issue_ns = seen->issue_ns[i];
		request.first_tag += SLOTS_PER_PAGE;
	} while (request.first_tag < seen->tag_count);
	return true;
}

bool inspector_finds_no_stamps(struct inspector *inspector, const struct host *host,
			       const struct disk *disk)
{
	int directory = host_open_queue(host, disk, 0);
	/* No queue has this many tags, so no request is read. */
	const struct inspection *inspection =
		inspector_look(inspector, directory, disk, UINT16_MAX);

	if (directory >= 0)
		close(directory);
	return inspection && !inspection->stamps_requests;
}
