/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Blocks sources that the policy does not allow from the NVMe/TCP ports. It changes no frame, and
 * passes a frame if the filter itself fails.
 */
#pragma once

#include "filter_account.bpf.h"
#include "filter_handshake.bpf.h"
#include "filter_parse.bpf.h"
#include "filter_peers.bpf.h"
#include "filter_policy.bpf.h"
#include "filter_recent.bpf.h"
#include "filter_report.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct filter_cpu);
} totals SEC(".maps");

static __always_inline int conclude(frame_context *context, struct filter_counters *counters,
				    const struct filter_frame *frame, __u32 reason, __u32 verdict)
{
	struct filter_tally *tally;

	/* Newer compilers would drop the mask as redundant, but the verifier needs it. */
	barrier_var(reason);
	tally = &counters->tallies[reason & 15][verdict];
	add_on_cpu(&tally->frames, frames_in(context));
	add_on_cpu(&tally->bytes, frame->length);
	return verdict == VERDICT_DROPPED ? ACTION_DROP : ACTION_PASS;
}

static __always_inline int refuse(frame_context *context, const struct filter_settings *settings,
				  struct filter_counters *counters,
				  const struct filter_frame *frame, __u32 reason)
{
	__u32 verdict = settings->enforce ? VERDICT_DROPPED : VERDICT_WOULD_DROP;

	report_refusal(context, frame, reason, verdict);
	return conclude(context, counters, frame, reason, verdict);
}

static __always_inline struct filter_cpu *this_cpu(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&totals, &zero);
}

/* The slow path, which gives the verdict for any frame. */
__noinline int judge(frame_context *context, const struct filter_tables *tables,
		     struct filter_cpu *cpu)
{
	struct filter_frame frame = { .length = frame_length(context) };
	const struct filter_settings *settings;
	struct filter_counters *counters;
	bool drops_bad_bytes;
	__u32 reason;

	if (!tables || !cpu)
		return ACTION_PASS;
	settings = &tables->settings;
	counters = &cpu->counters;

	reason = parse(context, &frame);
	if (reason == PARSED)
		reason = judge_source(tables, &frame);
	if (reason >= REASON_NOT_ALLOWED)
		return refuse(context, settings, counters, &frame, reason);
	if (reason == REASON_ALLOWED && note_peer(tables, &frame))
		return refuse(context, settings, counters, &frame, REASON_TOO_MANY_CONNECTIONS);
	if (reason != REASON_ALLOWED || !(frame.flags & FRAME_SEGMENT))
		return conclude(context, counters, &frame, reason, VERDICT_PASSED);
	if (frame.tcp_flags & (TCP_SYN | TCP_FIN | TCP_RST))
		note_connection(&frame);

	drops_bad_bytes = settings->first_bytes == FIRST_BYTES_DROP;
	if (settings->first_bytes != FIRST_BYTES_OFF &&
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
	return conclude(context, counters, &frame, reason, VERDICT_PASSED);
}

#define NOT_THIS_FORM (-2)

/* The fast path, for a known peer's established connection. The frame stays in registers. */
static __always_inline int judge_plain(frame_context *context, const struct filter_tables *tables,
				       struct filter_cpu *cpu, bool is_tagged, bool is_ipv6)
{
	struct filter_frame frame = { 0 };

	if (rarely(!parse_plain(context, &frame, is_tagged, is_ipv6)))
		return NOT_THIS_FORM;
	if (rarely(!was_allowed(tables, cpu, &frame, is_ipv6) || !is_past_handshake(&frame)))
		return judge(context, tables, cpu) == ACTION_DROP ? ACTION_DROP : ACTION_PASS;
	/* The only call comes last, so that the loads above can finish during it. */
	frame.length = frame_length(context);
	return conclude(context, &cpu->counters, &frame, REASON_ALLOWED, VERDICT_PASSED);
}

static __always_inline int filter_frame(frame_context *context)
{
	const struct filter_tables *tables = tables_in_force();
	struct filter_cpu *cpu = this_cpu();
	int action;

	if (rarely(!tables || !cpu))
		return ACTION_PASS;
	if (network_offset(context) != ETH_HLEN)
		return judge(context, tables, cpu) == ACTION_DROP ? ACTION_DROP : ACTION_PASS;
	action = judge_plain(context, tables, cpu, false, false);
	if (action == NOT_THIS_FORM)
		action = judge_plain(context, tables, cpu, true, false);
	if (action == NOT_THIS_FORM)
		action = judge_plain(context, tables, cpu, false, true);
	if (action == NOT_THIS_FORM)
		action = judge_plain(context, tables, cpu, true, true);
	return action == NOT_THIS_FORM ? judge(context, tables, cpu) : action;
}
