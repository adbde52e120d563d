// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "array/cmd.h"
#include "filter/saved.h"
#include "plan/cmd_verb.h"
#include "tune/tuning.h"
#include "util/safe_path.h"

enum {
	OPTION_PROFILE = FIRST_VERB_OPTION,
	OPTION_LIVE_ONLY,
	OPTION_PERSIST,
	FIRST_TUNABLE_OPTION,
};

enum action {
	ACTION_PLAN,
	ACTION_APPLY,
	ACTION_VERIFY,
};

struct request {
	enum action action;
	const char *profile_path;
	const char *settings[TUNABLES]; /* from options */
	bool avoids_freezing, persists;
};

static int take(int option, void *own, struct error *error)
{
	struct request *request = own;

	if (option == OPTION_PROFILE)
		request->profile_path = optarg;
	request->avoids_freezing |= option == OPTION_LIVE_ONLY;
	request->persists |= option == OPTION_PERSIST;
	if (option < FIRST_TUNABLE_OPTION)
		return 0;
	request->settings[option - FIRST_TUNABLE_OPTION] = optarg;
	return profile_set(&(struct profile){ 0 }, (enum tunable)(option - FIRST_TUNABLE_OPTION),
			   optarg, error);
}

/* The defaults, under --profile or else the one last applied, under the options. */
static int make_profile(struct invocation *invocation, const struct request *request,
			struct profile *profile)
{
	const struct path saved = path_of("%s/" SAVED_PROFILE, invocation->state_dir.text);
	const struct goal *least = &profile->goals[TUNE_SYNC_SPEED_MIN];
	const struct goal *most = &profile->goals[TUNE_SYNC_SPEED_MAX];
	struct error *error = &invocation->error;
	int result;

	*profile = profile_default();
	result = request->profile_path ? 0 : safe_path_check_private(saved.text, error);
	if (!result)
		result = request->profile_path
				 ? profile_read_file(request->profile_path, profile, error)
				 : profile_read_saved(saved.text, profile, error);
	if (result == -ENOENT && !request->profile_path)
		result = 0;
	for (enum tunable i = 0; i < TUNABLES && !result; i++)
		if (request->settings[i])
			result = profile_set(profile, i, request->settings[i], error);
	if (!result && least->is_set && most->is_set && least->number > most->number)
		return verb_refuse_usage(invocation, "conflicting-options",
					 "sync_speed_min, %s, is above sync_speed_max",
					 least->word);
	return result;
}

/* A governor would take our limits for the ones to restore, and the other way round. */
static int keep_clear_of_governors(struct invocation *invocation)
{
	struct strings steered = { 0 };
	int result = array_recover_limits(invocation, &steered);

	if (!result && steered.count)
		result = error_set(&invocation->error, -EBUSY, "rebuild-running",
				   "'array rebuild' is steering %s: let it end, or stop it",
				   steered.items[0]);
	strings_free(&steered);
	return result;
}

static int act(struct invocation *invocation, const struct request *request,
	       const struct tuning *tuning, struct journal *journal)
{
	struct plan *plan = tuning->plan;

	tuning_plan(tuning);
	if (request->action != ACTION_VERIFY)
		tuning_plan_keeping(tuning, request->persists);
	if (request->action == ACTION_APPLY)
		return verb_show_applied(invocation, plan, NULL,
					 verb_apply(invocation, plan, journal));
	if (request->action == ACTION_VERIFY) {
		if (plan_count(plan, OUTCOME_PLANNED))
			plan_note(plan, "tuning-drift", SEVERITY_WARNING, "node",
				  "'nvmescope tune apply' sets them.",
				  "%zu of %zu settings differ from the profile.",
				  plan_count(plan, OUTCOME_PLANNED), plan->count);
		invocation->has_problem = findings_have_problem(&plan->notes);
	}
	return verb_show(invocation, plan, SHOW_PLANNED, NULL);
}

static int tune(struct invocation *invocation, void *own)
{
	const struct request *request = own;
	const char *dir = invocation->state_dir.text;
	struct inventory inventory;
	struct journal journal;
	struct profile profile;
	struct plan plan = { 0 };
	const struct tuning tuning = { &profile, &inventory, &journal, request->avoids_freezing,
				       &plan };
	int result;

	if (request->persists && strcmp(dir, DEFAULT_STATE_DIR) != 0)
		return verb_refuse_usage(
			invocation, "conflicting-options",
			"--persist goes with the default --state-dir, which the unit reads");
	result = make_profile(invocation, request, &profile);
	if (result)
		return result;
	result = (request->action == ACTION_APPLY ? journal_open : journal_read)(
		&journal, dir, TUNING_JOURNAL, &invocation->error);
	if (!result && request->action == ACTION_APPLY)
		result = keep_clear_of_governors(invocation);
	if (!result) {
		result = inventory_read_settings(&inventory, &invocation->error);
		if (!result)
			result = act(invocation, request, &tuning, &journal);
		inventory_free(&inventory);
	}
	plan_free(&plan);
	journal_close(&journal);
	return result;
}

