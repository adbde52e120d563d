/* SPDX-License-Identifier: MIT */
/* User space's side of bpf/why.bpf.c: its tables, its counts, and the programs that it runs. */
#pragma once

#include "model/evidence.h"
#include "trace/hooks.h"

struct why_kernel;

typedef int record_taker(void *context, void *record, size_t size);

/* `hook` is HOOK_WHY, and must outlive the result. why_kernel_drain() calls `take`. */
int why_kernel_open(struct why_kernel **kernel, const struct hook *hook, record_taker *take,
		    void *context, struct error *error);
void why_kernel_close(struct why_kernel *kernel);

/* Passes on the records that have arrived. Never waits. */
void why_kernel_drain(struct why_kernel *kernel);
/* So far. */
uint64_t why_kernel_count(const struct why_kernel *kernel, enum why_count what);
/* When a record of this kind and device was last refused, or 0. */
uint64_t why_kernel_refused_ns(const struct why_kernel *kernel, enum limit_kind kind,
			       uint32_t device);
/* Only for a trace of chosen devices. */
void why_kernel_watch_device(const struct why_kernel *kernel, uint32_t device, bool is_watched);

struct sleep why_kernel_name_sleep(struct why_kernel *kernel, const struct sleep_record *record);
/* Call when a module may have been replaced. */
void why_kernel_forget_symbols(struct why_kernel *kernel);

/* Begins an operation for each blocked task that has none. */
void why_kernel_adopt_blocked_tasks(struct why_kernel *kernel);
/* Appends a struct sleep for each operation whose task is off the CPU, or is in its system call. */
void why_kernel_list_sleeps(struct why_kernel *kernel, GArray *sleeps);
/* Appends a struct bio_record for each bio that began before that time and has not ended. */
void why_kernel_list_bios(const struct why_kernel *kernel, uint64_t before_ns, GArray *bios);

struct listed_operation {
	uint64_t key, start_ns;
	uint32_t pid;
	bool is_command; /* to this node's target */
};

/* Likewise for operations, each a struct listed_operation. Some may not be on storage. */
void why_kernel_list_operations(const struct why_kernel *kernel, uint64_t before_ns,
				GArray *operations);
/* False if it has ended, or is not one that was asked for. */
bool why_kernel_read_operation(struct why_kernel *kernel, const struct listed_operation *listed,
			       struct operation_record *record);
/* Frees the slots of requests and bios that began before that time, whose end was surely missed. */
void why_kernel_free_stale(struct why_kernel *kernel, uint64_t before_ns);

/* Returns how many file systems are frozen. */
size_t why_kernel_list_frozen(struct why_kernel *kernel, uint32_t devices[MAX_FROZEN]);
/* Replaces the list. Earlier bytes count for `decay` of what they did at the last call. */
void why_kernel_update_dirtiers(struct why_kernel *kernel, double decay, GArray *dirtiers);
