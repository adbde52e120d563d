/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Blocks sources that the policy does not allow from the NVMe/TCP ports. It changes no frame, and
 * passes a frame if the filter itself fails.
 *
 * Where the kernel guards returns against speculation, a call costs more than the rest of a frame's
 * work. So what a data frame needs, allowed or not, is inlined, and so is the test before each
 * call. That takes 256 of the stack's 512 bytes, and the calls below parse_any() take 224 more.
 */
#pragma once

#include "filter_account.bpf.h"
#include "filter_handshake.bpf.h"
#include "filter_parse.bpf.h"
#include "filter_peers.bpf.h"
#include "filter_policy.bpf.h"
#include "filter_recent.bpf.h"
#include "filter_report.bpf.h"
#include "filter_sources.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct filter_cpu);
} totals SEC(".maps");

static __always_inline int conclude(frame_context *context, struct filter_counters *counters,
				    __u32 length, __u32 reason, __u32 verdict)
{
	struct filter_tally *tally;

	/* Newer compilers would drop the mask as redundant, but the verifier needs it. */
	barrier_var(reason);
	tally = &counters->tallies[reason & 15][verdict];
	add_on_cpu(&tally->frames, frames_in(context));
	add_on_cpu(&tally->bytes, length);
	return verdict == VERDICT_DROPPED ? ACTION_DROP : ACTION_PASS;
}

static __always_inline int refuse(frame_context *context, const struct filter_settings *settings,
				  struct filter_counters *counters,
				  const struct filter_frame *frame, __u32 reason)
{
	__u32 verdict = settings->enforce ? VERDICT_DROPPED : VERDICT_WOULD_DROP;

	if (frame->flags & FRAME_ADDRESSES)
		count_source(frame, frames_in(context));
	if (rarely(find_lease()))
		report_refusal(context, frame, reason, verdict);
	return conclude(context, counters, frame->length, reason, verdict);
}

static __always_inline struct filter_cpu *this_cpu(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&totals, &zero);
}

/* The slow path, which gives the verdict for any frame. */
static __always_inline int judge(frame_context *context, const struct headers *headers,
				 __u32 length, const struct filter_tables *tables,
				 struct filter_cpu *cpu)
{
	const struct filter_settings *settings = &tables->settings;
	struct filter_counters *counters = &cpu->counters;
	struct filter_frame frame = { .length = length };
	__u32 reason = parse(context, headers, &frame);
	bool drops_bad_bytes;

	if (reason == PARSED)
		reason = judge_source(tables, &frame);
	if (reason == REASON_ALLOWED && rarely(needs_noting(&frame)) && note_peer(tables, &frame))
		reason = REASON_TOO_MANY_CONNECTIONS;
	if (reason >= REASON_NOT_ALLOWED)
		return refuse(context, settings, counters, &frame, reason);
	if (reason != REASON_ALLOWED || !(frame.flags & FRAME_SEGMENT))
		return conclude(context, counters, frame.length, reason, VERDICT_PASSED);
	if (rarely(frame.tcp_flags & (TCP_SYN | TCP_FIN | TCP_RST)))
		note_connection(&frame);

	drops_bad_bytes = settings->first_bytes == FIRST_BYTES_DROP;
	if (settings->first_bytes != FIRST_BYTES_OFF && !is_past_handshake(&frame) &&
	    follow_handshake(context, &frame, handshake_word(&frame), counters,
			     drops_bad_bytes && settings->enforce)) {
		reason = REASON_BAD_FIRST_BYTES;
		if (drops_bad_bytes)
			return refuse(context, settings, counters, &frame, reason);
	}
	/* Accounting must see every frame, so with it no peer is remembered for the fast path. */
	if (settings->accounting)
		account(context, &frame, counters);
	else
		remember_allowed(tables, cpu, &frame);
	return conclude(context, counters, frame.length, reason, VERDICT_PASSED);
}

enum recognition {
	NOT_THIS_FORM,
	NOT_KNOWN,
	KNOWN
};

static __always_inline enum recognition recognize(const struct headers *headers, __u64 generation,
						  struct filter_cpu *cpu, bool is_tagged,
						  bool is_ipv6)
{
	struct filter_frame frame = { 0 };

	if (rarely(!parse_plain(headers, &frame, is_tagged, is_ipv6)))
		return NOT_THIS_FORM;
	return was_allowed(generation, cpu, &frame, is_ipv6) && is_past_handshake(&frame)
		       ? KNOWN
		       : NOT_KNOWN;
}

/* The fast path, for a known peer's established connection. The frame stays in registers. */
static __always_inline bool is_known(struct headers headers, __u64 generation,
				     struct filter_cpu *cpu)
{
	enum recognition found = recognize(&headers, generation, cpu, false, false);

	if (found == NOT_THIS_FORM)
		found = recognize(&headers, generation, cpu, true, false);
	if (found == NOT_THIS_FORM)
		found = recognize(&headers, generation, cpu, false, true);
	if (found == NOT_THIS_FORM)
		found = recognize(&headers, generation, cpu, true, true);
	return usually(found == KNOWN);
}

static __always_inline int filter_frame(frame_context *context)
{
	const struct filter_tables *tables = tables_in_force();
	struct filter_cpu *cpu = this_cpu();
	struct headers_copy copy;
	struct headers headers;
	__u64 generation;
	bool is_ethernet;
	__u32 length;

	if (rarely(!tables || !cpu))
		return ACTION_PASS;
	is_ethernet = network_offset(context) == ETH_HLEN;
	generation = current_generation(tables);
	if (usually(is_ethernet && has_linear_headers(context))) {
		/* The only call comes last, so that the loads before it can finish during it. */
		if (is_known(linear_headers(context), generation, cpu))
			return conclude(context, &cpu->counters, frame_length(context),
					REASON_ALLOWED, VERDICT_PASSED);
		length = frame_length(context);
		headers = linear_headers(context);
	} else {
		length = frame_length(context);
		headers = copy_headers(context, is_ethernet ? length : 0, &copy);
		if (is_known(headers, generation, cpu))
			return conclude(context, &cpu->counters, length, REASON_ALLOWED,
					VERDICT_PASSED);
	}
	return judge(context, &headers, length, tables, cpu);
}
