/* SPDX-License-Identifier: MIT */
/* A source that opens too many connections to the target, or whose Connect commands are refused. */
#pragma once

#include <netinet/in.h>

#include "model/finding.h"

#define STORM_ID "connection-storm"
#define HOST_REFUSED_ID "host-refused"

struct source_trouble {
	struct in6_addr address;
	uint64_t open_connections;
	uint64_t unused_connections; /* that have had the time to send a Connect, and have not */
	uint64_t queues;	     /* that have sent one */
	/* These are from the filter, for the last two minutes. */
	uint32_t busiest_second; /* its new connections */
	uint32_t refusals;
};

bool source_is_storming(const struct source_trouble *source);
bool source_is_refused(const struct source_trouble *source);

struct finding source_storm_finding(const struct source_trouble *source);
struct finding source_refused_finding(const struct source_trouble *source);
