// SPDX-License-Identifier: MIT
#include "trace/hooks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array.skel.h"
#include "block.skel.h"
#include "cpu.skel.h"
#include "errors.skel.h"
#include "lean.skel.h"
#include "mirror.skel.h"
#include "reap.skel.h"
#include "slow.skel.h"
#include "submit.skel.h"
#include "sys/access.h"
#include "target.skel.h"
#include "trace/hook_object.h"
#include "trace/kernel_features.h"
#include "trace/operation_hooks.h"
#include "volume.skel.h"

_Static_assert(HOOK_COUNT < BIT(SPARE_GROUP_BITS), "each hook needs a group for its spares");

/* For the batch functions of Linux 5.16 and 5.17. A kernel without them has no batches to miss. */
static bool use_if_present(struct hook *hook, struct bpf_program *leave, struct bpf_program *enter,
			   const char *function)
{
	if (bpf_program__set_attach_target(leave, 0, function) == -ESRCH)
		return false;
	use_on(hook, leave, function);
	use_on(hook, enter, function);
	return true;
}

static void use_on_batches(struct hook *hook, struct bpf_program *leave, struct bpf_program *enter)
{
	hook->batches = use_if_present(hook, leave, enter, "nvme_queue_rqs");
}

static int open_array(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(array);
	use(hook, bpf->progs.bio_complete);
	use(hook, bpf->progs.bio_queue);
	return 0;
}

static int open_volume(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(volume);
	bpf->rodata->has_selection = context->has_selection;
	use(hook, bpf->progs.volume_bio_complete);
	use(hook, bpf->progs.volume_bio_queue);
	return 0;
}

static int open_mirror(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(mirror);
	bpf->rodata->level = hook->id == HOOK_MIRROR_RAID1 ? 1 : 10;
	use_on(hook, bpf->progs.member_finished, hook_kinds[hook->id].points);
	use(hook, bpf->progs.member_reached);
	use(hook, bpf->progs.member_chosen);
	return share_maps_of(context->hooks[HOOK_ARRAY], hook);
}

static int open_target(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(target);
	use(hook, bpf->progs.command_answered);
	use(hook, bpf->progs.command_parsed);
	return 0;
}

static int open_errors(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(errors);
	if (hook->id == HOOK_ERRORS)
		use(hook, bpf->progs.attempt_ended);
	else if (hook->id == HOOK_RESETS)
		use(hook, bpf->progs.state_changes);
	else
		use_on(hook, bpf->progs.timed_out, hook_kinds[hook->id].points);
	return 0;
}

static int open_cpu(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(cpu);
	use(hook, bpf->progs.leave_nvme_irq);
	use(hook, bpf->progs.enter_nvme_irq);
	use(hook, bpf->progs.leave_softirq);
	use(hook, bpf->progs.enter_softirq);
	use(hook, bpf->progs.leave_nvme_poll);
	use(hook, bpf->progs.enter_nvme_poll);
	use_if_present(hook, bpf->progs.leave_batch, bpf->progs.enter_batch,
		       "nvme_pci_complete_batch");
	use(hook, bpf->progs.leave_nvme_queue_rq);
	use(hook, bpf->progs.enter_nvme_queue_rq);
	use_on_batches(hook, bpf->progs.leave_nvme_queue_rqs, bpf->progs.enter_nvme_queue_rqs);
	use(hook, bpf->progs.command_prepared);
	use(hook, bpf->progs.command_reaped);
	return 0;
}

static int open_reap(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(reap);
	use(hook, bpf->progs.reap_remote);
	use(hook, bpf->progs.reap_request);
	return 0;
}

static int open_submit(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(submit);
	use_on(hook, bpf->progs.leave_one, hook_kinds[hook->id].points);
	use_on(hook, bpf->progs.enter_one, hook_kinds[hook->id].points);
	if (hook->id == HOOK_SUBMIT_PCIE)
		use_on_batches(hook, bpf->progs.leave_batch, bpf->progs.enter_batch);
	return 0;
}

static int open_slow(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(slow);
	bpf->rodata->limits = context->slow;
	use(hook, bpf->progs.rq_complete);
	use(hook, bpf->progs.rq_requeue);
	use(hook, bpf->progs.rq_issue);
	return 0;
}

static int open_lean(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(lean);
	use(hook, bpf->progs.lean_complete);
	return 0;
}

static int open_block(struct hook *hook, const struct hook_context *context)
{
	if (store_layout(context->store).features & BIT(FEATURE_SLOW))
		return open_slow(hook, context);
	OPEN_OBJECT(block);
	use(hook, bpf->progs.rq_complete);
	use(hook, bpf->progs.rq_requeue);
	use(hook, bpf->progs.rq_issue);
	return 0;
}

