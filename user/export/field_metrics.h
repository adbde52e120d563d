/* SPDX-License-Identifier: MIT */
/* The rows of device_fields[] as metrics and labels. */
#pragma once

#include "export/metrics.h"

/* Holds the text of labels that are numbers. It must live as long as those labels. */
struct label_numbers {
	struct number_text items[MAX_LABELS];
};

/* Adds the fields that are labels of the metric with this name. */
void field_labels_add(struct labels *labels, struct label_numbers *numbers, const char *metric,
		      const struct device_parts *parts);
/* Adds a sample for each field that has a metric and a known value. */
void field_metrics_add(struct metrics *metrics, const struct labels *labels,
		       const struct device_parts *parts);
