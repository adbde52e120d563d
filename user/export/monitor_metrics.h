/* SPDX-License-Identifier: MIT */
/* The metrics of the rules' findings, of the history, and of the drives' health. */
#pragma once

#include "checks/incident_tracker.h"
#include "export/metrics.h"
#include "record/history_writer.h"

void finding_metrics_add(struct metrics *metrics, const struct incident_tracker *tracker);
void history_metrics_add(struct metrics *metrics, const struct history_writer *writer);
/* For the drives that were asked. */
void health_metrics_add(struct metrics *metrics, const struct node *node);
