/* SPDX-License-Identifier: MIT */
/* The collector's answers: everything that is measured, and whether each part works. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "export/class_metrics.h"
#include "export/filter_metrics.h"
#include "export/monitor.h"
#include "export/operation_metrics.h"
#include "export/protocol.h"
#include "trace/tracer.h"

/* Initialize the first six members, and zero the rest. */
struct scraper {
	struct tracer *tracer;
	struct monitor *monitor; /* may be NULL */
	struct filter_places places;
	bool is_compact;
	uint64_t start_unix_ns;
	void (*report)(const char *line); /* called when a part begins to fail */

	struct filter_reading filter;
	struct operation_counters operations;
	struct class_counters classes;
	struct error filter_failure, arrays_failure; /* empty unless the last reading failed */
	uint64_t series;			     /* in the last scrape */
};

/* Returns a sealed file with the body, which the caller closes, or a negative errno. */
int scraper_answer(struct scraper *scraper, const struct question *question, struct answer *answer);
void scraper_free(struct scraper *scraper);
