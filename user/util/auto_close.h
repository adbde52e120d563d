/* SPDX-License-Identifier: MIT */
/* Closes a descriptor when its variable goes out of scope. GLib has g_autofd only from 2.76. */
#pragma once

#include <errno.h>
#include <unistd.h>

static inline void close_if_open(const int *fd)
{
	const int saved_errno = errno;

	if (*fd >= 0)
		close(*fd);
	errno = saved_errno;
}

/* The variable must be initialised. A negative value is left alone. */
#define auto_close __attribute__((cleanup(close_if_open)))
