// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * `why` on an NVMe/TCP target. A command is an operation from its arrival in the socket until its
 * answer is handed to the socket. One worker serves a queue, so the queue has a slot of its own for
 * the times when that worker sleeps or waits for a CPU.
 */
#include "tcp_socket.bpf.h"
#include "why_report.bpf.h"

#include <bpf/bpf_tracing.h>

#define COMMAND_SET_BITS 13
#define MAX_QUEUES 32768
#define ARRIVALS 8
#define EIO 5
#define SGL_DATA_IN_COMMAND 0x01

struct command_slot {
	__u64 parsed_ns, completed_ns;
	__u64 stream_offset;
	__u64 socket;
	__u64 awaits_data;
};

struct command_set {
	__u64 keys[SET_WAYS];
	struct command_slot slots[SET_WAYS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << COMMAND_SET_BITS);
	__type(key, __u32);
	__type(value, struct command_set);
} target_commands SEC(".maps");

/* When the socket had received so many bytes. */
struct arrivals {
	struct {
		__u64 bytes, ns;
	} items[ARRIVALS];
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_QUEUES);
	__type(key, __u64);
	__type(value, struct arrivals);
} queue_arrivals SEC(".maps");

union why_answer answer;

struct command_place {
	__u64 *key; /* NULL if there is no such command */
	struct command_slot *slot;
};

static __always_inline struct command_place place_command(__u64 request, bool may_claim)
{
	__u32 index = set_index(request, COMMAND_SET_BITS);
	struct command_set *set = bpf_map_lookup_elem(&target_commands, &index);
	__u64 way;

	if (!set)
		return (struct command_place){ 0 };
	way = set_way(set->keys, request, may_claim);
	if (way >= SET_WAYS)
		return (struct command_place){ 0 };
	return (struct command_place){ &set->keys[way], &set->slots[way] };
}

static __always_inline const struct nvmet_tcp_queue *queue_of(const struct nvmet_req *request)
{
	return (const void *)BPF_CORE_READ(request, sq) -
	       bpf_core_field_offset(struct nvmet_tcp_queue, nvme_sq);
}

static __always_inline __u64 queue_of_work(const struct work_struct *work)
{
	return address_of(work) - bpf_core_field_offset(struct nvmet_tcp_queue, io_work);
}

/* How much of the stream has been read. A segment that arrives meanwhile changes two counts. */
static __always_inline __u64 read_bytes_of(const struct sock *sk)
{
	__u64 received = TCP(sk, bytes_received), read = 0;

	for (int i = 0; i < 3; i++) {
		const __u64 before = received;

		read = received - unread_bytes_of(sk);
		received = TCP(sk, bytes_received);
		if (received == before)
			break;
	}
	return read;
}

/* It takes an entry whose bytes have been read, or else the last. That only understates a wait. */
__noinline __u32 note_arrival(__u64 queue, __u64 received, __u64 read, __u64 now)
{
	static const struct arrivals none;
	struct arrivals *arrivals = bpf_map_lookup_elem(&queue_arrivals, &queue);

	if (!arrivals) {
		bpf_map_update_elem(&queue_arrivals, &queue, &none, BPF_NOEXIST);
		arrivals = bpf_map_lookup_elem(&queue_arrivals, &queue);
	}
	if (!arrivals)
		return 0;
#pragma unroll
	for (int i = 0; i < ARRIVALS; i++) {
		if (arrivals->items[i].bytes > read && i + 1 < ARRIVALS)
			continue;
		arrivals->items[i].ns = now;
		arrivals->items[i].bytes = received;
		break;
	}
	return 0;
}

/* When the socket had received that many bytes, or later. */
__noinline __u64 arrival_ns_of(__u64 queue, __u64 bytes, __u64 now)
{
	const struct arrivals *arrivals = bpf_map_lookup_elem(&queue_arrivals, &queue);
	__u64 first_ns = now;

	for (int i = 0; i < ARRIVALS && arrivals; i++)
		if (arrivals->items[i].bytes >= bytes && arrivals->items[i].ns < first_ns)
			first_ns = arrivals->items[i].ns;
	return first_ns;
}

