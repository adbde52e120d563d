/* SPDX-License-Identifier: MIT */
/* An NVMe controller's SMART log: the one thing that has to be asked of a drive. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define SMART_LOG_BYTES 512
/* Where a capture keeps a controller's log, as the drive sent it. */
#define SMART_LOG_PATH "smart/%s"

/* What shows a user the log; the controller's node follows. */
#define SMART_LOG_COMMAND "nvme smart-log"

#define WEAR_TOO_HOT 0x2 /* in critical_warning; also too cold */

struct wear {
	uint8_t critical_warning; /* the specification's bits */
	uint8_t used_percent;	  /* of its rated endurance; may pass 100 */
	uint8_t spare_percent;
	double written_bytes;
	uint64_t media_errors;
	uint64_t hot_minutes; /* over its warning or its critical temperature */
	uint64_t throttling;  /* rises while it slows down at a temperature that the host can set */
	bool counts_throttling; /* it has such a temperature; only wear_ask() finds out */
};

/* Gives up after two seconds. A child process asks, since a hung drive never lets go. */
int smart_log_ask(const char *controller, uint8_t log[SMART_LOG_BYTES], struct error *error);
int wear_ask(const char *controller, struct wear *wear, struct error *error);
int smart_log_read_captured(int root, const char *controller, uint8_t log[SMART_LOG_BYTES],
			    struct error *error);

struct wear wear_of(const uint8_t log[SMART_LOG_BYTES]);
