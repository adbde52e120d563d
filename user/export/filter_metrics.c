// SPDX-License-Identifier: MIT
#include "export/filter_metrics.h"

#include <errno.h>
#include <string.h>

#include "filter/names.h"
#include "util/clock.h"

#define MAX_SOURCES 256
#define MAX_COMPACT_SOURCES 8
#define LONGEST_CHANGE_NS (10 * NS_PER_S)

void filter_reading_free(struct filter_reading *reading)
{
	strings_free(&reading->interfaces);
	bypasses_free(&reading->unfiltered);
	counts_free(&reading->counts);
	peers_free(&reading->peers);
	*reading = (struct filter_reading){ 0 };
}

static void take_status(struct filter_reading *reading, struct filter_status *status)
{
	const struct running *running = &status->running;
	bool is_attached = running->links.count;

	*reading = (struct filter_reading){
		.is_known = true,
		.enforce = is_attached && running->enforce,
		.trial_left_ns = running->trial == TRIAL_PENDING ? running->trial_left_ns : 0,
		.prefix_count = policy_prefix_count(&running->policy),
		.hash = status->hash,
		.saved_hash = status->saved_hash,
		.saved_mode = status->saved_hash.text[0] ? mode_names[status->saved_enforce] : "",
		.is_saved_hidden = status->is_saved_hidden,
		.unfiltered = status->unfiltered,
		.counts = status->counts,
		.peers = status->peers,
		.has_uses = status->has_uses,
	};
	status->unfiltered = (struct bypasses){ 0 };
	status->peers = (struct peers){ 0 };
	status->counts = (struct filter_counts){ 0 };
	reading->is_drifted = is_attached && running->trial != TRIAL_PENDING &&
			      (running->enforce != status->saved_enforce ||
			       strcmp(status->hash.text, status->saved_hash.text) != 0);
	for (size_t i = 0; i < running->links.count; i++)
		strings_add(&reading->interfaces, running->links.items[i].nic.name);
}

/* The status keeps the same text in `error`. */
static void ignore_warning(const char *line)
{
	(void)line;
}

int filter_reading_update(struct filter_reading *reading, const struct filter_places *places,
			  struct error *error)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct filter_status status;
	int result = status_read_now(places, &status, ignore_warning, error);

	if (result == -EBUSY && !reading->busy_since_ns)
		reading->busy_since_ns = now;
	if (result == -EBUSY && now - reading->busy_since_ns < LONGEST_CHANGE_NS) {
		result = 0;
	} else if (result == -EBUSY) {
		reading->is_known = false;
	} else {
		filter_reading_free(reading);
		if (!result)
			result = status_read_connections(&status, error);
		if (!result)
			take_status(reading, &status);
		if (!result && status.is_saved_unreadable)
			result = -EINVAL;
	}
	status_free(&status);
	return result;
}

static const char *or_none(const char *text)
{
	return text[0] ? text : "none";
}

static void add_interfaces(struct metrics *metrics, const struct filter_reading *reading)
{
	char name[64];
	struct labels labels;

	for (size_t i = 0; i < reading->interfaces.count; i++) {
		text_escape(name, sizeof(name), reading->interfaces.items[i], ESCAPE_NON_ASCII);
		labels = labels_with(NULL, "device", name);
		metrics_add(metrics, METRIC_FILTER_INTERFACE, &labels, 1);
	}
	for (size_t i = 0; i < reading->unfiltered.count; i++) {
		const struct bypass *bypass = &reading->unfiltered.items[i];

		text_escape(name, sizeof(name), bypass->name, ESCAPE_NON_ASCII);
		labels = labels_with(NULL, "device", name);
		/* An ipvlan in mode l3s may have a program that never runs. */
		if (!strings_contain(&reading->interfaces, bypass->name))
			metrics_add(metrics, METRIC_FILTER_INTERFACE, &labels, 0);
		labels_add(&labels, "reason", bypass_reason_names[bypass->reason]);
		metrics_add(metrics, METRIC_FILTER_UNFILTERED, &labels, 1);
	}
}

