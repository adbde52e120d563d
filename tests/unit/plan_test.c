// SPDX-License-Identifier: MIT
/* The executor and its journal, on plain files. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plan/executor.h"
#include "support.h"
#include "tune/profile.h"
#include "util/blocking_call.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

static struct path in(const char *root, const char *name)
{
	return path_of("%s/%s", root, name);
}

static void assert_holds(const char *root, const char *name, const char *expected)
{
	struct error error;
	char *text;

	assert_int_equal(file_read_text(in(root, name).text, &text, &error),
			 expected ? 0 : -ENOENT);
	if (expected)
		assert_string_equal(text, expected);
	free(text);
}

static void add(struct plan *plan, enum step_kind kind, const char *root, const char *name,
		const char *value)
{
	plan_add(plan, &(struct step){ .kind = kind,
				       .id = "test",
				       .subject = name,
				       .path = in(root, name).text,
				       .value = value,
				       .mode = 0700 });
}

/* Sets one attribute under the journal. Values have one length, since nothing truncates the file.
 */
static void set(const char *root, const char *name, const char *value)
{
	struct plan plan = { 0 };
	struct journal journal;
	struct error error;

	add(&plan, STEP_SET, root, name, value);
	assert_int_equal(journal_open(&journal, root, "test", &error), 0);
	assert_int_equal(plan_apply(&plan, &(struct executor){ .journal = &journal }, &error), 0);
	journal_close(&journal);
	plan_free(&plan);
}

static void revert(const char *root, enum step_outcome outcome, size_t count)
{
	struct journal journal;
	struct error error;

	assert_int_equal(journal_open(&journal, root, "test", &error), 0);
	assert_int_equal(journal_revert(&journal, &error), 0);
	assert_int_equal(plan_count(&journal.entries, outcome), count);
	journal_close(&journal);
	assert_holds(root, "test.json", NULL);
}

static void a_failure_undoes_what_came_before(void **state)
{
	const char *root = *state;
	struct plan plan = { 0 };
	struct error error;
	struct stat status;

	tree_write(root, "fstab", "# theirs, with no line end");
	chmod(in(root, "fstab").text, 0640);
	tree_write(root, "old", "before\n");
	add(&plan, STEP_LINE, root, "fstab", "ours");
	add(&plan, STEP_DIR, root, "folder", "");
	add(&plan, STEP_FILE, root, "folder/new", "text\n");
	add(&plan, STEP_LINK, root, "folder/link", "new");
	add(&plan, STEP_FILE, root, "old", NULL);
	plan_add_run(&plan, &(struct step){ .id = "", .subject = "" },
		     WORDS("touch", in(root, "ran").text), WORDS("rm", in(root, "ran").text));
	plan_add_run(&plan, &(struct step){ .id = "", .subject = "" },
		     WORDS("sh", "-c", "echo no >&2; exit 7"), NULL);
	assert_int_not_equal(plan_apply(&plan, &(struct executor){ 0 }, &error), 0);
	assert_contains(
		error.text,
		"sh ended with status 7: no; the command may have done part of its work; earlier steps were undone");
	assert_int_equal(plan_count(&plan, OUTCOME_UNDONE), 6);
	assert_holds(root, "fstab", "# theirs, with no line end\n");
	assert_holds(root, "old", "before\n");
	assert_holds(root, "folder", NULL);
	assert_holds(root, "ran", NULL);
	stat(in(root, "fstab").text, &status);
	assert_int_equal(status.st_mode & 0777, 0640);
	plan_free(&plan);
}

static void assert_fails(struct plan *plan, const char *ending)
{
	struct error error;

	assert_int_not_equal(plan_apply(plan, &(struct executor){ 0 }, &error), 0);
	assert_string_equal(strchr(error.text, ';'), ending);
	assert_int_equal(plan->steps[0].outcome, OUTCOME_FAILED);
	plan_free(plan);
}

static void a_step_that_wrote_and_then_failed_is_counted(void **state)
{
	const char *root = *state;
	struct plan plan = { 0 };

	/* Nothing truncates the file, so it reads back with the end of the old value. */
	tree_write(root, "a", "1234\n");
	add(&plan, STEP_SET, root, "a", "9");
	assert_fails(&plan, "; that write was undone");
	assert_holds(root, "a", "1234\n");

	plan_add_run(&plan, &(struct step){ .id = "", .subject = "" },
		     WORDS("sh", "-c", "touch \"$0\"; exit 1", in(root, "ran").text), NULL);
	assert_fails(&plan, "; the command may have done part of its work");

	add(&plan, STEP_DIR, root, "no/folder", "");
	assert_fails(&plan, "; nothing was changed");
}

