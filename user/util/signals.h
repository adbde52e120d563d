/* SPDX-License-Identifier: MIT */
/* Signals that ask the process to stop, and waits that they interrupt. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * From here on SIGINT, SIGTERM and SIGHUP ask for a stop. Another, over a second later, ends the
 * process at once, in case the output or the child is stuck.
 */
void signals_catch(void);

/* Call it before signals_catch(). SIGHUP then asks for a reload, and not for a stop. */
void signals_reload_on_hangup(void);
/* Whether one was asked for since the last call. */
bool signals_take_reload(void);

/* From here on, that second signal leaves the caller a few seconds to write what it has. */
void signals_allow_last_report(void);

bool signals_stop_requested(void);
/* After such a second signal, the status to exit with. Otherwise 0. */
int signals_exit_status(void);

/* Passes the request on once, unless it came from the terminal, which told the child too. */
void signals_forward_stop(pid_t child);

/*
 * Sleeps until the CLOCK_MONOTONIC deadline or any signal, a child's end included. Returns -EPIPE
 * if `output_fd`, which may be -1, has lost its reader.
 */
int signals_wait(uint64_t deadline_ns, int output_fd);
/* The same, but it ends early, with true, once `input_fd` can be read. */
bool signals_wait_for_input(uint64_t deadline_ns, int input_fd);
