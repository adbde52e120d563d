// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/*
 * The `submit` stage: time inside one NVMe transport's queue_rq and queue_rqs. The loader names the
 * functions. Both matter: from 6.12 even a single synchronous read takes the batched one.
 */
#include "submit.bpf.h"
#include "detail.bpf.h"
#include "spares.bpf.h"

static __always_inline int enter_call(void)
{
	__u64 task = bpf_get_current_task();
	struct call_set *set = find_call_set(task);
	__u64 way = set ? set_find_or_claim(set->tasks, task) : SET_WAYS;

	/* If the set is full, the call's commands are counted as lost when they are issued. */
	if (set && way < SET_WAYS) {
		set->calls[way] = (struct call){ 0 };
		set->calls[way].start_ns = bpf_ktime_get_ns();
	}
	return 0;
}

/* Not inlined, and global, so that the verifier checks it once instead of once per group. */
__noinline int record_group(__u64 disk_word, const struct call_group *group, __u64 share_ns,
			    __u64 extra_ns)
{
	const struct page_extent *pages = disk_pages((union disk_entry){ .word = disk_word });
	struct live_histogram *histogram = NULL;

	if (!group)
		return 0;
	if (group->page & CALL_PAGE_IS_DETAIL)
		histogram = detail_histogram(group->page & ~CALL_PAGE_IS_DETAIL);
	else if (pages)
		histogram = (struct live_histogram *)find_page(pages, group->page);
	if (!histogram) {
		count_lost(LOST_NO_SUBMIT, group->commands);
		return 0;
	}
	add_to_bucket(histogram, share_ns, group->commands);
	add(&histogram->sum_ns, share_ns * group->commands + extra_ns);
	add(&histogram->bytes, group->bytes);
	return 0;
}

static __always_inline void share_time(const struct call *call, __u64 end_ns)
{
	union disk_entry disk = { .word = call->disk };
	__u64 commands = call->commands, span_ns = end_ns - call->start_ns;

	if (!commands)
		return;
	if (end_ns < call->start_ns) {
		count_lost(LOST_NEGATIVE_SPAN, commands);
		return;
	}
	/* The disk's pages may have been replaced while the call slept. */
	if (find_disk(disk.diskseq).word != disk.word) {
		count_lost(LOST_NO_SUBMIT, commands);
		return;
	}
	/* The first group takes the remainder, so that the sums add up to the time spent. */
	for (int i = 0; i < CALL_GROUPS && call->groups[i].commands; i++)
		record_group(disk.word, &call->groups[i], span_ns / commands,
			     i ? 0 : span_ns % commands);
}

static __always_inline int leave_call(void)
{
	__u64 now = bpf_ktime_get_ns(), task = bpf_get_current_task();
	struct call_set *set = find_call_set(task);
	__u64 way = set ? set_find(set->tasks, task) : SET_WAYS;

	if (set && way < SET_WAYS) {
		share_time(&set->calls[way], now);
		set_release(&set->tasks[way]);
	}
	return 0;
}

FUNCTION_PROGRAM("fexit", leave_one)
{
	return leave_call();
}

FUNCTION_PROGRAM("fexit", leave_batch)
{
	return leave_call();
}

FUNCTION_PROGRAM("fentry", enter_one)
{
	return enter_call();
}

FUNCTION_PROGRAM("fentry", enter_batch)
{
	return enter_call();
}
