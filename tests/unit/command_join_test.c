// SPDX-License-Identifier: MIT
/* Which of a target's records an initiator's command gets, and when it gets none. */
#include "model/command_join.h"

#include "support.h"
#include "util/clock.h"
#include "util/text.h"

enum {
	INITIATOR,
	TARGET
};

#define NOON_NS (1798718400 * NS_PER_S)
#define AHEAD_NS (300 * NS_PER_S)

struct files {
	GArray *operations, *spare, *hosts;
	struct join_counts counts;
};

static int setup(void **state)
{
	const struct joined_host hosts[] = {
		{ "db1", 10 * NS_PER_MS, NULL },
		{ "store1", 10 * NS_PER_MS, g_array_new(false, false, sizeof(struct command_key)) },
	};
	struct files *files = g_new0(struct files, 1);

	files->operations = g_array_new(false, false, sizeof(struct operation));
	files->spare = g_array_new(false, false, sizeof(struct operation));
	files->hosts = g_array_new(false, false, sizeof(struct joined_host));
	g_array_append_vals(files->hosts, hosts, G_N_ELEMENTS(hosts));
	*state = files;
	return 0;
}

static int teardown(void **state)
{
	struct files *files = *state;

	for (guint i = 0; i < files->operations->len; i++)
		operation_free(&g_array_index(files->operations, struct operation, i));
	g_array_unref(files->operations);
	g_array_unref(files->spare);
	g_array_unref(g_array_index(files->hosts, struct joined_host, TARGET).streams);
	g_array_unref(files->hosts);
	g_free(files);
	return 0;
}

/* All commands are alike, but for their place in the stream. */
static struct command_key key_at(uint64_t from, uint64_t to)
{
	return (struct command_key){ "nqn.store", "nqn.db1", 1, 2,    0x1007, 40000,
				     2,		  1,	     8, from, to,     .ns = 0 };
}

/* Returns its only span, which is as long as the operation. */
static struct span *add_operation(struct files *files, size_t origin, unsigned int ms,
				  struct span span)
{
	struct operation operation = { origin, NOON_NS + origin * AHEAD_NS, .is_finished = true };

	span.duration_ns = ms * NS_PER_MS;
	operation.root = (struct span){ .wait.cause = CAUSE_UNEXPLAINED,
					.duration_ns = span.duration_ns,
					.children = g_memdup2(&span, sizeof(span)),
					.child_count = 1 };
	operation_find_parts(&operation);
	g_array_append_val(files->operations, operation);
	return operation.root.children;
}

static struct span *add_sent(struct files *files, unsigned int ms, uint64_t from, uint64_t to)
{
	struct command_key key = key_at(from, to);

	key.ns = ms * NS_PER_MS;
	return add_operation(files, INITIATOR, ms,
			     (struct span){ LAYER_NETWORK, .wait = { CAUSE_NETWORK, "192.0.2.1" },
					    .command = g_memdup2(&key, sizeof(key)) });
}

static struct operation *add_received(struct files *files, unsigned int ms, uint64_t at)
{
	const struct command_key key = key_at(at, at);
	struct operation *added;

	add_operation(files, TARGET, ms,
		      (struct span){ LAYER_DRIVE, .wait = { CAUSE_DRIVE, "nvme2n1" } });
	added = &g_array_index(files->operations, struct operation, files->operations->len - 1);
	added->root.command = g_memdup2(&key, sizeof(key));
	return added;
}

/* `expected` has "CAUSE:MILLISECONDS" for each part, with "@HOST" if it is another's. */
static void assert_joined(struct files *files, const char *expected)
{
	char text[1024] = "";

	files->counts = commands_join(files->operations, files->spare, files->hosts);
	for (guint i = 0; i < files->operations->len; i++) {
		const struct operation *each =
			&g_array_index(files->operations, struct operation, i);

		WRITE(text, "%s", i ? "; " : "");
		for (size_t j = 0; j < each->part_count; j++)
			WRITE(text, "%s%s:%u%s%s", j ? " " : "",
			      cause_name(each->parts[j].wait.cause),
			      (unsigned int)(each->parts[j].ns / NS_PER_MS),
			      each->parts[j].wait.host[0] ? "@" : "", each->parts[j].wait.host);
	}
	assert_string_equal(text, expected);
}

