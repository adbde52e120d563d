/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The operations that applications have under way: reads, writes and fsyncs. A system call is keyed
 * by its task's address, and a request of libaio or io_uring by its own.
 */
#pragma once

#include <linux/types.h>

#include "path_names.h"
#include "store.h"

/* 65,536 ways in 7.5 MiB. Sets begin to fill at about 10,000 operations at once. */
#define OPERATION_SET_BITS 13
#define SYSCALL_COUNT 512

enum operation_kind {
	KIND_NONE,
	KIND_READ,
	KIND_WRITE,
	KIND_FSYNC,
	KIND_OTHER,  /* another call that has a file, such as fallocate() */
	KIND_SLEEP,  /* a task that was found asleep, in a call that is not timed or in a fault */
	KIND_WORKER, /* not an operation: its task submits or runs the request `target` */
	KIND_QUEUE,  /* nor this: a queue of the NVMe/TCP target, whose worker is wanted or runs */
	KIND_THREAD, /* nor this: a kernel thread, which last submitted the bio `target` */
};

enum operation_interface {
	INTERFACE_SYSCALL,
	INTERFACE_LIBAIO,
	INTERFACE_IO_URING,
	INTERFACE_NVME_TCP, /* a command to this node's target, keyed by its nvmet_req */
	INTERFACE_COUNT,
};

struct syscall_info {
	__u8 kind;	    /* KIND_WORKER for one that submits requests */
	__u8 interface;	    /* of those requests */
	__u8 is_file_third; /* otherwise the file is its first argument */
	__u8 unused;
};

/* These differ between processors, so the loader fills them in. */
struct syscall_table {
	struct syscall_info calls[SYSCALL_COUNT];
	__u32 direct_flag; /* O_DIRECT */
};

enum operation_flag {
	OPERATION_BEGAN_EARLIER = 1 << 0, /* than `start_ns`, when it was found */
	OPERATION_ON_WORKER = 1 << 1,	  /* it was handed to a worker thread */
	OPERATION_LOST_SLEEP = 1 << 2,	  /* a long sleep of it was not reported */
	OPERATION_IS_RUNNING = 1 << 3,	  /* with KIND_QUEUE: its worker has started */
};

/* The time that an operation's task spends off the CPU. Times are CLOCK_MONOTONIC. */
struct off_cpu {
	__u64 task;	/* 0 while none is switched out */
	__u64 since_ns; /* of this absence */
	__u64 woken_ns; /* 0 while it sleeps */
	__u64 total_ns;
	__u64 brief_runnable_ns;    /* waits for a CPU that were too short to report one by one */
	struct process_name holder; /* of the inode's lock, or else who woke it */
	__u32 is_holder_certain;
};

struct operation_slot {
	__u64 start_ns; /* 0 for a linked request whose turn has not come, and for a queue that is
			   not wanted */
	__u64 task;	/* that began it */
	__u64 target;	/* a system call's file; with KIND_WORKER, a request */
	__u32 pid, tid;
	__u32 device; /* of a system call's file, or a thread's bio */
	union {
		__u32 fd;
		__u32 from_device; /* of a thread's bio */
	};
	__u16 syscall;
	__u8 kind, interface;
	__u32 flags;
	struct off_cpu off_cpu;
};

struct operation_set {
	__u64 keys[SET_WAYS];
	struct operation_slot slots[SET_WAYS];
};
