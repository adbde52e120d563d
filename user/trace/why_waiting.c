// SPDX-License-Identifier: MIT
/* The operations that have not finished. */
#include <string.h>
#include <unistd.h>

#include "model/explain.h"
#include "sys/access.h"
#include "sys/kernel_clock.h"
#include "trace/why_commands.h"
#include "trace/why_state.h"
#include "util/auto_close.h"

/* The rest are only counted. */
#define BUDGET_NS (500 * NS_PER_MS) /* of CPU time */
#define MAX_EXPLAINED_PER_DEVICE 128
#define MAX_EXPLAINED_PER_PROCESS 32
#define LEAST_HALT_NS (750 * NS_PER_MS)

struct listing {
	struct why_reader *reader;
	struct operation_log *log;
	operation_taker *take;
	void *context;
	GHashTable *explained_by_pid, *explained_by_device;
	GHashTable *tasks; /* by key, the sleep of each operation that a task was seen to be in */
	bool sees_all_tasks;
	uint64_t deadline_ns;
};

static void add_backlog(struct why_reader *reader, const struct disk *disk,
			struct queue_backlog *backlog)
{
	for (uint32_t queue = 0; disk && queue < disk->queues.count; queue++) {
		auto_close int directory = host_open_queue(reader->sources.host, disk, queue);

		if (directory >= 0)
			inspector_add_backlog(reader->inspector, directory, disk->state.diskseq,
					      false, backlog);
	}
}

static uint64_t read_oldest_issue_ns(struct why_reader *reader, const struct stacked_device *drive)
{
	const struct block_stack *stack = &reader->evidence.stack;
	struct queue_backlog backlog = { 0 };
	struct error unused;

	for (size_t i = 0; i < stack->device_count; i++) {
		const struct disk *disk =
			stack->devices[i].whole == drive->number
				? host_find_diskseq(reader->sources.host, stack->devices[i].diskseq)
				: NULL;

		if (!disk || !disk->queues.count)
			continue;
		if (!reader->has_tried_inspector)
			inspector_open(&reader->inspector, &unused);
		reader->has_tried_inspector = true;
		if (reader->inspector)
			add_backlog(reader, disk, &backlog);
	}
	return backlog.oldest_issue_ns;
}

uint64_t why_reader_oldest_issue_ns(void *context, const struct stacked_device *drive)
{
	struct why_reader *reader = context;
	uint64_t *known = g_hash_table_lookup(reader->oldest_issues, drive);

	if (!known) {
		known = g_new(uint64_t, 1);
		*known = read_oldest_issue_ns(reader, drive);
		g_hash_table_insert(reader->oldest_issues, (void *)drive, known);
	}
	return *known;
}

static void report(struct listing *listing, struct operation *operation)
{
	operation_totals_add(&listing->log->waiting, operation);
	if (listing->take)
		listing->take(listing->context, operation);
}

/* Returns whether the count of this PID or device was still under its limit. */
static bool take_turn(GHashTable *counts, uint32_t subject, guint limit)
{
	// NOLINTBEGIN(performance-no-int-to-ptr): GLib's keys and values are pointers
	const guint count =
		GPOINTER_TO_UINT(g_hash_table_lookup(counts, GUINT_TO_POINTER(subject)));

	g_hash_table_insert(counts, GUINT_TO_POINTER(subject), GUINT_TO_POINTER(count + 1));
	// NOLINTEND(performance-no-int-to-ptr)
	return count < limit;
}

static bool may_explain(struct listing *listing, const struct operation_record *record)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) < listing->deadline_ns &&
	       (record->interface == INTERFACE_NVME_TCP ||
		take_turn(listing->explained_by_pid, record->process.pid,
			  MAX_EXPLAINED_PER_PROCESS)) &&
	       take_turn(listing->explained_by_device, record->device, MAX_EXPLAINED_PER_DEVICE);
}

static void count_unexamined(struct listing *listing, const struct operation_record *record)
{
	if (record->kind == KIND_SLEEP)
		return;
	listing->log->waiting.unexamined++;
	listing->log->waiting.unexamined_ns += record->end_ns - record->start_ns;
}

static bool read_operation(const struct why_reader *reader, const struct listed_operation *listed,
			   struct operation_record *record)
{
	if (!listed->is_command)
		return why_kernel_read_operation(reader->kernel, listed, record);
	return received_command_read(reader->sources.hooks[HOOK_WHY_TARGET], listed->key, record) &&
	       record->start_ns == listed->start_ns;
}

