// SPDX-License-Identifier: MIT
#include "trace/tracer.h"

#include <errno.h>
#include <glib.h>

#include "model/names.h"
#include "sys/busy_clock.h"
#include "trace/background.h"
#include "trace/coverage_warnings.h"
#include "trace/details.h"
#include "trace/holders.h"
#include "trace/kernel.h"
#include "trace/rescan_timer.h"

/* No bucket gets 2^31 samples in this time. */
#define DRAIN_NS (30 * NS_PER_S)

struct tracer {
	struct tracer_options options;
	struct traced_disks traced; /* with the store and the inspector, which the tracer owns */
	struct probes probes;
	struct holders holders;
	struct details details;
	struct coverage coverage;
	struct background background;
	struct smart_poller smart;
	struct why_reader *why;
	struct tcp_reader tcp;
	struct error inspector_failure;
	struct busy_clock busy;

	struct strings coverage_warnings;
	uint64_t coverage_changes;
	uint32_t measured;
	uint64_t opened_ns, drain_due_ns;
	struct rescan_timer rescans;
};

static void describe_untraced(const struct traced_disks *traced, struct strings *coverage_warnings)
{
	for (size_t i = 0; i < traced->selection->coverage_warnings.count; i++)
		strings_add_unique(coverage_warnings,
				   traced->selection->coverage_warnings.items[i]);
	for (size_t i = 0; i < traced->count; i++) {
		struct error warning;

		if (!traced->entries[i].has_unknown_loss)
			continue;
		error_set_text(
			&warning,
			"%s: its first I/O as a member may be missing from the counts; how much is unknown, because queue/iostats is off",
			traced->entries[i].disk->name);
		strings_add_unique(coverage_warnings, warning.text);
	}
}

static void update_coverage_warnings(struct tracer *tracer)
{
	const struct warning_sources sources = { tracer->options.host,
						 &tracer->traced,
						 &tracer->probes,
						 &tracer->inspector_failure,
						 &tracer->background.failure,
						 tracer->options.only_failures,
						 &tracer->coverage,
						 &tracer->tcp };
	struct strings coverage_warnings = { 0 };

	coverage_warnings_describe(&sources, &coverage_warnings);
	describe_untraced(&tracer->traced, &coverage_warnings);
	tracer->coverage_changes += coverage_warnings.count != tracer->coverage_warnings.count;
	for (size_t i = 0; i < coverage_warnings.count; i++) {
		if (strings_contain(&tracer->coverage_warnings, coverage_warnings.items[i]))
			continue;
		tracer->coverage_changes++;
		tracer->options.report_coverage_warning(coverage_warnings.items[i]);
	}
	strings_free(&tracer->coverage_warnings);
	tracer->coverage_warnings = coverage_warnings;
}

static int update_disks(struct tracer *tracer, struct error *error)
{
	struct host *host = tracer->options.host;
	int result;

	traced_disks_mark(&tracer->traced, host);
	result = host_rescan(host, error);
	if (result)
		return result;
	holders_update(&tracer->holders, host, &tracer->traced);
	tracer->traced.reserves_pages = tracer->holders.bpf;
	result = traced_disks_update(&tracer->traced, host);
	rescan_timer_note_rescan(&tracer->rescans);
	if (tracer->why)
		why_reader_note_rescan(tracer->why);
	return result ? kernel_explain(result, "free a disk's old histograms", error) : 0;
}

/* A `required` feature's failure is an error only at the start. Later it is a warning. */
static int update_probes(struct tracer *tracer, uint32_t required, struct error *error)
{
	const struct host *host = tracer->options.host;
	int result = 0;

	if (tracer->options.features & BIT(FEATURE_BACKGROUND))
		result = background_update(&tracer->background, host, tracer->traced.store);
	if (result && (required & BIT(FEATURE_BACKGROUND)))
		return feature_failure(FEATURE_BACKGROUND, &tracer->background.failure, result,
				       error);
	result = probes_update(&tracer->probes, host, &tracer->traced, required, error);
	traced_disks_count_late_io(&tracer->traced, host);
	tracer->measured |= probes_attached(&tracer->probes);
	if (result)
		return result;
	update_coverage_warnings(tracer);
	return 0;
}

