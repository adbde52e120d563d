/* SPDX-License-Identifier: MIT */
/* Polls the sockets of this node's NVMe/TCP controllers, as an initiator and as a target. */
#pragma once

#include "model/tcp_tracker.h"
#include "sys/nic_counters.h"
#include "trace/pinger.h"
#include "util/clock.h"

/* Five times a second, or with many sockets so that polls take 1% of a core; if brief, 10%. */
uint64_t tcp_poll_interval_ns(uint64_t cost_ns, bool is_brief);

/* All zeros at first, but for `is_brief`. Each side's program is loaded once its module is. */
struct tcp_reader {
	bool is_brief; /* it has only some seconds to see enough */
	struct tcp_bpf *programs[SIDE_COUNT];
	struct error failures[SIDE_COUNT];
	struct tcp_tracker tracker;
	struct pinger pinger;
	struct nic_watch nics;
	uint64_t poll_due_ns, nics_due_ns;
};

/* Call ten times a second. It polls only when that is due, and never waits. */
void tcp_reader_follow(struct tcp_reader *reader, int root);
/* For a single reading: polls, and waits a moment for the pings' replies and the NICs' counts. */
void tcp_reader_settle(struct tcp_reader *reader, int root);
/* Whether a poll works on this node. `detail` says what is read, or why nothing can be. */
bool tcp_reader_can_poll(int root, struct error *detail);
/* Cumulative, as of the last poll. `state` must be empty, and stays so if a side has failed. */
void tcp_reader_read(const struct tcp_reader *reader, bool with_queues, struct tcp_state *state);
bool tcp_reader_has_failed(const struct tcp_reader *reader);
/* Adds a sentence, after `subject` and a colon, for each thing that is not measured. */
void tcp_reader_describe(const struct tcp_reader *reader, const char *subject,
			 struct strings *warnings);
void tcp_reader_close(struct tcp_reader *reader);
