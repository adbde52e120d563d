// SPDX-License-Identifier: MIT
#include "trace/why_reader.h"

#include <math.h>
#include <string.h>

#include "model/explain.h"
#include "sys/access.h"
#include "sys/block_stack.h"
#include "sys/cgroup.h"
#include "sys/container.h"
#include "sys/device.h"
#include "sys/kernel_clock.h"
#include "sys/sysfs.h"
#include "trace/why_state.h"
#include "util/file.h"

/* A layer reports what took over this share of the threshold. */
#define FLOOR_SHARE 16
/* Mounts send no uevent, so the stack is also read again when it is older than this. */
#define STACK_NS NS_PER_S
/* With thousands of mounts, that takes at most this share of the time. */
#define STACK_COST_SHARE 50
/* The CPU time of a poll. The operations that it leaves no time for are only counted. */
#define POLL_BUDGET_NS (100 * NS_PER_MS)
/* A part of up to this many thresholds could be a few short bios. */
#define SHORT_PART_THRESHOLDS 4
#define HALTS_NS (500 * NS_PER_MS)
#define ADOPT_NS (2 * NS_PER_S)
#define DIRTIER_HALF_LIFE_NS (10 * NS_PER_S)
/* No driver lets a request take this long, and a task that is still asleep is found again. */
#define STALE_NS (3600 * NS_PER_S)

struct why_settings why_settings_of(const struct why_choice *choice,
				    const struct selection *selection)
{
	const uint64_t over_ns = choice->over_ns ? choice->over_ns : DEFAULT_WHY_OVER_NS;
	struct why_settings settings = { .over_ns = over_ns,
					 .floor_ns = over_ns / FLOOR_SHARE,
					 .tick_ns = kernel_tick_ns(),
					 .cgroup = choice->cgroup,
					 .has_chosen_devices = selection->names.count > 0,
					 .pid_count = choice->pid_count };

	memcpy(settings.pids, choice->pids, sizeof(settings.pids));
	return settings;
}

static void name_cgroup(void *context, uint64_t id, char path[CULPRIT_SIZE],
			char name[CGROUP_NAME_SIZE])
{
	const struct why_reader *reader = context;

	cgroup_path(reader->sources.host, id, path, CULPRIT_SIZE);
	text_copy(name, CGROUP_NAME_SIZE,
		  cgroup_namer_name(reader->sources.host->cgroup_namer, path).text);
}

static void name_process(void *context, uint32_t pid, char *name, size_t size)
{
	const struct why_reader *reader = context;
	char raw[64] = "";

	if (host_lists_all_processes())
		sysfs_read(reader->sources.host->root, path_of("proc/%u/comm", pid).text, raw,
			   sizeof(raw));
	text_copy_printable(name, size, raw[0] ? raw : path_of("pid %u", pid).text);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libbpf fixes the type
static int take_record(void *context, void *record, size_t size)
{
	struct why_reader *reader = context;
	const uint32_t type = *(const uint32_t *)record;

	(void)size;
	if (type == RECORD_BIO) {
		evidence_add_bio(&reader->evidence, record);
	} else if (type == RECORD_SENT_COMMAND) {
		const struct sent_command *command = record;

		reader->newest_path = MAX(reader->newest_path, command->diskseq);
		evidence_add_command(&reader->evidence, command);
	} else if (type == RECORD_SLEEP) {
		const struct sleep sleep = why_kernel_name_sleep(reader->kernel, record);

		evidence_add_sleep(&reader->evidence, &sleep);
	} else {
		g_array_append_vals(reader->ended, record, 1);
	}
	return 0;
}

/* A device is watched if it was named, or is above or below one that was. */
static void mark_watched(struct why_reader *reader)
{
	const struct why_sources *sources = &reader->sources;
	struct block_stack *stack = &reader->evidence.stack;
	struct stacked_device *end = stack->devices + stack->device_count;

	for (struct stacked_device *device = stack->devices; device < end; device++)
		device->is_watched = !sources->selection->names.count;
	if (!sources->selection->names.count)
		return;
	for (size_t i = 0; i < sources->host->disk_count; i++) {
		const struct disk *disk = sources->host->disks[i];
		const struct stacked_device *named =
			selection_names(sources->selection, disk)
				? block_stack_find_diskseq(stack, disk->state.diskseq)
				: NULL;

		for (struct stacked_device *device = stack->devices; named && device < end;
		     device++)
			device->is_watched =
				device->is_watched ||
				block_stack_reaches(stack, device->whole, named->whole) ||
				block_stack_reaches(stack, named->whole, device->whole);
	}
	for (const struct stacked_device *device = stack->devices; device < end; device++)
		if (device->number)
			why_kernel_watch_device(reader->kernel, device->number, device->is_watched);
}

static void read_stack(struct why_reader *reader)
{
	const uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	block_stack_read(reader->sources.host, &reader->evidence.stack);
	mark_watched(reader);
	reader->stack_due_ns =
		clock_ns(CLOCK_MONOTONIC) +
		MAX(STACK_NS, STACK_COST_SHARE * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns));
}

