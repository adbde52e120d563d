/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The kernel fields that bpf/ reads, and no others. libbpf relocates each access against the
 * running kernel's BTF, so order and gaps do not matter. All of them exist from 5.15 on.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

/* Macros or anonymous values in the kernel. None has changed since 5.15. */
#define REQ_OP_MASK 0xff
#define REQ_OP_WRITE_ZEROES 9
#define BLK_STS_AGAIN 12
#define MQ_RQ_IDLE 0
#define MINORBITS 20
#define BLOCK_SOFTIRQ 4

/* Its value and its type's name have both changed, so libbpf looks it up. */
enum req_op {
	REQ_OP_ZONE_APPEND
};
enum req_opf {
	REQ_OP_ZONE_APPEND___before_6_0
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct kobject {
	const char *name;
};

struct kernfs_node {
	__u64 id;
	void *priv; /* of a sysfs directory: its kobject */
};

struct inode {
	void *i_private; /* in sysfs: its kernfs_node */
};

struct file {
	struct inode *f_inode;
};

struct fdtable {
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct task_struct {
	struct files_struct *files;
	unsigned long nvcsw;
	unsigned long nivcsw;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
};

struct blkcg {
	struct cgroup_subsys_state css;
};

struct blkcg_gq {
	struct blkcg *blkcg;
};

struct gendisk {
	int major;
	int first_minor;
	char disk_name[32];
	__u64 diskseq;
};

struct blk_queue_stats {
	struct list_head callbacks;
	int accounting; /* from 5.17; see blk_queue_stats___old */
};

struct blk_queue_stats___old {
	bool enable_accounting;
};

struct request_queue {
	struct gendisk *disk; /* NULL on admin and fabrics-connect queues */
	struct blk_queue_stats *stats;
	int mq_freeze_depth;
};

struct block_device {
	struct gendisk *bd_disk;
};

struct blk_mq_tags {
	unsigned int nr_tags;
	struct request **rqs; /* by tag; an entry outlives its request's completion */
};

struct blk_mq_ctx {
	unsigned int cpu;
};

struct blk_mq_hw_ctx {
	struct request_queue *queue;
	struct blk_mq_tags *tags;
	unsigned int queue_num;
	struct kobject kobj;
};

struct request {
	struct request_queue *q;
	struct blk_mq_ctx *mq_ctx; /* the submitter's CPU */
	struct blk_mq_hw_ctx *mq_hctx;
	unsigned int cmd_flags;
	int tag;
	unsigned int timeout; /* jiffies */
	unsigned int __data_len;
	__u64 __sector;
	struct bio *bio;
	struct block_device *part; /* set only when the kernel accounts the request */
	__u64 start_time_ns;
	__u64 io_start_time_ns;
	enum mq_rq_state {
		MQ_RQ_IN_FLIGHT
	} state;
	unsigned long deadline; /* jiffies; 0 until the first issue */
};

struct bvec_iter {
	unsigned int bi_size;
};

struct bio {
	struct block_device *bi_bdev;
	unsigned int bi_opf;
	__u8 bi_status;
	struct bvec_iter bi_iter;
	void (*bi_end_io)(struct bio *bio);
	void *bi_private;
	struct blkcg_gq *bi_blkg; /* only with CONFIG_BLK_CGROUP */
};

#pragma clang attribute pop
