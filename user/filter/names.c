// SPDX-License-Identifier: MIT
#include "filter/names.h"

#include <stdio.h>

#include "filter/hook.h"

const char *const reason_names[FILTER_REASONS] = {
	[REASON_ALLOWED] = "allowed",
	[REASON_OTHER_TRAFFIC] = "other_traffic",
	[REASON_LATER_FRAGMENT] = "later_fragment",
	[REASON_MALFORMED] = "malformed",
	[REASON_NOT_ALLOWED] = "not_allowed",
	[REASON_HIDDEN_DESTINATION] = "hidden_destination",
	[REASON_TOO_MANY_TAGS] = "too_many_tags",
	[REASON_BAD_FIRST_BYTES] = "bad_first_bytes",
	[REASON_TOO_MANY_CONNECTIONS] = "too_many_connections",
};

const char *const verdict_names[FILTER_VERDICTS] = { "passed", "would_drop", "dropped" };
const char *const handshake_names[HANDSHAKE_OUTCOMES] = { "syn", "icreq", "tls", "bad",
							  "unchecked" };
const char *const first_bytes_names[FIRST_BYTES_CHOICES] = { "count", "drop", "off" };
const char *const hook_names[FILTER_HOOKS] = { "native", "generic", "tc" };
const char *const mode_names[2] = { "observe", "enforce" };
const char *const queue_kind_names[QUEUE_KINDS] = { "admin", "io" };

const char *const pdu_names[FILTER_PDU_TYPES] = {
	[0x00] = "icreq",    [0x02] = "h2c_term_req", [0x04] = "capsule_cmd",
	[0x06] = "h2c_data", [0x0a] = "kdreq",
};

struct opcode_label opcode_label(enum filter_queue_kind queue_kind, size_t opcode)
{
	static const char *const names[QUEUE_KINDS][OPCODES] = {
		[QUEUE_KIND_ADMIN] = {
			[0x02] = "get_log_page",
			[0x06] = "identify",
			[0x08] = "abort",
			[0x09] = "set_features",
			[0x0a] = "get_features",
			[0x0c] = "async_event_request",
			[0x0d] = "namespace_management",
			[0x10] = "firmware_commit",
			[0x11] = "firmware_download",
			[0x15] = "namespace_attachment",
			[0x18] = "keep_alive",
			[0x7f] = "fabrics",
			[0x80] = "format_nvm",
			[0x84] = "sanitize",
		},
		[QUEUE_KIND_IO] = {
			[0x00] = "flush",
			[0x01] = "write",
			[0x02] = "read",
			[0x04] = "write_uncorrectable",
			[0x05] = "compare",
			[0x08] = "write_zeroes",
			[0x09] = "dataset_management",
			[0x0c] = "verify",
			[0x0d] = "reservation_register",
			[0x0e] = "reservation_report",
			[0x11] = "reservation_acquire",
			[0x15] = "reservation_release",
			[0x19] = "copy",
			[0x7f] = "fabrics",
		},
	};
	struct opcode_label label;

	if (names[queue_kind][opcode])
		snprintf(label.text, sizeof(label.text), "%s", names[queue_kind][opcode]);
	else
		snprintf(label.text, sizeof(label.text), "0x%02zx", opcode);
	return label;
}
