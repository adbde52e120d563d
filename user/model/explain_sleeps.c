// SPDX-License-Identifier: MIT
/* A sleep's span: its culprit, and the bios that it waited for. */
#include <string.h>

#include "model/explainer.h"

static bool is_log_write(const struct explainer *explainer, const struct bio_record *bio,
			 const struct bio_query *query)
{
	const uint8_t log_flags = BIO_IS_SYNC | BIO_IS_METADATA;

	(void)query;
	if (bio->from_device || !explainer->disk ||
	    (bio->device != explainer->log_disk && bio->device != explainer->disk->number))
		return false;
	/* With an external log, the data device's cache is flushed first. */
	return (bio->flags & BIO_FROM_JBD2) ||
	       (bio->op == OP_FLUSH && (!bio->owner || (bio->flags & BIO_FROM_THREAD))) ||
	       (bio->op == OP_WRITE && (bio->flags & log_flags) == log_flags);
}

static bool is_on_own_disk(const struct explainer *explainer, const struct bio_record *bio)
{
	return explainer->disk && bio->device == explainer->disk->number && !bio->from_device;
}

static bool is_page_read(const struct explainer *explainer, const struct bio_record *bio,
			 const struct bio_query *query)
{
	(void)query;
	return is_on_own_disk(explainer, bio) && bio->op == OP_READ;
}

static bool is_page_write(const struct explainer *explainer, const struct bio_record *bio,
			  const struct bio_query *query)
{
	(void)query;
	return is_on_own_disk(explainer, bio) && bio->op == OP_WRITE &&
	       !(bio->flags & (BIO_IS_IDLE | BIO_IS_METADATA));
}

static bool is_buffer_io(const struct explainer *explainer, const struct bio_record *bio,
			 const struct bio_query *query)
{
	(void)query;
	return is_on_own_disk(explainer, bio) && (bio->flags & BIO_IS_METADATA);
}

/* With an unknown file, every device is a candidate. */
static bool is_used(const struct explainer *explainer, uint32_t device)
{
	const struct block_stack *stack = &explainer->evidence->stack;

	return !explainer->disk || block_stack_reaches(stack, explainer->disk->number, device) ||
	       block_stack_reaches(stack, explainer->log_disk, device);
}

static bool is_early_bio(const struct explainer *explainer, const struct bio_record *bio,
			 const struct bio_query *query)
{
	(void)query;
	return (bio->flags & BIO_BEGAN_EARLIER) && explainer->disk &&
	       is_used(explainer, bio->device);
}

/* A write waits for a stripe while the members work on others. */
static bool is_passed_on(const struct explainer *explainer, const struct bio_record *bio,
			 const struct bio_query *query)
{
	return is_members_flush(explainer, bio, query) ||
	       (query->device->has_parity && bio->from_device == query->device->number);
}

/* The bio that woke the task ended just before. A worker may have had to finish it first. */
static bool add_waking_bio(struct explainer *explainer, struct span *span, struct bio_query query)
{
	const uint64_t slack_ns = explainer->evidence->floor_ns + span->duration_ns / 20;
	const uint64_t woken_ns = span_to_ns(explainer, span);

	query.after_ns = query.by_ns == NOT_YET ? NOT_YET - 1 : woken_ns - MIN(slack_ns, woken_ns);
	query.is_by_time = true;
	return add_last_bios(explainer, span, &query);
}

/* The bios of a wait that began before the trace are not known, but their devices' state is. */
static void add_device_states(struct explainer *explainer, struct span *span)
{
	const struct evidence *evidence = explainer->evidence;
	const uint64_t from_ns = span_from_ns(explainer, span), to_ns = span_to_ns(explainer, span);

	for (size_t i = 0; explainer->disk && i < evidence->stack.device_count; i++) {
		const struct stacked_device *device = &evidence->stack.devices[i];
		const struct halt *halt;
		struct span *state = NULL;

		if (device->number != device->whole || !is_used(explainer, device->number))
			continue;
		halt = find_halt(evidence, device->number, HALT_NO_PATH, from_ns, to_ns);
		if (halt) {
			state = add_span(explainer, span, LAYER_NETWORK, CAUSE_NETWORK,
					 halt->from_ns, halt->until_ns);
			if (state)
				blame_missing_path(&state->wait, device);
			continue;
		}
		halt = find_halt(evidence, device->number, HALT_SUSPENDED, from_ns, to_ns);
		if (halt) {
			state = add_span(explainer, span, device->layer,
					 device->layer == LAYER_ARRAY ? CAUSE_ARRAY : CAUSE_VOLUME,
					 halt->from_ns, halt->until_ns);
		} else if (span->is_unfinished && device->has_requests) {
			const uint64_t oldest_ns = evidence->lookups.oldest_issue_ns(
				evidence->lookups.context, device);

			if (oldest_ns && oldest_ns < evidence->begin_ns)
				state = add_span(explainer, span, LAYER_DRIVE, CAUSE_DRIVE, from_ns,
						 NOT_YET);
		}
		if (!state)
			continue;
		state->is_matched_by_time = true;
		blame_device(&state->wait, device);
		WRITE(state->wait.name, "%s", halt ? WAIT_SUSPENDED : "request");
	}
}

