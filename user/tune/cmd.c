// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "array/cmd.h"
#include "array/sync_limits.h"
#include "commands.h"
#include "plan/cmd_plan.h"
#include "sys/node.h"
#include "tune/tuned_disks.h"
#include "tune/tuning.h"
#include "util/safe_path.h"

enum action {
	ACTION_PLAN,
	ACTION_APPLY,
	ACTION_VERIFY,
};

struct request {
	enum action action;
	const char *profile_path;
	const char *settings[TUNABLES]; /* from options */
	bool avoids_freezing, persists, only_new;
};

/* A row's `least` is its tunable. */
static int parse_setting(const struct option_value *value, struct error *error)
{
	const enum tunable tunable = (enum tunable)value->row->least;

	((struct request *)value->field)->settings[tunable] = value->text;
	return profile_check(tunable, value->text, error);
}

static int read_last_applied(const char *state_dir, struct profile *profile, struct error *error)
{
	const struct path saved = path_of("%s/" SAVED_PROFILE, state_dir);
	int result = safe_path_check_private(saved.text, error);

	if (!result)
		result = profile_read_saved(saved.text, profile, error);
	return result == -ENOENT ? 0 : result;
}

/* Starts from the defaults, applies --profile or else the last profile, and then the options. */
static int make_profile(struct invocation *invocation, const struct request *request,
			struct profile *profile)
{
	const struct goal *least = &profile->goals[TUNE_SYNC_SPEED_MIN];
	const struct goal *most = &profile->goals[TUNE_SYNC_SPEED_MAX];
	struct error *error = &invocation->error;
	int result;

	*profile = profile_default();
	if (request->profile_path)
		result = profile_read_file(request->profile_path, profile, error);
	else
		result = read_last_applied(invocation->state_dir.text, profile, error);
	if (result)
		return result;
	for (enum tunable i = 0; i < TUNABLES; i++) {
		result = request->settings[i] ? profile_set(profile, i, request->settings[i], error)
					      : 0;
		if (result)
			return result;
	}
	if (least->is_set && most->is_set && least->number > most->number)
		return command_refuse_usage(invocation, "conflicting-options",
					    "sync_speed_min, %s, is above sync_speed_max",
					    least->word);
	return 0;
}

/* When it ends, a governor would put back the limits that a revert has undone. */
static int keep_clear_of_governors(struct invocation *invocation, bool reverts)
{
	struct strings steered = { 0 };
	int result = array_recover_limits(invocation, &steered);

	if (!result && steered.count && reverts)
		result = error_set(
			&invocation->error, -EBUSY, "rebuild-running",
			"'array rebuild' is controlling the sync speed of %s: wait for it to finish, or stop it",
			steered.items[0]);
	strings_free(&steered);
	return result;
}

/* A governor and tune would each save the other's speed limits as the values to restore. */
static void leave_paced_arrays(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		struct step *step = &plan->steps[i];

		if (step->outcome != OUTCOME_PLANNED || !step->path ||
		    !strstr(step->path, "/md/sync_speed_") || !sync_limits_are_paced(step->subject))
			continue;
		step->outcome = OUTCOME_UNCHANGED;
		plan_note(
			plan, "rebuild-running", SEVERITY_INFO, step->subject,
			"It restores the limits when it ends. If the profile's have changed, apply again then.",
			"'array rebuild' or 'array scrub' is controlling the sync speed of %s, so %s is left alone.",
			step->subject, step->id);
	}
}

static void remember_tuned_disks(const struct invocation *invocation, const struct plan *plan)
{
	struct error why;

	if (!strcmp(invocation->state_dir.text, DEFAULT_STATE_DIR) && tuned_disks_add(plan, &why))
		say(why.text);
}

static int apply(struct invocation *invocation, struct plan *plan, struct journal *journal)
{
	int result = verb_apply(invocation, plan, journal);

	remember_tuned_disks(invocation, plan);
	return verb_show_applied(invocation, plan, NULL, result);
}