static void add_state(struct metrics *metrics, const struct filter_reading *reading)
{
	bool is_attached = reading->interfaces.count;
	struct labels info = labels_with(NULL, "state", is_attached ? "attached" : "detached");

	labels_add(&info, "mode", is_attached ? mode_names[reading->enforce] : "none");
	labels_add(&info, "policy_hash", or_none(reading->hash.text));
	labels_add(&info, "saved_mode",
		   reading->is_saved_hidden ? "unknown" : or_none(reading->saved_mode));
	labels_add(&info, "saved_policy_hash",
		   reading->is_saved_hidden ? "unknown" : or_none(reading->saved_hash.text));
	metrics_add(metrics, METRIC_FILTER_INFO, &info, 1);
	metrics_add(metrics, METRIC_FILTER_ATTACHED, NULL, is_attached);
	metrics_add(metrics, METRIC_FILTER_ENFORCING, NULL, reading->enforce);
	if (!reading->is_saved_hidden)
		metrics_add(metrics, METRIC_FILTER_DRIFTED, NULL, reading->is_drifted);
	metrics_add_billionths(metrics, METRIC_FILTER_ROLLBACK, NULL, reading->trial_left_ns);
	metrics_add(metrics, METRIC_FILTER_PREFIXES, NULL, reading->prefix_count);
	add_interfaces(metrics, reading);
}

static void add_totals(struct metrics *metrics, const struct filter_counters *totals)
{
	for (enum filter_reason reason = 0; reason < FILTER_REASONS; reason++) {
		for (enum filter_verdict verdict = 0; verdict < FILTER_VERDICTS; verdict++) {
			const struct filter_tally *tally = &totals->tallies[reason][verdict];
			struct labels labels = labels_with(NULL, "verdict", verdict_names[verdict]);
			bool is_usual =
				(verdict == VERDICT_PASSED) == (reason < REASON_NOT_ALLOWED);

			if (!is_usual && !tally->frames)
				continue;
			labels_add(&labels, "reason", reason_names[reason]);
			metrics_add(metrics, METRIC_FILTER_FRAMES, &labels, tally->frames);
			metrics_add(metrics, METRIC_FILTER_BYTES, &labels, tally->bytes);
		}
	}
	for (enum filter_handshake outcome = 0; outcome < HANDSHAKE_OUTCOMES; outcome++) {
		struct labels labels = labels_with(NULL, "outcome", handshake_names[outcome]);

		metrics_add(metrics, METRIC_FILTER_HANDSHAKES, &labels,
			    totals->handshakes[outcome]);
	}
	metrics_add(metrics, METRIC_FILTER_OVERFLOWS, NULL, totals->accounting_overflows);
}

static void add_commands(struct metrics *metrics, enum family_id family,
			 const struct labels *address, const struct filter_initiator *counts)
{
	for (enum filter_queue_kind kind = 0; kind < QUEUE_KINDS; kind++) {
		for (size_t opcode = 0; opcode < OPCODES; opcode++) {
			struct opcode_label name;
			struct labels labels;

			if (!counts->commands[kind][opcode])
				continue;
			name = opcode_label(kind, opcode);
			labels = labels_with(address, "queue_kind", queue_kind_names[kind]);
			labels_add(&labels, "opcode", name.text);
			metrics_add(metrics, family, &labels, counts->commands[kind][opcode]);
		}
	}
}

static void add_pdus(struct metrics *metrics, enum family_id family, const struct labels *address,
		     const struct filter_initiator *counts)
{
	for (size_t type = 0; type < FILTER_PDU_TYPES; type++) {
		struct labels labels;

		if (!pdu_names[type] || !counts->pdus[type])
			continue;
		labels = labels_with(address, "type", pdu_names[type]);
		metrics_add(metrics, family, &labels, counts->pdus[type]);
	}
}

