// SPDX-License-Identifier: MIT
/* Which ports may open while the saved filter is missing from some interface. */
#include <errno.h>

#include "filter/coverage.h"
#include "support.h"
#include "util/array_size.h"

enum {
	STORAGE_A = 1001,
	STORAGE_B,
	MANAGEMENT,
	LOOPBACK,
	VLAN
};

static struct nic interfaces[] = {
	{ "test-a", .index = STORAGE_A, .is_up = true },
	{ "test-b", .index = STORAGE_B, .is_up = true },
	{ "test-mgmt", .index = MANAGEMENT, .is_up = true },
	{ "test-lo", .kind = NIC_LOCAL, .index = LOOPBACK, .is_up = true },
	{ "test-b.5", .kind = NIC_VLAN, .index = VLAN, .lower = STORAGE_B, .is_up = true },
};

static struct error error;

static struct local_address address_on(uint32_t interface, const char *address, const char *subnet)
{
	struct local_address own = { .interface = interface };

	assert_int_equal(address_parse(address, &own.address, &error), 0);
	assert_int_equal(prefix_parse(subnet, &own.subnet, &error), 0);
	return own;
}

/* The filter is on `filtered`, and is saved for both names. */
static int check(const char *port_text, uint32_t filtered, const char *first, const char *second)
{
	struct local_address addresses[] = {
		address_on(STORAGE_A, "192.0.2.1", "192.0.2.0/24"),
		address_on(STORAGE_B, "198.51.100.1", "198.51.100.0/24"),
		address_on(VLAN, "2001:db8::1", "2001:db8::/64"),
		address_on(MANAGEMENT, "10.0.0.1", "10.0.0.0/8"),
		address_on(LOOPBACK, "203.0.113.1", "203.0.113.1/32"),
	};
	struct link link = { .nic.index = filtered };
	struct saved saved = { .enforce = true };
	const struct network network = { &(struct nics){ interfaces, ARRAY_SIZE(interfaces) },
					 &(struct links){ &link, 1 }, .saved = &saved,
					 .addresses = { addresses, ARRAY_SIZE(addresses) } };
	struct endpoint port;
	int result;

	strings_add(&saved.interfaces[HOOK_NATIVE], first);
	strings_add(&saved.interfaces[HOOK_NATIVE], second);
	assert_int_equal(endpoint_parse(port_text, &port, &error), 0);
	result = coverage_check_interfaces(&network, &port, &error);
	saved_free(&saved);
	return result;
}

static void a_port_waits_only_for_its_own_interfaces(void **state)
{
	(void)state;
	assert_int_equal(check("192.0.2.1:4420", STORAGE_A, "test-a", "test-b"), 0);
	assert_int_equal(check("198.51.100.1:4420", STORAGE_A, "test-a", "test-b"), -EAGAIN);
	assert_error(error, "filter-not-restored", "test-b:");
	assert_int_equal(check("[2001:db8::1]:4420", STORAGE_A, "test-a", "test-b"), -EAGAIN);
	assert_int_equal(check("[2001:db8::1]:4420", STORAGE_B, "test-a", "test-b"), 0);
	/* It had no filter before the boot either. */
	assert_int_equal(check("10.0.0.1:4420", STORAGE_A, "test-a", "test-b"), 0);
}

static void a_port_with_no_interface_of_its_own_waits_for_all(void **state)
{
	static const char *const ports[] = { "4420", "203.0.113.1:4420", "203.0.113.99:4420" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(ports); i++) {
		assert_int_equal(check(ports[i], STORAGE_A, "test-a", "test-b"), -EAGAIN);
		assert_int_equal(check(ports[i], STORAGE_A, "test-a", "test-a"), 0);
	}
}

static void an_interface_that_is_gone_holds_up_only_a_port_that_may_be_on_its_new_name(void **state)
{
	(void)state;
	assert_int_equal(check("192.0.2.1:4420", STORAGE_A, "test-a", "test-gone"), 0);
	assert_int_equal(check("198.51.100.1:4420", STORAGE_A, "test-a", "test-gone"), -EAGAIN);
	assert_error(error, "filter-not-restored", "test-gone");
	assert_int_equal(check("4420", STORAGE_A, "test-a", "test-gone"), -EAGAIN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_port_waits_only_for_its_own_interfaces),
		cmocka_unit_test(a_port_with_no_interface_of_its_own_waits_for_all),
		cmocka_unit_test(
			an_interface_that_is_gone_holds_up_only_a_port_that_may_be_on_its_new_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