/* clang-format off */
const struct hook_kind hook_kinds[HOOK_COUNT] = {
	[HOOK_FILE]          = { STAGE_FILE, "sys_enter, sys_exit and io_uring_complete", NULL, NULL, .open = open_file },
	[HOOK_FILE_FUNCTIONS] = { STAGE_FILE, "aio_read and aio_complete_rw", NULL, NULL, open_file_functions,
				 "libaio is not traced, and io_uring is timed until the application takes the result" },
	[HOOK_VOLUME]        = { STAGE_VOLUME, "block_bio_queue and block_bio_complete", NULL, NULL, .open = open_volume },
	[HOOK_ARRAY]         = { STAGE_ARRAY, "block_bio_queue and block_bio_complete", NULL, NULL, .open = open_array },
	[HOOK_MIRROR_RAID1]  = { FEATURE_MIRROR, "raid1_end_write_request", "raid1", "raid1", .open = open_mirror },
	[HOOK_MIRROR_RAID10] = { FEATURE_MIRROR, "raid10_end_write_request", "raid10", "raid10", .open = open_mirror },
	[HOOK_TARGET]        = { STAGE_TARGET, "nvmet_req_init and nvmet_req_complete", "nvmet", NULL, .open = open_target },
	[HOOK_ERRORS]        = { FEATURE_ERRORS, "nvme_complete_rq", "nvme_core", NULL, .open = open_errors },
	[HOOK_RESETS]        = { FEATURE_ERRORS, "nvme_change_ctrl_state", "nvme_core", NULL, .open = open_errors },
	[HOOK_TIMEOUT_PCIE]  = { FEATURE_ERRORS, "nvme_timeout", "nvme", "pcie", .open = open_errors },
	[HOOK_TIMEOUT_TCP]   = { FEATURE_ERRORS, "nvme_tcp_timeout", "nvme_tcp", "tcp", .open = open_errors },
	[HOOK_TIMEOUT_RDMA]  = { FEATURE_ERRORS, "nvme_rdma_timeout", "nvme_rdma", "rdma", .open = open_errors },
	[HOOK_TIMEOUT_FC]    = { FEATURE_ERRORS, "nvme_fc_timeout", "nvme_fc", "fc", .open = open_errors },
	[HOOK_CPU]           = { FEATURE_CPU, "nvme_irq, nvme_poll, nvme_queue_rq", "nvme", NULL, .open = open_cpu },
	[HOOK_REAP]          = { STAGE_COMPLETE, "blk_mq_complete_request_remote", NULL, NULL, .open = open_reap },
	[HOOK_SUBMIT_PCIE]   = { STAGE_SUBMIT, "nvme_queue_rq", "nvme", "pcie", .open = open_submit },
	[HOOK_SUBMIT_TCP]    = { STAGE_SUBMIT, "nvme_tcp_queue_rq", "nvme_tcp", "tcp", .open = open_submit },
	[HOOK_SUBMIT_RDMA]   = { STAGE_SUBMIT, "nvme_rdma_queue_rq", "nvme_rdma", "rdma", .open = open_submit },
	[HOOK_SUBMIT_FC]     = { STAGE_SUBMIT, "nvme_fc_queue_rq", "nvme_fc", "fc", .open = open_submit },
	[HOOK_SUBMIT_LOOP]   = { STAGE_SUBMIT, "nvme_loop_queue_rq", "nvme_loop", "loop", .open = open_submit },
	[HOOK_WHY]           = { FEATURE_WHY, "sys_enter, sched_switch and block_bio_queue", NULL, NULL, .open = open_why },
	[HOOK_WHY_FUNCTIONS] = { FEATURE_WHY, "aio_read and __blk_throtl_bio", NULL, NULL, open_why_functions,
				 "libaio is not traced, waits for io.max are unexplained, and io_uring is timed until the application takes the result" },
	[HOOK_WHY_INITIATOR] = { FEATURE_WHY, "nvme_setup_cmd and nvme_complete_rq", "nvme_tcp", "tcp", open_why_initiator,
				 "a command over NVMe/TCP is not divided between the network and the target" },
	[HOOK_WHY_TARGET]    = { FEATURE_WHY, "nvmet_req_init and nvmet_req_complete", "nvmet_tcp", NULL, open_why_target,
				 "the NVMe/TCP target's commands are not traced" },
	[HOOK_WHY_TARGET_FUNCTIONS] = { FEATURE_WHY, "nvmet_tcp_data_ready and nvmet_tcp_io_work", "nvmet_tcp", NULL, open_why_target_functions,
				 "the target's time in its sockets is not measured" },
	[HOOK_LEAN]          = { FEATURE_LEAN, "block_rq_complete", NULL, NULL, .open = open_lean },
	[HOOK_BLOCK]         = { STAGE_DEVICE, "block_rq_issue and block_rq_complete", NULL, NULL, .open = open_block },
};
/* clang-format on */

bool hook_serves(enum hook_id id, const struct disk *disk)
{
	const char *serves = hook_kinds[id].serves;

	return !serves ||
	       strcmp(disk->kind == DISK_MD ? disk->state.level : disk->transport, serves) == 0;
}

