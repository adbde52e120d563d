/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * Spare copies of the tracing programs. The kernel skips a program on a CPU where it is already
 * running, and from Linux 7.0 a task can be preempted inside one, so that every other task's runs
 * are skipped until it resumes. Each copy has a guard of its own, and the first to run takes the
 * event. With only one spare, a busy CPU now and then has a task preempted in each copy.
 */
#pragma once

#define PROGRAM_COPIES 3 /* the main program and its spares */
#define SPARE_SECTION "spare/"
#define MARK_SET_BITS 11
#define SPARE_GROUP_BITS 5

enum spare_state {
	SPARES_OFF,
	SPARES_ON,
	SPARES_LEAVING, /* they are detached, but an event that one took may be under way */
};
