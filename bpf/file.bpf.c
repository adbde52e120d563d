// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* The `file` stage: an application's read, write or fsync, by the disk that holds its file. */
#define FOLLOWS_WORKERS false
#include "operation.bpf.h"

struct name_sources;
static __always_inline void copy_file_names(__u32 row, const struct name_sources *sources);
#define COPY_MORE_NAMES copy_file_names
#include "detail.bpf.h"
#include "selected_disks.bpf.h"

/* Only a row that has had this much gets shards, which would otherwise use up the rows. */
#define BUSY_ROW_BYTES (1 << 28)

static __always_inline void copy_file_names(__u32 row, const struct name_sources *sources)
{
	struct file_names *names = bpf_map_lookup_elem(&file_names, &row);
	struct storage_file file;

	if (!names)
		return;
	if (sources->task)
		read_process_name(&names->process, sources->task);
	if (!sources->file)
		return;
	file = storage_file_of(sources->file);
	names->device = file.device;
	names->is_block_device = file.is_block_device;
	copy_file_path(&names->path, file.file);
}

static __always_inline void count_untimed_operation(void)
{
	count_lost(LOST_UNTIMED, 1);
}

static __always_inline __u64 diskseq_of(const struct storage_file *file)
{
	const struct file *open = (const struct file *)file->file;
	const struct block_device *device;

	if (file->is_block_device)
		device = (const void *)((const char *)BPF_CORE_READ(open, f_mapping, host) -
					bpf_core_field_offset(struct bdev_inode, vfs_inode));
	else
		device = BPF_CORE_READ(open, f_inode, i_sb, s_bdev);
	return BPF_CORE_READ(device, bd_disk, diskseq);
}

static __always_inline __u64 hash_in(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

static __always_inline __u64 hash_of_process(__u64 task)
{
	struct process_name process;
	__u64 words[2];

	read_process_name(&process, task);
	__builtin_memcpy(words, process.name, sizeof(words));
	return hash_in(hash_in(0, words[0]), words[1]);
}

static __always_inline __u64 hash_in_file(__u64 hash, const struct storage_file *file)
{
	const struct file *open = (const struct file *)file->file;
	const struct inode *inode = BPF_CORE_READ(open, f_inode);
	const __u64 generation = BPF_CORE_READ(inode, i_generation);

	return hash_in(hash_in(hash, BPF_CORE_READ(inode, i_ino)), generation << 32 | file->device);
}

/* The row of a process or a file, or NO_DETAIL. Global, so that it is verified once. */
__noinline __u32 find_file_row(const struct detail_key *key, const struct name_sources *names)
{
	const union detail_row *header = detail_row(0), *row;
	struct detail_key own;
	__u32 number, shard;

	if (!key || !names || !header)
		return NO_DETAIL;
	own = *key;
	number = known_detail(&own);
	if (number == NO_DETAIL)
		return header->file_rows[file_rows_index(key)] < MAX_FILE_ROWS
			       ? make_detail(key, names)
			       : NO_DETAIL;
	row = detail_row(number);
	if (!row || row->histogram.bytes < BUSY_ROW_BYTES)
		return number;
	own.shard = this_shard() + 1;
	shard = known_detail(&own);
	if (shard != NO_DETAIL)
		return shard;
	if (header->file_rows[file_rows_index(key)] < MAX_FILE_ROWS)
		make_detail(&own, names);
	return number;
}

/* Without room for the file it keeps the process, and without room for that, the other splits. */
static __always_inline __u32 split_row(struct detail_key key, const struct operation_slot *slot,
				       const struct storage_file *file, __u32 bytes)
{
	const bool knows_task = (is_on(FEATURE_BY_PROCESS) || is_on(FEATURE_BY_CGROUP)) &&
				is_same_task(slot->task, slot->tid);
	struct name_sources names = { 0 };
	__u32 row = NO_DETAIL;

	key.owner = 0;
	if (is_on(FEATURE_BY_SIZE))
		key.size_class = size_class_of(bytes);
	if (is_on(FEATURE_BY_CGROUP) && knows_task) {
		const struct cgroup *group = cgroup_of_task(slot->task);

		key.owner = BPF_CORE_READ(group, kn, id);
		names.cgroup = (__u64)group;
	}
	if (is_on(FEATURE_BY_PROCESS) && knows_task)
		names.task = slot->task;
	if (is_on(FEATURE_BY_FILE) || names.task) {
		const __u64 process = names.task ? hash_of_process(names.task) : 0;
		struct detail_key named = key;

		named.shard = 0;
		named.code = names.task ? ROW_HAS_PROCESS : 0;
		if (is_on(FEATURE_BY_FILE)) {
			struct detail_key with_file = named;

			with_file.code |= ROW_HAS_FILE;
			with_file.subject = hash_in_file(process, file);
			names.file = file->file;
			row = find_file_row(&with_file, &names);
			names.file = 0;
		}
		named.subject = process;
		if (row == NO_DETAIL && names.task)
			row = find_file_row(&named, &names);
	}
	if (row == NO_DETAIL && (is_on(FEATURE_BY_SIZE) || is_on(FEATURE_BY_CGROUP)))
		row = find_named_detail(&key, &names);
	return row;
}

static __always_inline enum op op_of_kind(enum operation_kind kind)
{
	if (kind == KIND_READ || kind == KIND_WRITE)
		return kind == KIND_READ ? OP_READ : OP_WRITE;
	return kind == KIND_FSYNC ? OP_FLUSH : OP_OTHER;
}

/* Global, so that it is verified once. */
__noinline __u32 record_operation(__u64 address, const struct operation_slot *slot, __s64 result)
{
	const __u64 now = bpf_ktime_get_ns();
	struct detail_key key = { .stage = STAGE_FILE, .queue = ANY_QUEUE, .owner = ANY_OWNER };
	struct live_histogram *histogram;
	struct storage_file file;
	__u32 bytes, row;
	__u64 diskseq;

	if (!slot)
		return 0;
	file = file_of_operation(address, slot);
	/* Another thread has closed the file during the call. */
	if (slot->device && slot->device != file.device) {
		count_untimed_operation();
		return 0;
	}
	diskseq = file.device ? diskseq_of(&file) : 0;
	if (!diskseq || !is_selected(diskseq))
		return 0;
	key.diskseq = (__u32)diskseq;
	key.op = op_of_kind(slot->kind);
	key.shard = this_shard();
	bytes = key.op <= OP_WRITE && result > 0 ? (__u32)result : 0;
	row = split_row(key, slot, &file, bytes);
	histogram = row == NO_DETAIL ? series_histogram(&key) : detail_histogram(row);
	if (!histogram)
		return 0;
	/* It was asked not to wait. */
	if (result == -EAGAIN)
		add(&histogram->requeues, 1);
	else if (record_span(histogram, slot->start_ns, now, bytes) && result < 0)
		add(&histogram->errors, 1);
	return 0;
}

static __always_inline void operation_ended(__u64 key, struct operation_slot *slot, __s64 result)
{
	record_operation(key, slot, result);
}
