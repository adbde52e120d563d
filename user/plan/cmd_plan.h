/* SPDX-License-Identifier: MIT */
/* Showing a plan, having it confirmed and applying it, for the verbs of tune, array and fabric. */
#pragma once

#include "plan/executor.h"
#include "plan/print.h"
#include "util/command.h"

/* What is printed before the steps. Each member may be NULL. */
struct plan_heading {
	const struct token *token;
	const void *subject;
	void (*print)(FILE *stream, const void *subject);
	void (*add_json)(struct json document, const void *subject);
};

int verb_show(struct invocation *invocation, const struct plan *plan, enum plan_showing showing,
	      const struct plan_heading *heading);
/*
 * Checks the token from --token. Without that option, it shows the plan and asks for the token at a
 * terminal, or fails if there is no terminal.
 */
int verb_confirm(struct invocation *invocation, const struct plan *plan,
		 const struct plan_heading *heading);
/* Applies the plan. A signal stops it between steps. `journal` may be NULL. */
int verb_apply(struct invocation *invocation, struct plan *plan, struct journal *journal);
/*
 * Shows the steps' outcomes if any step was tried. A failure in `result` is returned with its error
 * unchanged.
 */
int verb_show_applied(struct invocation *invocation, const struct plan *plan,
		      const struct plan_heading *heading, int result);
