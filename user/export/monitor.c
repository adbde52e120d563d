// SPDX-License-Identifier: MIT
#include "export/monitor.h"

#include "model/clock_step.h"
#include "sys/container.h"
#include "sys/sysfs.h"

/* On a node with many threads, /proc is read less often, to take a 400th of a core at most. */
#define SCAN_PAUSE_PER_WORK 400
/* Scrapes wait while /proc is read, so a second reads no more threads than this. */
#define SCAN_THREADS 2000

static bool is_recording(const struct monitor *monitor)
{
	return monitor->writer.dir;
}

void monitor_prepare(struct monitor *monitor, struct tracer_options *tracing)
{
	if (!is_recording(monitor))
		return;
	history_writer_start(&monitor->writer);
	if (!(tracing->features & REQUEST_STAGES) || (tracing->features & BIT(FEATURE_LEAN)))
		return;
	tracing->features |= BIT(FEATURE_SLOW);
	tracing->slow = (struct slow_limits){ monitor->slow_over_ns, SLOW_LOG_REQUESTS,
					      .favours_slowest = true };
}

static bool queue_record(void *writer, const struct history_record *record, const char *contents)
{
	return history_writer_add(writer, record, contents);
}

static void take_slow_request(void *context, const struct slow_request *request)
{
	struct monitor *monitor = context;

	slow_log_add(&monitor->slow, request);
	exemplars_add_request(&monitor->exemplars, request, monitor->slow_over_ns);
}

