// SPDX-License-Identifier: MIT
#include "filter/print_counts.h"

#include <inttypes.h>

#include "filter/names.h"
#include "util/table.h"
#include "util/units.h"

static struct figure exact(uint64_t number)
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%" PRIu64, number);
	return figure;
}

/* Refused frames that no listed source accounts for. */
static uint64_t unlisted_frames(const struct filter_counts *counts, size_t top)
{
	uint64_t refused = counts_refused(&counts->totals), listed = 0;

	for (size_t i = 0; i < counts->source_count && i < top; i++)
		listed += counts->sources[i].tally.frames;
	return refused > listed ? refused - listed : 0;
}

static void print_verdicts(FILE *stream, const struct filter_counters *totals)
{
	struct table table = { 0 };

	if (!counts_of_verdict(totals, VERDICT_PASSED) && !counts_refused(totals)) {
		fputs("No frames.\n", stream);
		return;
	}
	table_left_column(&table, "VERDICT");
	table_left_column(&table, "REASON");
	table_right_column(&table, "FRAMES");
	table_right_column(&table, "BYTES");
	for (enum filter_verdict verdict = 0; verdict < FILTER_VERDICTS; verdict++) {
		for (enum filter_reason reason = 0; reason < FILTER_REASONS; reason++) {
			const struct filter_tally *tally = &totals->tallies[reason][verdict];

			if (!tally->frames)
				continue;
			table_cell(&table, verdict_names[verdict]);
			table_cell(&table, reason_names[reason]);
			table_cell(&table, exact(tally->frames).text);
			table_cell(&table, format_bytes((double)tally->bytes).text);
		}
	}
	table_finish(&table, stream, SIZE_MAX);
}

static void print_sources(FILE *stream, const struct filter_counts *counts, size_t top)
{
	uint64_t unlisted = unlisted_frames(counts, top);
	struct table table = { 0 };

	fputc('\n', stream);
	table_left_column(&table, "REFUSED SOURCE");
	table_right_column(&table, "FRAMES");
	table_right_column(&table, "BYTES");
	for (size_t i = 0; i < counts->source_count && i < top; i++) {
		table_cell(&table, address_format(&counts->sources[i].address).text);
		table_cell(&table, exact(counts->sources[i].tally.frames).text);
		table_cell(&table, format_bytes((double)counts->sources[i].tally.bytes).text);
	}
	if (unlisted) {
		table_cell(&table, "others");
		table_cell(&table, exact(unlisted).text);
		table_cell(&table, "-");
	}
	table_finish(&table, stream, SIZE_MAX);
}

static void print_commands(FILE *stream, const struct filter_initiator *counts,
			   enum filter_queue_kind queue_kind)
{
	bool is_first = true;

	for (size_t opcode = 0; opcode < OPCODES; opcode++) {
		if (!counts->commands[queue_kind][opcode])
			continue;
		if (is_first)
			fprintf(stream, "  %-12s", queue_kind_names[queue_kind]);
		fprintf(stream, "%s%s %llu", is_first ? "" : ", ",
			opcode_label(queue_kind, opcode).text,
			counts->commands[queue_kind][opcode]);
		is_first = false;
	}
	if (!is_first)
		fputc('\n', stream);
}

static void print_accounting(FILE *stream, const struct filter_initiator *counts)
{
	const char *separator = "";

	fprintf(stream, "  connections %llu (%llu with TLS)\n  PDUs        ", counts->connections,
		counts->tls_connections);
	for (size_t type = 0; type < FILTER_PDU_TYPES; type++) {
		if (pdu_names[type] && counts->pdus[type]) {
			fprintf(stream, "%s%s %llu", separator, pdu_names[type],
				counts->pdus[type]);
			separator = ", ";
		}
	}
	fputs(separator[0] ? "\n" : "none\n", stream);
	for (enum filter_queue_kind queue_kind = 0; queue_kind < QUEUE_KINDS; queue_kind++)
		print_commands(stream, counts, queue_kind);
	if (counts->lost_step || counts->unfollowed_frames)
		fprintf(stream,
			"  incomplete  connections whose PDU boundaries were lost: %llu; frames not parsed: %llu\n",
			counts->lost_step, counts->unfollowed_frames);
}

static void print_initiator(FILE *stream, const struct initiator_counts *initiator)
{
	fprintf(stream, "\nInitiator %s\n", address_format(&initiator->address).text);
	for (size_t i = 0; i < initiator->host_nqns.count; i++)
		fprintf(stream, "  host NQN    %s\n", initiator->host_nqns.items[i]);
	print_accounting(stream, &initiator->counts);
}

