/* SPDX-License-Identifier: MIT */
/* The server's response to each request. */
#pragma once

#include "export/clients.h"

struct site {
	struct clients clients;
	struct credentials *credentials;
	bool has_exemplars;
	bool was_ready; /* for the last probe that waited for the collector */
};

/* Call it when the request is complete, and again when the client has been answered. */
enum MHD_Result routes_serve(struct site *site, struct client *client, const char *path);
/* Checks the client, the method and the headers. If it refuses, it sends an error and returns
 * false. */
bool routes_admit(const struct site *site, const struct client *client, const char *path,
		  const char *method);
