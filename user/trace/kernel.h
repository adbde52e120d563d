/* SPDX-License-Identifier: MIT */
/* What the running kernel allows, and why it refused. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

struct bpf_object;
struct bpf_object_open_opts;
struct bpf_program;

/* Fails without the privilege or the BTF that every stage needs. */
int kernel_check(struct error *error);

/* Whether lockdown keeps programs from bpf_probe_read_kernel(), and so from BPF_CORE_READ(). */
bool kernel_is_locked_down(void);
/* Fails under such a lockdown, with a message that gives the remedy. */
int kernel_check_lockdown(struct error *error);
/* Fails if programs cannot read a module's structures, for lockdown or for lack of privilege. */
int kernel_check_modules(struct error *error);
/*
 * Options for opening a BPF object. If kernel_check_modules() fails, they keep libbpf from
 * searching modules, unless the object needs one.
 */
const struct bpf_object_open_opts *kernel_open_options(bool needs_module);

/* Says why `what` failed with this negative errno, and what to do. Returns the errno. */
int kernel_explain(int code, const char *what, struct error *error);

/* Runs a raw_tp program that is attached to nothing. Returns its result, or 0 if it cannot run. */
uint32_t kernel_run_program(const struct bpf_program *program, const void *arguments, size_t size);

/*
 * Maps a map's memory, at `address` unless that is NULL. Returns NULL with errno set if it cannot.
 * Child processes do not get it: copying its page tables would be most of a fork's time.
 */
void *kernel_map_memory(void *address, int map, size_t bytes, int protection);

/* Makes `object`, which is not yet loaded, reuse each map of `owner` that has the same name. */
int kernel_share_maps(const struct bpf_object *owner, struct bpf_object *object);
