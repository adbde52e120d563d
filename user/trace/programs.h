/* SPDX-License-Identifier: MIT */
/* The programs of one BPF object that a hook uses, with their links and spares (bpf/spares.h). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "bpf/spares.h"
#include "trace/spare_policy.h"

#define MAX_PROGRAMS 16

struct bpf_link;
struct bpf_object;
struct bpf_object_skeleton;
struct bpf_program;

struct hook_program {
	const char *point; /* its tracepoint or function; NULL if user space runs it */
	struct bpf_program *copies[PROGRAM_COPIES]; /* only the first if it has no spares */
	struct bpf_link *links[PROGRAM_COPIES];
	int btf_fd; /* of the hook's module, while the spares load */
};

/* The caller sets the first three fields, and zeroes the rest. */
struct programs {
	struct bpf_object *object;
	volatile uint32_t *spare_state; /* the object's variable */
	uint32_t spare_group;		/* the object's constant: 0 for no spares */

	struct hook_program items[MAX_PROGRAMS];
	int count;
	struct spare_policy policy;
	const char *failed_point; /* NULL unless a failure was that of one program */
};

struct hook_runs {
	uint64_t missed;    /* main programs' runs skipped: already running on that CPU */
	uint64_t timed, ns; /* only while kernel.bpf_stats_enabled is on */
};

/*
 * Call before an object is opened. Returns whether it gets spares: only if a task that is preempted
 * in a tracepoint's program makes this kernel skip other tasks' runs.
 */
bool programs_enable_spares(void);

/* They attach in this order. `function` is NULL if the program's section names its hook. */
void programs_add(struct programs *programs, struct bpf_program *program, const char *function);
/* For a program that is attached to nothing, and that user space runs. */
void programs_add_unattached(struct programs *programs, struct bpf_program *program);
/* NULL unless the program is attached. */
struct bpf_link *programs_link(const struct programs *programs, const struct bpf_program *program);
/* Loads the object without its other programs. -ESRCH if the kernel lacks a hook. */
int programs_load(struct programs *programs, struct bpf_object_skeleton *skeleton);
/* Attaches the spares too. Call programs_detach() even after a failure. */
int programs_attach(struct programs *programs);
void programs_detach(struct programs *programs);

/* Detaches the spares after many events without a miss, and attaches them again at a miss. */
void programs_update_spares(struct programs *programs);
struct hook_runs programs_runs(const struct programs *programs);
