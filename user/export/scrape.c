// SPDX-License-Identifier: MIT
#include "export/scrape.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "export/cgroup_metrics.h"
#include "export/disk_metrics.h"
#include "export/host_metrics.h"
#include "export/monitor_metrics.h"
#include "export/tcp_metrics.h"
#include "model/names.h"
#include "trace/live_window.h"
#include "util/array_size.h"

struct scrape {
	struct scraper *scraper;
	struct metrics metrics;
	struct snapshot shared;
	struct window window;  /* only for its node and its operations */
	struct strings broken; /* collectors */
	struct error error;
};

static void note_result(const struct scraper *scraper, struct error *failure, int result,
			const struct error *error)
{
	if (result && !failure->text[0])
		scraper->report(error->text);
	*failure = result ? *error : (struct error){ 0 };
}

static void add_collector_off(struct scrape *scrape, const char *name)
{
	const struct labels labels = labels_with(NULL, "collector", name);

	metrics_add(&scrape->metrics, METRIC_COLLECTOR_ENABLED, &labels, 0);
}

static void add_collector(struct scrape *scrape, const char *name, bool is_broken, bool is_active)
{
	const struct labels labels = labels_with(NULL, "collector", name);

	metrics_add(&scrape->metrics, METRIC_COLLECTOR_ENABLED, &labels, 1);
	metrics_add(&scrape->metrics, METRIC_COLLECTOR_UP, &labels, !is_broken);
	metrics_add(&scrape->metrics, METRIC_COLLECTOR_ACTIVE, &labels, is_active && !is_broken);
	if (is_broken)
		strings_add(&scrape->broken, name);
}

static void add_collectors(struct scrape *scrape, uint32_t features, struct tracer_health health)
{
	const struct scraper *scraper = scrape->scraper;
	bool are_arrays_broken = scraper->arrays_failure.text[0];

	add_collector(scrape, "array_state", are_arrays_broken,
		      scrape->metrics.samples[METRIC_ARRAY_INFO] != NULL);
	add_collector(scrape, "filter", scraper->filter_failure.text[0],
		      scraper->filter.is_known && scraper->filter.interfaces.count);
	if ((features & REQUEST_STAGES) && !(features & BIT(FEATURE_LEAN)))
		add_collector(scrape, "in_flight",
			      health.is_inflight_broken || (health.broken & BIT(STAGE_DEVICE)),
			      scrape->shared.knows_inflight);
	else
		add_collector_off(scrape, "in_flight");
	for (uint32_t feature = 0; feature < FIRST_COLLECTOR + COLLECTOR_COUNT; feature++)
		if ((features | health.broken) & BIT(feature))
			add_collector(scrape, feature_word(feature), health.broken & BIT(feature),
				      health.attached & BIT(feature));
		else
			add_collector_off(scrape, feature_word(feature));
}

static const char *history_failure(const struct scraper *scraper)
{
	return scraper->monitor ? scraper->monitor->writer.failure.text : "";
}

static void add_monitor(struct scrape *scrape)
{
	const struct monitor *monitor = scrape->scraper->monitor;
	const struct smart_poller *smart = tracer_smart(scrape->scraper->tracer);
	struct metrics *metrics = &scrape->metrics;

	health_metrics_add(metrics, &scrape->window.node);
	if (smart->choice.is_on)
		add_collector(scrape, "health", smart_poller_obstacle(smart),
			      metrics->samples[METRIC_DRIVE_WARNING]);
	else
		add_collector_off(scrape, "health");
	if (!monitor)
		return;
	finding_metrics_add(metrics, &monitor->incidents);
	if (!monitor->writer.dir) {
		add_collector_off(scrape, "history");
		return;
	}
	history_metrics_add(metrics, &monitor->writer);
	add_collector(scrape, "history", history_failure(scrape->scraper)[0], true);
}

static void add_driver_cost(struct metrics *metrics, const struct cpu_cost *cost)
{
	for (enum cpu_path path = 0; path < PATH_COUNT; path++) {
		const struct labels labels = labels_with(NULL, "context", cpu_path_names[path]);

		metrics_add_billionths(metrics, METRIC_DRIVER_SECONDS, &labels,
				       cost->paths[path].ns);
		metrics_add(metrics, METRIC_DRIVER_CALLS, &labels, cost->paths[path].calls);
		metrics_add(metrics, METRIC_DRIVER_COMMANDS, &labels, cost->paths[path].commands);
	}
	metrics_add(metrics, METRIC_DRIVER_REMOTE, NULL, cost->reaped_remotely);
	metrics_add_billionths(metrics, METRIC_BUSY_SECONDS, NULL, cost->busy_ns);
}

