/* SPDX-License-Identifier: MIT */
/* What an NVMe controller's SMART log says about its wear and its temperature. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SMART_LOG_BYTES 512

#define WEAR_TOO_HOT 0x2 /* in critical_warning; also too cold */

struct wear {
	uint8_t critical_warning; /* the specification's bits */
	uint8_t used_percent;	  /* of its rated endurance; may pass 100 */
	uint8_t spare_percent;
	double written_bytes;
	uint64_t media_errors;
	uint64_t hot_minutes;	/* over its warning or its critical temperature */
	uint64_t throttling;	/* rises while host-controlled thermal management slows the drive */
	bool counts_throttling; /* that management is enabled; only wear_ask() sets this */
};