static void read_halts(struct why_reader *reader, uint64_t kernel_now_ns)
{
	const struct block_stack *stack = &reader->evidence.stack;
	g_autofree uint32_t *halted = g_new(uint32_t, stack->device_count + 1);
	uint32_t frozen[MAX_FROZEN];
	size_t count = 0;

	for (size_t i = 0; i < stack->device_count; i++)
		if (block_stack_is_suspended(reader->sources.host, &stack->devices[i]))
			halted[count++] = stack->devices[i].number;
	evidence_set_halts(&reader->evidence, HALT_SUSPENDED, halted, count, kernel_now_ns);
	count = 0;
	for (size_t i = 0; i < stack->device_count; i++)
		if (stack->devices[i].number && stack->devices[i].peer[0] &&
		    !namespace_has_usable_path(reader->sources.host, stack->devices[i].name))
			halted[count++] = stack->devices[i].number;
	evidence_set_halts(&reader->evidence, HALT_NO_PATH, halted, count, kernel_now_ns);
	count = why_kernel_list_frozen(reader->kernel, frozen);
	evidence_set_halts(&reader->evidence, HALT_FROZEN, frozen, count, kernel_now_ns);
}

static void read_dirtiers(struct why_reader *reader, uint64_t now_ns)
{
	const double halvings = (double)(now_ns - reader->dirtiers_ns) / DIRTIER_HALF_LIFE_NS;

	why_kernel_update_dirtiers(reader->kernel, exp2(-halvings), reader->evidence.dirtiers);
	reader->dirtiers_ns = now_ns;
}

void why_reader_refresh(struct why_reader *reader)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns >= reader->stack_due_ns)
		read_stack(reader);
	read_dirtiers(reader, now_ns);
}

/* Whether a bio's record was refused that could have taken the blame from the main part. */
static bool has_refused_bios(const struct why_reader *reader, const struct operation_record *record,
			     const struct time_part *main)
{
	const struct block_stack *stack = &reader->evidence.stack;
	const struct stacked_device *disk = block_stack_whole(stack, record->device);
	const bool is_short = main->ns < SHORT_PART_THRESHOLDS * reader->sources.settings->over_ns;

	for (size_t i = 0; disk && i < stack->device_count; i++) {
		const struct stacked_device *device = &stack->devices[i];
		uint64_t refused_ns =
			why_kernel_refused_ns(reader->kernel, LIMIT_LONG_BIOS, device->number);

		if (is_short)
			refused_ns = MAX(refused_ns,
					 why_kernel_refused_ns(reader->kernel, LIMIT_SHORT_BIOS,
							       device->number));
		if (refused_ns > record->start_ns &&
		    strcmp(device->label, main->wait.device) != 0 &&
		    block_stack_reaches(stack, disk->number, device->number))
			return true;
	}
	return false;
}

