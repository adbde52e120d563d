// SPDX-License-Identifier: MIT
/* Scripts and queries depend on these names: add, never change. */
#include "model/tcp.h"

const char *tcp_side_name(unsigned int side)
{
	return side == SIDE_TARGET ? "target" : "initiator";
}

/* clang-format off */
const struct tcp_figure_info tcp_figures[TCP_FIGURE_COUNT] = {
	[TCP_SENT_BYTES] = { "sent_bytes", false, { "nvmescope_tcp_sent_bytes_total", TYPE_COUNTER,
		"Bytes that the peer has acknowledged." } },
	[TCP_RECEIVED_BYTES] = { "received_bytes", false, { "nvmescope_tcp_received_bytes_total", TYPE_COUNTER,
		"Bytes received in order." } },
	[TCP_SENT_SEGMENTS] = { "sent_segments", false, { "nvmescope_tcp_sent_segments_total", TYPE_COUNTER,
		"Segments with data that were sent, with their retransmissions." } },
	[TCP_RECEIVED_SEGMENTS] = { "received_segments", false, { "nvmescope_tcp_received_segments_total", TYPE_COUNTER,
		"Segments with data that were received." } },
	[TCP_RETRANSMITS] = { "retransmits", false, { "nvmescope_tcp_retransmits_total", TYPE_COUNTER,
		"Segments that were sent again." } },
	[TCP_SPURIOUS_RETRANSMITS] = { "spurious_retransmits", false, { "nvmescope_tcp_spurious_retransmits_total", TYPE_COUNTER,
		"Segments that were sent again, and that the peer reported it already had." } },
	[TCP_OUT_OF_ORDER] = { "out_of_order", false, { "nvmescope_tcp_out_of_order_segments_total", TYPE_COUNTER,
		"Segments that arrived behind a hole, as they do after a loss." } },
	[TCP_WINDOW_LIMITED_NS] = { "window_limited_ns", true, { "nvmescope_tcp_window_limited_seconds_total", TYPE_COUNTER,
		"Time in which the peer's window kept data from being sent, summed over the queues." } },

	[TCP_POLLS] = { "polls", false, { "nvmescope_tcp_polls_total", TYPE_COUNTER,
		"Polls that found I/O going on." } },
	[TCP_RECOVERING_POLLS] = { "recovering_polls", false, { "nvmescope_tcp_recovering_polls_total", TYPE_COUNTER,
		"Polls that found a queue waiting for something that was lost." } },
	[TCP_SILENT_POLLS] = { .key = "silent_polls" },
	[TCP_STALLED_POLLS] = { "stalled_polls", false, { "nvmescope_tcp_stalled_polls_total", TYPE_COUNTER,
		"Polls that found a queue whose worker had work to do, and had done none for 5 ms or more." } },
	[TCP_BLOCKED_POLLS] = { .key = "blocked_polls" },
	[TCP_BUSY_NS] = { .key = "busy_ns" },
	[TCP_STALLED_NS_SUM] = { .key = "stalled_ns_sum" },
	[TCP_RTT_NS_SUM] = { .key = "rtt_ns_sum" },
	[TCP_UNSENT_BYTES_SUM] = { .key = "unsent_bytes_sum" },
	[TCP_BUSY_QUEUES_SUM] = { .key = "busy_queues_sum" },
	[TCP_RECEIVING_QUEUES_SUM] = { .key = "receiving_queues_sum" },

	[TCP_RTT_NS] = { "rtt_ns", true, { "nvmescope_tcp_rtt_seconds", TYPE_GAUGE,
		"TCP's smoothed round trip. It includes the time for which the peer delays its acknowledgements." } },
	[TCP_MIN_RTT_NS] = { "min_rtt_ns", true, { "nvmescope_tcp_min_rtt_seconds", TYPE_GAUGE,
		"The shortest round trip that TCP remembers." } },
	[TCP_UNSENT_BYTES] = { "unsent_bytes", false, { "nvmescope_tcp_unsent_bytes", TYPE_GAUGE,
		"Bytes that wait in the sockets to be sent." } },
	[TCP_UNACKNOWLEDGED_BYTES] = { "unacknowledged_bytes", false, { "nvmescope_tcp_unacknowledged_bytes", TYPE_GAUGE,
		"Bytes that were sent and are not acknowledged yet." } },
	[TCP_UNREAD_BYTES] = { "unread_bytes", false, { "nvmescope_tcp_unread_bytes", TYPE_GAUGE,
		"Bytes that have arrived and that the NVMe driver has not read." } },
	[TCP_STALL_NS] = { "stall_ns", true, { "nvmescope_tcp_stall_seconds", TYPE_GAUGE,
		"The least time for which a queue's worker has left its work undone, or 0." } },
};

const struct tcp_figure_info nic_counters[NIC_COUNTER_COUNT] = {
	[NIC_RECEIVE_DROPS] = { "receive_drops", false, { "nvmescope_nic_receive_drops_total", TYPE_COUNTER,
		"Frames that a NIC with NVMe/TCP traffic, or its driver, dropped or missed on arrival." } },
	[NIC_SEND_DROPS] = { "send_drops", false, { "nvmescope_nic_send_drops_total", TYPE_COUNTER,
		"Frames that a NIC with NVMe/TCP traffic dropped or failed to send." } },
	[NIC_RECEIVE_ERRORS] = { "receive_errors", false, { "nvmescope_nic_receive_errors_total", TYPE_COUNTER,
		"Bad frames that a NIC with NVMe/TCP traffic received." } },
	[NIC_PAUSES_RECEIVED] = { "pauses_received", false, { "nvmescope_nic_pause_frames_received_total", TYPE_COUNTER,
		"Pause frames that a NIC with NVMe/TCP traffic received." } },
	[NIC_PAUSES_SENT] = { "pauses_sent", false, { "nvmescope_nic_pause_frames_sent_total", TYPE_COUNTER,
		"Pause frames that a NIC with NVMe/TCP traffic sent." } },
};
/* clang-format on */
