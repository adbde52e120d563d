/* SPDX-License-Identifier: MIT */
/* A snapshot's latency rows as bytes. As JSON, they would cost the exporter ten times as much. */
#pragma once

#include "model/snapshot.h"

/* Appends the rows of the timed stages. docs/history.md has the format. */
void packed_rows_add(GString *to, const struct snapshot *snapshot);
/* Adds them to the snapshot. Returns false if the bytes are invalid. */
bool packed_rows_read(const uint8_t *bytes, size_t size, struct snapshot *snapshot,
		      uint64_t *unknown_rows);