static int open_and_attach(struct hook *hook, const struct hook_context *context)
{
	int result = hook_kinds[hook->id].open(hook, context);

	if (result || !hook->skeleton)
		return result;
	result = kernel_share_maps(store_object(context->store), hook->programs.object);
	if (result)
		return result;
	result = programs_load(&hook->programs, hook->skeleton);
	if (result)
		return result;
	return programs_attach(&hook->programs);
}

static bool lacks_btf(const char *module)
{
	char loaded[96], btf[96];

	snprintf(loaded, sizeof(loaded), "/sys/module/%s/initstate", module);
	snprintf(btf, sizeof(btf), "/sys/kernel/btf/%s", module);
	return !access(loaded, F_OK) && access(btf, F_OK);
}

/* libbpf also reports a hook as missing if it cannot parse the BTF, or may not search modules. */
static bool could_search_btf(const struct hook_kind *kind)
{
	return kernel_features()->has_btf && (!kind->module || access_has(CAP_SYS_ADMIN));
}

static int explain(const struct hook *hook, int code, struct error *error)
{
	const struct hook_kind *kind = &hook_kinds[hook->id];
	const char *point = hook->programs.failed_point;
	char what[128];

	snprintf(what, sizeof(what), "attach to %s", point ? point : kind->points);
	if (code != -ESRCH || !point || !could_search_btf(kind))
		return kernel_explain(code, what, error);
	if (kind->module && lacks_btf(kind->module))
		return error_set(
			error, code, "no-btf",
			"cannot %s: the %s module has no BTF; it needs CONFIG_DEBUG_INFO_BTF_MODULES",
			what, kind->module);
	return error_set(error, code, "hook-missing",
			 "cannot %s: this kernel does not have that hook", what);
}

int hook_attach(enum hook_id id, const struct hook_context *context, struct hook **hook,
		struct error *error)
{
	struct hook *made = g_new0(struct hook, 1);
	int result;

	made->id = id;
	/* `why` needs no exact counts, and spares would triple its cost to every system call. */
	if (programs_enable_spares() && hook_kinds[id].feature != FEATURE_WHY)
		made->programs.spare_group = id + 1;
	result = open_and_attach(made, context);
	if (!result) {
		*hook = made;
		return 0;
	}
	result = explain(made, result, error);
	hook_detach(made);
	return result;
}

void hook_detach(struct hook *hook)
{
	if (!hook)
		return;
	programs_detach(&hook->programs);
	if (hook->skeleton)
		bpf_object__destroy_skeleton(hook->skeleton);
	g_free(hook->object);
	strings_free(&hook->missing);
	g_free(hook);
}

void hook_update_spares(struct hook *hook)
{
	if (hook)
		programs_update_spares(&hook->programs);
}

void hook_select_disks(struct hook *hook, const struct host *host,
		       const struct selection *selection)
{
	const int map =
		hook && selection->names.count
			? bpf_object__find_map_fd_by_name(hook->programs.object, "selected_disks")
			: -1;
	uint64_t diskseq, next;

	if (map < 0)
		return;
	for (bool has_more = !bpf_map_get_next_key(map, NULL, &next); has_more;) {
		diskseq = next;
		has_more = !bpf_map_get_next_key(map, &diskseq, &next);
		if (!host_find_diskseq(host, diskseq))
			bpf_map_delete_elem(map, &diskseq);
	}
	for (size_t i = 0; i < host->disk_count; i++)
		if (selection_has(selection, host, host->disks[i]))
			bpf_map_update_elem(map, &host->disks[i]->state.diskseq, &(uint8_t){ 1 },
					    BPF_NOEXIST);
}

const struct strings *hook_missing(const struct hook *hook)
{
	return &hook->missing;
}

bool hook_batches(const struct hook *hook)
{
	return hook->batches;
}

struct hook_runs hook_runs(const struct hook *hook)
{
	return hook ? programs_runs(&hook->programs) : (struct hook_runs){ 0 };
}

int hook_read_cpu_cost(const struct hook *hook, struct cpu_cost *cost)
{
	const struct cpu_bpf *bpf = hook->object;
	int cpus = libbpf_num_possible_cpus(), result;
	g_autofree struct cpu_state *states = NULL;
	uint32_t zero = 0;

	if (cpus <= 0)
		return cpus ? cpus : -EINVAL;
	states = g_new0(struct cpu_state, (size_t)cpus);
	result = bpf_map_lookup_elem(bpf_map__fd(bpf->maps.cpu_states), &zero, states);
	if (result)
		return result;
	for (int cpu = 0; cpu < cpus; cpu++)
		cpu_cost_add(cost, &states[cpu].cost);
	return 0;
}

int hook_slow_ring(const struct hook *hook)
{
	return bpf_map__fd(((const struct slow_bpf *)hook->object)->maps.slow_records);
}

uint64_t hook_slow_suppressed(const struct hook *hook)
{
	return __atomic_load_n(&((const struct slow_bpf *)hook->object)->bss->suppressed,
			       __ATOMIC_RELAXED);
}
