/* SPDX-License-Identifier: MIT */
/*
 * Makes room in the history. Each step's counts are also in a coarser one, so detail goes first,
 * and time last. Only sizes decide, and no age, so a clock that is wrong deletes nothing.
 */
#pragma once

#include "record/history_file.h"
#include "util/clock.h"

/* The detail within this time of an incident's start or end has a share of its own. */
#define KEPT_AROUND_INCIDENT_NS (180 * NS_PER_S)

/* The bytes of the file's pages that are in use. */
uint64_t history_used_bytes(struct history_file *file);
/* Frees about that many bytes in one transaction. False after a failure, or if nothing is left. */
bool history_prune(struct history_file *file, uint64_t bytes);
