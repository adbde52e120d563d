/* SPDX-License-Identifier: MIT */
/* Showing a plan, having it confirmed and applying it, for the verbs of tune, array and fabric. */
#pragma once

#include "plan/executor.h"
#include "plan/print.h"
#include "util/command.h"

/* What goes before the steps. Each member may be NULL. */
struct plan_heading {
	const struct token *token;
	const void *subject;
	int (*print)(FILE *stream, const void *subject);
	void (*add_json)(struct json document, const void *subject);
};

int verb_show(struct invocation *invocation, const struct plan *plan, enum plan_showing showing,
	      const struct plan_heading *heading);
/* Wants the token, from --token or typed at a terminal after the plan. It never waits elsewhere. */
int verb_confirm(struct invocation *invocation, const struct plan *plan,
		 const struct plan_heading *heading);
/* Applies it between signals. `journal` may be NULL. */
int verb_apply(struct invocation *invocation, struct plan *plan, struct journal *journal);
/* Shows what became of it if anything was tried, and keeps `result` and its error. */
int verb_show_applied(struct invocation *invocation, const struct plan *plan,
		      const struct plan_heading *heading, int result);