static int check_requirements(const struct tracer_options *options, struct error *error)
{
	int result = kernel_check(error);

	if (result)
		return result;
	for (uint32_t feature = 0; feature < FEATURE_COUNT; feature++)
		if ((options->required & BIT(feature)) &&
		    probes_check_modules(options->host, feature, error))
			return feature_failure(feature, error, -ENOENT, error);
	return 0;
}

/*
 * Without kernel symbols, `background` would count all I/O as foreground. Under lockdown it would
 * keep the request hooks from loading.
 */
static int drop_unusable_background(struct tracer *tracer, struct error *error)
{
	struct tracer_options *options = &tracer->options;
	int result;

	if (!(options->features & BIT(FEATURE_BACKGROUND)))
		return 0;
	result = background_check(options->host, &tracer->background.failure);
	if (result && (options->required & BIT(FEATURE_BACKGROUND)))
		return feature_failure(FEATURE_BACKGROUND, &tracer->background.failure, result,
				       error);
	if (result)
		options->features &= ~BIT(FEATURE_BACKGROUND);
	return 0;
}

static int open_inspector(struct tracer *tracer, struct error *error)
{
	int result = 0;

	if (tracer->options.features & REQUEST_STAGES)
		result = inspector_open(&tracer->traced.inspector, &tracer->inspector_failure);
	if (result && (tracer->options.features & BIT(FEATURE_LEAN)))
		return feature_failure(FEATURE_LEAN, &tracer->inspector_failure, result, error);
	return 0;
}

/* With --lean, a disk without timestamps is an error if -d was given, or if no disk is traced. */
static int check_lean_disks(const struct traced_disks *traced, struct error *error)
{
	const struct traced_disk *refused = NULL;
	bool has_traced = false;

	for (size_t i = 0; i < traced->count; i++) {
		has_traced |= traced->entries[i].trace_state == TRACE_STATE_TRACED;
		if (traced->entries[i].trace_state == TRACE_STATE_REFUSED)
			refused = &traced->entries[i];
	}
	if (!refused || (has_traced && !traced->selection->names.count))
		return 0;
	return error_set(error, -EOPNOTSUPP, refused->refusal.id, "cannot trace %s: %s",
			 refused->disk->device, refused->refusal.text);
}

static int find_first_disks(struct tracer *tracer, struct error *error)
{
	int result = update_disks(tracer, error);

	if (result)
		return result;
	/* Scan again, so that unselected disks' I/O from before the trace never counts as lost. */
	if (tracer->options.selection->names.count) {
		result = update_disks(tracer, error);
		if (result)
			return result;
	}
	if (tracer->options.features & BIT(FEATURE_LEAN))
		return check_lean_disks(&tracer->traced, error);
	return 0;
}

/* `snapshot` holds all of the trace's counts, or is NULL. */
static int check_coverage(struct tracer *tracer, const struct snapshot *snapshot,
			  struct error *error)
{
	const struct coverage_sources sources = { tracer->options.host, &tracer->traced,
						  &tracer->probes, &tracer->details };
	int changes = coverage_check(&tracer->coverage, &sources, snapshot);

	if (changes < 0)
		return kernel_explain(changes, "read the counters", error);
	if (changes)
		update_coverage_warnings(tracer);
	return 0;
}

static int open_why_reader(struct tracer *tracer, struct error *error)
{
	const struct why_sources sources = { tracer->options.host, tracer->options.selection,
					     &tracer->probes.why, tracer->probes.hooks,
					     &tracer->tcp.tracker };

	return tracer->probes.hooks[HOOK_WHY] ? why_reader_open(&tracer->why, sources, error) : 0;
}

