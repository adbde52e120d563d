/* SPDX-License-Identifier: MIT */
/* The server's certificate and key, and what it asks of clients. A set never changes. */
#pragma once

#include <glib.h>
#include <gnutls/gnutls.h>
#include <stdbool.h>

#include "export/credential_files.h"

struct credentials;

/* `texts` is what credential_files_read() gave for those files. */
int credentials_parse(const struct credential_files *files, const char *texts, size_t size,
		      struct credentials **credentials, struct error *error);
struct credentials *credentials_ref(struct credentials *credentials);
/* It may be NULL. */
void credentials_unref(struct credentials *credentials);

/* NULL if none is needed. */
const char *credentials_token(const struct credentials *credentials);

/*
 * Call it before the handshake, and keep a reference until the connection has closed. A client's
 * certificate is asked for, but the handshake succeeds without one: kubelet's probes have none.
 */
void credentials_offer(const struct credentials *credentials, gnutls_session_t session);
/* True if no certificate is needed. The session may have begun with other credentials. */
bool credentials_trust_client(const struct credentials *credentials, gnutls_session_t session);
