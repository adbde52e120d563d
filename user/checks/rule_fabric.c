// SPDX-License-Identifier: MIT
/* NVMe/TCP from either end: the network, the target, or a worker that gets no CPU. */
#include <math.h>
#include <string.h>

#include "checks/fabric_end.h"
#include "checks/rules.h"

#define NETWORK_LATENCY "network-latency"
#define NETWORK_LOSS "network-loss"
#define SLOW_TARGET "slow-target"
#define TARGET_STARVED "target-starved"
#define INITIATOR_STARVED "initiator-starved"
/* One fault of a target's can hold up every initiator. */
#define MAX_REPORTED 5

static bool is_target(const struct fabric_end *end)
{
	return end->controller->side == SIDE_TARGET;
}

static const char *peer_role(const struct fabric_end *end)
{
	return is_target(end) ? "initiator" : "target";
}

static struct address_text peer_of(const struct fabric_end *end)
{
	return address_format(&end->controller->peer);
}

static struct finding begin_finding(const char *id, const struct fabric_end *end)
{
	struct finding finding = { id, SEVERITY_WARNING, .weight = 0 };

	if (end->drive) {
		finding = finding_about(id, SEVERITY_WARNING, end->drive->disk);
		WRITE(finding.evidence, "%s, over %s to the target %s,", end->drive->disk->device,
		      end->controller->name, peer_of(end).text);
	} else {
		WRITE(finding.subject, "%s", end->controller->host);
		WRITE(finding.evidence, "The initiator %s, at %s,", finding.subject,
		      peer_of(end).text);
	}
	/* It explains a critical finding about the same request, and so comes before that. */
	if (end->stuck_ns >= NS_PER_S)
		finding.severity = SEVERITY_CRITICAL;
	WRITE(finding.command, "nvmescope diagnose  # on the %s, %s", peer_role(end),
	      peer_of(end).text);
	return finding;
}

static void add_latency(const struct fabric_end *end, struct finding *finding)
{
	if (histogram_count(&end->done))
		WRITE(finding->evidence,
		      " Of its %s reads and writes, those that account for half of the waiting took %s or more%s.",
		      format_count(histogram_count(&end->done)).text, format_ns(end->own_ns).text,
		      is_target(end) ? " inside this target" : "");
	if (end->stuck_ns > 0)
		WRITE(finding->evidence, " One has had no answer for %s.",
		      format_ns(end->stuck_ns).text);
}

static void add_round_trip(const struct fabric_end *end, struct finding *finding)
{
	const struct round_trip *trip = &end->round_trip;

	if (trip->is_pinged)
		WRITE(finding->evidence, " The network's round trip is %s, by %s.",
		      format_ns(trip->least_ns).text,
		      counted(histogram_count(&end->controller->pings), "ping").text);
	else
		WRITE(finding->evidence,
		      " Pings were not answered, or were slower than the connection; by TCP, the round trip is between %s and %s.",
		      format_ns(trip->least_ns).text, format_ns(trip->most_ns).text);
}

static void add_nics(const struct rule_context *context, const struct fabric_end *end,
		     struct finding *finding)
{
	static const char *const what[NIC_COUNTER_COUNT][2] = {
		[NIC_RECEIVE_DROPS] = { "dropped", "arriving frame" },
		[NIC_SEND_DROPS] = { "dropped", "outgoing frame" },
		[NIC_RECEIVE_ERRORS] = { "received", "bad frame" },
		[NIC_PAUSES_RECEIVED] = { "received", "pause frame" },
		[NIC_PAUSES_SENT] = { "sent", "pause frame" },
	};
	const struct tcp_state *tcp = &context->snapshot->tcp;

	for (size_t i = 0; i < tcp->nic_count; i++)
		for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
			if (tcp->nics[i].counters[counter] &&
			    tcp_nic_serves(&tcp->nics[i], end->controller))
				WRITE(finding->evidence, " This node's %s %s %s.",
				      tcp->nics[i].name, what[counter][0],
				      counted(tcp->nics[i].counters[counter], what[counter][1])
					      .text);
}

