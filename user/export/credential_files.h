/* SPDX-License-Identifier: MIT */
/*
 * Reads the certificates, the key and the token. The server does so itself at its start. Later it
 * may not, so on SIGHUP a child of the collector reads them, and the collector passes them on.
 */
#pragma once

#include <glib.h>

#include "util/worker.h"

enum credential {
	CREDENTIAL_TOKEN,
	CREDENTIAL_CERTIFICATE,
	CREDENTIAL_KEY,	      /* with the certificate, or neither */
	CREDENTIAL_CLIENT_CA, /* only with those */
	CREDENTIAL_COUNT,
};

struct credential_files {
	const char *paths[CREDENTIAL_COUNT]; /* each may be NULL */
};

/* Appends each file's text and a zero byte. */
int credential_files_read(const struct credential_files *files, GString *texts,
			  struct error *error);

/* Set the first three members, and zero the rest. */
struct credential_reloader {
	const struct credential_files *files;
	int channel; /* to the server */
	void (*report)(const char *line);
	struct worker reader;
	uint64_t notice_ns; /* when to say that the reader hangs, or 0 */
	bool is_due;
};

/* Never waits. A request that comes during a reading starts another when that one has ended. */
void credential_reloader_poll(struct credential_reloader *reloader, bool is_requested);
