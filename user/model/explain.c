// SPDX-License-Identifier: MIT
#include "model/explain.h"

#include <string.h>

#include "model/explainer.h"
#include "model/syscalls.h"

/* Beyond this, the rest of the time is unexplained. */
#define MAX_SPANS 1024

uint64_t span_from_ns(const struct explainer *explainer, const struct span *span)
{
	return explainer->record->start_ns + span->start_ns;
}

uint64_t span_to_ns(const struct explainer *explainer, const struct span *span)
{
	return explainer->record->start_ns + span_end_ns(span);
}

struct span *add_span(struct explainer *explainer, struct span *parent, enum layer layer,
		      enum cause cause, uint64_t from_ns, uint64_t to_ns)
{
	const bool is_unfinished = to_ns == NOT_YET && parent->is_unfinished;

	from_ns = MAX(from_ns, span_from_ns(explainer, parent));
	to_ns = MIN(to_ns, span_to_ns(explainer, parent));
	if (from_ns >= to_ns || explainer->span_count >= MAX_SPANS)
		return NULL;
	explainer->span_count++;
	parent->children = g_renew(struct span, parent->children, parent->child_count + 1);
	parent->children[parent->child_count] = (struct span){
		.layer = layer,
		.wait.cause = cause,
		.start_ns = from_ns - explainer->record->start_ns,
		.duration_ns = to_ns - from_ns,
		.is_unfinished = is_unfinished,
	};
	return &parent->children[parent->child_count++];
}

void blame_device(struct wait *wait, const struct stacked_device *device)
{
	text_copy(wait->device, sizeof(wait->device), device->label);
	text_copy(wait->culprit, sizeof(wait->culprit), device->label);
	wait->culprit_name[0] = '\0';
}

void blame_cgroup(const struct explainer *explainer, struct span *span, uint64_t cgroup)
{
	const struct evidence_lookups *lookups = &explainer->evidence->lookups;

	span->wait.cause = CAUSE_CGROUP_THROTTLE;
	lookups->name_cgroup(lookups->context, cgroup, span->wait.culprit, span->wait.culprit_name);
	text_copy(span->detail, sizeof(span->detail), wait_culprit_label(&span->wait));
}

