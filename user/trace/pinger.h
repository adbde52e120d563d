/* SPDX-License-Identifier: MIT */
/*
 * Pings the peers of NVMe/TCP controllers while they do I/O. TCP alone cannot tell a slow network
 * from a slow peer, because the peer sends its acknowledgement with its answer.
 */
#pragma once

#include <glib.h>

#include "model/tcp_tracker.h"
#include "util/error.h"

/* All zeros at first. */
struct pinger {
	struct ping_bpf *bpf; /* NULL until the first ping */
	struct ring_buffer *replies;
	GArray *sockets, *peers;
	struct tcp_tracker *tracker; /* while replies are being taken */
	uint64_t secret, last_peer_number, sent_ns;
	struct error failure; /* why some peer cannot be pinged */
};

/* Takes the replies that have come, and sends the pings that are due. It never waits. */
void pinger_update(struct pinger *pinger, struct tcp_tracker *tracker);
/* Whether a ping has had no reply so far. */
bool pinger_is_waiting(const struct pinger *pinger);
void pinger_close(struct pinger *pinger);