static struct finding describe_filtered(const struct rule_context *context,
					const struct fabric_end *end)
{
	struct finding finding =
		begin_finding(is_target(end) ? NETWORK_LOSS : "filter-drops-initiator", end);

	(void)context;
	WRITE(finding.evidence,
	      " has acknowledged nothing for over a second, though the %s answers every ping: a filter or a firewall drops this connection.",
	      peer_role(end));
	WRITE(finding.remedy, "Look at the filters and firewalls on both hosts and between them.");
	if (is_target(end))
		return finding;
	finding.severity = SEVERITY_CRITICAL;
	finding.subject[0] = finding.path[0] = finding.evidence[0] = finding.command[0] = '\0';
	WRITE(finding.subject, "%s", address_format(&end->controller->local).text);
	WRITE(finding.evidence,
	      "This initiator, %s, has had nothing acknowledged on %s for over a second, though the target %s answers every ping: a filter or a firewall drops the connection of %s.",
	      finding.subject, end->controller->name, peer_of(end).text, end->drive->disk->device);
	WRITE(finding.command, "nvmescope filter status  # on the target, %s", peer_of(end).text);
	return finding;
}

static struct finding describe_own_worker(const struct rule_context *context,
					  const struct fabric_end *end)
{
	const struct node_activity *activity = &context->window->activity;
	const struct tcp_controller *controller = end->controller;
	const uint64_t *figures = controller->figures;
	struct finding finding =
		begin_finding(is_target(end) ? TARGET_STARVED : INITIATOR_STARVED, end);
	const int cpu = controller->stalled_cpu;

	WRITE(finding.evidence,
	      " waits for this node's NVMe/TCP worker to get a CPU: in %s of %s, a queue had work that had been left for %s on average.",
	      percent(fabric_end_share(end, TCP_STALLED_POLLS)).text,
	      counted(figures[TCP_POLLS], "poll").text,
	      format_ns(ratio((double)figures[TCP_STALLED_NS_SUM],
			      (double)figures[TCP_STALLED_POLLS]))
		      .text);
	if (cpu >= 0)
		WRITE(finding.evidence, " Its worker runs on CPU %d", cpu);
	if (cpu >= 0 && (size_t)cpu < activity->cpu_count)
		WRITE(finding.evidence, ", which is %s busy",
		      percent(activity->cpus[cpu].busy).text);
	WRITE(finding.evidence, "%s", cpu >= 0 ? "." : "");
	WRITE(finding.remedy,
	      "Keep real-time tasks and other heavy work off that CPU, or move the %s to another. 'ps -eLo psr,cls,pcpu,comm --sort=-pcpu' shows what runs there.",
	      is_target(end) ? "NIC's interrupt" : "I/O");
	return finding;
}

static struct finding describe_loss(const struct rule_context *context,
				    const struct fabric_end *end)
{
	const uint64_t *figures = end->controller->figures;
	const uint64_t lost = tcp_lost_segments(figures);
	const uint64_t incoming = figures[TCP_OUT_OF_ORDER] + figures[TCP_SPURIOUS_RETRANSMITS];
	struct finding finding = begin_finding(NETWORK_LOSS, end);

	WRITE(finding.evidence, " loses frames");
	if (lost > 2 * incoming)
		WRITE(finding.evidence, " on the way to the %s", peer_role(end));
	else if (incoming > 2 * lost || !figures[TCP_RETRANSMITS])
		WRITE(finding.evidence, " on the way from the %s", peer_role(end));
	WRITE(finding.evidence,
	      ". This node sent %s of %s again, of which the peer already had %s, and %s of %s arrived out of order. In %s of %s, a queue waited for something that was lost.",
	      format_count(figures[TCP_RETRANSMITS]).text,
	      counted(figures[TCP_SENT_SEGMENTS], "segment").text,
	      format_count(figures[TCP_SPURIOUS_RETRANSMITS]).text,
	      format_count(figures[TCP_OUT_OF_ORDER]).text,
	      format_count(figures[TCP_RECEIVED_SEGMENTS]).text,
	      percent(fabric_end_share(end, TCP_RECOVERING_POLLS)).text,
	      counted(figures[TCP_POLLS], "poll").text);
	add_nics(context, end, &finding);
	if (!is_target(end))
		add_latency(end, &finding);
	WRITE(finding.remedy,
	      "Look for drops and errors on both hosts' NICs and on the switch ports between them, and check that all have the same MTU.");
	return finding;
}

