/* SPDX-License-Identifier: MIT */
/* What the running kernel allows and offers. Features come from BTF, never from its version. */
#pragma once

#include <stdbool.h>

#include "util/error.h"

struct bpf_object;
struct bpf_object_open_opts;

/* Fails without the privilege or the BTF that every stage needs. */
int kernel_check(struct error *error);

/* Whether lockdown keeps programs from bpf_probe_read_kernel(), and so from BPF_CORE_READ(). */
bool kernel_is_locked_down(void);
/* Fails if so, and says what to do. */
int kernel_check_lockdown(struct error *error);
/* Fails if programs cannot read a module's structures, for lockdown or for lack of privilege. */
int kernel_check_modules(struct error *error);
/* For opening a BPF object. Where the former fails, it sees no module's types unless it must. */
const struct bpf_object_open_opts *kernel_open_options(bool needs_module);

/* Says why `what` failed with this negative errno, and what to do. Returns the errno. */
int kernel_explain(int code, const char *what, struct error *error);

/* Requests of one plug share one clock reading (from 6.9). */
bool kernel_caches_plug_time(void);

/* Every md level wraps a bio before it passes it on (from 6.6). Needs md to be loaded. */
bool kernel_md_always_clones(void);

/* Makes an object that is not yet loaded use the maps of another that have the same names. */
int kernel_share_maps(const struct bpf_object *owner, struct bpf_object *object);
