/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Fields of nvme_core, nvmet and md. Relocating them reads modules' BTF, which is slow and needs
 * CAP_SYS_ADMIN, so only optional objects include this. Newer verifiers also insist on a NULL check
 * of the arguments of a module's tracepoint.
 */
#pragma once

#include "vmlinux.h"

#define NVMF_NQN_FIELD_LEN 256

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

enum nvme_ctrl_state {
	NVME_CTRL_LIVE,
	NVME_CTRL_RESETTING,
};

struct nvme_ctrl {
	enum nvme_ctrl_state state;
	int instance;
};

/* Directly after its struct request. */
struct nvme_request {
	__u8 retries;
	__u16 status;
	struct nvme_ctrl *ctrl;
};

struct nvme_common_command {
	__u8 opcode;
};

struct nvme_command {
	struct nvme_common_command common;
};

struct nvme_completion {
	__u16 status; /* little-endian, above the phase bit */
};

struct nvmet_subsys {
	char *subsysnqn;
};

struct nvmet_ctrl {
	struct nvmet_subsys *subsys;
	char hostnqn[NVMF_NQN_FIELD_LEN];
};

struct nvmet_sq {
	struct nvmet_ctrl *ctrl;
	__u16 qid;
};

struct nvmet_ns {
	struct block_device *bdev; /* NULL if a file backs it */
	__u32 nsid;
};

struct nvmet_req {
	struct nvme_command *cmd;
	struct nvme_completion *cqe;
	struct nvmet_sq *sq;
	struct nvmet_ns *ns;
	unsigned long transfer_len;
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