/* For a task whose file is not known, so that the programs could not decide. */
static bool has_watched_culprit(const struct why_reader *reader, const struct operation *operation)
{
	const struct block_stack *stack = &reader->evidence.stack;
	const struct wait *main = &operation_main_part(operation)->wait;
	const char *culprit = main->cause == CAUSE_NETWORK ? main->device : main->culprit;
	char name[CULPRIT_SIZE];

	if (!reader->sources.selection->names.count)
		return true;
	for (size_t i = 0; i < stack->device_count && culprit[0]; i++) {
		if (!stack->devices[i].is_watched)
			continue;
		block_stack_name_mount(stack, stack->devices[i].number, name, sizeof(name));
		if (!strcmp(name, culprit) || !strcmp(stack->devices[i].label, culprit))
			return true;
	}
	return false;
}

enum examination why_reader_explain(const struct why_reader *reader,
				    const struct operation_record *record, bool is_finished,
				    struct operation *operation)
{
	enum examination result = EXAMINATION_EXPLAINED;

	if (!explain_operation(&reader->evidence, record, is_finished, operation))
		return EXAMINATION_UNWANTED;
	operation->unix_ns = clock_ns(CLOCK_REALTIME) - kernel_clock_ns() + record->end_ns;
	if (!record->device && !has_watched_culprit(reader, operation))
		result = EXAMINATION_UNWANTED;
	else if (operation_rests_on_absence(operation) &&
		 ((record->flags & OPERATION_LOST_SLEEP) ||
		  (is_finished &&
		   has_refused_bios(reader, record, operation_main_part(operation))) ||
		  (is_finished && evidence_has_dropped(&reader->evidence, record->start_ns))))
		result = EXAMINATION_UNEXAMINED;
	if (result != EXAMINATION_EXPLAINED)
		operation_free(operation);
	return result;
}

static void explain_ended(struct why_reader *reader, const struct operation_record *record,
			  uint64_t deadline_ns)
{
	struct operation operation;
	const enum examination result =
		clock_ns(CLOCK_THREAD_CPUTIME_ID) < deadline_ns
			? why_reader_explain(reader, record, true, &operation)
			: EXAMINATION_UNEXAMINED;

	if (result == EXAMINATION_UNEXAMINED && record->kind != KIND_SLEEP) {
		reader->finished.unexamined++;
		reader->finished.unexamined_ns += record->end_ns - record->start_ns;
	}
	if (result != EXAMINATION_EXPLAINED)
		return;
	operation_totals_add(&reader->finished, &operation);
	if (reader->listener)
		reader->listener(reader->listener_context, &operation);
	operation_free(&operation);
}

/* A freeze or a suspension is known from this moment on, so it is read before the adoption. */
static void adopt_blocked_tasks(struct why_reader *reader)
{
	read_halts(reader, kernel_clock_ns());
	why_kernel_adopt_blocked_tasks(reader->kernel);
	reader->adopted_ns = reader->halts_ns = clock_ns(CLOCK_MONOTONIC);
}

static void run_timers(struct why_reader *reader)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns - reader->adopted_ns >= ADOPT_NS) {
		read_dirtiers(reader, now_ns);
		adopt_blocked_tasks(reader);
	} else if (now_ns - reader->halts_ns >= HALTS_NS) {
		read_halts(reader, kernel_clock_ns());
		reader->halts_ns = now_ns;
	}
	if (now_ns - reader->freed_ns >= STALE_NS) {
		why_kernel_free_stale(reader->kernel, kernel_clock_ns() - STALE_NS);
		why_kernel_forget_symbols(reader->kernel);
		reader->freed_ns = now_ns;
	}
}

bool why_reader_sees_new_path(struct why_reader *reader)
{
	const uint64_t announced = reader->announced_path;

	why_kernel_drain(reader->kernel);
	reader->announced_path = reader->newest_path;
	return reader->announced_path > announced;
}