static int compare_starts(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->start_ns != b->start_ns)
		return a->start_ns < b->start_ns ? -1 : 1;
	return (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void sort_children(struct span *span)
{
	if (span->child_count > 1)
		qsort(span->children, span->child_count, sizeof(struct span), compare_starts);
	for (size_t i = 0; i < span->child_count; i++)
		sort_children(&span->children[i]);
}

static bool is_own_sleep(const struct operation_record *record, const struct sleep *sleep)
{
	return sleep->key == record->key && sleep->start_ns >= record->start_ns;
}

static const struct sleep *find_own_sleep(const struct operation_record *record,
					  const GPtrArray *sleeps)
{
	for (guint i = 0; i < sleeps->len; i++)
		if (is_own_sleep(record, sleeps->pdata[i]))
			return sleeps->pdata[i];
	return NULL;
}

bool is_storage_sleep(const struct evidence *evidence, const struct sleep *sleep)
{
	if (!sleep)
		return false;
	if (sleep->stack.site.cause == CAUSE_FROZEN)
		return find_halt(evidence, 0, HALT_FROZEN, sleep->start_ns, sleep->end_ns);
	return sleep->stack.is_in_storage || sleep->stack.site.cause == CAUSE_CGROUP_THROTTLE;
}

/*
 * io_uring runs a file's buffered writes one after the other. Until a request's turn comes, it
 * waits for whatever the one that is running waits for.
 */
static void add_wait_for_worker(struct explainer *explainer)
{
	const GPtrArray *sleeps = explainer->sleeps;
	const struct operation_record *record = explainer->record;
	struct span *root = &explainer->operation->root;
	uint64_t turn_ns = NOT_YET, covered_from_ns;

	for (size_t i = 0; i < root->child_count; i++)
		if (root->children[i].layer != LAYER_CPU)
			turn_ns = MIN(turn_ns, span_from_ns(explainer, &root->children[i]));
	covered_from_ns = turn_ns;
	for (guint i = 0; i < sleeps->len; i++) {
		const struct sleep *sleep = sleeps->pdata[i];
		const size_t first_new = root->child_count;

		if (sleep->key == record->key || sleep->pid != record->process.pid ||
		    sleep->file != record->file || sleep->start_ns >= covered_from_ns)
			continue;
		add_sleep(explainer, sleep, covered_from_ns);
		covered_from_ns = sleep->start_ns;
		for (size_t added = first_new; added < root->child_count; added++)
			root->children[added].is_matched_by_time = true;
	}
}

static bool is_unplaced_own_bio(const struct explainer *explainer, const struct bio_record *bio,
				const struct bio_query *query)
{
	return is_own_bio(explainer, bio, query) && !g_hash_table_contains(explainer->placed, bio);
}

static void add_children(struct explainer *explainer)
{
	const GPtrArray *sleeps = explainer->sleeps;
	const struct operation_record *record = explainer->record;
	struct span *root = &explainer->operation->root;
	const struct bio_query own = { is_unplaced_own_bio, .after_ns = record->start_ns,
				       .by_ns = root->is_unfinished ? NOT_YET : record->end_ns };

	for (guint i = 0; i < sleeps->len; i++)
		if (is_own_sleep(record, sleeps->pdata[i]))
			add_sleep(explainer, sleeps->pdata[i], NOT_YET);
	/* A system call waits for a bio only while it sleeps. */
	if (record->interface != INTERFACE_SYSCALL)
		add_last_bios(explainer, root, &own);
	if (record->interface == INTERFACE_IO_URING && (record->flags & OPERATION_ON_WORKER))
		add_wait_for_worker(explainer);
	if (record->interface == INTERFACE_NVME_TCP)
		add_socket_spans(explainer);
	sort_children(root);
}

static void name_victim(const struct evidence *evidence, const struct operation_record *record,
			struct operation *operation)
{
	const struct block_stack *stack = &evidence->stack;
	struct victim *victim = &operation->victim;

	victim->pid = record->process.pid;
	text_copy_printable(victim->process, sizeof(victim->process), record->process.name);
	if (record->interface == INTERFACE_NVME_TCP)
		text_escape(victim->initiator, sizeof(victim->initiator), record->command.host,
			    ESCAPE_NON_ASCII);
	if (record->cgroup)
		evidence->lookups.name_cgroup(evidence->lookups.context, record->cgroup,
					      victim->cgroup, victim->cgroup_name);
	if (!record->device)
		return;
	block_stack_name_device(stack, record->device, victim->device, sizeof(victim->device));
	if (!record->is_block_device)
		block_stack_name_mount(stack, record->device, victim->mount, sizeof(victim->mount));
	block_stack_name_file(stack, record->device, record->is_block_device, &record->path,
			      operation->file, sizeof(operation->file));
}

static void describe_call(const struct evidence *evidence, const struct operation_record *record,
			  bool is_finished, struct operation *operation)
{
	const uint64_t total_ns = MAX(record->end_ns, record->start_ns + 1) - record->start_ns;
	const bool moves_data = record->kind == KIND_READ || record->kind == KIND_WRITE;

	*operation = (struct operation){
		.is_finished = is_finished,
		.began_earlier = record->flags & OPERATION_BEGAN_EARLIER,
		.kind = record->kind < KIND_OTHER ? record->kind : KIND_NONE,
		.interface = record->interface,
		.tid = record->tid,
		.bytes = moves_data && record->result > 0 ? (uint64_t)record->result : 0,
		.error = record->result < 0 ? (uint32_t)-record->result : 0,
		.root = { LAYER_CALL, .wait.cause = CAUSE_UNEXPLAINED, .duration_ns = total_ns,
			  .is_unfinished = !is_finished },
	};
	if (record->interface == INTERFACE_SYSCALL && record->kind != KIND_SLEEP) {
		WRITE(operation->call, "%s", syscall_name(record->syscall));
		WRITE(operation->root.wait.name, WAIT_BRIEF);
		operation->running_ns = total_ns - MIN(total_ns, record->off_cpu_ns);
		operation->brief_cpu_waits_ns = record->brief_runnable_ns;
	} else if (record->interface == INTERFACE_IO_URING && !evidence->sees_request_ends) {
		WRITE(operation->root.wait.name, WAIT_DELIVERY);
	} else if (record->interface == INTERFACE_NVME_TCP) {
		WRITE(operation->root.wait.name, WAIT_BRIEF);
	}
	name_victim(evidence, record, operation);
}

bool explain_operation(const struct evidence *evidence, const struct operation_record *record,
		       bool is_finished, struct operation *operation)
{
	const struct mounted_device *mount =
		block_stack_mount(&evidence->stack, record->device, NULL);
	g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) sleeps = g_ptr_array_new();
	g_autoptr(GPtrArray) bios = g_ptr_array_new();
	g_autoptr(GPtrArray) commands = g_ptr_array_new();
	struct explainer explainer = {
		evidence,	  record,
		operation,	  block_stack_whole(&evidence->stack, record->device),
		.bios = bios,	  .commands = commands,
		.sleeps = sleeps, .placed = placed
	};
	const struct sleep *sleep;

	evidence_find_sleeps(evidence, record->start_ns, record->end_ns, sleeps);
	sleep = find_own_sleep(record, sleeps);
	if (record->kind == KIND_SLEEP && !is_storage_sleep(evidence, sleep))
		return false;
	describe_call(evidence, record, is_finished, operation);
	if (record->kind == KIND_SLEEP && sleep)
		operation->kind = sleep->stack.kind;
	if (mount && mount->log_disk)
		explainer.log_disk = mount->log_disk;
	else if (explainer.disk)
		explainer.log_disk = explainer.disk->number;
	evidence_find_bios(evidence, record->start_ns, record->end_ns, bios);
	evidence_find_commands(evidence, record->start_ns, record->end_ns, commands);
	add_children(&explainer);
	operation_find_parts(operation);
	return true;
}