static void a_program_that_outlives_a_killed_run_keeps_its_lock(void **state)
{
	const char *root = *state;
	const struct path fifo = in(root, "fifo");
	struct error error;
	int lock, status;
	FILE *input;
	pid_t run;

	assert_int_equal(mkfifo(fifo.text, 0600), 0);
	run = fork();
	if (!run) {
		struct plan plan = { 0 };

		plan_add_run(&plan, &(struct step){ .id = "", .subject = "" },
			     WORDS("cat", fifo.text), NULL);
		_exit(state_lock(root, "create", &error) < 0 ||
		      plan_apply(&plan, &(struct executor){ 0 }, &error));
	}
	input = fopen(fifo.text, "w"); /* returns once the program runs */
	kill(run, SIGKILL);
	waitpid(run, &status, 0);
	assert_true(WIFSIGNALED(status));
	assert_int_equal(state_lock(root, "create", &error), -EBUSY);
	fclose(input);
	for (int polls = 0; (lock = state_lock(root, "create", &error)) < 0 && polls < 6000;
	     polls++)
		usleep(10000);
	assert_true(lock >= 0);
	close(lock);
}

static void a_program_is_killed_at_its_limit(void **state)
{
	char program[] = "sleep", seconds[] = "600", *argv[] = { program, seconds, NULL };
	struct error error;

	(void)state;
	assert_int_equal(child_run_within(argv, 1, NULL, &error), -ETIMEDOUT);
	assert_error(error, "program-timed-out", "sleep");
}

static int answer_or_block(const void *blocks, void *reply)
{
	if (blocks)
		pause();
	*(int *)reply = 42;
	return -EDOM;
}

static void a_call_that_blocks_is_given_up_and_its_process_reaped(void **state)
{
	int reply = 0;
	struct blocking_call call = { answer_or_block, "", &reply, sizeof(reply), NS_PER_MS };
	siginfo_t ended;

	(void)state;
	assert_int_equal(blocking_call_run(&call), -EINPROGRESS);
	assert_int_equal(waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT), 0);
	call.argument = NULL;
	call.limit_ns = 60 * NS_PER_S;
	assert_int_equal(blocking_call_run(&call), -EDOM);
	assert_int_equal(reply, 42);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void nothing_starts_without_its_programs_or_on_a_changed_file(void **state)
{
	const char *root = *state;
	struct plan plan = { 0 };
	struct error error;

	add(&plan, STEP_FILE, root, "file", "ours\n");
	plan_add_run(&plan, &(struct step){ .id = "", .subject = "" }, WORDS("no-such-program"),
		     NULL);
	assert_int_equal(plan_apply(&plan, &(struct executor){ 0 }, &error), -ENOENT);
	assert_holds(root, "file", NULL);

	plan.steps[1].outcome = OUTCOME_UNCHANGED;
	plan.steps[1].kind = STEP_SET;
	tree_write(root, "file", "theirs\n");
	assert_int_equal(plan_apply(&plan, &(struct executor){ 0 }, &error), -ESTALE);
	assert_holds(root, "file", "theirs\n");
	plan_free(&plan);
}

static void revert_goes_back_to_the_last_value_that_was_not_ours(void **state)
{
	const char *root = *state;

	tree_write(root, "a", "1\n");
	tree_write(root, "b", "1\n");
	set(root, "a", "2");
	set(root, "a", "3");
	set(root, "b", "2");
	tree_write(root, "b", "7\n");
	set(root, "b", "3");
	revert(root, OUTCOME_UNDONE, 2);
	assert_holds(root, "a", "1\n");
	assert_holds(root, "b", "7\n");

	set(root, "a", "2");
	tree_write(root, "a", "9\n");
	revert(root, OUTCOME_LEFT, 1);
	assert_holds(root, "a", "9\n");
}

static void a_later_disk_with_the_same_name_is_left_alone(void **state)
{
	const char *root = *state;
	struct plan plan = { 0 };
	struct journal journal;
	struct error error;

	tree_write(root, "a", "1\n");
	tree_write(root, "diskseq", "4\n");
	add(&plan, STEP_SET, root, "a", "2");
	plan.steps[0].identity_check_path = plan_copy(&plan, in(root, "diskseq").text);
	plan.steps[0].identity_check = "4";
	assert_int_equal(journal_open(&journal, root, "test", &error), 0);
	assert_int_equal(journal_open(&(struct journal){ 0 }, root, "test", &error), -EBUSY);
	assert_int_equal(plan_apply(&plan, &(struct executor){ .journal = &journal }, &error), 0);
	journal_close(&journal);
	tree_write(root, "diskseq", "5\n");
	revert(root, OUTCOME_GONE, 1);
	assert_holds(root, "a", "2\n");
	plan_free(&plan);
}

