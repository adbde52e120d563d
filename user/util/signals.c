// SPDX-License-Identifier: MIT
#include "util/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "util/array_size.h"
#include "util/clock.h"

#define LAST_REPORT_S 5

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };

static volatile sig_atomic_t stop_signal, must_forward, was_woken;
static volatile sig_atomic_t allows_last_report, exit_status;
static volatile sig_atomic_t reloads_on_hangup, must_reload;
static uint64_t stop_ns; /* only the handler uses it */
static sigset_t caught;

static void on_alarm(int number)
{
	(void)number;
	_exit(exit_status);
}

static void end_soon(int number, uint64_t now)
{
	if (!allows_last_report || exit_status)
		_exit(128 + number);
	exit_status = 128 + number;
	stop_ns = now;
	signal(SIGALRM, on_alarm);
	alarm(LAST_REPORT_S);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	(void)context;
	was_woken = true;
	if (number == SIGCHLD)
		return;
	if (number == SIGHUP && reloads_on_hangup) {
		must_reload = true;
		return;
	}
	/* timeout(1) and sudo deliver one request twice. */
	if (stop_signal && now - stop_ns > NS_PER_S)
		end_soon(number, now);
	if (!stop_signal) {
		stop_ns = now;
		must_forward = info->si_code != SI_KERNEL || number == SIGHUP;
		stop_signal = number;
	}
}

void signals_catch(void)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	struct sigaction inherited;

	sigemptyset(&caught);
	sigaddset(&caught, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&caught, stop_signals[i]);
	action.sa_mask = caught;

	sigaction(SIGCHLD, &action, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		sigaction(stop_signals[i], NULL, &inherited);
		if (stop_signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* nohup */
			sigaction(stop_signals[i], &action, NULL);
	}
	sigprocmask(SIG_UNBLOCK, &caught, NULL);
}

void signals_reload_on_hangup(void)
{
	const struct sigaction action = { .sa_sigaction = on_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };

	reloads_on_hangup = true;
	sigaction(SIGHUP, &action, NULL);
}

bool signals_take_reload(void)
{
	if (!must_reload)
		return false;
	must_reload = false;
	return true;
}

void signals_allow_last_report(void)
{
	allows_last_report = true;
}

int signals_exit_status(void)
{
	return exit_status;
}

bool signals_stop_requested(void)
{
	return stop_signal;
}

void signals_forward_stop(pid_t child)
{
	if (stop_signal && must_forward) {
		must_forward = false;
		kill(child, stop_signal);
	}
}

static bool wait_for(uint64_t deadline_ns, struct pollfd watched)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), ns = deadline_ns > now ? deadline_ns - now : 0;
	struct timespec timeout = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
	sigset_t usual;

	/* Signals are blocked between the test and the sleep, so that none is missed. */
	sigprocmask(SIG_BLOCK, &caught, &usual);
	if (!was_woken)
		ppoll(&watched, 1, &timeout, &usual);
	was_woken = false;
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return watched.revents;
}

int signals_wait(uint64_t deadline_ns, int output_fd)
{
	return wait_for(deadline_ns, (struct pollfd){ .fd = output_fd }) ? -EPIPE : 0;
}

bool signals_wait_for_input(uint64_t deadline_ns, int input_fd)
{
	return wait_for(deadline_ns, (struct pollfd){ .fd = input_fd, .events = POLLIN });
}
