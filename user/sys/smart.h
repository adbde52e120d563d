/* SPDX-License-Identifier: MIT */
/* Asks an NVMe controller for its health, and reads the pages that it sends. */
#pragma once

#include "model/disk.h"
#include "model/smart.h"
#include "model/wear.h"

#define OCP_LOG_BYTES 512

struct smart_question {
	const struct disk *disk; /* any namespace or path of the controller */
	bool wants_limits;	 /* its warning temperature, which never changes */
	bool wants_ocp;
};

struct smart_answer {
	int result;	 /* a negative errno, with the sample's `failure` set */
	bool lacks_ocp;	 /* it was asked, and has no such log */
	bool has_limits; /* it was asked for them, and answered */
	struct smart_sample sample;
};

/*
 * A hung drive blocks this, and it drops all capabilities but one, so call it in a child process.
 * It sends nothing unless the controller is live and still has the disk's serial.
 */
struct smart_answer smart_ask(const struct smart_question *question);

struct smart_sample smart_sample_of(const uint8_t log[SMART_LOG_BYTES]);
/* Unknown unless the page has OCP's GUID: other vendors' logs have the same number. */
struct ocp_sample ocp_sample_of(const uint8_t log[OCP_LOG_BYTES]);
