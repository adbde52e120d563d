// SPDX-License-Identifier: MIT
/* What is said of drivers for which the lab has no hardware. */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "filter/drivers.h"
#include "filter/refusal.h"
#include "support.h"
#include "util/array_size.h"
#include "util/text.h"

static const struct {
	const char *driver, *at_attach, *at_swap, *needs;
} cases[] = {
	{ "bnxt_en", "neither hardware GRO nor LRO", "closed and reopened", "combined channels" },
	{ "mlx5_core", "hardware GRO cannot be turned on", "", "rx-gro-hw off" },
	{ "ice", "restarts its queues", "", "every two possible CPUs" },
	{ "i40e", "restarts its queues", "", "multi-buffer" },
	{ "ixgbe", "LRO cannot be turned on", "", "at most 128 possible CPUs" },
	{ "ena", "MTU cannot be raised", "", "half of its channels" },
	{ "virtio_net", "no hardware GRO", "", "receive offloads" },
	{ "bonding", "", "", "multi-buffer" },
	{ "unheard_of", "may stop", "may stop", "multi-buffer" },
};

static void assert_says(const char *text, const char *part)
{
	if (part[0] ? !strstr(text, part) : text[0])
		fail_msg("expected '%s' of '%s'", part, text);
}

static void each_driver_has_its_own_losses_and_needs(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct nic nic = { .name = "enp65s0f0np0", .mtu = 9000 };
		char longest[200] = "";
		struct error error;

		text_copy(nic.driver, sizeof(nic.driver), cases[i].driver);
		assert_says(driver_native_warning(&nic).text, cases[i].at_attach);
		assert_says(driver_swap_warning(&nic).text, cases[i].at_swap);
		memset(longest, 'x', sizeof(longest) - 1);
		assert_int_equal(driver_explain_refusal(&nic, nic.driver, -EINVAL, longest, &error),
				 -EINVAL);
		assert_says(error.text, cases[i].needs);
		assert_says(error.text, "--tc works with any driver, at any MTU");
		/* Only these two refuse because of it. */
		assert_int_equal(strcasestr(error.text, "lro") != NULL,
				 !strcmp(nic.driver, "mlx5_core") || !strcmp(nic.driver, "ixgbe"));
	}
}

static void a_bond_refuses_for_its_mode_or_for_its_members_driver(void **state)
{
	const struct nic bond = { "bond0", "bonding", NIC_BOND, .mtu = 1500 };
	struct error error;

	(void)state;
	driver_explain_refusal(&bond, "bnxt_en", -EOPNOTSUPP, "", &error);
	assert_says(error.text, "Operation not supported; a bond must be balance-rr");
	assert_says(error.text, "bnxt_en needs combined channels");
}

static void the_drivers_line_is_picked_from_the_kernels_log(void **state)
{
	static const char *const records[] = {
		"4,1,1,-;bnxt_en 0000:41:00.0 eth2: Unable to reserve enough TX rings to support XDP.\n SUBSYSTEM=pci\n",
		"4,2,2,-;bnxt_en 0000:41:00.1 veth2: ethtool rx/tx channels must be combined to support XDP.\n",
		"6,3,3,-;bnxt_en 0000:41:00.0 eth2: NIC Link is Up\n",
	};
	int ends[2];

	(void)state;
	assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends), 0);
	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		assert_true(write(ends[1], records[i], strlen(records[i])) > 0);
	assert_string_equal(refusal_from_log(ends[0], &(struct nic){ .name = "eth2" }).text,
			    "Unable to reserve enough TX rings to support XDP.");
	close(ends[0]);
	close(ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_driver_has_its_own_losses_and_needs),
		cmocka_unit_test(a_bond_refuses_for_its_mode_or_for_its_members_driver),
		cmocka_unit_test(the_drivers_line_is_picked_from_the_kernels_log),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
