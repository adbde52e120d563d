// SPDX-License-Identifier: MIT
#include "bench/figures.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

static const struct figure unknown = { "-" };

struct figure rate_figure(double per_s)
{
	return isfinite(per_s) ? format_number(per_s) : unknown;
}

struct figure bytes_figure(double bytes)
{
	struct figure figure = isfinite(bytes) ? format_bytes(bytes) : unknown;

	if (isfinite(bytes))
		WRITE(figure.text, "%sB", strpbrk(figure.text, "KMGTPE") ? "i" : "");
	return figure;
}

struct figure latency_figure(double ns)
{
	return isfinite(ns) ? format_ns(ns) : unknown;
}

struct figure percent_figure(double share)
{
	struct figure figure = { "" };

	WRITE(figure.text, "%.*f%%", share > 0 && share < 0.01 ? 2 : 1, share * 100);
	return isfinite(share) ? figure : unknown;
}

struct figure change_figure(double share)
{
	struct figure figure = { "" };

	WRITE(figure.text, "%s%s", share > 0 ? "+" : "", percent_figure(share).text);
	return figure;
}

struct figure p99_figure(const struct io_figures *figures)
{
	struct figure bound = { "<=" };

	WRITE(bound.text, "%s", latency_figure(figures->p99_at_most_ns).text);
	return isfinite(figures->p99_at_most_ns) ? bound
						 : latency_figure(figures->percentiles_ns[P99]);
}
