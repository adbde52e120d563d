/* SPDX-License-Identifier: MIT */
/* The names of the filter's enumerated values. Files and JSON use them, so they never change. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "bpf/filter.h"

extern const char *const reason_names[FILTER_REASONS];
extern const char *const verdict_names[FILTER_VERDICTS];
extern const char *const handshake_names[HANDSHAKE_OUTCOMES];
extern const char *const first_bytes_names[FIRST_BYTES_CHOICES];
extern const char *const mode_names[2];		      /* indexed by `enforce` */
extern const char *const pdu_names[FILTER_PDU_TYPES]; /* NULL for a type that hosts do not send */
extern const char *const queue_kind_names[QUEUE_KINDS];

#define OPCODES 256

struct opcode_label {
	char text[32];
};

/* "read", or "0xc1" if it has no name here. */
struct opcode_label opcode_label(enum filter_queue_kind queue_kind, size_t opcode);
