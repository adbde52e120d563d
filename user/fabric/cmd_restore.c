// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "fabric/cmd.h"
#include "fabric/discovery.h"
#include "filter/coverage.h"
#include "util/clock.h"
#include "util/signals.h"

#define RETRY_NS (500 * NS_PER_MS)

struct restoration {
	uint64_t timeout_ns;
	bool is_unfiltered, is_last_try;
	struct plan done;	 /* over all tries */
	struct strings problems; /* of the latest try */
};

static void add_problem(struct restoration *restoration, const char *text)
{
	strings_add_unique(&restoration->problems, text);
}

/* Frees the plan, and reads the live target again. `subject` begins any error message. */
static bool apply(struct invocation *invocation, struct restoration *restoration,
		  struct targets *targets, struct plan *plan, const char *subject)
{
	struct error *error = &invocation->error;
	const bool is_dry_run = invocation->is_dry_run;
	int result = is_dry_run ? plan_finish(plan, error) : verb_apply(invocation, plan, NULL);

	if (result) {
		target_explain_failure(plan, result, error);
		add_problem(restoration, path_of("%s: %s", subject, error->text).text);
	} else {
		target_note_skipped(plan, &restoration->done);
	}
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].outcome ==
		    (is_dry_run && !result ? OUTCOME_PLANNED : OUTCOME_DONE))
			plan_append(&restoration->done, &plan->steps[i]);
	for (size_t i = 0; i < plan->notes.count; i++)
		findings_add(&restoration->done.notes, &plan->notes.items[i]);
	plan_free(plan);
	plan_check(&restoration->done, targets_read_live(targets, error), error);
	return !result;
}

/* Each port waits only for the filter on its own interfaces. */
static bool is_filter_ready(struct invocation *invocation, struct restoration *restoration,
			    const struct part *port)
{
	const struct filter_places places = { DEFAULT_PIN_DIR, invocation->state_dir.text };
	struct endpoint endpoint;
	struct error why;

	if (restoration->is_unfiltered || !port_endpoint(port, &endpoint) ||
	    !coverage_check_port(&places, &endpoint, &why))
		return true;
	add_problem(restoration,
		    path_of("port %s: %s, or give --ignore-filter", port->name, why.text).text);
	return false;
}

/* A subsystem opens only with all its namespaces, since a host takes a missing one as deleted. */
static void restore(struct invocation *invocation, struct restoration *restoration,
		    struct targets *targets)
{
	struct strings ready = { 0 };
	struct plan plan = { 0 };

	FOR_EACH_PART(subsystem, &targets->saved, PART_SUBSYSTEM) {
		restore_plan_subsystem(targets, subsystem, &plan);
		if (apply(invocation, restoration, targets, &plan, subsystem->name))
			strings_add(&ready, subsystem->name);
	}
	FOR_EACH_PART(port, &targets->saved, PART_PORT) {
		struct target wanted = { 0 };

		if (!is_filter_ready(invocation, restoration, port))
			continue;
		restore_plan_port(targets, port, &ready, restoration->is_last_try, &wanted, &plan);
		if (apply(invocation, restoration, targets, &plan,
			  path_of("port %s", port->name).text) &&
		    !invocation->is_dry_run &&
		    target_confirm_listeners(&wanted, &invocation->error))
			add_problem(restoration, invocation->error.text);
		target_free(&wanted);
	}
	discovery_plan(targets, invocation->is_dry_run ? &targets->saved : NULL, &plan);
	apply(invocation, restoration, targets, &plan, "discovery");
	strings_free(&ready);
}

/* Returns only the errors that a retry cannot fix. */
static int try_once(struct invocation *invocation, struct restoration *restoration)
{
	const char *dir = invocation->state_dir.text;
	struct error *error = &invocation->error;
	const int lock = invocation->is_dry_run ? -1 : verb_lock(invocation, FABRIC_LOCK);
	struct targets targets = { 0 };
	int result =
		lock < 0 && !invocation->is_dry_run ? lock : targets_read(&targets, dir, error);

	strings_free(&restoration->problems);
	findings_free(&restoration->done.notes);
	if (!result)
		restore(invocation, restoration, &targets);
	targets_free(&targets);
	if (lock >= 0)
		close(lock);
	return result;
}

static int run(struct invocation *invocation, void *own)
{
	struct restoration *restoration = own;
	const struct strings *problems = &restoration->problems;
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + restoration->timeout_ns;
	int result;

	signals_catch();
	for (;;) {
		restoration->is_last_try =
			invocation->is_dry_run || clock_ns(CLOCK_MONOTONIC) >= deadline_ns;
		result = try_once(invocation, restoration);
		if (result || !problems->count || restoration->is_last_try ||
		    signals_stop_requested())
			break;
		signals_wait(clock_ns(CLOCK_MONOTONIC) + RETRY_NS, -1);
	}
	for (size_t i = 0; i + 1 < problems->count; i++)
		say(problems->items[i]);
	if (!result && problems->count)
		result = error_set(&invocation->error, -ETIMEDOUT, "not-restored", "%s",
				   problems->items[problems->count - 1]);
	else if (!result)
		result = plan_finish(&restoration->done, &invocation->error);
	if (invocation->is_dry_run)
		return result ? result
			      : verb_show(invocation, &restoration->done, SHOW_PLANNED, NULL);
	return verb_show_applied(invocation, &restoration->done, NULL, result);
}

static void set_defaults(void *restoration)
{
	((struct restoration *)restoration)->timeout_ns = 60 * NS_PER_S;
}

static void free_restoration(void *own)
{
	struct restoration *restoration = own;

	plan_free(&restoration->done);
	strings_free(&restoration->problems);
}

#define OPTIONS_TYPE struct restoration
static const struct option_row option_rows[] = {
	OPT_TIME("timeout", timeout_ns, 0, "how long to keep retrying (default: 60s)"),
	OPT_FLAG("ignore-filter", is_unfiltered,
		 "open the ports even if the saved filter is not attached"),
	FABRIC_DRY_RUN,
	OPT_LOCK_TIMEOUT,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command fabric_restore_verb = {
	.name = "restore",
	.summary = "bring the saved exports back, as at boot",
	.description =
		"Brings the saved exports back, as at boot. It waits for the filter, the devices\n"
		"and the addresses.\n",
	.options = option_rows,
	.size = sizeof(struct restoration),
	.set_defaults = set_defaults,
	.free = free_restoration,
	.run = run,
};