static int run_action(enum action action, int argc, char **argv)
{
	struct option options[TUNABLES + 8] = {
		VERB_OPTIONS,
		{ "profile", required_argument, NULL, OPTION_PROFILE },
		{ "live-only", no_argument, NULL, OPTION_LIVE_ONLY },
		{ action == ACTION_VERIFY ? NULL : "persist", no_argument, NULL, OPTION_PERSIST },
	}, *next = options;
	const struct verb_form form = { &tune_command, options, .take = take };
	char names[TUNABLES][32];

	while (next->name)
		next++;
	for (enum tunable i = 0; i < TUNABLES; i++) {
		text_copy(names[i], sizeof(names[i]), tunable_key(i));
		for (char *at = names[i]; (at = strchr(at, '_'));)
			*at = '-';
		*next++ = (struct option){ names[i], required_argument, NULL,
					   FIRST_TUNABLE_OPTION + (int)i };
	}
	return verb_run(argc, argv, &form, &(struct request){ .action = action }, tune);
}

static int run_plan(int argc, char **argv)
{
	return run_action(ACTION_PLAN, argc, argv);
}

static int run_apply(int argc, char **argv)
{
	return run_action(ACTION_APPLY, argc, argv);
}

static int run_verify(int argc, char **argv)
{
	return run_action(ACTION_VERIFY, argc, argv);
}

static int revert(struct invocation *invocation, void *own)
{
	struct journal journal;
	struct error why;
	int result = journal_open(&journal, invocation->state_dir.text, TUNING_JOURNAL,
				  &invocation->error);

	(void)own;
	if (!result)
		result = keep_clear_of_governors(invocation);
	if (!result)
		result = verb_open_output(invocation, NULL);
	if (!result) {
		int reverted = journal_revert(&journal, &why);

		result = verb_show(invocation, &journal.entries, SHOW_REVERTED, NULL);
		if (reverted)
			result = error_set(&invocation->error, reverted, why.id,
					   "%s; the journal keeps what was not undone", why.text);
	}
	journal_close(&journal);
	return result;
}

static int run_revert(int argc, char **argv)
{
	static const struct option options[] = { VERB_OPTIONS, { 0 } };

	return verb_run(argc, argv, &(struct verb_form){ &tune_command, .options = options }, NULL,
			revert);
}

static int run(int argc, char **argv)
{
	static const struct named_verb verbs[] = { { "plan", run_plan },
						   { "apply", run_apply },
						   { "verify", run_verify },
						   { "revert", run_revert },
						   { 0 } };

	return verb_dispatch(&tune_command, verbs, argc, argv);
}

const struct command tune_command = {
	.name = "tune",
	.summary = "set schedulers, interrupts, sync speeds and more, reversibly",
	.help = "Usage: nvmescope tune plan|apply|verify|revert [OPTION]...\n"
		"\n"
		"  plan      show what apply would change\n"
		"  apply     change it, and journal each old value first\n"
		"  verify    exit with 3 if anything differs from the profile last applied\n"
		"  revert    restore each value that is still as apply left it\n"
		"\n"
		"Settings, over the profile last applied. 'keep' leaves one alone. The defaults:\n"
		"  --scheduler none                  of NVMe drives that are not zoned\n"
		"  --rotating-scheduler mq-deadline\n"
		"  --rq-affinity 2                   of NVMe drives\n"
		"  --read-ahead keep                 of NVMe drives\n"
		"  --array-read-ahead keep\n"
		"  --poll-queues keep                a count, from the next boot\n"
		"  --huge-pages keep                 such as 512x2M or 4x1G\n"
		"  --nic-irqs local                  to the NIC's NUMA node, if it has a CPU for each\n"
		"  --sync-speed-min 50000            KiB/s, of arrays with no rotating member\n"
		"  --sync-speed-max keep\n"
		"  --multipath-policy auto           round-robin in place of numa, on fabrics;\n"
		"                                    or round-robin, queue-depth, numa\n"
		"\n"
		"  --profile FILE    start from these KEY = VALUE lines and the defaults instead\n"
		"  --live-only       leave out the steps that freeze a drive's queue\n"
		"  --persist         apply the profile at every boot, until revert\n"
		"  --json, -o FILE, --state-dir DIR\n"
		"\n"
		"Example:\n"
		"  nvmescope tune plan --huge-pages 512x2M\n"
		"  nvmescope tune apply --huge-pages 512x2M --persist\n",
	.run = run,
};