void why_reader_poll(struct why_reader *reader)
{
	uint64_t deadline_ns;

	why_kernel_drain(reader->kernel);
	if (reader->ended->len)
		why_reader_refresh(reader);
	deadline_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + POLL_BUDGET_NS;
	for (guint i = 0; i < reader->ended->len; i++)
		explain_ended(reader, &g_array_index(reader->ended, struct operation_record, i),
			      deadline_ns);
	g_array_set_size(reader->ended, 0);
	run_timers(reader);
}

void why_reader_note_rescan(struct why_reader *reader)
{
	const struct host *host = reader->sources.host;
	uint64_t signature = host_event_count(host);

	for (size_t i = 0; i < host->disk_count; i++)
		signature = text_hash(signature + host->disks[i]->state.diskseq +
					      host->disks[i]->state.signature,
				      host->disks[i]->state.level);
	if (signature == reader->disks_signature)
		return;
	reader->disks_signature = signature;
	why_kernel_forget_symbols(reader->kernel);
	read_stack(reader);
}

int why_reader_open(struct why_reader **reader, struct why_sources sources, struct error *error)
{
	struct why_reader *made = g_new0(struct why_reader, 1);
	struct evidence *evidence = &made->evidence;
	int result;

	made->sources = sources;
	made->ended = g_array_new(false, false, sizeof(struct operation_record));
	made->oldest_issues = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	made->drained = g_hash_table_new(NULL, NULL);
	made->freed_ns = clock_ns(CLOCK_MONOTONIC);
	evidence_init(evidence);
	evidence->begin_ns = kernel_clock_ns();
	evidence->floor_ns = sources.settings->floor_ns;
	evidence->sees_request_ends = sources.hooks[HOOK_WHY_FUNCTIONS];
	evidence->tcp = sources.tcp;
	evidence->lookups = (struct evidence_lookups){ name_cgroup, name_process,
						       why_reader_oldest_issue_ns, made };
	result = why_kernel_open(&made->kernel, sources.hooks[HOOK_WHY], take_record, made, error);
	if (result) {
		why_reader_close(made);
		return result;
	}
	why_reader_note_rescan(made);
	adopt_blocked_tasks(made);
	why_reader_note_pathless(made);
	*reader = made;
	return 0;
}

void why_reader_close(struct why_reader *reader)
{
	if (!reader)
		return;
	why_kernel_close(reader->kernel);
	inspector_close(reader->inspector);
	pathless_close(&reader->pathless);
	evidence_free(&reader->evidence);
	operation_totals_free(&reader->finished);
	g_hash_table_destroy(reader->oldest_issues);
	g_hash_table_destroy(reader->drained);
	g_array_unref(reader->ended);
	g_free(reader);
}

void why_reader_listen(struct why_reader *reader, operation_taker *take, void *context)
{
	reader->listener = take;
	reader->listener_context = context;
}

static uint64_t take_count(struct why_reader *reader, enum why_count what)
{
	const uint64_t earlier = reader->counts[what];

	reader->counts[what] = MAX(earlier, why_kernel_count(reader->kernel, what));
	return reader->counts[what] - earlier;
}

void why_reader_take_finished(struct why_reader *reader, struct operation_log *log)
{
	struct hook *const *hooks = reader->sources.hooks;
	uint64_t skipped = 0;

	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		skipped += hook_kinds[id].feature == FEATURE_WHY ? hook_runs(hooks[id]).missed : 0;
	why_reader_poll(reader);
	log->over_ns = reader->sources.settings->over_ns;
	log->finished = reader->finished;
	reader->finished = (struct operation_totals){ 0 };
	log->finished.unexamined += take_count(reader, WHY_SUPPRESSED);
	log->finished.unexamined_ns += take_count(reader, WHY_SUPPRESSED_NS);
	log->untimed = take_count(reader, WHY_UNTIMED);
	log->skipped_probes = MAX(skipped, reader->skipped_probes) - reader->skipped_probes;
	reader->skipped_probes += log->skipped_probes;
}
