/* SPDX-License-Identifier: MIT */
/* The inside of a hook, for the files that open BPF objects. */
#pragma once

#include <glib.h>

#include "trace/direct_reads.h"
#include "trace/hooks.h"
#include "trace/kernel.h"

struct hook {
	enum hook_id id;
	void *object; /* the generated struct NAME_bpf */
	struct bpf_object_skeleton *skeleton;
	struct programs programs;
	bool batches;
	struct strings missing; /* see hook_missing() */
};

/* Declares `bpf`, the open skeleton of bpf/NAME.bpf.c, and gives it to the hook to free. */
#define OPEN_OBJECT(name)                                                                          \
	struct name##_bpf *bpf = hook->object = g_new0(struct name##_bpf, 1);                      \
	int opened = name##_bpf__create_skeleton(bpf);                                             \
	if (opened)                                                                                \
		return opened;                                                                     \
	hook->skeleton = bpf->skeleton;                                                            \
	opened =                                                                                   \
		direct_reads_open(bpf->skeleton, kernel_open_options(hook_kinds[hook->id].module), \
				  store_layout(context->store).number_type);                       \
	if (opened)                                                                                \
		return opened;                                                                     \
	hook->programs.object = bpf->obj;                                                          \
	hook->programs.spare_state = &bpf->bss->spare_state;                                       \
	bpf->rodata->spare_group = hook->programs.spare_group;                                     \
	bpf->rodata->layout = store_layout(context->store)

/* Add an end's program before its start's, so that no start is recorded whose end is missed. */
static inline void use(struct hook *hook, struct bpf_program *program)
{
	programs_add(&hook->programs, program, NULL);
}

static inline void use_on(struct hook *hook, struct bpf_program *program, const char *function)
{
	programs_add(&hook->programs, program, function);
}

/* Makes the hook use the tables of an earlier one, if that is attached. */
static inline int share_maps_of(const struct hook *earlier, struct hook *hook)
{
	return earlier ? kernel_share_maps(earlier->programs.object, hook->programs.object) : 0;
}
