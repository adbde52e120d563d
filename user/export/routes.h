/* SPDX-License-Identifier: MIT */
/* The server's response to each request. */
#pragma once

#include "export/clients.h"

struct site {
	struct clients clients;
	const char *token; /* NULL if none is needed */
	bool has_exemplars;
};

/* Call it when the request is complete, and again when the client has been answered. */
enum MHD_Result routes_serve(struct site *site, struct client *client, const char *path);
/* Checks the method and the headers. If it refuses them, it sends an error and returns false. */
bool routes_admit(const struct site *site, struct MHD_Connection *connection, const char *method);
