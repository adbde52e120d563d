/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * When a frame has its CPU's memory to itself. Native XDP runs in a NAPI poll, and generic XDP and
 * tc in the receive softirq. Threaded NAPI, busy polling and tun disable bottom halves first. So on
 * an ordinary kernel, whatever its preemption model, no frame interrupts another on its CPU. A
 * replay has maps of its own and one thread.
 *
 * On PREEMPT_RT all of those can be preempted, and newer kernels have no lock that keeps a second
 * one off the CPU meanwhile. There the counters are atomic, and nothing else is kept for each CPU.
 */
#pragma once

#include "filter_read.bpf.h"

const volatile bool is_preemptible = false;

static __always_inline void add_on_cpu(__u64 *counter, __u64 amount)
{
	if (rarely(is_preemptible))
		__sync_fetch_and_add(counter, amount);
	else
		*counter += amount;
}
