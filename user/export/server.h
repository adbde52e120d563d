/* SPDX-License-Identifier: MIT */
/*
 * The process that serves HTTP. It has no privilege, and none of the collector's descriptors. Of
 * GLib it uses only the wrappers of malloc(), so that it needs no further system calls.
 */
#pragma once

#include "export/credential_files.h"
#include "export/listener.h"

struct server_options {
	struct listen_address listen;
	const char *user;
	struct credential_files files;
	bool has_exemplars;
	void (*report)(const char *line); /* says how a reload went */
};

static inline bool server_has_tls(const struct server_options *options)
{
	return options->files.paths[CREDENTIAL_KEY];
}

/* Greets the collector, and serves until the channel is closed. Returns an exit status. */
int server_run(const struct server_options *options, int channel);