static void begin_recorder(struct monitor *monitor, const struct host *host)
{
	struct history_recorder *recorder = &monitor->recorder;
	char boot_id[64];

	*recorder = (struct history_recorder){ .sink = { queue_record, &monitor->writer },
					       .run = (uint64_t)g_random_int() << 32 };
	sysfs_read(host->root, "proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id));
	/* If the boot is not known, no other run may be taken for part of it. */
	recorder->boot = boot_id[0] ? text_hash(0, boot_id) : recorder->run;
}

static void advance_scan(struct monitor *monitor)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	const uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	blocked_scan_advance(tracer_topology(monitor->tracer).host->root, &monitor->scan,
			     SCAN_THREADS);
	monitor->scan_due_ns = MAX(monitor->scan_due_ns, now_ns) +
			       SCAN_PAUSE_PER_WORK * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

static void begin_activity(struct monitor *monitor, const struct host *host)
{
	struct blocked_threads *blocked = &monitor->baseline.blocked;

	node_activity_begin_at(&monitor->baseline, host, monitor->places);
	if (!monitor->scan.found && clock_ns(CLOCK_MONOTONIC) >= monitor->scan_due_ns)
		advance_scan(monitor);
	if (monitor->scan.is_done)
		blocked_scan_finish(&monitor->scan, blocked);
	else
		blocked_threads_still(host->root, &monitor->activity.blocked, blocked);
}

int monitor_begin(struct monitor *monitor, struct tracer *tracer, struct error *error)
{
	const struct topology topology = tracer_topology(tracer);

	monitor->tracer = tracer;
	monitor->activity.blocked.are_some_hidden = !host_lists_all_processes();
	begin_activity(monitor, topology.host);
	if (is_recording(monitor))
		begin_recorder(monitor, topology.host);
	if (!(topology.traced->features & BIT(FEATURE_SLOW)))
		return 0;
	return slow_reader_open(&monitor->slow_reader, tracer, take_slow_request, monitor, error);
}

void monitor_poll(struct monitor *monitor)
{
	if (monitor->slow_reader)
		slow_reader_drain(monitor->slow_reader);
	if (is_recording(monitor))
		history_writer_poll(&monitor->writer);
}

/* Moves `owed` into `log`, after `log`'s own have been copied to `other`. */
static void exchange(struct operation_log *log, struct operation_log *owed,
		     struct operation_log *other)
{
	operation_totals_merge(&other->finished, &log->finished);
	other->untimed += log->untimed;
	other->skipped_probes += log->skipped_probes;
	operation_totals_merge(&log->finished, &owed->finished);
	log->untimed += owed->untimed;
	log->skipped_probes += owed->skipped_probes;
	operation_log_free(owed);
}

void monitor_share_operations(struct monitor *monitor, struct operation_log *log)
{
	exchange(log, &monitor->for_scrape, &monitor->for_second);
}

static void read_activity(struct monitor *monitor)
{
	const struct host *host = tracer_topology(monitor->tracer).host;

	node_activity_free(&monitor->activity);
	node_activity_end(&monitor->baseline, host, &monitor->activity);
	baseline_free(&monitor->baseline);
	begin_activity(monitor, host);
}

/* Otherwise the threads that a stall held up would count as unexplained once it has ended. */
static void forget_woken_threads(struct monitor *monitor)
{
	const struct blocked_threads earlier = monitor->activity.blocked;

	blocked_threads_still(tracer_topology(monitor->tracer).host->root, &earlier,
			      &monitor->activity.blocked);
	g_free(earlier.items);
}

static void record_window(struct monitor *monitor, struct window *window)
{
	struct slow_log slowest = { 0 };

	if (monitor->slow_reader) {
		const uint64_t suppressed = slow_reader_suppressed(monitor->slow_reader);

		monitor->slow.over_ns = monitor->slow_over_ns;
		monitor->slow.suppressed = suppressed - monitor->suppressed;
		monitor->suppressed = suppressed;
	}
	slow_log_merge(&slowest, &monitor->slow);
	history_recorder_add(&monitor->recorder, window, &slowest, &monitor->activity);
	slow_log_free(&slowest);
	slow_log_free(&monitor->slow);
	exemplars_add_operations(&monitor->exemplars, &window->operations.finished);
	exemplars_forget_old(&monitor->exemplars, window->snapshot.unix_ns);
}

/* Notes are not incidents. The end of one that goes on is stored only if `with_ongoing`. */
static void record_incidents(struct monitor *monitor, bool with_ongoing, bool with_all)
{
	FOR_EACH_INCIDENT(tracked, &monitor->incidents) {
		const struct incident *incident = &tracked->incident;

		if (incident->finding.severity >= SEVERITY_WARNING &&
		    (tracked->has_changed || with_all || (with_ongoing && incident->is_ongoing)))
			history_recorder_add_incident(&monitor->recorder, tracked->number,
						      incident);
		tracked->has_changed = false;
	}
}

void monitor_add(struct monitor *monitor, struct window *window)
{
	const bool ends_step = history_ends_step(snapshot_begin_ns(&window->snapshot),
						 window->snapshot.unix_ns, 1);
	const bool has_lost = monitor->writer.losses != monitor->losses;

	exchange(&window->operations, &monitor->for_second, &monitor->for_scrape);
	if (monitor->scan.found && !monitor->scan.is_done)
		advance_scan(monitor);
	if (ends_step)
		read_activity(monitor);
	else
		forget_woken_threads(monitor);
	monitor->losses = monitor->writer.losses;
	if (has_lost)
		monitor->recorder.sent_topology = 0;
	if (is_recording(monitor))
		record_window(monitor, window);
	incident_tracker_add(&monitor->incidents, window, &monitor->activity);
	if (is_recording(monitor))
		record_incidents(monitor, ends_step, has_lost);
}

void monitor_close(struct monitor *monitor)
{
	if (monitor->recorder.sink.add) {
		record_incidents(monitor, true, false);
		history_recorder_finish(&monitor->recorder, &monitor->activity);
	}
	history_writer_stop(&monitor->writer);
	slow_reader_close(monitor->slow_reader);
	slow_log_free(&monitor->slow);
	exemplars_free(&monitor->exemplars);
	incident_tracker_free(&monitor->incidents);
	blocked_scan_free(&monitor->scan);
	baseline_free(&monitor->baseline);
	node_activity_free(&monitor->activity);
	operation_log_free(&monitor->for_scrape);
	operation_log_free(&monitor->for_second);
}