static __always_inline struct operation_slot *claim_queue(__u64 queue)
{
	struct operation_slot *slot = place_operation(queue, true).slot;

	if (slot && slot->kind != KIND_QUEUE)
		*slot = (struct operation_slot){ .kind = KIND_QUEUE,
						 .interface = INTERFACE_NVME_TCP,
						 .flags = OPERATION_ON_WORKER };
	return slot;
}

static __always_inline void want_worker(__u64 queue, __u64 now)
{
	struct operation_slot *slot = claim_queue(queue);

	if (slot && !slot->start_ns)
		slot->start_ns = now;
}

SEC("fentry/nvmet_tcp_data_ready")
int BPF_PROG(data_arrived, struct sock *typed)
{
	const struct sock *sk = (const struct sock *)address_of(typed);
	const __u64 queue = (__u64)BPF_CORE_READ(sk, sk_user_data), now = bpf_ktime_get_ns();

	if (!queue)
		return 0;
	note_arrival(queue, TCP(sk, bytes_received), read_bytes_of(sk), now);
	want_worker(queue, now);
	return 0;
}

static __always_inline void report_wait_for_cpu(__u64 queue, __u64 since_ns, __u64 now)
{
	struct sleep_record *record = NULL;

	if (is_within_limit(LIMIT_SLEEPS, 0, now))
		record = bpf_ringbuf_reserve(&why_records, sizeof(*record), 0);
	if (!record)
		return;
	__builtin_memset(record, 0, __builtin_offsetof(struct sleep_record, frames));
	record->type = RECORD_SLEEP;
	record->key = queue;
	record->start_ns = record->woken_ns = since_ns;
	record->end_ns = now;
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

SEC("fentry/nvmet_tcp_io_work")
int BPF_PROG(worker_started, struct work_struct *work)
{
	const __u64 queue = queue_of_work(work), now = bpf_ktime_get_ns();
	struct operation_slot *slot = claim_queue(queue);

	if (!slot)
		return 0;
	if (slot->start_ns && unlikely(now > slot->start_ns + settings.floor_ns))
		report_wait_for_cpu(queue, slot->start_ns, now);
	slot->start_ns = 0;
	slot->flags |= OPERATION_IS_RUNNING;
	return 0;
}

SEC("fexit/nvmet_tcp_io_work")
int BPF_PROG(worker_stopped, struct work_struct *work)
{
	const struct operation_place place = find_operation(queue_of_work(work));

	if (!place.key)
		return 0;
	place.slot->flags &= ~OPERATION_IS_RUNNING;
	if (place.slot->start_ns)
		place.slot->start_ns = bpf_ktime_get_ns();
	else
		set_release(place.key);
	return 0;
}

static __always_inline enum operation_kind kind_of_command(__u8 opcode)
{
	if (opcode == OPCODE_READ)
		return KIND_READ;
	if (opcode == OPCODE_WRITE || opcode == OPCODE_ZONE_APPEND)
		return KIND_WRITE;
	return opcode == OPCODE_FLUSH ? KIND_FSYNC : KIND_OTHER;
}

/* Otherwise the target has to wait for a write's data, or to ask for it. */
static __always_inline bool holds_all_data(const struct nvme_command *command,
					   const struct sock *sk)
{
	return BPF_CORE_READ(command, common.dptr.sgl.type) == SGL_DATA_IN_COMMAND &&
	       BPF_CORE_READ(command, common.dptr.sgl.length) <= unread_bytes_of(sk);
}

static __always_inline void publish_layout(const struct nvmet_tcp_queue *queue)
{
	struct target_layout *target = find_target_layout();

	if (!target || target->work_function)
		return;
	target->work_in_queue = bpf_core_field_offset(struct nvmet_tcp_queue, io_work);
	target->command_in_queue = bpf_core_field_offset(struct nvmet_tcp_queue, cmd);
	target->request_in_command = bpf_core_field_offset(struct nvmet_tcp_cmd, req);
	target->file_work_in_request = bpf_core_field_offset(struct nvmet_req, f.work);
	target->work_function = (__u64)BPF_CORE_READ(queue, io_work.func);
}

static __always_inline void begin_command(const struct nvmet_req *request, __u8 opcode,
					  const struct nvmet_tcp_queue *queue)
{
	const struct sock *sk = BPF_CORE_READ(queue, sock, sk);
	const struct nvmet_ns *namespace = BPF_CORE_READ(request, ns);
	const struct command_place place = place_command((__u64)request, true);
	struct operation_slot *slot = place.key ? place_operation((__u64)request, true).slot : NULL;
	struct command_slot *command = place.slot;
	const __u64 now = bpf_ktime_get_ns();

	if (!slot) {
		if (place.key)
			set_release(place.key);
		count_untimed_operation();
		return;
	}
	*slot = (struct operation_slot){ .target = (__u64)BPF_CORE_READ(namespace, file),
					 .device = BPF_CORE_READ(namespace, bdev, bd_dev),
					 .kind = kind_of_command(opcode),
					 .interface = INTERFACE_NVME_TCP,
					 .flags = OPERATION_ON_WORKER };
	*command = (struct command_slot){ .parsed_ns = now, .socket = (__u64)sk };
	command->stream_offset = read_bytes_of(sk);
	command->awaits_data =
		slot->kind == KIND_WRITE && !holds_all_data(BPF_CORE_READ(request, cmd), sk);
	slot->start_ns = arrival_ns_of((__u64)queue, command->stream_offset, now);
}

SEC("tp_btf/nvmet_req_init")
int BPF_PROG(command_parsed, struct nvmet_req *typed)
{
	const struct nvmet_req *request = (const struct nvmet_req *)address_of(typed);
	const struct nvmet_tcp_queue *queue = queue_of(request);
	const __u8 opcode = BPF_CORE_READ(request, cmd, common.opcode);

	if (BPF_CORE_READ(request, ops, type) != NVMF_TRTYPE_TCP)
		return 0;
	publish_layout(queue);
	/* Every connection begins with a fabrics command, and may have another's address. */
	if (opcode == OPCODE_FABRICS)
		bpf_map_delete_elem(&queue_arrivals, &queue);
	else if (BPF_CORE_READ(request, sq, qid))
		begin_command(request, opcode, queue);
	return 0;
}

static __always_inline void identify(struct command_identity *identity,
				     const struct nvmet_req *request,
				     const struct command_slot *slot)
{
	const struct nvme_command *command = BPF_CORE_READ(request, cmd);
	const __u64 socket = slot->socket;

	identity->block = BPF_CORE_READ(command, rw.slba);
	identity->stream_from = identity->stream_to = slot->stream_offset;
	identity->namespace_id = BPF_CORE_READ(command, common.nsid);
	identity->controller_id = BPF_CORE_READ(request, sq, ctrl, cntlid);
	identity->queue = BPF_CORE_READ(request, sq, qid);
	identity->id = BPF_CORE_READ(command, common.command_id);
	identity->port = bpf_ntohs(COMMON(socket, skc_dport));
	identity->opcode = BPF_CORE_READ(command, common.opcode);
}

/* Global, so that it is verified once. */
__noinline __u32 describe_command(struct operation_record *record, __u64 address,
				  const struct command_slot *slot, __u64 now)
{
	const struct nvmet_req *request = (const struct nvmet_req *)address;
	const struct nvmet_ctrl *controller = BPF_CORE_READ(request, sq, ctrl);
	const __u64 queue = (__u64)queue_of(request);
	const struct operation_slot *worker = find_operation(queue).slot;
	struct received_command *command;
	const struct sock *sk;

	if (!record || !slot)
		return 0;
	sk = (const struct sock *)slot->socket;
	command = &record->command;
	record->end_ns = now;
	record->result = slot->completed_ns && BPF_CORE_READ(request, cqe, status) >> 1
				 ? -EIO
				 : (__s64)BPF_CORE_READ(request, transfer_len);
	identify(&command->identity, request, slot);
	command->queue_key = queue;
	command->parsed_ns = slot->parsed_ns;
	command->completed_ns = slot->completed_ns;
	command->worker_due_ns =
		worker && !(worker->flags & OPERATION_IS_RUNNING) ? worker->start_ns : 0;
	command->awaits_data = (__u8)slot->awaits_data;
	/* Less than a segment is held back on purpose, to go with the answer. */
	command->is_socket_behind = unsent_bytes_of(sk) > TCP(sk, mss_cache);
	command->has_buffer = BPF_CORE_READ(request, sg) != NULL;
	read_socket_ends(&command->ends, sk);
	bpf_probe_read_kernel_str(command->subsystem, sizeof(command->subsystem),
				  BPF_CORE_READ(controller, subsys, subsysnqn));
	bpf_core_read_str(command->host, sizeof(command->host), &controller->hostnqn);
	return 0;
}

/* Global, so that it is verified once. */
__noinline __u32 report_command(__u64 key, const struct operation_slot *slot,
				const struct command_slot *command, __u64 now)
{
	const __u32 controller = BPF_CORE_READ((const struct nvmet_req *)key, sq, ctrl, cntlid);
	struct operation_record *record = NULL;
	struct storage_file file = { 0 };

	if (!slot || !is_wanted(key, slot, &file))
		return 0;
	if (is_within_limit(LIMIT_RECEIVED_COMMANDS, controller + file.device, now))
		record = bpf_ringbuf_reserve(&why_records, sizeof(*record), 0);
	if (!record) {
		count_why(WHY_SUPPRESSED, 1);
		count_why(WHY_SUPPRESSED_NS, now - slot->start_ns);
		return 0;
	}
	describe_operation(record, key, slot, &file);
	describe_command(record, key, command, now);
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

static __always_inline void end_command(struct command_place command, __u64 key, __u64 now)
{
	const struct operation_place place = find_operation(key);

	if (place.key && unlikely(now > place.slot->start_ns + settings.over_ns))
		report_command(key, place.slot, command.slot, now);
	if (place.key)
		set_release(place.key);
	set_release(command.key);
}

SEC("tp_btf/nvmet_req_complete")
int BPF_PROG(command_completed, struct nvmet_req *typed)
{
	const struct nvmet_req *request = (const struct nvmet_req *)address_of(typed);
	const struct command_place command = place_command((__u64)request, false);
	const struct target_layout *target = find_target_layout();
	const __u64 now = bpf_ktime_get_ns();

	if (!command.key || !target)
		return 0;
	command.slot->completed_ns = now;
	/* Without flow control, a read's data is its whole answer, and nothing marks its end. */
	if (target->times_sending && !BPF_CORE_READ(request, sq, sqhd_disabled))
		want_worker((__u64)queue_of(request), now);
	else
		end_command(command, (__u64)request, now);
	return 0;
}

/* It follows a read's data. The functions that send are inlined in some kernels. */
SEC("fentry/nvmet_setup_response_pdu")
int BPF_PROG(command_answered, struct nvmet_tcp_cmd *whole)
{
	const __u64 request = address_of(whole) + bpf_core_field_offset(struct nvmet_tcp_cmd, req);
	const struct command_place command = place_command(request, false);
	struct target_layout *target = find_target_layout();

	if (target && !target->times_sending)
		target->times_sending = true;
	if (command.key)
		end_command(command, request, bpf_ktime_get_ns());
	return 0;
}

/* For a command that has not ended. One whose connection has closed will never be answered. */
SEC("raw_tp")
int answer_received_command(struct why_request *request)
{
	const __u64 key = request->address;
	const struct nvmet_tcp_queue *queue = queue_of((const struct nvmet_req *)key);
	const struct command_place command = place_command(key, false);
	const struct operation_place place = find_operation(key);
	struct storage_file file = { 0 };

	if (!command.key || !place.key)
		return false;
	if ((__u64)socket_of_queue(queue, BPF_CORE_READ(queue, sock)) != command.slot->socket &&
	    (command.slot->completed_ns || command.slot->awaits_data)) {
		set_release(place.key);
		set_release(command.key);
		return false;
	}
	if (!is_wanted(key, place.slot, &file))
		return false;
	describe_operation(&answer.operation, key, place.slot, &file);
	describe_command(&answer.operation, key, command.slot, bpf_ktime_get_ns());
	return true;
}