static void add_awaited_bios(struct explainer *explainer, struct span *span,
			     const struct sleep *sleep, const struct stacked_device *array)
{
	const enum awaited awaited = sleep->stack.site.awaited;
	struct bio_query query = { is_own_bio, array, .after_ns = sleep->start_ns,
				   .by_ns = sleep->woken_ns };
	bool is_found = false;

	if (awaited == AWAITS_NOTHING || (awaited == AWAITS_MEMBERS && !array))
		return;
	if (awaited == AWAITS_LOG || awaited == AWAITS_MEMBERS) {
		query.accepts = awaited == AWAITS_LOG ? is_log_write : is_passed_on;
		query.is_by_time = true;
	}
	if (add_last_bios(explainer, span, &query))
		return;
	if (awaited == AWAITS_READ || awaited == AWAITS_WRITE || awaited == AWAITS_BUFFER) {
		query.accepts = awaited == AWAITS_READ ? is_page_read : is_page_write;
		if (awaited == AWAITS_BUFFER)
			query.accepts = is_buffer_io;
		is_found = add_waking_bio(explainer, span, query);
	}
	query.accepts = is_early_bio;
	if (!is_found && sleep->stack.is_in_storage && !add_waking_bio(explainer, span, query))
		add_device_states(explainer, span);
}

/* The device of that layer at which the operation's latest bio was throughout the sleep. */
static const struct stacked_device *find_device_by_bio(const struct explainer *explainer,
						       const struct sleep *sleep, enum layer layer)
{
	const struct stacked_device *found = NULL;
	uint64_t latest_ns = 0;

	for (guint i = 0; i < explainer->bios->len; i++) {
		const struct bio_record *bio = explainer->bios->pdata[i];
		const struct stacked_device *device;

		if (bio->owner != sleep->key || bio->queued_ns <= latest_ns ||
		    bio->queued_ns > sleep->start_ns || bio->end_ns < sleep->woken_ns)
			continue;
		device = block_stack_find(&explainer->evidence->stack, bio->device);
		if (device && device->layer == layer) {
			found = device;
			latest_ns = bio->queued_ns;
		}
	}
	return found;
}

/* NULL unless there is exactly one that the operation can be using. */
static const struct stacked_device *find_only_device(const struct explainer *explainer,
						     const struct sleep *sleep, enum layer layer,
						     bool must_be_suspended)
{
	const struct evidence *evidence = explainer->evidence;
	const struct stacked_device *found = NULL;

	for (size_t i = 0; i < evidence->stack.device_count; i++) {
		const struct stacked_device *device = &evidence->stack.devices[i];

		if (device->layer != layer || device->number != device->whole ||
		    !is_used(explainer, device->number) ||
		    (must_be_suspended && !find_halt(evidence, device->number, HALT_SUSPENDED,
						     sleep->start_ns, sleep->woken_ns)))
			continue;
		if (found)
			return NULL;
		found = device;
	}
	return found;
}

static const struct stacked_device *find_device(const struct explainer *explainer,
						const struct sleep *sleep, enum layer layer)
{
	const struct stacked_device *device = find_device_by_bio(explainer, sleep, layer);

	if (!device)
		device = find_only_device(explainer, sleep, layer, false);
	return device ? device : find_only_device(explainer, sleep, layer, true);
}

/* For a task whose file is not known: the frozen file system, if there is only one. */
static uint32_t find_only_frozen(const struct evidence *evidence, const struct sleep *sleep)
{
	uint32_t found = 0;

	for (guint i = 0; i < evidence->halts->len; i++) {
		const struct halt *halt = &g_array_index(evidence->halts, struct halt, i);

		if (halt->kind != HALT_FROZEN || halt->from_ns > sleep->woken_ns ||
		    halt->until_ns <= sleep->start_ns)
			continue;
		if (found && found != halt->device)
			return 0;
		found = halt->device;
	}
	return found;
}

