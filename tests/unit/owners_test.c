// SPDX-License-Identifier: MIT
/* When the names of rows are forgotten, which takes minutes in a running exporter. */
#include "support.h"
#include "trace/owners.h"
#include "util/clock.h"
#include "util/file.h"

#define KEEP_NS (300 * NS_PER_S)

static struct owner *add(struct owners *owners, enum owner_kind kind, const char *name,
			 uint64_t ended_ns)
{
	struct owner *owner = owners_find_or_add(owners, kind, name);

	owner->kept_rows = 8;
	owner->changed_ns = owner->released_ns = ended_ns;
	return owner;
}

static void expire(struct owners *owners, const char *root, uint64_t now_ns, uint64_t read_ns)
{
	struct error error;
	struct host host;

	tree_write(root, "sys/block/.keep", "");
	assert_int_equal(host_open(&host, root, &error), 0);
	owners_mark_expired(owners, &host, (struct expiry){ now_ns, KEEP_NS, read_ns });
	host_close(&host);
}

static void only_an_owner_that_has_been_gone_long_enough_is_forgotten(void **root)
{
	struct owners owners = { 0 };
	uint32_t serial = add(&owners, OWNER_CGROUP, "/old", 1)->serial;

	add(&owners, OWNER_CGROUP, "/recent", 2);
	add(&owners, OWNER_CGROUP, "/restarted", 1)->kernel_rows = 1;
	add(&owners, OWNER_INITIATOR, "nqn.idle", 1);
	add(&owners, OWNER_SUBSYSTEM, "nqn.idle", 1);
	add(&owners, OWNER_SUBSYSTEM, "nqn.removed", 1);
	tree_write(*root, "sys/kernel/config/nvmet/subsystems/nqn.idle/attr_model", "");
	expire(&owners, *root, KEEP_NS + 1, 0);
	owners_remove_expired(&owners);

	assert_int_equal(g_tree_nnodes(owners.tree), 3);
	assert_non_null(owners_find(&owners, OWNER_CGROUP, "/recent"));
	assert_non_null(owners_find(&owners, OWNER_CGROUP, "/restarted"));
	assert_non_null(owners_find(&owners, OWNER_SUBSYSTEM, "nqn.idle"));
	assert_true(add(&owners, OWNER_CGROUP, "/old", 1)->serial > serial);
	owners_free(&owners);
}

static void without_room_the_oldest_go_first_and_those_not_yet_read_last(void **root)
{
	const struct expiry unread = { 1001, KEEP_NS, 0 };
	struct owners owners = { 0 };

	for (uint64_t i = 1; i <= 1000; i++)
		add(&owners, OWNER_INITIATOR, path_of("nqn.%d", (int)i).text, i);
	expire(&owners, *root, 1001, 0);
	assert_true(owner_expired_unread(owners_find(&owners, OWNER_INITIATOR, "nqn.488"), unread));
	assert_false(owners_find(&owners, OWNER_INITIATOR, "nqn.489")->has_expired);
	owners_remove_expired(&owners);
	assert_int_equal(g_tree_nnodes(owners.tree), 4096 / 8);

	expire(&owners, *root, 1001, 800);
	owners_remove_expired(&owners);
	assert_int_equal(g_tree_nnodes(owners.tree), 200);

	expire(&owners, *root, 1001, 1000);
	owners_remove_expired(&owners);
	assert_int_equal(g_tree_nnodes(owners.tree), 1024 / 8);
	assert_non_null(owners_find(&owners, OWNER_INITIATOR, "nqn.1000"));
	owners_free(&owners);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			only_an_owner_that_has_been_gone_long_enough_is_forgotten, tree_setup,
			tree_teardown),
		cmocka_unit_test_setup_teardown(
			without_room_the_oldest_go_first_and_those_not_yet_read_last, tree_setup,
			tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