static void explain_waiting(struct listing *listing, const struct listed_operation *listed)
{
	const struct sleep *sleep = g_hash_table_lookup(listing->tasks, &listed->key);
	struct why_reader *reader = listing->reader;
	enum examination result = EXAMINATION_UNEXAMINED;
	struct operation_record record;
	struct operation operation;

	if (!read_operation(reader, listed, &record) ||
	    (record.kind == KIND_SLEEP && !is_storage_sleep(&reader->evidence, sleep)))
		return;
	if (may_explain(listing, &record))
		result = why_reader_explain(reader, &record, false, &operation);
	if (result == EXAMINATION_UNEXAMINED)
		count_unexamined(listing, &record);
	if (result != EXAMINATION_EXPLAINED)
		return;
	/* If it has ended meanwhile, what was read of its drive is not true of it. */
	if (read_operation(reader, listed, &record)) {
		/* A slot is left over if the kernel skipped the probe at its operation's end. */
		if (sleep || (listed->is_command && record.command.has_buffer) ||
		    operation_has_unfinished_span(&operation))
			report(listing, &operation);
		else if (listing->sees_all_tasks)
			listing->log->unconfirmed++;
		else
			count_unexamined(listing, &record);
	}
	operation_free(&operation);
}

static int compare_starts(const void *left, const void *right)
{
	const struct listed_operation *a = left, *b = right;

	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void explain_all(struct listing *listing, GArray *operations)
{
	struct evidence *evidence = &listing->reader->evidence;
	struct why_kernel *kernel = listing->reader->kernel;

	why_kernel_list_sleeps(kernel, evidence->unfinished_sleeps);
	why_kernel_list_bios(kernel, kernel_clock_ns() - evidence->floor_ns,
			     evidence->unfinished_bios);
	sent_commands_list(listing->reader->sources.hooks[HOOK_WHY_INITIATOR],
			   kernel_clock_ns() - evidence->floor_ns, evidence->unfinished_commands);
	why_kernel_drain(kernel);
	for (guint i = 0; i < evidence->unfinished_sleeps->len; i++) {
		struct sleep *sleep = &g_array_index(evidence->unfinished_sleeps, struct sleep, i);

		g_hash_table_insert(listing->tasks, &sleep->key, sleep);
	}
	listing->sees_all_tasks = access_sees_all_processes();
	listing->deadline_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + BUDGET_NS;
	g_array_sort(operations, compare_starts);
	for (guint i = 0; i < operations->len; i++)
		explain_waiting(listing, &g_array_index(operations, struct listed_operation, i));
	g_array_set_size(evidence->unfinished_sleeps, 0);
	g_array_set_size(evidence->unfinished_bios, 0);
	g_array_set_size(evidence->unfinished_commands, 0);
}

static bool is_blamed(const struct operation_totals *totals, const struct stacked_device *drive)
{
	for (size_t i = 0; i < totals->lost_time_count; i++)
		if (!strcmp(totals->lost_times[i].wait.device, drive->label))
			return true;
	return false;
}

static void report_by_state(struct listing *listing, struct operation *operation)
{
	operation->unix_ns = clock_ns(CLOCK_REALTIME);
	report(listing, operation);
	operation_free(operation);
}

/* Nothing leads from such a request to the application, if that submitted it and went on. */
static void report_early_requests(struct listing *listing)
{
	struct why_reader *reader = listing->reader;
	const struct why_settings *settings = reader->sources.settings;
	const struct block_stack *stack = &reader->evidence.stack;

	for (size_t i = 0; i < stack->device_count; i++) {
		const struct stacked_device *drive = &stack->devices[i];
		// NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's keys are pointers
		void *number = GUINT_TO_POINTER(drive->number);
		struct operation operation;
		uint64_t issue_ns;

		if (!drive->has_requests || drive->number != drive->whole ||
		    g_hash_table_contains(reader->drained, number) ||
		    is_blamed(&listing->log->waiting, drive) || !drive->is_watched)
			continue;
		issue_ns = why_reader_oldest_issue_ns(reader, drive);
		if (!issue_ns || issue_ns + settings->tick_ns >= reader->evidence.begin_ns) {
			g_hash_table_add(reader->drained, number);
			continue;
		}
		if (kernel_clock_ns() - issue_ns <= settings->over_ns)
			continue;
		explain_early_request(drive, kernel_clock_ns() - issue_ns, &operation);
		report_by_state(listing, &operation);
	}
}

static struct pathless_count count_pathless(struct why_reader *reader,
					    const struct stacked_device *namespace)
{
	const struct disk *disk = host_find_diskseq(reader->sources.host, namespace->diskseq);

	return disk && namespace->peer[0] && namespace->number && namespace->is_watched
		       ? pathless_read(&reader->pathless, reader->sources.host, disk)
		       : (struct pathless_count){ 0 };
}

void why_reader_note_pathless(struct why_reader *reader)
{
	for (size_t i = 0; i < reader->evidence.stack.device_count; i++)
		count_pathless(reader, &reader->evidence.stack.devices[i]);
}

static void report_waits_for_paths(struct listing *listing, uint64_t least_ns)
{
	const struct block_stack *stack = &listing->reader->evidence.stack;

	for (size_t i = 0; i < stack->device_count; i++) {
		const struct pathless_count waiting =
			count_pathless(listing->reader, &stack->devices[i]);
		struct operation operation;

		if (waiting.oldest_ns <= least_ns ||
		    is_blamed(&listing->log->waiting, &stack->devices[i]))
			continue;
		explain_wait_for_path(&stack->devices[i], waiting.oldest_ns, &operation);
		report_by_state(listing, &operation);
	}
}

/* They are no operations until they have been read. */
static void report_unread_commands(struct listing *listing, uint64_t least_ns)
{
	FOR_EACH_TRACKED(controller, listing->reader->sources.tcp) {
		const uint64_t *figures = controller->totals.figures;
		struct operation operation;

		if (controller->totals.side != SIDE_TARGET || !figures[TCP_UNREAD_BYTES] ||
		    figures[TCP_STALL_NS] <= least_ns)
			continue;
		explain_unread_commands(controller, &operation);
		report_by_state(listing, &operation);
	}
}

static void list_halts(const struct why_reader *reader, uint64_t before_ns,
		       struct operation_log *log)
{
	const struct block_stack *stack = &reader->evidence.stack;

	for (guint i = 0; i < reader->evidence.halts->len; i++) {
		const struct halt *halt = &g_array_index(reader->evidence.halts, struct halt, i);
		const struct stacked_device *device = block_stack_find(stack, halt->device);
		char name[CULPRIT_SIZE];

		if (halt->kind == HALT_NO_PATH || halt->until_ns != NOT_YET ||
		    halt->from_ns >= before_ns || !device || !device->is_watched)
			continue;
		/* The suspension is then the cause of the freeze. */
		if (halt->kind == HALT_FROZEN &&
		    evidence_is_halted(&reader->evidence, HALT_SUSPENDED, halt->device))
			continue;
		block_stack_name_mount(stack, halt->device, name, sizeof(name));
		strings_add_unique(halt->kind == HALT_FROZEN ? &log->frozen : &log->suspended,
				   halt->kind == HALT_FROZEN ? name : device->label);
	}
}

void why_reader_read_waiting(struct why_reader *reader, uint64_t least_ns,
			     struct operation_log *log, operation_taker *take, void *context)
{
	const uint64_t now_ns = kernel_clock_ns(), over_ns = reader->sources.settings->over_ns;
	g_autoptr(GArray) operations = g_array_new(false, false, sizeof(struct listed_operation));
	g_autoptr(GHashTable) explained_by_pid = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) explained_by_device = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) tasks = g_hash_table_new(g_int64_hash, g_int64_equal);
	struct listing listing = {
		reader, log, take, context, explained_by_pid, explained_by_device, .tasks = tasks
	};

	log->over_ns = over_ns;
	why_reader_refresh(reader);
	why_kernel_list_operations(reader->kernel, now_ns - MIN(now_ns, MAX(least_ns, over_ns)),
				   operations);
	if (operations->len)
		explain_all(&listing, operations);
	if (!reader->sources.settings->pid_count && !reader->sources.settings->cgroup) {
		report_waits_for_paths(&listing, MAX(least_ns, over_ns));
		report_early_requests(&listing);
		report_unread_commands(&listing, MAX(least_ns, over_ns));
	}
	/* Not one that was seen only once, as a snapshot's brief freeze would be. */
	list_halts(reader, now_ns - MIN(now_ns, LEAST_HALT_NS), log);
	g_hash_table_remove_all(reader->oldest_issues);
}
