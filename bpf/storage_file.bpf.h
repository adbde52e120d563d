/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/* Whether an open file is on a block device, and its path. Nothing here takes a lock. */
#pragma once

#include "path_names.h"
#include "store.bpf.h"

#define MAX_PATH_DEPTH 32

struct storage_file {
	__u64 file;
	__u32 device; /* of its file system, or the block device itself; 0 if it has none */
	__u32 is_block_device;
};

/* `task` must be a pointer whose type the verifier knows. */
static __always_inline __u64 file_of_fd(const struct task_struct *task, __u32 fd)
{
	const struct fdtable *table = task->files->fdt;

	return fd < table->max_fds ? read_word(table->fd + fd) : 0;
}

static __always_inline __u64 file_of_request(__u64 request)
{
	return read_word((const void *)request);
}

static __always_inline bool is_open_file(const struct file *file)
{
	const struct inode *inode = BPF_CORE_READ(file, f_inode);

	return inode && BPF_CORE_READ(file, f_path.dentry, d_inode) == inode;
}

/*
 * The file below one of overlayfs. That is its private data, or from 6.13 what the first field of
 * that data points to.
 */
static __always_inline const struct file *file_below_overlay(const struct file *file)
{
	const void *private = BPF_CORE_READ(file, private_data);
	const struct file *first = (const struct file *)file_of_request((__u64) private);

	return is_open_file(first) ? first : private;
}

/* A file system without a block device of its own has the major number 0. */
static __always_inline struct storage_file storage_file_of(__u64 address)
{
	const struct file *file = (const struct file *)address;
	const struct inode *inode = BPF_CORE_READ(file, f_inode);
	__u32 type = BPF_CORE_READ(inode, i_mode) & S_IFMT, device;
	const struct super_block *system;

	if (type == S_IFBLK)
		return (struct storage_file){ address, BPF_CORE_READ(inode, i_rdev), true };
	if (type != S_IFREG && type != S_IFDIR)
		return (struct storage_file){ 0 };
	system = BPF_CORE_READ(inode, i_sb);
	device = BPF_CORE_READ(system, s_dev);
	if (type == S_IFREG && !(device >> MINORBITS) &&
	    BPF_CORE_READ(system, s_magic) == OVERLAYFS_SUPER_MAGIC) {
		file = file_below_overlay(file);
		device = BPF_CORE_READ(file, f_inode, i_sb, s_dev);
	}
	return (struct storage_file){ (__u64)file, device >> MINORBITS ? device : 0, false };
}

/* From the root of its file system. Global, so that it is verified once. */
__noinline __u32 copy_file_path(struct path_names *path, __u64 file)
{
	const struct dentry *entry = BPF_CORE_READ((const struct file *)file, f_path.dentry);

	if (!path)
		return 0;
	path->is_whole = false;
	path->bytes = 0;
	for (__u32 depth = 0; depth < MAX_PATH_DEPTH; depth++) {
		const struct dentry *parent = BPF_CORE_READ(entry, d_parent);
		/* Read from memory each time, so that the verifier sees one state for all lengths.
		 */
		__u64 used = *(volatile __u32 *)&path->bytes;
		long size;

		if (parent == entry) {
			path->is_whole = true;
			return 0;
		}
		if (used > sizeof(path->text) - NAME_BYTES)
			return 0;
		size = bpf_probe_read_kernel_str(path->text + used, NAME_BYTES,
						 BPF_CORE_READ(entry, d_name.name));
		if (size <= 0)
			return 0;
		path->bytes = (__u32)(used + (__u64)size);
		entry = parent;
	}
	return 0;
}
