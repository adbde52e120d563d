/* SPDX-License-Identifier: MIT */
/* An NVMe controller's health at one moment, from its SMART log and its OCP log. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/finding.h"
#include "util/units.h"

#define ZERO_CELSIUS_KELVIN 273 /* as nvme-cli rounds it */

/* Log 0xC0 of the OCP Datacenter NVMe SSD Specification. */
struct ocp_sample {
	bool is_known;
	uint64_t media_written_bytes;
	uint64_t bad_user_blocks, bad_system_blocks;
	uint64_t xor_recoveries, uncorrectable_reads;
	uint64_t pcie_correctable_errors, link_retrainings;
	uint32_t incomplete_shutdowns, capacitor_percent, free_blocks_percent;
	uint32_t throttle_events, throttle_level; /* the level is 0 unless it is throttling now */
};

/* All zeros if the drive was not asked. */
struct smart_sample {
	char failure[96]; /* why the latest attempt failed; the rest is then from an earlier one */
	bool is_known;
	uint64_t unix_s;		 /* 0 in a capture */
	uint32_t critical_warning;	 /* the specification's bits */
	uint32_t kelvin, warning_kelvin; /* 0 if not reported */
	uint32_t used_percent, spare_percent, spare_threshold_percent;
	uint64_t written_bytes, media_errors, unsafe_shutdowns;
	uint64_t hot_minutes; /* over its warning or its critical temperature */
	uint64_t throttle_events, throttle_seconds;
	struct ocp_sample ocp;

	/* From comparing it with earlier samples. */
	uint64_t new_media_errors;
	bool was_throttled;
};

/* How a sample's counters have changed. All zeros at first. */
struct smart_trend {
	uint64_t new_media_errors, media_error_ns, throttled_ns, answered_ns;
};

/* Sets the last two fields of `sample`. `now_ns` is monotonic, and not 0. */
void smart_compare(struct smart_sample *sample, const struct smart_sample *earlier,
		   struct smart_trend *trend, uint64_t now_ns);
/* For a sample that could not be renewed: forgets what is reported only for a time. */
void smart_age(struct smart_sample *sample, const struct smart_trend *trend, uint64_t now_ns);

/* "its reliability is degraded; it has become read-only", or empty if it is not failing. */
struct phrase smart_failing_phrase(const struct smart_sample *sample);
/* Of a drive that is failing: critical if the drive itself says so. */
enum severity smart_failing_severity(const struct smart_sample *sample);

/* Whether it is outside its range of temperatures. */
bool smart_is_too_hot(const struct smart_sample *sample);
bool smart_is_throttled(const struct smart_sample *sample);
/* "it is at 78 C, and warns from 70 C; it throttles itself to cool down", or empty. */
struct phrase smart_hot_phrase(const struct smart_sample *sample);
