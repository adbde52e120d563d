// SPDX-License-Identifier: MIT
#include "model/sleep_sites.h"

#include <string.h>

#include "util/array_size.h"
#include "util/text.h"

/*
 * Patterns are parts of names, between spaces. Each has several, because inlining varies, and
 * compilers add endings such as ".constprop.0". The kernel leaves its own lock functions out of a
 * sleeping task's stack, so a lock is known by a caller that sleeps for nothing else.
 */
struct site_row {
	const char *innermost; /* if set, the task must sleep in one of these */
	const char *anywhere;  /* if set, one of these must be on the stack */
	struct sleep_site site;
};

#define LOCKS "rwsem_down_ down_read down_write mutex_lock rt_mutex rwbase_"
#define INODE_LOCKERS \
	"xfs_ilock write_iter read_iter ext4_dio_write_checks ext4_fallocate do_truncate ext4_map_blocks ext4_da_map_blocks ext4_da_get_block_prep"
#define MD \
	"md_ raid1 raid5 wait_barrier wait_read_barrier wait_blocked regular_request_wait bitmap_"

/* The first row that matches counts. */
/* clang-format off */
static const struct site_row rows[] = {
	{ "percpu_", "ext4_writepages ext4_do_writepages", { CAUSE_LOCK, "writeback lock", AWAITS_NOTHING, false } },
	{ "percpu_", "copy_process do_exit begin_new_exec cgroup_", { CAUSE_UNEXPLAINED, NULL, AWAITS_NOTHING, false } },
	{ "percpu_rwsem_wait percpu_down_read", NULL, { CAUSE_FROZEN, "frozen file system", AWAITS_NOTHING, false } },
	{ NULL, "balance_dirty_pages", { CAUSE_WRITEBACK, WAIT_DIRTY_THROTTLING, AWAITS_NOTHING, false } },
	{ NULL, "ioc_rqos_throttle", { CAUSE_CGROUP_THROTTLE, "io.cost", AWAITS_NOTHING, false } },
	{ NULL, "iolatency_throttle", { CAUSE_CGROUP_THROTTLE, "io.latency", AWAITS_NOTHING, false } },
	{ NULL, "blkcg_maybe_throttle", { CAUSE_CGROUP_THROTTLE, "I/O debt", AWAITS_NOTHING, false } },
	{ NULL, "wbt_wait", { CAUSE_QUEUE, "writeback throttling", AWAITS_NOTHING, false } },
	{ NULL, "blk_mq_get_tag", { CAUSE_QUEUE, WAIT_TAG, AWAITS_NOTHING, false } },
	{ NULL, "bio_queue_enter blk_queue_enter", { CAUSE_QUEUE, WAIT_FROZEN_QUEUE, AWAITS_NOTHING, false } },

	{ "md_handle_request", NULL, { CAUSE_ARRAY, WAIT_SUSPENDED, AWAITS_NOTHING, false } },
	{ MD, "md_write_start md_super_wait", { CAUSE_ARRAY, "superblock", AWAITS_MEMBERS, false } },
	{ NULL, "bitmap_unplug bitmap_startwrite bitmap_start_write", { CAUSE_ARRAY, "bitmap", AWAITS_MEMBERS, false } },
	{ MD, "wait_barrier wait_read_barrier regular_request_wait", { CAUSE_ARRAY, "barrier", AWAITS_NOTHING, false } },
	{ "md_flush_request", NULL, { CAUSE_ARRAY, "flush", AWAITS_MEMBERS, false } },
	{ "raid5_get_active_stripe", NULL, { CAUSE_ARRAY, "stripe cache", AWAITS_MEMBERS, false } },
	{ MD, "md_handle_request md_submit_bio", { CAUSE_ARRAY, "md", AWAITS_NOTHING, false } },

	{ NULL, "xlog_grant_head_wait jbd2_log_wait_for_space", { CAUSE_JOURNAL, WAIT_LOG_SPACE, AWAITS_NOTHING, false } },
	{ NULL, "xfs_buf_lock", { CAUSE_LOCK, "metadata buffer", AWAITS_BUFFER, false } },
	{ NULL, "inode_dio_wait", { CAUSE_LOCK, "others' direct I/O", AWAITS_NOTHING, false } },
	{ LOCKS " fdget_pos", "fdget_pos", { CAUSE_LOCK, "file position", AWAITS_NOTHING, true } },
	{ LOCKS " lock_mm_and_find_vma", "lock_mm_and_find_vma user_pages", { CAUSE_LOCK, "address space", AWAITS_NOTHING, true } },
	{ LOCKS " " INODE_LOCKERS, INODE_LOCKERS, { CAUSE_LOCK, "inode lock", AWAITS_NOTHING, true } },
	{ LOCKS, NULL, { CAUSE_LOCK, "lock", AWAITS_NOTHING, true } },
	{ NULL, "xlog_wait_on_iclog xlog_force_lsn xlog_cil_force_seq xfs_log_force", { CAUSE_JOURNAL, "log force", AWAITS_LOG, false } },
	{ "xlog_", NULL, { CAUSE_JOURNAL, "log buffers", AWAITS_LOG, false } },
	{ NULL, "jbd2_log_wait_commit jbd2_complete_transaction ext4_fc_commit", { CAUSE_JOURNAL, "commit", AWAITS_LOG, false } },
	{ NULL, "wait_transaction_ add_transaction_credits start_this_handle do_get_write_access jbd2_journal_stop", { CAUSE_JOURNAL, "transaction", AWAITS_LOG, false } },

	{ NULL, "wait_writeback wait_on_page_writeback wait_stable wait_for_stable_page fdatawait", { CAUSE_UNEXPLAINED, "data writeback", AWAITS_WRITE, false } },
	{ NULL, "xfs_buf_iowait wait_on_buffer lock_buffer", { CAUSE_UNEXPLAINED, "metadata I/O", AWAITS_BUFFER, false } },
	{ "folio_wait_bit folio_lock folio_put_wait page_bit lock_page", "filemap_read filemap_get_pages filemap_fault filemap_splice_read", { CAUSE_UNEXPLAINED, "page cache miss", AWAITS_READ, false } },
	{ NULL, "blkdev_issue_flush", { CAUSE_UNEXPLAINED, "cache flush", AWAITS_OWN, false } },
	{ NULL, "iomap_dio direct_IO", { CAUSE_UNEXPLAINED, "direct I/O", AWAITS_OWN, false } },
};
/* clang-format on */