static void add_initiator(struct metrics *metrics, const struct initiator_counts *initiator)
{
	const struct filter_initiator *counts = &initiator->counts;
	const struct address_text text = address_format(&initiator->address);
	const struct labels address = labels_with(NULL, "address", text.text);

	metrics_add(metrics, METRIC_FILTER_CONNECTIONS, &address, counts->connections);
	metrics_add(metrics, METRIC_FILTER_LOST_STEP, &address, counts->lost_step);
	metrics_add(metrics, METRIC_FILTER_UNFOLLOWED, &address, counts->unfollowed_frames);
	add_pdus(metrics, METRIC_FILTER_PDUS, &address, counts);
	add_commands(metrics, METRIC_FILTER_COMMANDS, &address, counts);
	for (size_t i = 0; i < initiator->host_nqns.count; i++) {
		const struct labels labels =
			labels_with(&address, "initiator", initiator->host_nqns.items[i]);

		metrics_add(metrics, METRIC_FILTER_HOST, &labels, 1);
	}
}

/* These have their own families. Among the addresses, a freed row would look like new traffic. */
static void add_node_sums(struct metrics *metrics, const struct filter_counts *counts)
{
	const struct filter_initiator sum = counts_sum_initiators(counts);

	metrics_add(metrics, METRIC_FILTER_NODE_CONNECTIONS, NULL, sum.connections);
	add_pdus(metrics, METRIC_FILTER_NODE_PDUS, NULL, &sum);
	add_commands(metrics, METRIC_FILTER_NODE_COMMANDS, NULL, &sum);
}

static void add_sources(struct metrics *metrics, const struct peers *peers, guint most)
{
	g_autoptr(GPtrArray) ranked = peers_rank(peers);

	for (guint i = 0; i < ranked->len && i < most; i++) {
		const struct peer *peer = ranked->pdata[i];
		const struct address_text text = address_format(&peer->address);
		const struct labels labels = labels_with(NULL, "address", text.text);

		metrics_add(metrics, METRIC_FILTER_SOURCE_OPEN, &labels, peer->open_connections);
		if (!peers->since_unix_ns)
			continue;
		metrics_add(metrics, METRIC_FILTER_SOURCE_NEW, &labels, peer->new_connections);
		metrics_add(metrics, METRIC_FILTER_SOURCE_OVER_LIMIT, &labels, peer->over_limit);
	}
}

/* Only a source that is in trouble has these, however few connections it has. */
static void add_troubles(struct metrics *metrics, const struct filter_reading *reading)
{
	size_t count = 0;

	for (size_t i = 0; i < reading->peers.count && count < MAX_SOURCES; i++) {
		const struct peer *peer = &reading->peers.items[i];
		const struct source_trouble trouble = peer_trouble(peer);
		const bool is_storming = reading->has_uses && source_is_storming(&trouble);
		const struct address_text text = address_format(&peer->address);
		const struct labels labels = labels_with(NULL, "address", text.text);

		if (is_storming)
			metrics_add(metrics, METRIC_FILTER_SOURCE_STORM, &labels, 1);
		if (peer->refused_connections)
			metrics_add(metrics, METRIC_FILTER_SOURCE_REFUSED, &labels,
				    peer->refused_connections);
		count += is_storming || peer->refused_connections;
	}
}

void filter_metrics_add(struct metrics *metrics, const struct filter_reading *reading,
			bool with_initiators)
{
	if (!reading->is_known)
		return;
	add_state(metrics, reading);
	if (reading->interfaces.count)
		add_totals(metrics, &reading->counts.totals);
	add_sources(metrics, &reading->peers, with_initiators ? MAX_SOURCES : MAX_COMPACT_SOURCES);
	add_troubles(metrics, reading);
	for (size_t i = 0; with_initiators && i < reading->counts.initiator_count; i++)
		add_initiator(metrics, &reading->counts.initiators[i]);
	if (with_initiators && reading->counts.initiator_count)
		add_node_sums(metrics, &reading->counts);
}
