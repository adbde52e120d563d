/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The kernel fields that bpf/ reads, and no others. libbpf relocates each access against the
 * running kernel's BTF, so order and gaps do not matter. All of them exist from 5.15 on.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

/* Macros in the kernel, and so absent from BTF. None has changed its value since 5.15. */
#define REQ_OP_MASK 0xff
#define BLK_STS_AGAIN 12

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct gendisk {
	char disk_name[32];
	__u64 diskseq;
};

struct request_queue {
	struct gendisk *disk; /* NULL on admin and fabrics-connect queues */
};

struct block_device {
	struct gendisk *bd_disk;
};

struct blk_mq_hw_ctx {
	unsigned int queue_num;
};

struct request {
	struct request_queue *q;
	struct blk_mq_hw_ctx *mq_hctx;
	unsigned int cmd_flags;
	int tag;
	unsigned int __data_len;
	struct block_device *part; /* set only when the kernel accounts the request */
	__u64 start_time_ns;
	unsigned long deadline; /* 0 until the first issue */
};

struct bvec_iter {
	unsigned int bi_size;
};

struct bio {
	struct block_device *bi_bdev;
	unsigned int bi_opf;
	__u8 bi_status;
	struct bvec_iter bi_iter;
	void *bi_private;
};

#pragma clang attribute pop
