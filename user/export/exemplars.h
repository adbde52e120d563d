/* SPDX-License-Identifier: MIT */
/* For each device's latency histograms, one recent slow I/O that the history holds. */
#pragma once

#include "model/operation_log.h"
#include "trace/slow.h"

#define EXEMPLAR_LABEL "command"

struct exemplar {
	enum stage stage;
	int op;
	uint64_t diskseq; /* 0 if only the name is known */
	char device[DEVICE_LABEL_SIZE];
	uint64_t ns, unix_ns;
	/* Lists it. With the label's name, OpenMetrics allows 128 characters. */
	char command[128 - sizeof(EXEMPLAR_LABEL) + 2];
};

/* All zeros is none. */
struct exemplars {
	GArray *items;
};

/* For the stages in which it took longer than `over_ns`. */
void exemplars_add_request(struct exemplars *exemplars, const struct slow_request *request,
			   uint64_t over_ns);
/* For the stages `file`, `volume` and `array`. */
void exemplars_add_operations(struct exemplars *exemplars, const struct operation_totals *finished);
void exemplars_forget_old(struct exemplars *exemplars, uint64_t now_unix_ns);

/* The latest that belongs in the row, which may be the sum of all devices; or NULL. */
const struct exemplar *exemplars_find(const struct exemplars *exemplars, const struct row *row);

void exemplars_free(struct exemplars *exemplars);