static int act(struct invocation *invocation, const struct request *request,
	       const struct tuning *tuning, struct journal *journal)
{
	struct plan *plan = tuning->plan;

	tuning_plan(tuning);
	leave_paced_arrays(plan);
	if (request->only_new)
		tuned_disks_leave_alone(plan);
	else if (request->action != ACTION_VERIFY)
		tuning_plan_keeping(tuning, request->persists);
	if (request->action == ACTION_APPLY)
		return apply(invocation, plan, journal);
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

static int read_node_and_act(struct invocation *invocation, const struct request *request,
			     const struct profile *profile, struct journal *journal)
{
	struct host host;
	struct node node;
	struct plan plan = { 0 };
	const struct tuning tuning = { profile, &host, &node, journal, request->avoids_freezing,
				       &plan };
	int result = node_read_settings(&host, &node, &invocation->error);

	if (!result)
		result = act(invocation, request, &tuning, journal);
	plan_free(&plan);
	node_free(&node);
	host_close(&host);
	return result;
}

/* Call journal_close() whatever the result. A dry run takes no lock. */
static int open_journal(struct invocation *invocation, bool changes, bool reverts,
			struct journal *journal)
{
	const int lock = changes ? verb_lock(invocation, TUNING_JOURNAL) : -1;
	int result;

	*journal = (struct journal){ .lock = -1 };
	if (changes && lock < 0)
		return lock;
	result = journal_read(journal, invocation->state_dir.text, TUNING_JOURNAL,
			      &invocation->error);
	journal->lock = lock;
	return result || !changes ? result : keep_clear_of_governors(invocation, reverts);
}

static int tune(struct invocation *invocation, struct request *request, enum action action)
{
	struct journal journal;
	struct profile profile;
	int result;

	request->action = action == ACTION_APPLY && invocation->is_dry_run ? ACTION_PLAN : action;
	if (request->persists && strcmp(invocation->state_dir.text, DEFAULT_STATE_DIR) != 0)
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--persist needs the default --state-dir, because the systemd unit reads that directory");
	if (request->persists && request->only_new)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--new-only saves no profile, so it cannot --persist");
	/* Refuse bad options before any wait. The last profile may change during it. */
	result = make_profile(invocation, request, &profile);
	if (result)
		return result;
	result = open_journal(invocation, request->action == ACTION_APPLY, false, &journal);
	/* From now on udev asks for another run, since this one may not see a new disk. */
	if (!result && request->action == ACTION_APPLY)
		remember_tuned_disks(invocation, &(struct plan){ 0 });
	if (!result && !request->profile_path)
		result = make_profile(invocation, request, &profile);
	if (!result)
		result = read_node_and_act(invocation, request, &profile, &journal);
	journal_close(&journal);
	return result;
}

static int run_plan(struct invocation *invocation, void *request)
{
	return tune(invocation, request, ACTION_PLAN);
}

static int run_apply(struct invocation *invocation, void *request)
{
	return tune(invocation, request, ACTION_APPLY);
}

static int run_verify(struct invocation *invocation, void *request)
{
	return tune(invocation, request, ACTION_VERIFY);
}

static int revert_and_show(struct invocation *invocation, struct journal *journal)
{
	struct error why;
	int result = command_open_output(invocation, NULL);

	if (result)
		return result;
	if (invocation->is_dry_run) {
		journal_predict_revert(journal);
		return verb_show(invocation, &journal->entries, SHOW_REVERTED, NULL);
	}
	result = journal_revert(journal, &why);
	if (!result)
		return verb_show(invocation, &journal->entries, SHOW_REVERTED, NULL);
	error_set(&invocation->error, result, why.id, "%s; the journal keeps what was not undone",
		  why.text);
	return verb_show_failed(invocation, &journal->entries, SHOW_REVERTED, NULL, result);
}

static int revert(struct invocation *invocation, void *own)
{
	struct journal journal;
	int result = open_journal(invocation, !invocation->is_dry_run, true, &journal);

	(void)own;
	if (!result)
		result = revert_and_show(invocation, &journal);
	journal_close(&journal);
	return result;
}

#define OPTIONS_TYPE struct request
/* clang-format off */
#define SETTING(tunable, name, argument, help) OPT_WHOLE(name, argument, parse_setting, help, .least = (tunable))
#define SETTING_ROWS \
	SETTING(TUNE_SCHEDULER, "scheduler", "NAME", "for NVMe drives that are not zoned (default: none)"), \
	SETTING(TUNE_ROTATING_SCHEDULER, "rotating-scheduler", "NAME", "for rotating disks (default: mq-deadline)"), \
	SETTING(TUNE_RQ_AFFINITY, "rq-affinity", "0|1|2", "for NVMe drives (default: 2)"), \
	SETTING(TUNE_READ_AHEAD, "read-ahead", "SIZE", "for NVMe drives (default: keep)"), \
	SETTING(TUNE_ARRAY_READ_AHEAD, "array-read-ahead", "SIZE", "for arrays (default: keep)"), \
	SETTING(TUNE_POLL_QUEUES, "poll-queues", "N", "takes effect at the next boot (default: keep)"), \
	SETTING(TUNE_HUGE_PAGES, "huge-pages", "COUNTxSIZE", "such as 512x2M or 4x1G (default: keep)"), \
	SETTING(TUNE_NIC_IRQS, "nic-irqs", "local|keep", \
		"local (the default) pins a NIC's interrupts to its NUMA node, if the node has a CPU for each"), \
	SETTING(TUNE_SYNC_SPEED_MIN, "sync-speed-min", "KIB_PER_S", \
		"for arrays with no rotating member (default: 50000)"), \
	SETTING(TUNE_SYNC_SPEED_MAX, "sync-speed-max", "KIB_PER_S", "for arrays with no rotating member (default: keep)"), \
	SETTING(TUNE_MULTIPATH_POLICY, "multipath-policy", "NAME", \
		"round-robin, queue-depth, numa, or auto (the default), which replaces numa with round-robin on fabrics"), \
	OPT_TEXT("profile", profile_path, "FILE", \
		 "start from this file of KEY = VALUE lines, not from the last profile", .file = OPTION_INPUT_FILE), \
	OPT_FLAG("live-only", avoids_freezing, "leave out the steps that freeze a drive's queue")
/* clang-format on */

static const struct option_row apply_rows[] = {
	SETTING_ROWS,
	OPT_FLAG("persist", persists, "apply the profile at every boot, until revert"),
	OPT_FLAG("new-only", only_new, "only disks that no apply has seen since the boot"),
	OPT_DRY_RUN("only show what would change, as plan does"),
	OPT_LOCK_TIMEOUT,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

static const struct option_row verify_rows[] = {
	SETTING_ROWS,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

static const struct option_row revert_rows[] = {
	OPT_DRY_RUN("only show what would be restored"),
	OPT_LOCK_TIMEOUT,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

#define SETTINGS_TEXT                                                                        \
	"Settings that are not given come from the profile last applied, or else from the\n" \
	"defaults below. The value 'keep' leaves a setting as it is.\n"

static const struct command plan_verb = {
	.name = "plan",
	.summary = "show what apply would change",
	.description = "Shows what apply would change.\n" SETTINGS_TEXT,
	.options = apply_rows,
	.size = sizeof(struct request),
	.run = run_plan,
};

static const struct command apply_verb = {
	.name = "apply",
	.summary = "change the settings, and record their old values",
	.description =
		"Changes the settings. Each old value is first written to a journal.\n" SETTINGS_TEXT,
	.options = apply_rows,
	.size = sizeof(struct request),
	.run = run_apply,
};

static const struct command verify_verb = {
	.name = "verify",
	.summary = "check the node against the profile last applied",
	.description = "Exits with 3 if any setting differs from the profile.\n" SETTINGS_TEXT,
	.options = verify_rows,
	.size = sizeof(struct request),
	.run = run_verify,
};

static const struct command revert_verb = {
	.name = "revert",
	.summary = "restore the old values",
	.description = "Restores the old value of each setting that is still as apply left it.\n",
	.options = revert_rows,
	.run = revert,
};

static const struct command *const verbs[] = { &plan_verb, &apply_verb, &verify_verb, &revert_verb,
					       NULL };

const struct command tune_command = {
	.name = "tune",
	.summary = "set schedulers, interrupts, sync speeds and more, reversibly",
	.description =
		"Sets I/O schedulers, interrupts, sync speeds and more, and can restore them.\n",
	.examples = "  nvmescope tune plan --huge-pages 512x2M\n"
		    "  nvmescope tune apply --huge-pages 512x2M --persist\n",
	.verbs = verbs,
	.has_json_errors = true,
};
