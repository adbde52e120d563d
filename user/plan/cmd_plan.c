// SPDX-License-Identifier: MIT
#include "plan/cmd_plan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/signals.h"
#include "util/units.h"

#define LOCK_POLL_US 200000
#define LOCK_NOTICE_NS (2 * NS_PER_S)

static const struct plan_heading no_heading;

static void print_text(FILE *stream, const struct plan *plan, enum plan_showing showing,
		       const struct plan_heading *heading, size_t columns)
{
	if (heading->print)
		heading->print(stream, heading->subject);
	plan_print(stream, plan, showing, columns);
	if (heading->token && showing == SHOW_PLANNED)
		fprintf(stream, "\nNothing has been changed. This plan's token is %s\n",
			heading->token->text);
}

static void print_json(FILE *stream, const struct plan *plan, enum plan_showing showing,
		       const struct plan_heading *heading, const struct error *failure)
{
	struct json document = json_begin();

	if (heading->token)
		json_add_string(document, "token", heading->token->text);
	if (heading->add_json)
		heading->add_json(document, heading->subject);
	plan_add_json(document, plan, showing);
	if (failure)
		command_add_error(document, failure);
	json_finish(document, stream);
}

static int show(struct invocation *invocation, const struct plan *plan, enum plan_showing showing,
		const struct plan_heading *heading, const struct error *failure)
{
	int result = showing == SHOW_PLANNED ? plan_finish(plan, &invocation->error) : 0;
	size_t columns;

	if (result)
		return result;
	result = command_open_output(invocation, &columns);
	if (result)
		return result;
	if (!heading)
		heading = &no_heading;
	if (invocation->as_json)
		print_json(invocation->output.stream, plan, showing, heading, failure);
	else
		print_text(invocation->output.stream, plan, showing, heading, columns);
	return command_flush(invocation);
}

int verb_show(struct invocation *invocation, const struct plan *plan, enum plan_showing showing,
	      const struct plan_heading *heading)
{
	return show(invocation, plan, showing, heading, NULL);
}

int verb_show_failed(struct invocation *invocation, const struct plan *plan,
		     enum plan_showing showing, const struct plan_heading *heading, int result)
{
	const struct error error = invocation->error;

	show(invocation, plan, showing, heading, &error);
	invocation->error = error;
	return result;
}

int verb_lock(struct invocation *invocation, const char *name)
{
	const uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	struct error *error = &invocation->error;

	for (bool has_said = false;; usleep(LOCK_POLL_US)) {
		const int lock = state_lock(invocation->state_dir.text, name, error);
		const uint64_t waited_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;

		if (lock != -EBUSY)
			return lock;
		if (waited_ns >= invocation->lock_timeout_ns || signals_stop_requested())
			return error_set(error, lock, error->id,
					 "%s; --lock-timeout sets how long to wait for it",
					 error->text);
		if (!has_said && waited_ns >= LOCK_NOTICE_NS) {
			say(path_of("waiting up to %s: %s",
				    format_wait((double)invocation->lock_timeout_ns / NS_PER_S)
					    .text,
				    error->text)
				    .text);
			has_said = true;
		}
	}
}

int verb_confirm(struct invocation *invocation, const struct plan *plan,
		 const struct plan_heading *heading)
{
	int result = plan_finish(plan, &invocation->error);
	char *typed = invocation->typed_token;

	if (result)
		return result;
	if (invocation->token)
		return token_check(heading->token, invocation->token, &invocation->error);
	if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
		return command_refuse_usage(
			invocation, "needs-token",
			"cannot ask for the token without a terminal: review the plan with --dry-run, then pass its token with --token");
	print_text(stderr, plan, SHOW_PLANNED, heading, 80);
	fputs("Type the token to go ahead: ", stderr);
	if (!fgets(typed, sizeof(invocation->typed_token), stdin))
		typed[0] = '\0';
	typed[strcspn(typed, " \r\n")] = '\0';
	invocation->token = typed;
	return token_check(heading->token, typed, &invocation->error);
}

int verb_run_locked(struct invocation *invocation, const char *lock_name, verb_action *plan_and_act,
		    const void *options)
{
	int lock, result;

	if (invocation->is_dry_run)
		return plan_and_act(invocation, options);
	lock = verb_lock(invocation, lock_name);
	if (lock < 0)
		return lock;
	result = plan_and_act(invocation, options);
	state_unlock(lock);
	return result;
}

int verb_run_with_token(struct invocation *invocation, const char *lock_name,
			verb_action *plan_and_act, const void *options)
{
	if (invocation->is_dry_run || !invocation->token) {
		int result = plan_and_act(invocation, options);

		if (result || invocation->is_dry_run)
			return result;
	}
	if (geteuid())
		return error_set(&invocation->error, -EPERM, "needs-root",
				 "only root can write to drives");
	return verb_run_locked(invocation, lock_name, plan_and_act, options);
}

static void announce(const struct step *step)
{
	if (!isatty(STDERR_FILENO))
		return;
	fputs("nvmescope: running ", stderr);
	print_command(stderr, &step->command);
	fputc('\n', stderr);
}

int verb_apply(struct invocation *invocation, struct plan *plan, struct journal *journal)
{
	const struct executor executor = { journal, signals_stop_requested, announce };
	int result = plan_finish(plan, &invocation->error);

	if (result)
		return result;
	/* Open the output first, so that no change is made that cannot be reported. */
	result = command_open_output(invocation, NULL);
	signals_catch();
	if (result)
		return result;
	return plan_apply(plan, &executor, &invocation->error);
}

int verb_show_applied(struct invocation *invocation, const struct plan *plan,
		      const struct plan_heading *heading, int result)
{
	if (!result)
		return verb_show(invocation, plan, SHOW_APPLIED, heading);
	if (plan_count(plan, OUTCOME_PLANNED) + plan_count(plan, OUTCOME_UNCHANGED) == plan->count)
		return result;
	return verb_show_failed(invocation, plan, SHOW_APPLIED, heading, result);
}

int verb_finish(struct invocation *invocation, struct plan *plan,
		const struct plan_heading *heading)
{
	if (invocation->is_dry_run)
		return verb_show(invocation, plan, SHOW_PLANNED, heading);
	return verb_show_applied(invocation, plan, heading, verb_apply(invocation, plan, NULL));
}
