/* SPDX-License-Identifier: MIT */
/* What the running kernel allows and offers. Features come from BTF, never from its version. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct bpf_object;

/* Fails without the privilege or the BTF that every stage needs. */
int kernel_check(struct error *error);

/* Says why `what` failed with this negative errno, and what to do. Returns the errno. */
int kernel_explain(int code, const char *what, struct error *error);

/* Requests of one plug share one clock reading (from 6.9). */
bool kernel_caches_plug_time(void);

/* Every md level wraps a bio before it passes it on (from 6.6). Needs md to be loaded. */
bool kernel_md_always_clones(void);

/* Makes an object that is not yet loaded use the maps of another that have the same names. */
int kernel_share_maps(const struct bpf_object *owner, struct bpf_object *object);
