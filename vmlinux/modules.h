/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Fields of nvme_core, nvmet and md. Relocating them reads modules' BTF, which is slow and needs
 * CAP_SYS_ADMIN, so only optional objects include this. Newer verifiers also insist on a NULL check
 * of the arguments of a module's tracepoint.
 */
#pragma once

#include "vmlinux.h"

#define NVMF_NQN_SIZE 223
#define NVMF_NQN_FIELD_LEN 256
#define NVMF_TRTYPE_TCP 3

enum nvme_opcode {
	OPCODE_FLUSH = 0x00,
	OPCODE_WRITE = 0x01,
	OPCODE_READ = 0x02,
	OPCODE_DATASET_MANAGEMENT = 0x09,
	OPCODE_ZONE_APPEND = 0x7d,
	OPCODE_FABRICS = 0x7f,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

enum nvme_ctrl_state {
	NVME_CTRL_LIVE,
	NVME_CTRL_RESETTING,
};

struct nvmf_host {
	char nqn[NVMF_NQN_SIZE];
};

struct nvmf_ctrl_options {
	char *subsysnqn;
	struct nvmf_host *host;
};

struct nvme_ctrl {
	enum nvme_ctrl_state state;
	int instance;
	struct device ctrl_device;
	__u16 cntlid;
	__u32 queue_count;
	struct nvmf_ctrl_options *opts; /* NULL for PCIe */
};

struct bio_list {
	struct bio *head;
};

struct nvme_ns_head {
	struct gendisk *disk;
	struct bio_list requeue_list;
};

/* Directly after its struct request. */
struct nvme_request {
	__u8 retries;
	__u16 status;
	struct nvme_ctrl *ctrl;
};

struct nvme_sgl_desc {
	__u32 length;
	__u8 type;
};

union nvme_data_ptr {
	struct nvme_sgl_desc sgl;
};

struct nvme_common_command {
	__u8 opcode;
	__u16 command_id;
	__u32 nsid;
	union nvme_data_ptr dptr;
};

struct nvme_rw_command {
	__u64 slba;
};

struct nvme_command {
	struct nvme_common_command common;
	struct nvme_rw_command rw;
};

struct nvme_completion {
	__u16 status; /* little-endian, above the phase bit */
};

struct config_item {
	struct list_head ci_entry;
};

struct config_group {
	struct config_item cg_item;
	struct list_head cg_children;
};

struct configfs_dirent {
	void *s_element;
};

struct nvmet_subsys {
	struct list_head ctrls;
	__u16 max_qid;
	char *subsysnqn;
	struct config_group group;
};

struct nvmet_fabrics_ops {
	unsigned int type;
};

struct nvmet_ctrl {
	struct nvmet_subsys *subsys;
	struct nvmet_sq **sqs;
	__u16 cntlid;
	struct list_head subsys_entry;
	const struct nvmet_fabrics_ops *ops;
	char hostnqn[NVMF_NQN_FIELD_LEN];
};

struct nvmet_sq {
	struct nvmet_ctrl *ctrl;
	__u16 qid;
	bool sqhd_disabled;
};

struct nvmet_ns {
	struct block_device *bdev; /* NULL if a file backs it */
	struct file *file;
	__u32 nsid;
};

struct nvmet_req {
	struct nvme_command *cmd;
	struct nvme_completion *cqe;
	struct nvmet_sq *sq;
	struct nvmet_ns *ns;
	struct scatterlist *sg; /* NULL again once its answer is sent */
	struct {
		struct work_struct work;
	} f;
	unsigned long transfer_len;
	const struct nvmet_fabrics_ops *ops;
};

struct mddev {
	struct gendisk *gendisk;
	int level;
	int layout;
	int raid_disks;
};

struct r1bio {
	struct mddev *mddev;
	struct bio *master_bio;
	struct bio *bios[0];
};

struct r10dev {
	struct bio *bio;
	struct bio *repl_bio;
};

struct r10bio {
	struct mddev *mddev;
	struct bio *master_bio;
	struct r10dev devs[0];
};

/* From 6.6. */
struct md_io_clone {
	struct mddev *mddev;
	struct bio *orig_bio;
	struct bio bio_clone;
};

#pragma clang attribute pop