static void a_change_that_cannot_be_journalled_is_not_made(void **state)
{
	const char *root = *state;
	struct plan plan = { 0 };
	struct journal journal;
	struct error error;

	tree_write(root, "a", "1\n");
	add(&plan, STEP_SET, root, "a", "2");
	assert_int_equal(journal_open(&journal, root, "test", &error), 0);
	tree_write(root, "test.json/in the way", "");
	assert_int_not_equal(plan_apply(&plan, &(struct executor){ .journal = &journal }, &error),
			     0);
	assert_holds(root, "a", "1\n");
	journal_close(&journal);
	plan_free(&plan);
}

static void attributes_become_what_can_be_written_back(void **state)
{
	static const char *const cases[][2] = { { "none [mq-deadline] kyber", "mq-deadline" },
						{ "1000 (system)", "system" },
						{ "5000 (local)", "5000" },
						{ "none", "none" } };

	(void)state;
	for (size_t i = 0; i < 4; i++) {
		struct path text = path_of("%s", cases[i][0]);

		attribute_to_writable(text.text);
		assert_string_equal(text.text, cases[i][1]);
	}
}

static void a_profile_comes_back_from_its_text(void **state)
{
	char typed[] =
		"\xef\xbb\xbf[Tune]\r\nHuge-Pages = 4 x 1G # four\r\nscheduler=KEEP\r\nsync_speed_max = \"1 GiB/s\"\r\n";
	struct profile profile = profile_default(), again = { 0 };
	struct profile_text text;
	struct error error;

	(void)state;
	assert_int_equal(profile_read_text(typed, "typed", &profile, &error), 0);
	assert_int_equal(profile.goals[TUNE_HUGE_PAGES].page_kib, 1 << 20);
	assert_int_equal(profile.goals[TUNE_SYNC_SPEED_MAX].number, 1 << 20);
	assert_int_equal(profile.goals[TUNE_RQ_AFFINITY].number, 2);
	assert_false(profile.goals[TUNE_SCHEDULER].is_set);
	text = profile_to_text(&profile);
	assert_int_equal(profile_read_text(text.text, "saved", &again, &error), 0);
	assert_string_equal(profile_to_text(&again).text, profile_to_text(&profile).text);
}

static void only_a_saved_profile_of_version_1_loses_the_old_defaults(void **state)
{
	const char *root = *state, *released = "tests/stored/profile/v1.conf";
	struct profile saved = { 0 }, typed = { 0 }, again = { 0 };
	struct error error;

	assert_int_equal(profile_read_saved(released, &saved, &error), 0);
	assert_string_equal(
		profile_to_text(&saved).text,
		"version = 2\nscheduler = none\nrotating_scheduler = mq-deadline\nrq_affinity = 2\nread_ahead = keep\n"
		"array_read_ahead = keep\npoll_queues = 2\nhuge_pages = 2x2048K\nnic_irqs = local\nsync_speed_min = 50000\n"
		"sync_speed_max = keep\nmultipath_policy = auto\n");

	assert_int_equal(profile_read_file(released, &typed, &error), 0);
	tree_write(root, "tune.conf", profile_to_text(&typed).text);
	assert_int_equal(profile_read_saved(in(root, "tune.conf").text, &again, &error), 0);
	assert_int_equal(again.goals[TUNE_READ_AHEAD].number, 128);
	assert_string_equal(again.goals[TUNE_MULTIPATH_POLICY].word, "round-robin");

	tree_write(root, "tune.conf", "version = 1\nread_ahead = 4096K\nmultipath_policy = numa\n");
	assert_int_equal(profile_read_saved(in(root, "tune.conf").text, &again, &error), 0);
	assert_int_equal(again.goals[TUNE_READ_AHEAD].number, 4096);
	assert_string_equal(again.goals[TUNE_MULTIPATH_POLICY].word, "numa");
}

#define IN_TREE(test) cmocka_unit_test_setup_teardown(test, tree_setup, tree_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_TREE(a_failure_undoes_what_came_before),
		IN_TREE(a_step_that_wrote_and_then_failed_is_counted),
		IN_TREE(a_program_that_outlives_a_killed_run_keeps_its_lock),
		cmocka_unit_test(a_call_that_blocks_is_given_up_and_its_process_reaped),
		cmocka_unit_test(a_program_is_killed_at_its_limit),
		IN_TREE(only_a_saved_profile_of_version_1_loses_the_old_defaults),
		IN_TREE(nothing_starts_without_its_programs_or_on_a_changed_file),
		IN_TREE(revert_goes_back_to_the_last_value_that_was_not_ours),
		IN_TREE(a_later_disk_with_the_same_name_is_left_alone),
		IN_TREE(a_change_that_cannot_be_journalled_is_not_made),
		cmocka_unit_test(attributes_become_what_can_be_written_back),
		cmocka_unit_test(a_profile_comes_back_from_its_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
