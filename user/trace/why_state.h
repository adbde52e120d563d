/* SPDX-License-Identifier: MIT */
/* The inside of a why_reader, for why_reader.c and why_waiting.c. */
#pragma once

#include "trace/inspector.h"
#include "trace/pathless.h"
#include "trace/why_kernel.h"
#include "trace/why_reader.h"

struct why_reader {
	struct why_sources sources;
	struct why_kernel *kernel;
	struct evidence evidence;
	GArray *ended; /* of struct operation_record: those that wait to be explained */
	struct operation_totals finished;
	uint64_t counts[WHY_COUNT_COUNT], skipped_probes; /* at the last take */
	operation_taker *listener;
	void *listener_context;

	/* When each was last done, by CLOCK_MONOTONIC. */
	uint64_t halts_ns, dirtiers_ns, adopted_ns, freed_ns;
	uint64_t stack_due_ns, disks_signature;
	uint64_t newest_path, announced_path; /* the highest diskseq of any command */

	struct pathless_watch pathless;
	struct inspector *inspector; /* NULL until it is needed, and if it cannot be loaded */
	bool has_tried_inspector;
	GHashTable *drained; /* the numbers of drives that hold no request from before the trace */
	GHashTable *oldest_issues; /* by device, while waiting operations are being explained */
};

/* Brings the evidence up to date, before operations are explained. */
void why_reader_refresh(struct why_reader *reader);

enum examination {
	EXAMINATION_EXPLAINED, /* free the operation */
	EXAMINATION_UNWANTED,
	EXAMINATION_UNEXAMINED, /* records that it may rest on were lost */
};

enum examination why_reader_explain(const struct why_reader *reader,
				    const struct operation_record *record, bool is_finished,
				    struct operation *operation);

/* Starts the clock of the I/O that already waits for a path. */
void why_reader_note_pathless(struct why_reader *reader);

/* For struct evidence_lookups. Its context is the reader. */
uint64_t why_reader_oldest_issue_ns(void *context, const struct stacked_device *drive);
