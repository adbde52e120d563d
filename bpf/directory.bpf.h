/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * For programs that user space runs: from a directory that it has open to the kernel's object. This
 * needs no symbol's address, and takes no lock.
 */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

static __always_inline const struct file *file_of_descriptor(__u64 descriptor)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	struct file **files = BPF_CORE_READ(task, files, fdt, fd), *file = NULL;

	bpf_probe_read_kernel(&file, sizeof(void *), files + descriptor);
	return file;
}

/* A sysfs directory belongs to a kobject, which is part of the device or the queue. */
static __always_inline const void *kobject_of_directory(__u64 descriptor)
{
	const struct file *file = file_of_descriptor(descriptor);
	const struct kernfs_node *node = BPF_CORE_READ(file, f_inode, i_private);

	return BPF_CORE_READ(node, priv);
}

/* For /sys/block/DISK/mq/N. */
static __always_inline const struct blk_mq_hw_ctx *queue_of_directory(__u64 descriptor)
{
	return kobject_of_directory(descriptor) - bpf_core_field_offset(struct blk_mq_hw_ctx, kobj);
}