static struct finding describe_peer_worker(const struct rule_context *context,
					   const struct fabric_end *end)
{
	const uint64_t limited_ns = end->controller->figures[TCP_WINDOW_LIMITED_NS];
	struct finding finding =
		begin_finding(is_target(end) ? INITIATOR_STARVED : TARGET_STARVED, end);

	(void)context;
	WRITE(finding.evidence, " waits because the %s does not read its socket in time.",
	      peer_role(end));
	if (end->controller->figures[TCP_RECOVERING_POLLS] && !end->controller->lost_pings)
		WRITE(finding.evidence,
		      " It answered every ping, but left segments unacknowledged that it had received.");
	if (limited_ns)
		WRITE(finding.evidence,
		      " Its window kept this node's queues from sending for %s in all.",
		      format_ns((double)limited_ns).text);
	add_latency(end, &finding);
	WRITE(finding.remedy, "The %s's worker gets too little CPU time%s. Look there.",
	      peer_role(end), is_target(end) ? "" : ", or is held up by its drive");
	return finding;
}

static struct finding describe_bandwidth(const struct rule_context *context,
					 const struct fabric_end *end)
{
	const uint64_t *figures = end->controller->figures;
	const bool is_incoming = figures[TCP_RECEIVED_BYTES] > figures[TCP_SENT_BYTES];
	const bool is_inferred = end->trouble == TROUBLE_NETWORK_QUEUE;
	struct finding finding = begin_finding(NETWORK_LATENCY, end);

	WRITE(finding.evidence, " is %slimited by the network's bandwidth, at %sB/s %s the %s.",
	      is_inferred ? "probably " : "", format_bytes(end->bytes_per_s).text,
	      is_incoming ? "from" : "to", peer_role(end));
	if (is_inferred)
		WRITE(finding.evidence,
		      " %sB of its data is on the way at a time, and the round trip has grown from %s.",
		      format_bytes(fabric_end_bytes_in_network(end)).text,
		      format_ns((double)figures[TCP_MIN_RTT_NS]).text);
	else if (fabric_end_receiving_share(end) * end->latency_ns >= end->unsent_ns)
		WRITE(finding.evidence,
		      " %s of the time, its busy queues wait for the rest of some data.",
		      percent(fabric_end_receiving_share(end)).text);
	else
		WRITE(finding.evidence,
		      " Data waits in this node's sockets for %s before it is sent.",
		      format_ns(end->unsent_ns).text);
	add_round_trip(end, &finding);
	add_nics(context, end, &finding);
	add_latency(end, &finding);
	WRITE(finding.remedy,
	      "Compare that rate with the links' speed, and look for shaping, other traffic or a longer route. If the link is full, submit less at once.");
	return finding;
}

static struct finding describe_round_trip(const struct rule_context *context,
					  const struct fabric_end *end)
{
	const double share = ratio(end->round_trip.least_ns * end->round_trips, end->latency_ns);
	const double min_ns = (double)end->controller->figures[TCP_MIN_RTT_NS];
	struct finding finding = begin_finding(NETWORK_LATENCY, end);

	if (end->trouble == TROUBLE_ROUND_TRIP_NOTE)
		finding.severity = SEVERITY_INFO;
	WRITE(finding.evidence, " spends about %s of its latency on the network's round trip.",
	      percent(fmin(share, 1)).text);
	add_round_trip(end, &finding);
	if (min_ns > 0 && 2 * min_ns < end->round_trip.least_ns)
		WRITE(finding.evidence, " It has been as short as %s.", format_ns(min_ns).text);
	add_nics(context, end, &finding);
	add_latency(end, &finding);
	WRITE(finding.remedy,
	      "Look for congestion, pause frames or a longer route. If the target is that far away, only more I/O at once raises the rate.");
	return finding;
}

static struct finding describe_target(const struct rule_context *context,
				      const struct fabric_end *end)
{
	struct finding finding = begin_finding(SLOW_TARGET, end);

	(void)context;
	if (!is_target(end)) {
		WRITE(finding.evidence, " waits for the target, and not for the network.");
		add_latency(end, &finding);
		add_round_trip(end, &finding);
		WRITE(finding.remedy,
		      "Only the target can tell whether that is its drive, its CPUs or its link's queue.");
		return finding;
	}
	WRITE(finding.evidence, " waits for this target's backing device");
	if (end->served && end->served->key.diskseq)
		WRITE(finding.evidence, ", %s", end->served->key.device);
	WRITE(finding.evidence, ".");
	if (fabric_end_is_blocked(end))
		WRITE(finding.evidence,
		      " In %s of the polls, that kept a queue's worker from serving its socket.",
		      percent(fabric_end_share(end, TCP_BLOCKED_POLLS)).text);
	add_latency(end, &finding);
	WRITE(finding.remedy,
	      "'nvmescope why' here follows its commands down to the drive. On the initiator, it shows who waits.");
	return finding;
}

