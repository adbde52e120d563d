// SPDX-License-Identifier: MIT
#include "model/source_trouble.h"

#include "util/address.h"
#include "util/units.h"

/* A host that connects opens hundreds of connections at once, but they stay open as its queues. */
#define STORM_CONNECTIONS 200
#define LEAST_REFUSALS 3

static bool has_burst(const struct source_trouble *source)
{
	return source->busiest_second + source->unused_connections >=
	       STORM_CONNECTIONS + source->open_connections;
}

bool source_is_storming(const struct source_trouble *source)
{
	return source->unused_connections >= STORM_CONNECTIONS || has_burst(source);
}

bool source_is_refused(const struct source_trouble *source)
{
	return source->refusals >= LEAST_REFUSALS;
}

struct finding source_storm_finding(const struct source_trouble *source)
{
	struct finding finding = { STORM_ID, SEVERITY_WARNING,
				   .weight = (double)MAX(source->busiest_second,
							 source->unused_connections) };

	WRITE(finding.subject, "%s", address_format(&source->address).text);
	if (has_burst(source))
		WRITE(finding.evidence,
		      "Within the last two minutes, %s tried to open at least %s to the target in one second. It",
		      finding.subject, counted(source->busiest_second, "connection").text);
	else
		WRITE(finding.evidence, "%s", finding.subject);
	WRITE(finding.evidence, " has %s open, of which %s sent a Connect command.",
	      counted(source->open_connections, "connection").text,
	      source->queues ? format_count(source->queues).text : "none");
	WRITE(finding.remedy,
	      "Find what runs on that host. 'nvmescope filter reload --new-connections' limits every source, and 'nvmescope filter deny %s --for 1h --cut' shuts this one out%s.",
	      finding.subject, source->queues ? ", which also stops its I/O" : "");
	WRITE(finding.command, "nvmescope filter status");
	return finding;
}

struct finding source_refused_finding(const struct source_trouble *source)
{
	struct finding finding = { HOST_REFUSED_ID, SEVERITY_WARNING, .weight = source->refusals };

	WRITE(finding.subject, "%s", address_format(&source->address).text);
	WRITE(finding.evidence,
	      "%s from %s ended right after the Connect command, the last within two minutes. That happens when the target refuses a host.",
	      counted(source->refusals, "connection").text, finding.subject);
	WRITE(finding.remedy,
	      "The kernel's log has nvmet's reason: usually a host NQN that is not allowed, or a subsystem NQN that is not exported.");
	WRITE(finding.command, "journalctl -k -g nvmet");
	return finding;
}
