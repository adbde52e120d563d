/* SPDX-License-Identifier: MIT */
/*
 * The process that serves HTTP. It has no privilege, and none of the collector's descriptors. Of
 * GLib it uses only the wrappers of malloc(), so that it needs no further system calls.
 */
#pragma once

#include "export/listener.h"

struct server_options {
	struct listen_address listen;
	const char *user;
	const char *certificate_path, *key_path; /* both or neither */
	const char *token_path;			 /* may be NULL */
	bool has_exemplars;
};

/* Greets the collector, and serves until the channel is closed. Returns an exit status. */
int server_run(const struct server_options *options, int channel);
