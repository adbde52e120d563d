/* SPDX-License-Identifier: MIT */
/* Messages between our own processes, each with at most one descriptor. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

int message_pair(int sockets[2]);

/* `fd` may be -1. It never waits for room: each side sends one message, then awaits the other's. */
int message_send(int socket, const void *bytes, size_t size, int fd);

/*
 * Returns the size, -EPIPE once the other side has closed, or another negative errno. Sets `*fd` to
 * -1 if none came along. With `fd` NULL, none is accepted.
 */
ssize_t message_receive(int socket, void *bytes, size_t size, int *fd);