void filter_counts_print(FILE *stream, const struct filter_counts *counts, size_t top)
{
	const struct filter_counters *totals = &counts->totals;
	const __u64 *handshakes = totals->handshakes;

	print_verdicts(stream, totals);
	if (handshakes[HANDSHAKE_SYN])
		fprintf(stream,
			"\nNew connections: %llu. First bytes: %llu ICReq, %llu TLS, %llu bad, %llu unchecked.\n",
			handshakes[HANDSHAKE_SYN], handshakes[HANDSHAKE_ICREQ],
			handshakes[HANDSHAKE_TLS], handshakes[HANDSHAKE_BAD],
			handshakes[HANDSHAKE_UNCHECKED]);
	if (counts_refused(totals))
		print_sources(stream, counts, top);
	for (size_t i = 0; i < counts->initiator_count; i++)
		print_initiator(stream, &counts->initiators[i]);
	if (counts_have_unlisted(counts)) {
		fprintf(stream,
			"\nUnlisted initiators: %llu removed when idle, and any that did not fit in the table\n",
			counts->unlisted.departed);
		print_accounting(stream, &counts->unlisted.counts);
	}
	if (totals->accounting_overflows)
		fprintf(stream,
			"\nThe accounting tables were full: %llu frames and host NQNs are not listed by initiator.\n",
			totals->accounting_overflows);
}

static void add_verdicts(struct json document, const struct filter_counters *totals)
{
	struct json reasons, rows;

	json_add_u64(document, "frames",
		     counts_of_verdict(totals, VERDICT_PASSED) + counts_refused(totals));
	for (enum filter_verdict verdict = 0; verdict < FILTER_VERDICTS; verdict++)
		json_add_u64(document, verdict_names[verdict], counts_of_verdict(totals, verdict));
	reasons = json_add_object(document, "reasons");
	rows = json_add_array(document, "verdicts");
	for (enum filter_reason reason = 0; reason < FILTER_REASONS; reason++) {
		uint64_t frames = 0;

		for (enum filter_verdict verdict = 0; verdict < FILTER_VERDICTS; verdict++) {
			const struct filter_tally *tally = &totals->tallies[reason][verdict];
			struct json row;

			if (!tally->frames)
				continue;
			frames += tally->frames;
			row = json_add_object(rows, NULL);
			json_add_string(row, "verdict", verdict_names[verdict]);
			json_add_string(row, "reason", reason_names[reason]);
			json_add_u64(row, "frames", tally->frames);
			json_add_u64(row, "bytes", tally->bytes);
		}
		json_add_u64(reasons, reason_names[reason], frames);
	}
}

static void add_accounting(struct json object, const struct filter_initiator *counts)
{
	struct json pdus, commands;

	json_add_u64(object, "connections", counts->connections);
	json_add_u64(object, "tls_connections", counts->tls_connections);
	json_add_u64(object, "lost_step_connections", counts->lost_step);
	json_add_u64(object, "unfollowed_frames", counts->unfollowed_frames);
	pdus = json_add_object(object, "pdus");
	for (size_t type = 0; type < FILTER_PDU_TYPES; type++)
		if (pdu_names[type])
			json_add_u64(pdus, pdu_names[type], counts->pdus[type]);
	commands = json_add_array(object, "commands");
	for (enum filter_queue_kind queue_kind = 0; queue_kind < QUEUE_KINDS; queue_kind++) {
		for (size_t opcode = 0; opcode < OPCODES; opcode++) {
			struct json row;

			if (!counts->commands[queue_kind][opcode])
				continue;
			row = json_add_object(commands, NULL);
			json_add_string(row, "queue", queue_kind_names[queue_kind]);
			json_add_u64(row, "opcode", opcode);
			json_add_string(row, "name", opcode_label(queue_kind, opcode).text);
			json_add_u64(row, "count", counts->commands[queue_kind][opcode]);
		}
	}
}

static void add_initiator(struct json object, const struct initiator_counts *initiator)
{
	json_add_string(object, "address", address_format(&initiator->address).text);
	json_add_strings(object, "host_nqns", &initiator->host_nqns);
	add_accounting(object, &initiator->counts);
}

void filter_counts_add(struct json document, const struct filter_counts *counts, size_t top)
{
	struct json handshakes, sources, initiators;

	add_verdicts(document, &counts->totals);
	handshakes = json_add_object(document, "handshakes");
	for (enum filter_handshake outcome = 0; outcome < HANDSHAKE_OUTCOMES; outcome++)
		json_add_u64(handshakes, handshake_names[outcome],
			     counts->totals.handshakes[outcome]);
	sources = json_add_array(document, "denied_sources");
	for (size_t i = 0; i < counts->source_count && i < top; i++) {
		struct json row = json_add_object(sources, NULL);

		json_add_string(row, "address", address_format(&counts->sources[i].address).text);
		json_add_u64(row, "frames", counts->sources[i].tally.frames);
		json_add_u64(row, "bytes", counts->sources[i].tally.bytes);
	}
	json_add_u64(document, "unlisted_denied_frames", unlisted_frames(counts, top));
	initiators = json_add_array(document, "initiators");
	for (size_t i = 0; i < counts->initiator_count; i++)
		add_initiator(json_add_object(initiators, NULL), &counts->initiators[i]);
	if (counts_have_unlisted(counts)) {
		struct json unlisted = json_add_object(document, "unlisted_initiators");

		json_add_u64(unlisted, "departed", counts->unlisted.departed);
		add_accounting(unlisted, &counts->unlisted.counts);
	}
	json_add_u64(document, "accounting_overflows", counts->totals.accounting_overflows);
}