static void add_losses(struct metrics *metrics, const struct snapshot *shared)
{
	for (enum lost reason = 0; reason < LOST_COUNT; reason++) {
		const struct labels labels = labels_with(NULL, "reason", lost_terms[reason].name);

		metrics_add(metrics, METRIC_LOST, &labels, shared->lost[reason]);
	}
}

static void add_process(struct metrics *metrics, const char *name, struct process_cost cost)
{
	const struct labels labels = labels_with(NULL, "process", name);

	metrics_add_billionths(metrics, METRIC_OWN_CPU, &labels, cost.cpu_ns);
	if (cost.resident_bytes)
		metrics_add(metrics, METRIC_OWN_MEMORY, &labels, cost.resident_bytes);
}

static void add_exporter(struct metrics *metrics, const struct scraper *scraper,
			 const struct question *question)
{
	const struct topology topology = tracer_topology(scraper->tracer);
	const struct hook_runs runs = tracer_runs(scraper->tracer);
	struct labels build = labels_with(NULL, "version", VERSION);

	labels_add(&build, "kernel", topology.host->kernel);
	metrics_add(metrics, METRIC_BUILD_INFO, &build, 1);
	metrics_add_billionths(metrics, METRIC_START_TIME, NULL, scraper->start_unix_ns);
	metrics_add(metrics, METRIC_MAP_BYTES, NULL, store_bytes(topology.traced->store));
	metrics_add(metrics, METRIC_HTTP_CUT, NULL, question->cut_connections);
	metrics_add(metrics, METRIC_RELOAD_FAILED, NULL, question->has_reload_failed);
	add_process(metrics, "collector", process_cost());
	add_process(metrics, "server", question->cost);
	if (runs.timed) {
		metrics_add_billionths(metrics, METRIC_BPF_SECONDS, NULL, runs.ns);
		metrics_add(metrics, METRIC_BPF_RUNS, NULL, runs.timed);
	}
}

static void read_node(struct scrape *scrape)
{
	live_window_describe(scrape->scraper->tracer, DETAIL_CONTROLLERS, &scrape->window);
}

/* Adds the parts whose failure does not fail the scrape. Call it after read_node(). */
static void add_state(struct scrape *scrape)
{
	struct scraper *scraper = scrape->scraper;
	const struct topology topology = tracer_topology(scraper->tracer);
	struct error error;

	note_result(
		scraper, &scraper->arrays_failure,
		host_metrics_add(&scrape->metrics, scraper->tracer, &scrape->window.node, &error),
		&error);
	note_result(scraper, &scraper->filter_failure,
		    filter_reading_update(&scraper->filter, &scraper->places, &error), &error);
	filter_metrics_add(&scrape->metrics, &scraper->filter, !scraper->is_compact);
	add_collectors(scrape, topology.traced->features, tracer_health(scraper->tracer));
	add_monitor(scrape);
}

static int add_measured(struct scrape *scrape)
{
	struct scraper *scraper = scrape->scraper;
	int result = tracer_read_shared(scraper->tracer, &scrape->shared, &scrape->error);
	const struct topology topology = tracer_topology(scraper->tracer);
	const struct disk_sources sources = {
		topology.traced,     &scrape->shared,	   tracer_health(scraper->tracer).attached,
		scraper->is_compact, &scrape->window.node, &scraper->classes
	};

	if (result)
		return result;
	tracer_add_forgotten(scraper->tracer, &scrape->shared);
	tracer_add_inflight(scraper->tracer, &scrape->shared);
	read_node(scrape);
	add_losses(&scrape->metrics, &scrape->shared);
	if (sources.attached & BIT(FEATURE_CPU))
		add_driver_cost(&scrape->metrics, &scrape->shared.cpu);
	class_counters_follow(&scraper->classes, &topology);
	disk_metrics_add(&scrape->metrics, &sources);
	cgroup_metrics_add(&scrape->metrics, tracer_topology(scraper->tracer).host->cgroup_namer,
			   &scrape->shared, scraper->monitor ? &scraper->monitor->incidents : NULL);
	class_metrics_add(&scrape->metrics, &scraper->classes, topology.traced);
	tcp_metrics_add(&scrape->metrics, &scrape->shared.tcp);
	tracer_take_operations(scraper->tracer, true, &scrape->window.operations);
	if (scraper->monitor)
		monitor_share_operations(scraper->monitor, &scrape->window.operations);
	operation_metrics_add(&scrape->metrics, &scraper->operations, &scrape->window.operations,
			      clock_ns(CLOCK_MONOTONIC));
	return 0;
}

