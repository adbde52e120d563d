// SPDX-License-Identifier: (MIT OR GPL-2.0-only)
/* Keeps strangers off the NVMe/TCP ports. It changes no frame, and any failure of its own passes.
 */
#include "filter_account.bpf.h"
#include "filter_handshake.bpf.h"
#include "filter_parse.bpf.h"
#include "filter_policy.bpf.h"
#include "filter_report.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct filter_counters);
} totals SEC(".maps");

static __always_inline int conclude(struct filter_counters *counters,
				    const struct filter_frame *frame, __u32 reason, __u32 verdict)
{
	struct filter_tally *tally = &counters->tallies[reason & 15][verdict];

	tally->frames++;
	tally->bytes += frame->length;
	return verdict == VERDICT_DROPPED ? XDP_DROP : XDP_PASS;
}

static __always_inline int refuse(struct xdp_md *context, const struct filter_settings *settings,
				  struct filter_counters *counters,
				  const struct filter_frame *frame, __u32 reason)
{
	__u32 verdict = settings->enforce ? VERDICT_DROPPED : VERDICT_WOULD_DROP;

	report_refusal(context, frame, reason, verdict);
	return conclude(counters, frame, reason, verdict);
}

SEC("xdp.frags")
int nvmescope_xdp(struct xdp_md *context)
{
	struct filter_frame frame = { .length = frame_length(context) };
	const struct filter_tables *tables = tables_in_force();
	const struct filter_settings *settings;
	struct filter_counters *counters;
	__u32 zero = 0, reason;
	bool drops_bad_bytes;

	counters = bpf_map_lookup_elem(&totals, &zero);
	if (!tables || !counters)
		return XDP_PASS;
	settings = &tables->settings;

	reason = parse_usual(context, &frame) ? PARSED : parse_any(context, &frame);
	if (reason == PARSED)
		reason = judge_source(tables, &frame);
	if (reason >= REASON_NOT_ALLOWED)
		return refuse(context, settings, counters, &frame, reason);
	if (reason != REASON_ALLOWED || !(frame.flags & FRAME_SEGMENT))
		return conclude(counters, &frame, reason, VERDICT_PASSED);

	drops_bad_bytes = settings->first_bytes == FIRST_BYTES_DROP;
	if (settings->first_bytes != FIRST_BYTES_OFF &&
	    has_bad_first_bytes(context, &frame, counters, drops_bad_bytes && settings->enforce)) {
		reason = REASON_BAD_FIRST_BYTES;
		if (drops_bad_bytes)
			return refuse(context, settings, counters, &frame, reason);
	}
	if (settings->accounting)
		account(context, &frame, counters);
	return conclude(counters, &frame, reason, VERDICT_PASSED);
}
