/* SPDX-License-Identifier: MIT */
#pragma once

#include "export/metrics.h"

/* `state` is cumulative. The series of each queue are added if it has its queues. */
void tcp_metrics_add(struct metrics *metrics, const struct tcp_state *state);
