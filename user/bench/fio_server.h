/* SPDX-License-Identifier: MIT */
/* The fio server of `bench serve`. */
#pragma once

#include "util/error.h"

/*
 * Runs it until a stop is requested. `address` is as fio takes it; only this user can connect to a
 * "sock:" address. Its jobs open the descriptor `device` as SERVED_LINK of the token and the WWID.
 */
int fio_serve(const char *address, int device, const char *token, const char *wwid,
	      struct error *error);
