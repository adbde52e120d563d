// SPDX-License-Identifier: MIT
#include "trace/hooks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "array.skel.h"
#include "block.skel.h"
#include "reap.skel.h"
#include "submit.skel.h"
#include "trace/kernel.h"

#define MAX_PROGRAMS 4
#define BATCH_FUNCTION "nvme_queue_rqs" /* PCIe only, from 5.17 */

/* A submit hook's `points` is exactly the function to attach to. */
const struct hook_kind hook_kinds[HOOK_COUNT] = {
	[HOOK_ARRAY] = { STAGE_ARRAY, "block_bio_queue and block_bio_complete", NULL, NULL },
	[HOOK_REAP] = { STAGE_COMPLETE, "blk_mq_complete_request_remote", NULL, NULL },
	[HOOK_SUBMIT_PCIE] = { STAGE_SUBMIT, "nvme_queue_rq", "pcie", "nvme" },
	[HOOK_SUBMIT_TCP] = { STAGE_SUBMIT, "nvme_tcp_queue_rq", "tcp", "nvme_tcp" },
	[HOOK_SUBMIT_RDMA] = { STAGE_SUBMIT, "nvme_rdma_queue_rq", "rdma", "nvme_rdma" },
	[HOOK_SUBMIT_FC] = { STAGE_SUBMIT, "nvme_fc_queue_rq", "fc", "nvme_fc" },
	[HOOK_SUBMIT_LOOP] = { STAGE_SUBMIT, "nvme_loop_queue_rq", "loop", "nvme_loop" },
	[HOOK_BLOCK] = { STAGE_DEVICE, "block_rq_issue and block_rq_complete", NULL, NULL },
};

struct hook {
	/* One of these four is open. */
	struct array_bpf *array;
	struct block_bpf *block;
	struct reap_bpf *reap;
	struct submit_bpf *submit;

	struct bpf_object_skeleton *skeleton;
	/* Ends before starts, so that nothing is begun whose end could be missed. */
	struct bpf_program *programs[MAX_PROGRAMS];
	struct bpf_link *links[MAX_PROGRAMS];
};

static int open_array(struct hook *hook)
{
	hook->array = array_bpf__open();
	if (!hook->array)
		return -errno;
	hook->skeleton = hook->array->skeleton;
	hook->programs[0] = hook->array->progs.bio_complete;
	hook->programs[1] = hook->array->progs.bio_queue;
	return 0;
}

static int open_block(struct hook *hook, const struct store *store)
{
	hook->block = block_bpf__open();
	if (!hook->block)
		return -errno;
	hook->skeleton = hook->block->skeleton;
	hook->block->rodata->layout = store_layout(store);
	hook->programs[0] = hook->block->progs.rq_complete;
	hook->programs[1] = hook->block->progs.rq_requeue;
	hook->programs[2] = hook->block->progs.rq_issue;
	return 0;
}

static int open_reap(struct hook *hook, const struct store *store)
{
	hook->reap = reap_bpf__open();
	if (!hook->reap)
		return -errno;
	hook->skeleton = hook->reap->skeleton;
	hook->reap->rodata->layout = store_layout(store);
	hook->programs[0] = hook->reap->progs.reap_remote;
	hook->programs[1] = hook->reap->progs.reap_request;
	return 0;
}

static int aim_pair(struct bpf_program *leave, struct bpf_program *enter, const char *function,
		    struct bpf_program **programs)
{
	int result = bpf_program__set_attach_target(leave, 0, function);

	if (!result)
		result = bpf_program__set_attach_target(enter, 0, function);
	if (result)
		return result;
	programs[0] = leave;
	programs[1] = enter;
	return 0;
}

static int open_submit(struct hook *hook, enum hook_id id)
{
	struct submit_bpf *submit = submit_bpf__open();
	int result;

	if (!submit)
		return -errno;
	hook->submit = submit;
	hook->skeleton = submit->skeleton;
	result = aim_pair(submit->progs.leave_one, submit->progs.enter_one, hook_kinds[id].points,
			  &hook->programs[0]);
	if (!result && id == HOOK_SUBMIT_PCIE) {
		result = aim_pair(submit->progs.leave_batch, submit->progs.enter_batch,
				  BATCH_FUNCTION, &hook->programs[2]);
		if (result == -ESRCH)
			result = 0;
	}
	bpf_program__set_autoload(submit->progs.leave_batch, hook->programs[2]);
	bpf_program__set_autoload(submit->progs.enter_batch, hook->programs[2]);
	return result;
}

static int open_object(struct hook *hook, enum hook_id id, const struct store *store)
{
	switch (id) {
	case HOOK_ARRAY:
		return open_array(hook);
	case HOOK_BLOCK:
		return open_block(hook, store);
	case HOOK_REAP:
		return open_reap(hook, store);
	default:
		return open_submit(hook, id);
	}
}

static int load_and_attach(struct hook *hook, const struct store *store)
{
	int result = store_share(store, *hook->skeleton->obj);

	if (!result)
		result = bpf_object__load_skeleton(hook->skeleton);
	for (int i = 0; i < MAX_PROGRAMS && hook->programs[i] && !result; i++) {
		hook->links[i] = bpf_program__attach(hook->programs[i]);
		if (!hook->links[i])
			result = -errno;
	}
	return result;
}

int hook_attach(enum hook_id id, const struct store *store, struct hook **hook, struct error *error)
{
	struct hook *made = calloc(1, sizeof(*made));
	char what[128];
	int result;

	if (!made)
		return error_no_memory(error);
	result = open_object(made, id, store);
	if (!result && made->skeleton)
		result = load_and_attach(made, store);
	if (!result) {
		*hook = made;
		return 0;
	}
	hook_detach(made);
	snprintf(what, sizeof(what), "attach to %s", hook_kinds[id].points);
	return kernel_explain(result, what, error);
}

void hook_detach(struct hook *hook)
{
	if (!hook)
		return;
	for (int i = MAX_PROGRAMS - 1; i >= 0; i--)
		bpf_link__destroy(hook->links[i]);
	array_bpf__destroy(hook->array);
	block_bpf__destroy(hook->block);
	reap_bpf__destroy(hook->reap);
	submit_bpf__destroy(hook->submit);
	free(hook);
}

bool hook_batches(const struct hook *hook)
{
	return hook->submit && hook->programs[2];
}

uint64_t hook_missed_runs(const struct hook *hook)
{
	uint64_t missed = 0;

	for (int i = 0; hook && i < MAX_PROGRAMS && hook->programs[i]; i++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(bpf_program__fd(hook->programs[i]), &info, &size))
			missed += info.recursion_misses;
	}
	return missed;
}
