/* SPDX-License-Identifier: MIT */
/* An NVMe controller's SMART log: the only data that needs a command to the drive. */
#pragma once

#include <stdint.h>

#include "model/wear.h"
#include "util/error.h"

/* Where a capture keeps a controller's log, as the drive sent it. */
#define SMART_LOG_PATH "smart/%s"

/* The command that shows a user the log. Append the controller's path in /dev. */
#define SMART_LOG_COMMAND "nvme smart-log"

/* Gives up after two seconds. A child process sends the command, as a hung drive blocks it. */
int smart_log_ask(const char *controller, uint8_t log[SMART_LOG_BYTES], struct error *error);
int wear_ask(const char *controller, struct wear *wear, struct error *error);
int smart_log_read_captured(int root, const char *controller, uint8_t log[SMART_LOG_BYTES],
			    struct error *error);

struct wear wear_of(const uint8_t log[SMART_LOG_BYTES]);
