/* SPDX-License-Identifier: MIT */
/* What a trace does not measure, in words, so that an empty table is never taken for no I/O. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/text.h"
#include "host/host.h"
#include "trace/hooks.h"
#include "trace/roster.h"

/* Fails if no NVMe driver is there for `submit` to attach to. */
int gaps_check_nvme(const struct host *host, struct error *error);

/* `failures` has empty text for a hook that has not failed. `named` are stages that the user chose.
 */
int gaps_describe(const struct host *host, const struct roster *roster,
		  const struct error failures[HOOK_COUNT], uint32_t named, struct strings *gaps);

/* Puts the stage in front of a failure, which may be `error` itself. Returns `code`. */
int gaps_name_stage(enum stage stage, const struct error *failure, int code, struct error *error);
