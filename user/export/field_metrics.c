// SPDX-License-Identifier: MIT
#include "export/field_metrics.h"

#include <assert.h>
#include <string.h>

void field_labels_add(struct labels *labels, struct label_numbers *numbers, const char *metric,
		      const struct device_parts *parts)
{
	FOR_EACH_DEVICE_FIELD(field) {
		uint64_t number;

		if (!field->label || strcmp(field->label_of, metric) != 0)
			continue;
		if (device_field_number(field, parts, &number)) {
			assert(labels->count < MAX_LABELS);
			numbers->items[labels->count] = number_text(number);
			labels_add(labels, field->label, numbers->items[labels->count].text);
		} else {
			labels_add(labels, field->label, device_field_text(field, parts));
		}
	}
}

void field_metrics_add(struct metrics *metrics, const struct labels *labels,
		       const struct device_parts *parts)
{
	FOR_EACH_DEVICE_FIELD(field) {
		struct label_numbers numbers;
		struct labels own;
		uint64_t number;

		if (!field->metric.name || !device_field_number(field, parts, &number))
			continue;
		own = *labels;
		field_labels_add(&own, &numbers, field->metric.name, parts);
		if (field->unit == UNIT_NS)
			metrics_add_billionths(metrics, family_of_field(field), &own, number);
		else
			metrics_add(metrics, family_of_field(field), &own, number);
	}
}
