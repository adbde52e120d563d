/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Fields of libaio and io_uring. A request of either begins with a pointer to its file. */
#pragma once

#include "vmlinux.h"

/* These are part of io_uring's interface. A request's low flags are those of its SQE. */
#define IOSQE_IO_DRAIN (1U << 1)
#define IOSQE_CQE_SKIP_SUCCESS (1U << 6)
#define IORING_OP_READV 1
#define IORING_OP_WRITEV 2
#define IORING_OP_FSYNC 3
#define IORING_OP_READ_FIXED 4
#define IORING_OP_WRITE_FIXED 5
#define IORING_OP_READ 22
#define IORING_OP_WRITE 23
#define IORING_OP_READV_FIXED 60
#define IORING_OP_WRITEV_FIXED 61

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct fsync_iocb {
	struct work_struct work;
};

struct iomap_dio {
	struct kiocb *iocb;
	struct {
		struct work_struct work;
	} aio;
};

/* From 6.0, where io_uring's tracepoints also begin with the request. */
struct io_cmd_data {
	struct file *file;
};

struct io_submit_link {
	struct io_kiocb *head;
};

struct io_submit_state {
	struct io_submit_link link;
};

struct io_ring_ctx {
	struct io_submit_state submit_state;
};

struct io_cqe {
	__s32 res;
};

struct io_wq_work {
	int cancel_seq;
};

struct io_kiocb {
	__u8 opcode;
	unsigned int flags;
	struct io_cqe cqe;
	struct io_ring_ctx *ctx;
	struct io_kiocb *link;
	struct io_wq_work work;
};

struct io_worker {
	struct io_wq_work *cur_work;
};

#pragma clang attribute pop
