/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * What the programs of `why` report. Each layer sends a record only when its own part was long, and
 * it ends before the operation that waits for it. User space joins them (user/model/explain.h).
 * Times are CLOCK_MONOTONIC, and devices are the kernel's own numbers.
 */
#pragma once

#include <linux/types.h>

#include "operation.h"
#include "tcp.h"

/* User space empties the ring ten times a second. It holds all that the limits below let in. */
#define WHY_RING_BYTES (1 << 22)
#define MAX_WATCHED_PIDS 64
#define MAX_WATCHED_DEVICES 16384
#define STACK_FRAMES 32

struct why_settings {
	__u64 over_ns;
	__u64 floor_ns; /* a layer reports what took longer than this */
	__u64 tick_ns;	/* a jiffy */
	__u64 cgroup;	/* 0 for any */
	__u32 has_chosen_devices;
	__u32 pid_count;
	__u32 pids[MAX_WATCHED_PIDS];
};

enum record_type {
	RECORD_OPERATION,
	RECORD_SLEEP,
	RECORD_BIO,
	RECORD_SENT_COMMAND,
};

/* What both hosts know of an NVMe/TCP command. */
struct command_identity {
	__u64 block; /* the first of a read or write */
	/* It lies between these counts of the bytes from the initiator. The target gives one count.
	 */
	__u64 stream_from, stream_to;
	__u32 namespace_id;
	__u16 controller_id, queue, id;
	__u16 port; /* the initiator's */
	__u32 opcode;
};

/* The rest of an operation with INTERFACE_NVME_TCP, which starts when it reaches the socket. */
struct received_command {
	struct command_identity identity;
	__u64 queue_key;       /* of its worker's sleeps */
	__u64 parsed_ns;       /* it was read from the socket */
	__u64 completed_ns;    /* by the backing device; 0 until then */
	__u64 worker_due_ns;   /* since when its worker has waited to start, or 0 */
	__u8 awaits_data;      /* it is a write whose data had not all come with it */
	__u8 is_socket_behind; /* at its end, the socket held data that it could not send yet */
	__u8 has_buffer;       /* so its answer has surely not been sent */
	struct socket_ends ends;
	char subsystem[NQN_BYTES], host[NQN_BYTES];
};

/* The initiator's attempt at a request. The counts are its socket's, during the attempt. */
struct sent_command {
	__u32 type;
	__u16 status;
	__u8 op;
	__u8 is_merged; /* of several bios */
	__u64 start_ns, end_ns;
	__u64 diskseq, sector;
	__u64 vector; /* of its first bio */
	__u32 bytes;
	__u32 round_trips; /* 2 for a write whose data the target has to ask for */
	__u32 retransmits, spurious_retransmits, out_of_order;
	__u32 unacknowledged_ticks, acknowledged_segments;
	__u32 last_rtt_us, rtt_us, min_rtt_us; /* at its end */
	struct command_identity identity;
};

/* 32,768 ways in 2.75 MiB. */
#define SENT_SET_BITS 12

/* The socket's counts at the start. */
struct sent_slot {
	__u64 start_ns, socket;
	__u32 retransmits, spurious_retransmits, out_of_order;
	__u32 unacknowledged_ticks, acknowledged_segments;
	struct command_identity identity;
};

struct sent_set {
	__u64 keys[SET_WAYS];
	struct sent_slot slots[SET_WAYS];
};

/* Where nvmet-tcp keeps things, for programs that do not know its types. All 0 until its first
 * command. */
struct target_layout {
	__u64 work_function;
	__u32 work_in_queue, command_in_queue, request_in_command, file_work_in_request;
	__u64 times_sending;
};

struct operation_record {
	__u32 type;
	__u32 device; /* 0 with KIND_SLEEP */
	__u64 key;
	__u64 start_ns, end_ns;
	__u64 off_cpu_ns, brief_runnable_ns;
	__u64 file; /* the address of its inode: it only tells files apart */
	__u64 cgroup;
	__s64 result;
	struct process_name process; /* no name if the thread has ended */
	__u32 tid;
	__u32 flags;
	__u16 syscall;
	__u8 kind, interface, is_block_device;
	struct path_names path;
	struct received_command command;
};

/* The bio that a kernel thread slept to submit. All 0 for an operation's sleep. */
struct submission {
	__u64 cgroup;
	__u32 device;
	__u32 from_device; /* the array or volume whose own thread this is, or 0 */
	__u64 start_ns;
};

