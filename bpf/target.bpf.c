// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* The `target` stage: a command inside the kernel's NVMe target, from parsed to answered. */
#include "detail.bpf.h"
#include "modules.h"
#include "spares.bpf.h"

#define COMMAND_SET_BITS 14
#define MAX_CONTROLLERS 4096

struct command_set {
	__u64 requests[SET_WAYS];
	__u64 start_ns[SET_WAYS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE); /* for the alignment */
	__uint(max_entries, 1 << COMMAND_SET_BITS);
	__type(key, __u32);
	__type(value, struct command_set);
} commands SEC(".maps");

/* The hashes of a controller's two names, so that the names are read once per connection. */
struct peers {
	__u64 subsystem;
	__u64 host;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_CONTROLLERS);
	__type(key, __u64);
	__type(value, struct peers);
} controllers SEC(".maps");

static __always_inline struct command_set *find_command_set(__u64 address)
{
	__u32 key = set_index(address, COMMAND_SET_BITS);

	return bpf_map_lookup_elem(&commands, &key);
}

__noinline __u64 hash_nqn(__u64 text_address)
{
	struct nqn nqn = { 0 };
	__u64 hash = 1;

	bpf_probe_read_kernel_str(&nqn, sizeof(nqn), (const void *)text_address);
	for (unsigned int i = 0; i < sizeof(nqn.words) / sizeof(*nqn.words); i++) {
		hash = (hash ^ nqn.words[i]) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 29;
	}
	return hash;
}

static __always_inline struct peers peers_of(const struct nvmet_ctrl *controller)
{
	__u64 address = (__u64)controller;
	struct peers *known = bpf_map_lookup_elem(&controllers, &address), peers;

	if (known) {
		barrier_var(known); /* or clang does arithmetic on it before the check */
		return *known;
	}
	peers.subsystem = hash_nqn((__u64)BPF_CORE_READ(controller, subsys, subsysnqn));
	peers.host = hash_nqn(address + bpf_core_field_offset(controller->hostnqn));
	bpf_map_update_elem(&controllers, &address, &peers, BPF_ANY);
	return peers;
}

static __always_inline enum op op_of_opcode(__u8 opcode)
{
	switch (opcode) {
	case OPCODE_READ:
		return OP_READ;
	case OPCODE_WRITE:
	case OPCODE_ZONE_APPEND:
		return OP_WRITE;
	case OPCODE_FLUSH:
		return OP_FLUSH;
	case OPCODE_DATASET_MANAGEMENT:
		return OP_DISCARD;
	default:
		return OP_OTHER;
	}
}

static __always_inline void record_command(const struct nvmet_req *request, __u64 start_ns,
					   __u64 now)
{
	const struct nvmet_ctrl *controller = request->sq->ctrl;
	struct peers peers = peers_of((const struct nvmet_ctrl *)address_of(controller));
	const struct name_sources names = {
		.subsystem_nqn = address_of(controller->subsys->subsysnqn),
		.host_nqn = address_of(controller) + bpf_core_field_offset(controller->hostnqn),
	};
	const struct nvmet_ns *namespace = request->ns;
	const struct block_device *device = namespace ? namespace->bdev : NULL;
	enum op op = op_of_opcode(request->cmd->common.opcode);
	/* The transfer of any other command is its parameters, not data. */
	__u32 bytes = op <= OP_WRITE ? (__u32)request->transfer_len : 0, row;
	struct detail_key key = {
		.diskseq = device ? (__u32)device->bd_disk->diskseq : 0,
		.stage = STAGE_TARGET,
		.op = op,
		.size_class = is_on(FEATURE_BY_SIZE) ? size_class_of(bytes) : 0,
		/* Numbered as on the initiator. */
		.queue = (__s16)(is_on(FEATURE_BY_QUEUE) ? request->sq->qid - 1 : ANY_QUEUE),
		.shard = is_on(FEATURE_BY_QUEUE) ? 0 : this_shard(),
		.code = namespace ? namespace->nsid : 0,
		.owner = is_on(FEATURE_BY_INITIATOR) ? peers.host : 0,
		.subject = peers.subsystem,
	};
	struct live_histogram *histogram;

	row = find_named_detail(&key, &names);
	histogram = detail_histogram(row == NO_DETAIL ? FIRST_TARGET_OVERFLOW + op : row);
	if (histogram && record_span(histogram, start_ns, now, bytes) && request->cqe->status >> 1)
		add(&histogram->errors, 1);
}

static __always_inline bool is_io(const struct nvmet_req *request)
{
	return request->sq->qid && request->cmd->common.opcode != OPCODE_FABRICS;
}

TRACEPOINT_PROGRAM(nvmet_req_complete, command_answered, struct nvmet_req *request)
{
	__u64 now = bpf_ktime_get_ns(), address = address_of(request), way, start_ns;
	struct command_set *set = find_command_set(address);

	if (!request)
		return 0;
	/* Every connection begins with a fabrics command, and may reuse another's address. */
	if (request->cmd->common.opcode == OPCODE_FABRICS) {
		__u64 controller = (__u64)BPF_CORE_READ(request, sq, ctrl);

		bpf_map_delete_elem(&controllers, &controller);
	}
	if (!set || !is_io(request))
		return 0;
	way = set_find(set->requests, address);
	if (way >= SET_WAYS) {
		/* It began before the trace, found its set full, or was rejected while being
		 * parsed. */
		count_lost(LOST_NO_START, 1);
		return 0;
	}
	start_ns = set->start_ns[way];
	set_release(&set->requests[way]);
	record_command(request, start_ns, now);
	return 0;
}

TRACEPOINT_PROGRAM(nvmet_req_init, command_parsed, struct nvmet_req *request)
{
	__u64 address = address_of(request), way;
	struct command_set *set = find_command_set(address);

	if (!request || !set || !is_io(request))
		return 0;
	way = claim_start(set->requests, address);
	if (way < SET_WAYS)
		set->start_ns[way] = bpf_ktime_get_ns();
	return 0;
}
