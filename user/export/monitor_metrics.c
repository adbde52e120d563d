// SPDX-License-Identifier: MIT
#include "export/monitor_metrics.h"

#include <string.h>

#include "export/row_metrics.h"

#define BILLIONTHS_PER_PERCENT 10000000ULL

struct finding_series {
	const struct finding *finding;
	enum severity severity;
	bool holds;
	uint64_t begin_unix_ns;
};

/* A namespace's paths, and one incident and the next, have the same labels. */
static void merge_series(GArray *all, struct finding_series added)
{
	for (guint i = 0; i < all->len; i++) {
		struct finding_series *series = &g_array_index(all, struct finding_series, i);

		if (series->severity != added.severity ||
		    strcmp(series->finding->id, added.finding->id) != 0 ||
		    strcmp(series->finding->subject, added.finding->subject) != 0)
			continue;
		if (added.holds || !series->holds)
			*series = added;
		return;
	}
	g_array_append_val(all, added);
}

/* It holds at the highest severity that it has had lately. */
static void list_series(GArray *all, const struct incident_tracker *tracker,
			const struct tracked_incident *tracked)
{
	bool has_higher = false;

	for (enum severity severity = SEVERITY_CRITICAL + 1; severity--;) {
		const bool is_recent =
			tracked_incident_had(tracker, tracked, severity, INCIDENT_PAUSE_NS);

		if (!has_higher && tracked_incident_had(tracker, tracked, severity,
							INCIDENT_PAUSE_NS + INCIDENT_LINGER_NS))
			merge_series(all, (struct finding_series){
						  &tracked->incident.finding, severity, is_recent,
						  tracked->incident.begin_unix_ns });
		has_higher |= is_recent;
	}
}

void finding_metrics_add(struct metrics *metrics, const struct incident_tracker *tracker)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct finding_series));

	FOR_EACH_INCIDENT(tracked, tracker)
		list_series(all, tracker, tracked);
	for (guint i = 0; i < all->len; i++) {
		const struct finding_series *series = &g_array_index(all, struct finding_series, i);
		struct labels labels = labels_with(NULL, "id", series->finding->id);

		labels_add(&labels, "severity", severity_name(series->severity));
		labels_add(&labels, "subject", series->finding->subject);
		metrics_add(metrics, METRIC_FINDING, &labels, series->holds);
		metrics_add(metrics, METRIC_FINDING_START, &labels,
			    series->begin_unix_ns / NS_PER_S);
	}
}

void history_metrics_add(struct metrics *metrics, const struct history_writer *writer)
{
	metrics_add(metrics, METRIC_HISTORY_BYTES, NULL, writer->file_bytes);
	metrics_add_billionths(metrics, METRIC_HISTORY_UNWRITTEN, NULL,
			       writer->queued_ns + (writer->is_busy ? writer->batch_ns : 0));
	metrics_add_billionths(metrics, METRIC_HISTORY_DROPPED, NULL, writer->dropped_ns);
}

static void add_percent(struct metrics *metrics, enum family_id family, const struct labels *labels,
			uint32_t value)
{
	metrics_add_billionths(metrics, family, labels, value * BILLIONTHS_PER_PERCENT);
}

static void add_kelvin(struct metrics *metrics, enum family_id family, const struct labels *labels,
		       uint32_t kelvin)
{
	if (kelvin)
		metrics_add_signed(metrics, family, labels, (int)kelvin - ZERO_CELSIUS_KELVIN);
}

static void add_ocp(struct metrics *metrics, const struct labels *labels,
		    const struct ocp_sample *ocp)
{
	const struct labels user = labels_with(labels, "kind", "user"),
			    system = labels_with(labels, "kind", "system");

	metrics_add(metrics, METRIC_OCP_WRITTEN, labels, ocp->media_written_bytes);
	metrics_add(metrics, METRIC_OCP_BAD_BLOCKS, &user, ocp->bad_user_blocks);
	metrics_add(metrics, METRIC_OCP_BAD_BLOCKS, &system, ocp->bad_system_blocks);
	metrics_add(metrics, METRIC_OCP_RECOVERIES, labels, ocp->xor_recoveries);
	metrics_add(metrics, METRIC_OCP_UNCORRECTABLE, labels, ocp->uncorrectable_reads);
	metrics_add(metrics, METRIC_OCP_PCIE_ERRORS, labels, ocp->pcie_correctable_errors);
	metrics_add(metrics, METRIC_OCP_RETRAININGS, labels, ocp->link_retrainings);
	metrics_add(metrics, METRIC_OCP_SHUTDOWNS, labels, ocp->incomplete_shutdowns);
	metrics_add(metrics, METRIC_OCP_THROTTLE_LEVEL, labels, ocp->throttle_level);
	add_percent(metrics, METRIC_OCP_FREE_BLOCKS, labels, ocp->free_blocks_percent);
	/* A drive without a capacitor reports all ones. */
	if (ocp->capacitor_percent != UINT16_MAX)
		add_percent(metrics, METRIC_OCP_CAPACITOR, labels, ocp->capacitor_percent);
}

static void add_sample(struct metrics *metrics, const struct labels *labels,
		       const struct smart_sample *sample)
{
	metrics_add(metrics, METRIC_DRIVE_WARNING, labels, sample->critical_warning);
	add_kelvin(metrics, METRIC_DRIVE_TEMPERATURE, labels, sample->kelvin);
	add_kelvin(metrics, METRIC_DRIVE_WARNING_TEMPERATURE, labels, sample->warning_kelvin);
	add_percent(metrics, METRIC_DRIVE_WEAR, labels, sample->used_percent);
	add_percent(metrics, METRIC_DRIVE_SPARE, labels, sample->spare_percent);
	add_percent(metrics, METRIC_DRIVE_SPARE_THRESHOLD, labels, sample->spare_threshold_percent);
	metrics_add(metrics, METRIC_DRIVE_MEDIA_ERRORS, labels, sample->media_errors);
	metrics_add(metrics, METRIC_DRIVE_WRITTEN, labels, sample->written_bytes);
	metrics_add(metrics, METRIC_DRIVE_UNSAFE_SHUTDOWNS, labels, sample->unsafe_shutdowns);
	metrics_add(metrics, METRIC_DRIVE_HOT_SECONDS, labels, 60 * sample->hot_minutes);
	metrics_add(metrics, METRIC_DRIVE_THROTTLED_SECONDS, labels, sample->throttle_seconds);
	if (sample->ocp.is_known)
		add_ocp(metrics, labels, &sample->ocp);
}

void health_metrics_add(struct metrics *metrics, const struct node *node)
{
	FOR_EACH_DEVICE(device, node) {
		const struct smart_sample *sample = &device->controller.smart;
		struct labels labels = disk_labels(device->disk);

		if (device_is_gone(device) || (!sample->is_known && !sample->failure[0]))
			continue;
		labels_add(&labels, "controller", device->disk->controller);
		metrics_add(metrics, METRIC_DRIVE_READABLE, &labels, !sample->failure[0]);
		if (sample->is_known)
			add_sample(metrics, &labels, sample);
	}
}