static struct finding describe_undivided(const struct rule_context *context,
					 const struct fabric_end *end)
{
	struct finding finding = begin_finding("slow-fabric", end);

	(void)context;
	WRITE(finding.evidence,
	      " is slow, and this node cannot tell whether that is the network or the target.");
	add_latency(end, &finding);
	add_round_trip(end, &finding);
	WRITE(finding.remedy, "Ask the target, or let it answer pings from this address.");
	return finding;
}

static void report(struct rule_context *context, const GArray *ends, enum fabric_trouble trouble)
{
	static struct finding (*const describers[TROUBLE_COUNT])(const struct rule_context *context,
								 const struct fabric_end *end) = {
		[TROUBLE_FILTERED] = describe_filtered,
		[TROUBLE_OWN_WORKER] = describe_own_worker,
		[TROUBLE_LOSS] = describe_loss,
		[TROUBLE_PEER_WORKER] = describe_peer_worker,
		[TROUBLE_BANDWIDTH] = describe_bandwidth,
		[TROUBLE_NETWORK_QUEUE] = describe_bandwidth,
		[TROUBLE_ROUND_TRIP] = describe_round_trip,
		[TROUBLE_ROUND_TRIP_NOTE] = describe_round_trip,
		[TROUBLE_TARGET] = describe_target,
		[TROUBLE_UNDIVIDED] = describe_undivided,
	};
	size_t count = 0, reported = 0;

	for (guint i = 0; i < ends->len; i++)
		count += g_array_index(ends, struct fabric_end, i).trouble == trouble;
	for (guint i = 0; i < ends->len && reported < MAX_REPORTED; i++) {
		const struct fabric_end *end = &g_array_index(ends, struct fabric_end, i);
		struct finding finding;

		if (end->trouble != trouble)
			continue;
		finding = describers[trouble](context, end);
		if (!reported++ && count > MAX_REPORTED)
			WRITE(finding.evidence, " The same holds for %s; the worst %d are listed.",
			      counted(count, "controller").text, MAX_REPORTED);
		rule_context_report(context, &finding);
	}
}

static void mark_namespaces(struct rule_context *context, const struct fabric_end *end)
{
	if (!end->drive || !end->trouble || end->trouble == TROUBLE_ROUND_TRIP_NOTE)
		return;
	FOR_EACH_PROFILE(drive, context) {
		if (strcmp(drive->disk->controller, end->controller->name) != 0)
			continue;
		drive->has_fabric_cause = true;
		drive->has_network_cause = end->trouble < TROUBLE_TARGET;
	}
}

static void skip_unmeasured(struct rule_context *context, const GArray *ends)
{
	bool has_fabric = rows_of_stage(context->snapshot, STAGE_TARGET).count;

	FOR_EACH_PROFILE(drive, context)
		has_fabric |= disk_is_tcp(drive->disk);
	if (has_fabric && !context->snapshot->tcp.is_known)
		rule_context_skip(context, NETWORK_LOSS, NULL, "collector tcp was not measured");
	for (guint i = 0; i < ends->len; i++) {
		const struct fabric_end *end = &g_array_index(ends, struct fabric_end, i);

		if (!is_target(end) || end->trouble)
			continue;
		if (!end->served && !(context->measured & BIT(STAGE_TARGET)))
			rule_context_skip(context, NETWORK_LATENCY, NULL,
					  "stage target was not measured");
		else if (end->served && !end->round_trip.is_pinged)
			rule_context_skip_named(context, NETWORK_LATENCY, peer_of(end).text,
						"pings gave no round trip");
	}
}

/* These stall I/O, so they come before the findings about stalls. */
void check_fabric_faults(struct rule_context *context)
{
	g_autoptr(GArray) ends = fabric_ends_of(context);

	for (enum fabric_trouble trouble = TROUBLE_FILTERED; trouble < TROUBLE_BANDWIDTH; trouble++)
		report(context, ends, trouble);
	for (guint i = 0; i < ends->len; i++)
		mark_namespaces(context, &g_array_index(ends, struct fabric_end, i));
	skip_unmeasured(context, ends);
}

/* A finding about a path, a mirror's member or the drive behind the target says more, and comes
 * first. */
void check_fabric_latency(struct rule_context *context)
{
	g_autoptr(GArray) ends = fabric_ends_of(context);

	for (enum fabric_trouble trouble = TROUBLE_BANDWIDTH; trouble < TROUBLE_COUNT; trouble++)
		report(context, ends, trouble);
}
