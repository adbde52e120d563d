// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/fabric.h"
#include "cli/signals.h"
#include "host/nvmet.h"
#include "provision/target_review.h"

#define RETRY_NS (500 * NS_PER_MS)

enum {
	OPTION_TIMEOUT = FIRST_VERB_OPTION,
	OPTION_NO_FILTER,
};

struct restoration {
	uint64_t timeout_ns;
	bool is_unfiltered;
	struct plan done;	 /* over all tries */
	struct strings troubles; /* of the last */
};

static int take(int option, void *own, struct error *error)
{
	struct restoration *restoration = own;

	restoration->is_unfiltered |= option == OPTION_NO_FILTER;
	return option == OPTION_TIMEOUT ? take_time("--timeout", 0, &restoration->timeout_ns, error)
					: 0;
}

static void add_trouble(struct restoration *restoration, const char *text)
{
	plan_check(&restoration->done, strings_add_unique(&restoration->troubles, text), NULL);
}

/* A subsystem opens whole or not at all: to a host, a missing namespace is one that was deleted. */
static void restore_subsystem(struct invocation *invocation, struct restoration *restoration,
			      const struct targets *targets, const struct part *subsystem)
{
	struct error *error = &invocation->error;
	struct strings missing = { 0 };
	struct target wanted = { 0 };
	struct plan plan = { 0 };

	restore_plan(targets, subsystem, &wanted, &missing, &plan);
	if (verb_apply(invocation, &plan, NULL) || target_confirm_listeners(&wanted, error))
		add_trouble(restoration, path_of("%s: %s", subsystem->name, error->text).text);
	for (size_t i = 0; i < missing.count; i++)
		add_trouble(restoration,
			    path_of("this node lacks the address %s", missing.items[i]).text);
	for (size_t i = 0; i < plan.count; i++)
		if (plan.steps[i].outcome == OUTCOME_DONE)
			plan_append(&restoration->done, &plan.steps[i]);
	strings_free(&missing);
	target_free(&wanted);
	plan_free(&plan);
}

/* Fails only for what waiting cannot mend. */
static int try_once(struct invocation *invocation, struct restoration *restoration)
{
	const struct filter_places places = { DEFAULT_PIN_FOLDER, invocation->state_folder.text };
	struct error *error = &invocation->error;
	int lock = state_lock(places.state_folder, FABRIC_LOCK, error);
	struct targets targets = { 0 };
	int result = lock < 0 ? lock : targets_read(&targets, places.state_folder, error);

	strings_free(&restoration->troubles);
	if (result == -EBUSY || (!result && targets.saved.count && !restoration->is_unfiltered &&
				 filter_check_restored(&places, error))) {
		add_trouble(restoration, error->text);
		target_free(&targets.saved);
		result = 0;
	}
	FOR_EACH_PART(subsystem, &targets.saved, PART_SUBSYSTEM) {
		if (!result)
			restore_subsystem(invocation, restoration, &targets, subsystem);
		target_free(&targets.live);
		if (!result)
			result = target_read_live(NVMET_CONFIG, &targets.live, error);
	}
	targets_free(&targets);
	if (lock >= 0)
		close(lock);
	return result;
}

static int run(struct invocation *invocation, void *own)
{
	struct restoration *restoration = own;
	const struct strings *troubles = &restoration->troubles;
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + restoration->timeout_ns;
	int result;

	signals_catch();
	while (!(result = try_once(invocation, restoration)) && troubles->count &&
	       clock_ns(CLOCK_MONOTONIC) < deadline_ns && !signals_stop_requested())
		signals_wait(clock_ns(CLOCK_MONOTONIC) + RETRY_NS, -1);
	for (size_t i = 0; i + 1 < troubles->count; i++)
		say(troubles->items[i]);
	if (!result && troubles->count)
		result = error_set(&invocation->error, -ETIMEDOUT, "%s",
				   troubles->items[troubles->count - 1]);
	if (!result)
		result = plan_finish(&restoration->done, &invocation->error);
	return verb_show_applied(invocation, &restoration->done, NULL, result);
}

int fabric_run_restore(int argc, char **argv)
{
	static const struct option options[] = {
		VERB_OPTIONS,
		{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
		{ "no-filter", no_argument, NULL, OPTION_NO_FILTER },
		{ 0 },
	};
	static const struct verb_form form = { &fabric_command, options, .take = take };
	struct restoration restoration = { .timeout_ns = 60 * NS_PER_S };
	int status = verb_run(argc, argv, &form, &restoration, run);

	plan_free(&restoration.done);
	strings_free(&restoration.troubles);
	return status;
}
