/* SPDX-License-Identifier: MIT */
/* What Prometheus is told about a metric. */
#pragma once

enum metric_type {
	TYPE_COUNTER,
	TYPE_GAUGE,
	TYPE_HISTOGRAM,
};

struct family {
	const char *name;
	enum metric_type type;
	const char *help; /* with no backslash or line break */
};
