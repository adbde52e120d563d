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
/* The same after a failure, which the JSON then has. Returns `result` with its error unchanged. */
int verb_show_failed(struct invocation *invocation, const struct plan *plan,
		     enum plan_showing showing, const struct plan_heading *heading, int result);
/* As state_lock() in the state directory, but it waits for up to --lock-timeout. */
int verb_lock(struct invocation *invocation, const char *name);
typedef int verb_action(struct invocation *invocation, const void *options);
/* Calls `plan_and_act` under the lock, so that it plans from what the last command has left. A dry
 * run takes none. */
int verb_run_locked(struct invocation *invocation, const char *lock_name, verb_action *plan_and_act,
		    const void *options);
/*
 * Checks the token from --token. Without that option, it shows the plan and asks for the token at a
 * terminal, or fails if there is no terminal. What was typed then stands for --token.
 */
int verb_confirm(struct invocation *invocation, const struct plan *plan,
		 const struct plan_heading *heading);
/*
 * As verb_run_locked(), but a prompt takes no lock: without --token, a first call must only call
 * verb_confirm(), and a second then follows with the token that was typed.
 */
int verb_run_with_token(struct invocation *invocation, const char *lock_name,
			verb_action *plan_and_act, const void *options);
/* Applies the plan. A signal stops it between steps. `journal` may be NULL. */
int verb_apply(struct invocation *invocation, struct plan *plan, struct journal *journal);
/* With --dry-run it shows the plan. Otherwise it applies it, and shows the outcomes. */
int verb_finish(struct invocation *invocation, struct plan *plan,
		const struct plan_heading *heading);
/*
 * Shows the steps' outcomes if any step was tried. A failure in `result` is returned with its error
 * unchanged.
 */
int verb_show_applied(struct invocation *invocation, const struct plan *plan,
		      const struct plan_heading *heading, int result);
