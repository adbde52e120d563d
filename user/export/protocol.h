/* SPDX-License-Identifier: MIT */
/*
 * The messages between the collector, which is privileged, and the server, which is not. The server
 * sends a greeting, and then one question at a time. Each answer carries a sealed file that holds
 * the body. After SIGHUP the collector also sends one unasked, with the server's new credentials.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/process.h"
#include "util/address.h"
#include "util/error.h"

struct greeting {
	int result;
	struct error error;
	struct address_text authority; /* "127.0.0.1:10164", as it was bound */
};

enum topic {
	TOPIC_TEXT,
	TOPIC_PROTOBUF,
	TOPIC_OPENMETRICS,
	TOPIC_HEALTH,
	TOPIC_READY, /* any answer will do */
	TOPIC_COUNT,
};

struct question {
	uint32_t topic;
	uint64_t cut_connections;
	struct process_cost cost;
	bool has_reload_failed;
};

struct answer {
	bool is_ok;	 /* otherwise the body is an error message */
	bool is_reload;	 /* the body is from credential_files_read() */
	bool is_waiting; /* a reload waits for a file, and has no body yet */
};