/* `why` needs it to divide a command's time between the network and the target. */
static void follow_tcp(struct tracer *tracer)
{
	if (!(tracer->options.features & (BIT(FEATURE_TCP) | BIT(FEATURE_WHY))))
		return;
	tcp_reader_follow(&tracer->tcp, tracer->options.host->root);
	if (!tcp_reader_has_failed(&tracer->tcp))
		tracer->measured |= tracer->options.features & BIT(FEATURE_TCP);
}

/* The first sample comes before the measurements, which it could disturb. */
static void read_first_health(struct tracer *tracer)
{
	struct snapshot moment = { 0 };

	if (!tracer->smart.choice.is_on)
		return;
	tracer_add_inflight(tracer, &moment);
	smart_poller_await(&tracer->smart);
	snapshot_free(&moment);
}

/* After a failure, tracer_close() undoes whatever was done. */
static int start(struct tracer *tracer, struct error *error)
{
	const struct tracer_options *options = &tracer->options;
	uint64_t available = host_available_memory(options->host);
	int result = check_requirements(options, error);

	if (result)
		return result;
	result = drop_unusable_background(tracer, error);
	if (result)
		return result;
	tracer->traced.selection = options->selection;
	tracer->traced.features = options->features;
	tracer->tcp.is_brief = options->is_brief;
	tracer->probes.slow = options->slow;
	tracer->smart.choice = options->smart;
	tracer->probes.why = why_settings_of(&options->why, options->selection);
	tracer->opened_ns = clock_ns(CLOCK_MONOTONIC);
	result = store_open(&tracer->traced.store, options->features,
			    available ? available / 4 : UINT64_MAX, error);
	if (result)
		return result;
	result = open_inspector(tracer, error);
	if (result)
		return result;
	result = find_first_disks(tracer, error);
	if (result)
		return result;
	traced_disks_note_pathless(&tracer->traced, options->host);
	follow_tcp(tracer);
	result = update_probes(tracer, options->required, error);
	if (result)
		return result;
	read_first_health(tracer);
	result = open_why_reader(tracer, error);
	if (result)
		return result;
	return check_coverage(tracer, &(struct snapshot){ 0 }, error);
}

int tracer_open(struct tracer **tracer, const struct tracer_options *options, struct error *error)
{
	int result;

	*tracer = g_new0(struct tracer, 1);
	(*tracer)->options = *options;
	(*tracer)->rescans.period_ns = options->rescan_ns;
	/* A drive that joins a selected device may go untraced until the next rescan. */
	if (!options->rescan_ns && options->selection->names.count)
		(*tracer)->rescans.period_ns = NS_PER_S;
	result = start(*tracer, error);
	if (result) {
		tracer_close(*tracer);
		*tracer = NULL;
	}
	return result;
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	why_reader_close(tracer->why);
	tcp_reader_close(&tracer->tcp);
	probes_detach(&tracer->probes);
	holders_close(&tracer->holders);
	smart_poller_free(&tracer->smart);
	details_free(&tracer->details);
	coverage_free(&tracer->coverage);
	traced_disks_free(&tracer->traced);
	inspector_close(tracer->traced.inspector);
	store_close(tracer->traced.store);
	strings_free(&tracer->coverage_warnings);
	g_free(tracer);
}

/* A request with no slot may mean that a reset has added queues. The counts only rise. */
static uint64_t count_hints(struct tracer *tracer)
{
	uint64_t without_slot = 0;

	store_read_lost(tracer->traced.store, LOST_NO_SLOT, &without_slot);
	return without_slot + holders_members_added(&tracer->holders);
}

static int rescan(struct tracer *tracer, struct error *error)
{
	const uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	const uint64_t generation = tracer->traced.generation;
	int result = update_disks(tracer, error);

	if (result)
		return result;
	if (tracer->traced.generation == generation)
		tracer->rescans.cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	return update_probes(tracer, 0, error);
}

