/* SPDX-License-Identifier: MIT */
/*
 * The process that writes the history, and the queue in front of it. No call here touches the disk,
 * and only the last one waits.
 */
#pragma once

#include "record/history_record.h"
#include "util/worker.h"

/* About half an hour of a full node. Further records are dropped. */
#define HISTORY_QUEUE_BYTES (16U << 20)
/* Each batch costs an fsync, and a kill loses what has not been sent. */
#define HISTORY_BATCH_NS (1900 * NS_PER_MS)

/* Set the first three members, and zero the rest. */
struct history_writer {
	const char *dir;
	uint64_t most_bytes;
	void (*report)(
		const struct error *error); /* when it begins to fail, or sets a file aside */

	struct worker worker;
	GString *queue;
	uint64_t queued_ns, batch_ns; /* the time that the queue and the batch cover */
	uint64_t sent_ns, started_ns; /* CLOCK_MONOTONIC */
	bool is_busy;		      /* it has not answered the last batch */
	bool has_overflowed;

	uint64_t losses; /* rises whenever records were lost */
	uint64_t dropped_ns, file_bytes;
	struct error failure; /* empty while it works */
};

/* Call it before any BPF object is loaded, so that the process inherits no map. */
void history_writer_start(struct history_writer *writer);
/* Returns false if the record was dropped. */
bool history_writer_add(struct history_writer *writer, const struct history_record *record,
			const char *contents);
/* Takes the process's answer, and sends it the next batch. Starts another if it has ended. */
void history_writer_poll(struct history_writer *writer);
/* Gives it a few seconds for what is left. */
void history_writer_stop(struct history_writer *writer);