/* Suspending a device-mapper device freezes the file system on it. */
static void add_suspension(struct explainer *explainer, struct span *span, uint32_t number)
{
	const struct stacked_device *device = block_stack_find(&explainer->evidence->stack, number);
	const uint64_t from_ns = span_from_ns(explainer, span);
	struct span *suspension;

	if (!device || device->layer != LAYER_VOLUME ||
	    !find_halt(explainer->evidence, number, HALT_SUSPENDED, from_ns,
		       span_to_ns(explainer, span)))
		return;
	suspension = add_span(explainer, span, LAYER_VOLUME, CAUSE_VOLUME, from_ns, NOT_YET);
	if (!suspension)
		return;
	suspension->is_matched_by_time = true;
	blame_device(&suspension->wait, device);
	WRITE(suspension->wait.name, WAIT_SUSPENDED);
}

static void blame_file_system(struct explainer *explainer, struct span *span,
			      const struct sleep *sleep)
{
	const bool is_frozen = span->wait.cause == CAUSE_FROZEN;
	uint32_t device = explainer->record->device;

	if (!device && is_frozen)
		device = find_only_frozen(explainer->evidence, sleep);
	block_stack_name_mount(&explainer->evidence->stack, device, span->wait.culprit,
			       sizeof(span->wait.culprit));
	if (is_frozen)
		WRITE(span->detail, "%s", span->wait.culprit);
	if (is_frozen)
		add_suspension(explainer, span, device);
}

static void blame_holder(const struct explainer *explainer, struct span *span,
			 const struct sleep *sleep)
{
	struct wait *wait = &span->wait;

	if (!sleep->stack.site.is_woken_by_holder || !sleep->holder.pid)
		return;
	text_copy_printable(wait->neighbour, sizeof(wait->neighbour), sleep->holder.name);
	WRITE(wait->culprit, "%s", wait->neighbour);
	wait->is_self_inflicted = sleep->holder.pid == explainer->record->process.pid;
	WRITE(span->detail, "held by %s[%u]", wait->neighbour, sleep->holder.pid);
}

/* Returns the device that is to blame, if that is an array or a drive. */
static const struct stacked_device *blame(struct explainer *explainer, struct span *span,
					  const struct sleep *sleep)
{
	const enum cause cause = span->wait.cause;
	const struct stacked_device *device = NULL;

	if (cause == CAUSE_FROZEN || cause == CAUSE_JOURNAL)
		blame_file_system(explainer, span, sleep);
	else if (cause == CAUSE_LOCK)
		blame_holder(explainer, span, sleep);
	else if (cause == CAUSE_WRITEBACK)
		blame_dirtier(explainer, span);
	else if (cause == CAUSE_CGROUP_THROTTLE)
		blame_cgroup(explainer, span, explainer->record->cgroup);
	else if (cause == CAUSE_ARRAY || cause == CAUSE_QUEUE)
		device = find_device(explainer, sleep,
				     cause == CAUSE_ARRAY ? LAYER_ARRAY : LAYER_DRIVE);
	if (device)
		blame_device(&span->wait, device);
	if (device && cause == CAUSE_QUEUE)
		blame_neighbours(explainer, span, device, NULL);
	return device;
}

void add_sleep(struct explainer *explainer, const struct sleep *sleep, uint64_t limit_ns)
{
	const struct sleep_stack *stack = &sleep->stack;
	struct span *root = &explainer->operation->root;
	struct span *span = add_span(explainer, root, LAYER_SLEEP, stack->site.cause,
				     sleep->start_ns, MIN(sleep->woken_ns, limit_ns));

	if (span) {
		WRITE(span->wait.name, "%s", stack->site.name ? stack->site.name : "asleep");
		if (stack->site.cause == CAUSE_UNEXPLAINED && stack->function[0])
			WRITE(span->detail, "in %s", stack->function);
		add_awaited_bios(explainer, span, sleep, blame(explainer, span, sleep));
	}
	span = add_span(explainer, root, LAYER_CPU, CAUSE_CPU, sleep->woken_ns,
			MIN(sleep->end_ns, limit_ns));
	if (span)
		WRITE(span->wait.name, "run queue");
}