static void drain_buckets(struct tracer *tracer)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns < tracer->drain_due_ns)
		return;
	tracer->drain_due_ns = now_ns + DRAIN_NS;
	traced_disks_drain(&tracer->traced);
	details_drain(&tracer->details, &tracer->traced);
}

int tracer_follow(struct tracer *tracer, struct error *error)
{
	const bool has_new_path = tracer->why && why_reader_sees_new_path(tracer->why);
	int result;

	probes_update_spares(&tracer->probes);
	cgroup_namer_poll(tracer->options.host->cgroup_namer);
	if (has_new_path)
		tracer->tcp.poll_due_ns = 0;
	follow_tcp(tracer);
	if (rescan_timer_is_due(&tracer->rescans, tracer->options.host, count_hints(tracer)) ||
	    has_new_path || store_has_unknown_disk_io(tracer->traced.store)) {
		result = rescan(tracer, error);
		if (result)
			return result;
	}
	if (tracer->why)
		why_reader_poll(tracer->why);
	details_name_new(&tracer->details, tracer->options.host, &tracer->traced);
	drain_buckets(tracer);
	result = details_reclaim(&tracer->details, tracer->options.host, &tracer->traced);
	return result ? kernel_explain(result, "reclaim unused histogram rows", error) : 0;
}

static int read_losses(struct tracer *tracer, uint64_t lost[LOST_COUNT])
{
	for (enum lost reason = 0; reason < LOST_COUNT; reason++) {
		int result = store_read_lost(tracer->traced.store, reason, &lost[reason]);

		if (result)
			return result;
	}
	probes_add_losses(&tracer->probes, lost);
	lost[LOST_UNREGISTERED] += tracer->traced.unregistered;
	lost[LOST_NO_ROW] += tracer->details.unread_ios;
	return 0;
}

static int read_counters(struct tracer *tracer, bool with_pages, struct snapshot *snapshot)
{
	uint32_t by = tracer->options.features | BY_DEVICE | BY_OP;
	const uint64_t scraped_ns = tracer->details.read_ns;
	int result = read_losses(tracer, snapshot->lost);

	if (result)
		return result;
	if (tracer->probes.hooks[HOOK_CPU]) {
		result = hook_read_cpu_cost(tracer->probes.hooks[HOOK_CPU], &snapshot->cpu);
		if (result)
			return result;
		snapshot->cpu.busy_ns = busy_clock_read_ns(&tracer->busy, tracer->options.host);
	}
	if (tracer->options.features & BIT(FEATURE_TCP))
		tcp_reader_read(&tracer->tcp, tracer->options.features & BY_QUEUE, &snapshot->tcp);
	if (with_pages)
		traced_disks_read(&tracer->traced, by, snapshot);
	details_read(&tracer->details, &tracer->traced, by, snapshot);
	if (with_pages && tracer->options.is_scraped)
		tracer->details.read_ns = scraped_ns;
	return 0;
}

static int read_snapshot(struct tracer *tracer, bool with_pages, struct snapshot *snapshot,
			 struct error *error)
{
	/*
	 * Rescan first: I/O on an unknown disk counts as lost only once that disk has been
	 * examined.
	 */
	int result = tracer_follow(tracer, error);

	*snapshot = (struct snapshot){
		.unix_ns = clock_ns(CLOCK_REALTIME),
		.span_ns = clock_ns(CLOCK_MONOTONIC) - tracer->opened_ns,
	};
	if (result)
		return result;
	result = read_counters(tracer, with_pages, snapshot);
	if (result)
		return kernel_explain(result, "read the counters", error);
	return check_coverage(tracer, with_pages ? snapshot : NULL, error);
}

int tracer_read(struct tracer *tracer, struct snapshot *snapshot, struct error *error)
{
	return read_snapshot(tracer, true, snapshot, error);
}

int tracer_read_shared(struct tracer *tracer, struct snapshot *snapshot, struct error *error)
{
	return read_snapshot(tracer, false, snapshot, error);
}