static int write_metrics(struct scrape *scrape, const struct question *question, int body)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	int result = add_measured(scrape);

	if (result)
		return result;
	add_state(scrape);
	add_exporter(&scrape->metrics, scrape->scraper, question);
	metrics_add_billionths(&scrape->metrics, METRIC_SCRAPE_SECONDS, NULL,
			       clock_ns(CLOCK_MONOTONIC) - start_ns);
	scrape->scraper->series = scrape->metrics.series;
	result = metrics_write(&scrape->metrics, body);
	if (result)
		return error_set(&scrape->error, result, "cannot-serve",
				 "cannot build the scrape: %s", strerror(-result));
	return 0;
}

static void write_health(struct scrape *scrape, int body)
{
	const struct scraper *scraper = scrape->scraper;
	const struct error *failures[] = { &scraper->arrays_failure, &scraper->filter_failure };
	const struct strings *coverage_warnings =
		tracer_topology(scraper->tracer).coverage_warnings;

	read_node(scrape);
	add_state(scrape);
	dprintf(body, "%s", scrape->broken.count ? "broken:" : "ok");
	for (size_t i = 0; i < scrape->broken.count; i++)
		dprintf(body, " %s", scrape->broken.items[i]);
	dprintf(body, "\n");
	for (size_t i = 0; i < ARRAY_SIZE(failures); i++)
		if (failures[i]->text[0])
			dprintf(body, "%s\n", failures[i]->text);
	if (history_failure(scraper)[0])
		dprintf(body, "%s\n", history_failure(scraper));
	if (smart_poller_obstacle(tracer_smart(scraper->tracer)))
		dprintf(body, "a drive's health is not known: %s\n",
			smart_poller_obstacle(tracer_smart(scraper->tracer)));
	for (size_t i = 0; i < coverage_warnings->count; i++)
		dprintf(body, "%s\n", coverage_warnings->items[i]);
}

int scraper_answer(struct scraper *scraper, const struct question *question, struct answer *answer)
{
	static const enum format formats[TOPIC_COUNT] = {
		[TOPIC_PROTOBUF] = FORMAT_PROTOBUF, [TOPIC_OPENMETRICS] = FORMAT_OPENMETRICS
	};
	struct scrape scrape = {
		.scraper = scraper,
		.metrics.format = formats[question->topic],
		.metrics.exemplars = scraper->monitor ? &scraper->monitor->exemplars : NULL,
	};
	int body = memfd_create("nvmescope-scrape", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int result = 0;

	if (body < 0)
		return -errno;
	if (question->topic == TOPIC_READY)
		dprintf(body, "ok\n");
	else if (question->topic == TOPIC_HEALTH)
		write_health(&scrape, body);
	else
		result = write_metrics(&scrape, question, body);
	answer->is_ok = !result && !(question->topic == TOPIC_HEALTH && scrape.broken.count);
	if (result && !ftruncate(body, 0) && !lseek(body, 0, SEEK_SET))
		dprintf(body, "%s\n", scrape.error.text);
	fcntl(body, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_WRITE);
	metrics_free(&scrape.metrics);
	snapshot_free(&scrape.shared);
	window_free(&scrape.window);
	strings_free(&scrape.broken);
	/* Departed owners' rows fragment the heap, so free() alone would not shrink it. */
	if (tracer_topology(scraper->tracer).traced->features & BY_ANY_NAME)
		malloc_trim(0);
	return body;
}

void scraper_free(struct scraper *scraper)
{
	filter_reading_free(&scraper->filter);
	operation_counters_free(&scraper->operations);
	class_counters_free(&scraper->classes);
}
