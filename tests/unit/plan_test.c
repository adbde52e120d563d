// SPDX-License-Identifier: MIT
/* The executor and its journal, on plain files. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "provision/executor.h"
#include "provision/profile.h"
#include "support.h"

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
	add(&plan, STEP_FOLDER, root, "folder", "");
	add(&plan, STEP_FILE, root, "folder/new", "text\n");
	add(&plan, STEP_LINK, root, "folder/link", "new");
	add(&plan, STEP_FILE, root, "old", NULL);
	plan_add_run(&plan, &(struct step){ .id = "", .subject = "" },
		     WORDS("touch", in(root, "ran").text), WORDS("rm", in(root, "ran").text));
	plan_add_run(&plan, &(struct step){ .id = "", .subject = "" },
		     WORDS("sh", "-c", "echo no >&2; exit 7"), NULL);
	assert_int_not_equal(plan_apply(&plan, &(struct executor){ 0 }, &error), 0);
	assert_contains(error.text, "sh ended with status 7: no; earlier steps were undone");
	assert_int_equal(plan_count(&plan, OUTCOME_UNDONE), 6);
	assert_holds(root, "fstab", "# theirs, with no line end\n");
	assert_holds(root, "old", "before\n");
	assert_holds(root, "folder", NULL);
	assert_holds(root, "ran", NULL);
	stat(in(root, "fstab").text, &status);
	assert_int_equal(status.st_mode & 0777, 0640);
	plan_free(&plan);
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
	plan.steps[0].witness_path = plan_copy(&plan, in(root, "diskseq").text);
	plan.steps[0].witness = "4";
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

#define IN_TREE(test) cmocka_unit_test_setup_teardown(test, tree_setup, tree_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_TREE(a_failure_undoes_what_came_before),
		IN_TREE(nothing_starts_without_its_programs_or_on_a_changed_file),
		IN_TREE(revert_goes_back_to_the_last_value_that_was_not_ours),
		IN_TREE(a_later_disk_with_the_same_name_is_left_alone),
		IN_TREE(a_change_that_cannot_be_journalled_is_not_made),
		cmocka_unit_test(attributes_become_what_can_be_written_back),
		cmocka_unit_test(a_profile_comes_back_from_its_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
