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
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_NOLOAD 0x400
#define PF_IO_WORKER 0x10
#define PF_WQ_WORKER 0x20
#define PF_KTHREAD 0x200000
#define S_IFMT 0170000
#define S_IFREG 0100000
#define S_IFDIR 0040000
#define S_IFBLK 0060000
#define OVERLAYFS_SUPER_MAGIC 0x794c7630
#define RWSEM_OWNER_FLAGS 0x7
#define RWSEM_READER_OWNED 0x1

/* Its value and its type's name have both changed, so libbpf looks it up. */
enum req_op {
	REQ_OP_ZONE_APPEND
};
enum req_opf {
	REQ_OP_ZONE_APPEND___before_6_0
};

enum req_flag_bits {
	__REQ_SYNC,
	__REQ_META,
	__REQ_IDLE,
	__REQ_FUA,
	__REQ_PREFLUSH,
};

enum cgroup_subsys_id {
	io_cgrp_id
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	__s64 counter;
} atomic64_t;

struct list_head {
	struct list_head *next;
};

struct kobject {
	const char *name;
};

struct device {
	struct kobject kobj;
};

struct work_struct {
	atomic64_t data; /* its lowest bit is set while it waits to be run */
	void *func;
};

struct worker {
	struct work_struct *current_work;
	void *current_func;
};

struct kthread {
	void *data; /* of a workqueue's thread: its struct worker */
};

struct kernfs_node {
	__u64 id;
	void *priv; /* of a sysfs directory: its kobject */
};

struct sb_writers {
	int frozen; /* an unsigned short from 6.6 */
};

struct super_block {
	struct list_head s_list;
	__u32 s_dev;
	unsigned long s_magic;
	struct block_device *s_bdev;
	struct sb_writers s_writers;
};

struct rw_semaphore {
	atomic64_t owner; /* not with PREEMPT_RT */
};

struct inode {
	unsigned short i_mode;
	__u32 i_rdev;
	unsigned long i_ino;
	__u32 i_generation;
	struct super_block *i_sb;
	struct rw_semaphore i_rwsem;
	void *i_private; /* in sysfs: its kernfs_node */
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	struct super_block *d_sb;
	void *d_fsdata;
};

struct path {
	struct dentry *dentry;
};

struct address_space {
	struct inode *host;
};

struct file {
	struct address_space *f_mapping;
	struct path f_path;
	struct inode *f_inode;
	unsigned int f_flags;
	void *private_data;
};

struct fs_struct {
	struct path root;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};

struct task_struct {
	unsigned int __state;
	unsigned int flags;
	unsigned int in_iowait : 1;
	int pid, tgid;
	char comm[16];
	struct task_struct *group_leader;
	void *worker_private; /* from 5.17 */
	struct fs_struct *fs;
	struct files_struct *files;
	struct css_set *cgroups;
	void *bio_list; /* NULL unless it is in submit_bio() */
	unsigned long nvcsw;
	unsigned long nivcsw;
};

/* A system call's number and arguments, on the two processors that are supported. */
struct pt_regs___x86 {
	unsigned long di, dx, orig_ax;
};

struct pt_regs___aarch64 {
	__u64 regs[31], pstate, orig_x0;
	__s32 syscallno;
};

struct thread_info___x86 {
	__u32 status;
};

struct task_struct___x86 {
	struct thread_info___x86 thread_info;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup_root {
	int hierarchy_id; /* 0 for version 2 */
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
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
	struct request_queue *queue;
	void *private_data;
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
	const void *mq_ops;
};

struct block_device {
	__u32 bd_dev;
	struct gendisk *bd_disk;
	struct device bd_device;
};

/* It begins with its block_device. */
struct bdev_inode {
	struct inode vfs_inode;
};

struct blk_mq_tags {
	unsigned int nr_tags;
	struct request **rqs; /* by tag; an entry outlives its request's completion */
	struct request **static_rqs;
};

struct blk_mq_ctx {
	unsigned int cpu;
};

struct blk_mq_hw_ctx {
	struct request_queue *queue;
	struct blk_mq_tags *tags, *sched_tags;
	void *driver_data;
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
	struct bio *bio, *biotail;
	atomic_t ref;		   /* from 5.17; 0 while it is free */
	struct block_device *part; /* set only when the kernel accounts the request */
	__u64 start_time_ns;
	__u64 io_start_time_ns;
	enum mq_rq_state {
		MQ_RQ_IN_FLIGHT
	} state;
	unsigned long deadline; /* jiffies; 0 until the first issue */
	void (*end_io)(void);	/* set during a flush sequence, for passthrough and for a clone */
};

struct bvec_iter {
	__u64 bi_sector;
	unsigned int bi_size;
};

struct bio_issue {
	__u64 value;
};

struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	unsigned int bi_opf;
	__u8 bi_status;
	struct bvec_iter bi_iter;
	void (*bi_end_io)(struct bio *bio);
	void *bi_private;
	struct bio_vec *bi_io_vec;
	struct blkcg_gq *bi_blkg;  /* only with CONFIG_BLK_CGROUP */
	struct bio_issue bi_issue; /* likewise, and only up to 6.17 */
};

#pragma clang attribute pop
