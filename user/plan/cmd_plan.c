// SPDX-License-Identifier: MIT
#include "plan/cmd_plan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/signals.h"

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

static void print_json(FILE *stream, const struct plan *plan, const struct plan_heading *heading)
{
	struct json document = json_begin();

	if (heading->token)
		json_add_string(document, "token", heading->token->text);
	if (heading->add_json)
		heading->add_json(document, heading->subject);
	plan_add_json(document, plan);
	json_finish(document, stream);
}

int verb_show(struct invocation *invocation, const struct plan *plan, enum plan_showing showing,
	      const struct plan_heading *heading)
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
		print_json(invocation->output.stream, plan, heading);
	else
		print_text(invocation->output.stream, plan, showing, heading, columns);
	return command_flush(invocation);
}

int verb_confirm(struct invocation *invocation, const struct plan *plan,
		 const struct plan_heading *heading)
{
	int result = plan_finish(plan, &invocation->error);
	char typed[64] = "";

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
	if (!fgets(typed, sizeof(typed), stdin))
		typed[0] = '\0';
	typed[strcspn(typed, " \r\n")] = '\0';
	return token_check(heading->token, typed, &invocation->error);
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
	const struct error error = invocation->error;
	int shown;

	if (result &&
	    plan_count(plan, OUTCOME_PLANNED) + plan_count(plan, OUTCOME_UNCHANGED) == plan->count)
		return result;
	shown = verb_show(invocation, plan, SHOW_APPLIED, heading);
	if (!result)
		return shown;
	invocation->error = error;
	return result;
}