static void commands_with_one_id_are_told_apart_by_their_place_in_the_stream(void **state)
{
	struct files *files = *state;

	add_received(files, 20, 1224);
	add_sent(files, 50, 0, 72);
	add_sent(files, 50, 1152, 1224);
	add_received(files, 46, 72);
	assert_joined(files, "network:4 drive:46@store1; network:30 drive:20@store1");
	assert_int_equal(files->counts.matched, 2);
	assert_in_range(files->counts.clock_offset_ns, AHEAD_NS - files->counts.clock_error_ns,
			AHEAD_NS + files->counts.clock_error_ns);
	assert_in_range(files->counts.clock_error_ns, 2 * NS_PER_MS, 3 * NS_PER_MS);
}

static void a_record_of_another_connection_or_place_is_not_taken(void **state)
{
	struct files *files = *state;

	add_sent(files, 50, 1152, 1224);
	add_received(files, 20, 1224)->root.command->initiator_port++;
	add_received(files, 21, 1224)->root.command->controller_id++;
	add_received(files, 22, 72);
	add_received(files, 23, 2376);
	assert_joined(files, "network:50; drive:20; drive:21; drive:22; drive:23");
	assert_int_equal(files->counts.unmatched, 1);
	assert_int_equal(files->counts.only_in_target, 4);
}

static void two_possible_records_are_not_chosen_between(void **state)
{
	struct files *files = *state;

	/* Its connection had closed, so the end of its place is not known. */
	add_sent(files, 50, 0, 0)->has_failed = true;
	add_received(files, 20, 72);
	add_received(files, 21, 1224);
	assert_joined(files, "network:50; drive:20; drive:21");
	assert_int_equal(files->counts.unmatched, 1);
}

static void only_a_command_that_was_given_up_can_take_longer_in_the_target(void **state)
{
	struct files *files = *state;

	add_sent(files, 50, 0, 72);
	add_received(files, 60, 72);
	add_sent(files, 50, 1152, 1224)->has_failed = true;
	add_received(files, 900, 1224);
	assert_joined(files, "network:50; drive:60; drive:50@store1");
}

static void a_command_that_began_before_its_task_slept_is_matched(void **state)
{
	struct files *files = *state;

	add_sent(files, 50, 0, 72)->command->ns = 60 * NS_PER_MS;
	add_received(files, 55, 72);
	assert_joined(files, "drive:50@store1");
	assert_in_range(files->counts.clock_error_ns, 7500 * NS_PER_US, 7600 * NS_PER_US);
}

static void a_command_is_fast_in_the_target_only_where_the_target_watched(void **state)
{
	struct files *files = *state;
	const struct command_key watched = key_at(1000, 2000);

	g_array_append_val(g_array_index(files->hosts, struct joined_host, TARGET).streams,
			   watched);
	add_sent(files, 50, 0, 72);
	add_sent(files, 50, 1152, 1224);
	add_sent(files, 50, 1990, 2062);
	assert_joined(files, "network:50; network:50; network:50");
	assert_int_equal(files->counts.fast_in_target, 1);
	assert_int_equal(files->counts.unmatched, 2);
}

#define JOIN_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		JOIN_TEST(commands_with_one_id_are_told_apart_by_their_place_in_the_stream),
		JOIN_TEST(a_record_of_another_connection_or_place_is_not_taken),
		JOIN_TEST(two_possible_records_are_not_chosen_between),
		JOIN_TEST(only_a_command_that_was_given_up_can_take_longer_in_the_target),
		JOIN_TEST(a_command_that_began_before_its_task_slept_is_matched),
		JOIN_TEST(a_command_is_fast_in_the_target_only_where_the_target_watched),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
