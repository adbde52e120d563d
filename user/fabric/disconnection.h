/* SPDX-License-Identifier: MIT */
/* `fabric disconnect`. */
#pragma once

#include "fabric/connection.h"

struct disconnect_request {
	const struct path_request *common; /* its NQN, and any host, source or interface, select */
	const struct path_requests *addresses; /* if there are none, every address is selected */
	bool forces;
};

/* Refuses, unless it is forced, to take the last usable path from a disk that is in use. */
void disconnection_plan(const struct disconnect_request *request, const char *state_dir,
			struct plan *plan);