void tracer_add_forgotten(const struct tracer *tracer, struct snapshot *snapshot)
{
	snapshot_merge(snapshot, &tracer->details.forgotten,
		       tracer->options.features | BY_DEVICE | BY_OP);
}

void tracer_add_inflight(struct tracer *tracer, struct snapshot *snapshot)
{
	traced_disks_read_inflight(&tracer->traced, tracer->options.host, snapshot);
	smart_poller_update(&tracer->smart, &tracer->traced, snapshot);
}

void tracer_take_operations(struct tracer *tracer, bool with_waiting, struct operation_log *log)
{
	if (!tracer->why)
		return;
	why_reader_take_finished(tracer->why, log);
	if (with_waiting)
		why_reader_read_waiting(tracer->why, 0, log, NULL, NULL);
}

struct why_reader *tracer_why(const struct tracer *tracer)
{
	return tracer->why;
}

const struct tcp_tracker *tracer_tcp(const struct tracer *tracer)
{
	return &tracer->tcp.tracker;
}

const struct hook *tracer_hook(const struct tracer *tracer, enum hook_id id)
{
	return tracer->probes.hooks[id];
}

const struct smart_poller *tracer_smart(const struct tracer *tracer)
{
	return &tracer->smart;
}

struct topology tracer_topology(const struct tracer *tracer)
{
	return (struct topology){
		.host = tracer->options.host,
		.traced = &tracer->traced,
		.coverage_warnings = &tracer->coverage_warnings,
		.measured = tracer->measured,
		.generation = 1 + tracer->traced.generation + tracer->coverage_changes,
	};
}

struct tracer_health tracer_health(const struct tracer *tracer)
{
	const struct traced_disks *traced = &tracer->traced;
	struct tracer_health health = { .attached = probes_attached(&tracer->probes),
					.is_inflight_broken = tracer->inspector_failure.text[0] };

	/* These have no hook of their own. */
	if (tracer->probes.hooks[HOOK_BLOCK])
		health.attached |= BIT(STAGE_QUEUE) | BIT(FEATURE_BACKGROUND);
	if (tracer->probes.hooks[HOOK_LEAN])
		health.attached |= BIT(STAGE_DEVICE);
	if (tracer->tcp.tracker.controller_count)
		health.attached |= BIT(FEATURE_TCP);
	if (tcp_reader_has_failed(&tracer->tcp))
		health.broken |= BIT(FEATURE_TCP);
	if (tracer->background.failure.text[0])
		health.broken |= BIT(FEATURE_BACKGROUND);
	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		if (tracer->probes.failures[id].text[0])
			health.broken |= BIT(hook_kinds[id].feature);
	for (size_t i = 0; i < traced->count; i++)
		if (traced->entries[i].trace_state == TRACE_STATE_REFUSED)
			health.broken |= traced->entries[i].disk->kind == DISK_MD ? BIT(STAGE_ARRAY)
										  : REQUEST_STAGES;
	health.broken |= coverage_unmatched(&tracer->coverage);
	if (health.broken & BIT(STAGE_ARRAY))
		health.broken |= BIT(FEATURE_MIRROR);
	if (health.broken & BIT(FEATURE_LEAN))
		health.broken |= BIT(STAGE_DEVICE);
	health.attached &= traced->features;
	health.broken &= traced->features | BIT(FEATURE_BACKGROUND);
	return health;
}

struct hook_runs tracer_runs(const struct tracer *tracer)
{
	return probes_runs(&tracer->probes);
}

void tracer_forget_gone(struct tracer *tracer)
{
	tracer_forget_gone_for(tracer, 0);
}

void tracer_forget_gone_for(struct tracer *tracer, uint64_t least_age_ns)
{
	traced_disks_forget_gone(&tracer->traced, least_age_ns);
	details_forget(&tracer->details, tracer->options.host, &tracer->traced, least_age_ns);
}