static bool matches(const char *function, const char *patterns)
{
	while (*patterns) {
		const size_t length = strcspn(patterns, " ");

		if (memmem(function, strlen(function), patterns, length))
			return true;
		patterns += length + (patterns[length] == ' ');
	}
	return false;
}

static bool any_matches(const char *const *functions, size_t count, const char *patterns)
{
	for (size_t i = 0; i < count; i++)
		if (matches(functions[i], patterns))
			return true;
	return false;
}

static enum operation_kind kind_of_submission(const char *const *functions, size_t count)
{
	if (any_matches(functions, count, "aio_write io_write"))
		return KIND_WRITE;
	return any_matches(functions, count, "aio_read io_read") ? KIND_READ : KIND_NONE;
}

struct sleep_stack sleep_stack_of(const char *const *functions, size_t count)
{
	struct sleep_stack stack = { .site = { CAUSE_UNEXPLAINED, NULL, AWAITS_OWN, false } };

	while (count && matches(*functions, "schedule")) {
		functions++;
		count--;
	}
	if (!count)
		return stack;
	text_copy_printable(stack.function, sizeof(stack.function), *functions);
	stack.is_in_storage =
		any_matches(functions, count, "xfs_ xlog_ ext4_ jbd2_ iomap_ blkdev_ submit_bio");
	stack.kind = kind_of_submission(functions, count);
	for (const struct site_row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if ((!row->innermost || matches(*functions, row->innermost)) &&
		    (!row->anywhere || any_matches(functions, count, row->anywhere))) {
			stack.site = row->site;
			break;
		}
	}
	return stack;
}