/* An operation of which only this wait is known. */
static void explain_by_state(struct span wait, uint64_t age_ns, struct operation *operation)
{
	wait.duration_ns = age_ns;
	wait.is_unfinished = true;
	*operation = (struct operation){
		.began_earlier = true,
		.root = { LAYER_CALL, .wait.cause = CAUSE_UNEXPLAINED, .duration_ns = age_ns,
			  .is_unfinished = true, .children = g_memdup2(&wait, sizeof(wait)),
			  .child_count = 1 },
	};
	WRITE(operation->victim.device, "%s", wait.wait.device);
	operation_find_parts(operation);
}

void explain_early_request(const struct stacked_device *drive, uint64_t age_ns,
			   struct operation *operation)
{
	struct span request = { LAYER_DRIVE, .wait = { CAUSE_DRIVE, .name = "request" },
				.detail = "issued before the trace began" };

	blame_device(&request.wait, drive);
	explain_by_state(request, age_ns, operation);
}

void explain_wait_for_path(const struct stacked_device *namespace, uint64_t age_ns,
			   struct operation *operation)
{
	struct span wait = { LAYER_NETWORK, .detail = "submitted before the trace began" };

	blame_missing_path(&wait.wait, namespace);
	explain_by_state(wait, age_ns, operation);
}

void explain_unread_commands(const struct tracked_controller *controller,
			     struct operation *operation)
{
	struct span wait = { LAYER_SOCKET,
			     .wait = { controller->is_blocked ? CAUSE_TARGET : CAUSE_CPU,
				       .name = WAIT_IN_SOCKET } };

	if (controller->is_blocked)
		WRITE(wait.wait.culprit, "%s", address_format(&controller->totals.local).text);
	WRITE(wait.detail, "the queue's worker %s",
	      controller->is_blocked ? "is held up by another command" : "gets no CPU");
	explain_by_state(wait, controller->totals.figures[TCP_STALL_NS], operation);
	operation->interface = INTERFACE_NVME_TCP;
	WRITE(operation->victim.initiator, "%s", controller->totals.host);
}

bool operation_rests_on_absence(const struct operation *operation)
{
	const struct time_part *largest = operation_main_part(operation);

	switch (largest->wait.cause) {
	case CAUSE_UNEXPLAINED:
		return operation->running_ns < largest->ns / 2;
	case CAUSE_ARRAY:
	case CAUSE_VOLUME:
		return strcmp(largest->wait.name, WAIT_SUSPENDED) != 0;
	case CAUSE_NETWORK:
		/* A write's data counts as received when its first bio begins. */
		return operation->interface == INTERFACE_NVME_TCP && operation->kind == KIND_WRITE;
	default:
		return largest->wait.cause == CAUSE_JOURNAL;
	}
}

bool operation_has_unfinished_span(const struct operation *operation)
{
	for (size_t i = 0; i < operation->root.child_count; i++)
		if (operation->root.children[i].is_unfinished &&
		    operation->root.children[i].layer != LAYER_CPU &&
		    operation->root.children[i].layer != LAYER_SOCKET)
			return true;
	return false;
}