/* A time off the CPU: asleep until `woken_ns`, and then waiting for a CPU. */
struct sleep_record {
	__u32 type;
	__u32 pid;
	__u64 key; /* of its operation, or the address of a kernel thread */
	__u64 file;
	__u64 start_ns, woken_ns, end_ns;
	struct submission submission;
	struct process_name holder;
	__u32 frame_count;
	__u64 frames[STACK_FRAMES];
};

enum bio_flag {
	BIO_IS_SYNC = 1 << 0,
	BIO_IS_METADATA = 1 << 1,
	BIO_IS_IDLE = 1 << 2, /* with BIO_IS_SYNC, the mark of a direct write */
	BIO_FLUSHES = 1 << 3, /* the drive's cache, before or after it */
	BIO_FROM_JBD2 = 1 << 4,
	BIO_THROTTLED_AGAIN = 1 << 5, /* after it was split */
	BIO_BEGAN_EARLIER = 1 << 6,   /* its arrival was not seen; this is its request's time */
	BIO_FROM_THREAD = 1 << 7,     /* its owner is a kernel thread */
};

/* A bio at one device. It is both a slot of the table and, when it has ended, a record. */
struct bio_record {
	__u32 type;
	__u8 op, flags;
	__u16 unused;
	__u64 queued_ns; /* 0 until it arrives at the device */
	__u64 owner;	 /* the key of the operation that submitted it, or 0 */
	__u64 vector;	 /* the address of its pages' list, which its clones and pieces share */
	__u64 sector;
	__u32 device; /* a whole disk */
	__u32 bytes;
	__u32 unfinished_bytes;
	__u32 pid;
	/* The array or device-mapper device that passed it on, and where it was there. */
	__u64 from_sector;
	__u32 from_device;
	/* Another copy of a mirrored write: its address, and once it has ended, its time. */
	__u32 mirror_device;
	__u64 mirror, mirror_ns;
	__u64 throttled_ns; /* when io.max kept it, or 0 */
	__u64 cgroup;
	__u64 issued_ns; /* 0 unless a request ended it */
	__u64 end_ns;
	__u64 diskseq; /* of that request's disk */
};

/* 131,072 ways in 17 MiB. */
#define WHY_BIO_SET_BITS 14

struct why_bio_set {
	__u64 keys[SET_WAYS];
	struct bio_record slots[SET_WAYS];
};

/*
 * A stall makes everything slow, so records are limited, in slices of an eighth of a second. Each
 * kind has several limits, chosen by device or process, so that one stall does not hide another.
 */
#define LIMIT_SLICE_SHIFT 27
#define LIMITS_PER_KIND 16

enum limit_kind {
	LIMIT_OPERATIONS,
	LIMIT_SLEEPS,
	LIMIT_LONG_BIOS, /* over half of the threshold */
	LIMIT_SHORT_BIOS,
	LIMIT_RECEIVED_COMMANDS,
	LIMIT_SENT_COMMANDS,
	LIMIT_THREAD_SLEEPS,
	LIMIT_KIND_COUNT,
};

struct limit {
	__u64 slice_and_count;
	__u64 refused_ns; /* roughly when it last refused a record */
	__u64 padding[6];
};

static inline __u32 limit_index(enum limit_kind kind, __u32 subject)
{
	return kind * LIMITS_PER_KIND + (subject * 0x9e3779b1U >> 28);
}

enum why_count {
	WHY_SUPPRESSED, /* slow operations over the limit */
	WHY_SUPPRESSED_NS,
	WHY_UNTIMED, /* operations that had no room, or that have no start or no end */
	WHY_COUNT_COUNT,
};

/* Who writes to the page cache, by process and device. User space frees the idle ones. */
#define DIRTIER_SET_BITS 10
/* A key has one of these in its top byte, so that a process's threads do not share a counter. */
#define DIRTIER_SHARDS 8
#define DIRTIER_SHARD_SHIFT 56

struct dirtier_slot {
	__u64 bytes;
	__u64 cgroup;
	struct process_name process;
	__u32 device;
};

struct dirtier_set {
	__u64 keys[SET_WAYS];
	struct dirtier_slot slots[SET_WAYS];
};

/* What user space asks of the program `why_answer`. */
enum why_question {
	ASK_SYMBOL,    /* the function at `address` */
	ASK_OPERATION, /* the unfinished operation with the key `address` */
	ASK_FROZEN,    /* the frozen file systems */
};

struct why_request {
	__u64 question;
	__u64 address;
};

#define MAX_FROZEN 64

union why_answer {
	char symbol[128];
	struct operation_record operation;
	struct sent_command sent;
	struct {
		__u32 frozen_count;
		__u32 frozen[MAX_FROZEN];
	};
};
