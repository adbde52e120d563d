/* SPDX-License-Identifier: MIT */
/* This node's end of one NVMe/TCP controller over the span, and what holds up its I/O. */
#pragma once

#include "checks/rule_context.h"

#define MAJOR_SHARE 0.5

/* In the order in which they are looked for. An end gets the first that applies. */
enum fabric_trouble {
	TROUBLE_NONE,
	TROUBLE_FILTERED,   /* the peer answers pings, and nothing else */
	TROUBLE_OWN_WORKER, /* this end's worker gets no CPU */
	TROUBLE_LOSS,
	TROUBLE_PEER_WORKER, /* the peer does not read its socket */
	TROUBLE_BANDWIDTH,
	TROUBLE_NETWORK_QUEUE, /* the round trip has grown, and its own data may be why */
	TROUBLE_ROUND_TRIP,
	TROUBLE_ROUND_TRIP_NOTE, /* it is much of the latency, but short, or only a queue's */
	TROUBLE_TARGET,
	TROUBLE_UNDIVIDED, /* slow, and nothing tells the network from the target */
	TROUBLE_COUNT,
};

struct fabric_end {
	const struct tcp_controller *controller;
	struct profile *drive;	  /* on an initiator: the namespace that waited longest */
	const struct row *served; /* on a target: likewise; NULL if no command was timed */
	enum fabric_trouble trouble;

	struct histogram done; /* its reads and writes, as this end times them */
	double own_ns;	       /* their time-weighted median */
	double depth;
	double round_trips; /* that one of them needs */
	struct round_trip round_trip;
	double bytes_per_s; /* in the busier direction, while it did I/O */
	double unsent_ns;   /* the mean time that a byte waits in the socket to be sent */
	double latency_ns;  /* at the initiator; on a target, an estimate */
	double stuck_ns;    /* the age of a stuck request, or 0 */
};

/* Of struct fabric_end: those that did I/O, the longest latency first. */
GArray *fabric_ends_of(struct rule_context *context);

/* The share of its polls that found I/O. */
double fabric_end_share(const struct fabric_end *end, enum tcp_figure polls);
/* Whether a target's worker is held up in the backing device, and so does not read its socket. */
bool fabric_end_is_blocked(const struct fabric_end *end);
/* The share of its busy queues that waited for the rest of some data. */
double fabric_end_receiving_share(const struct fabric_end *end);
/* An estimate of how much of its data is between the two hosts at a time. */
double fabric_end_bytes_in_network(const struct fabric_end *end);
