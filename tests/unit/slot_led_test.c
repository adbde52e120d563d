// SPDX-License-Identifier: MIT
/* The kinds of slot that the lab cannot make. tests/long/array_life.bats has a hot-plug slot. */
#include <fcntl.h>

#include "support.h"
#include "sys/slot_led.h"
#include "util/auto_close.h"
#include "util/text.h"

/* "ATTRIBUTE ON OFF", or "none". */
static struct path find(const char *root, const char *name, const char *address, const char *bay)
{
	auto_close int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct identity identity = { .serial = "" };
	struct slot_led led;

	WRITE(identity.pci_address, "%s", address);
	WRITE(identity.bay, "%s", bay);
	return slot_led_find(fd, name, &identity, &led)
		       ? path_of("%s %s %s", led.attribute.text, led.on, led.off)
		       : path_of("none");
}

#define PORT_LEDS "sys/class/pci_bus/0000:41/device/leds/0000:40:01.1:enclosure:"

static void npem_is_found_on_the_port_of_a_drive_that_has_vanished(void **root)
{
	tree_write(*root, PORT_LEDS "fail/brightness", "0\n");
	assert_string_equal(find(*root, "", "0000:41:00.0", "").text, "none");
	tree_write(*root, PORT_LEDS "locate/brightness", "0\n");
	assert_string_equal(find(*root, "", "0000:41:00.0", "").text,
			    PORT_LEDS "locate/brightness 1 0");
}

static void a_slot_below_vmd_gets_the_backplanes_pattern(void **root)
{
	tree_write(*root, "sys/bus/pci/slots/3/attention", "15\n");
	assert_string_equal(find(*root, "nvme0n1", "10000:01:00.0", "3").text,
			    "sys/bus/pci/slots/3/attention 7 15");
	assert_string_equal(find(*root, "nvme0n1", "10000:02:00.0", "4").text, "none");
}

static void an_enclosure_is_found_by_the_disk_or_by_its_bay(void **root)
{
	tree_write(*root, "sys/block/sdb/device/enclosure_device:Slot 04/locate", "0\n");
	tree_write(*root, "sys/class/enclosure/0:0:9:0/Slot 04/locate", "0\n");
	assert_string_equal(find(*root, "sdb", "", "").text,
			    "sys/block/sdb/device/enclosure_device:Slot 04/locate 1 0");
	assert_string_equal(find(*root, "", "", "Slot 04 of 0:0:9:0").text,
			    "sys/class/enclosure/0:0:9:0/Slot 04/locate 1 0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			npem_is_found_on_the_port_of_a_drive_that_has_vanished, tree_setup,
			tree_teardown),
		cmocka_unit_test_setup_teardown(a_slot_below_vmd_gets_the_backplanes_pattern,
						tree_setup, tree_teardown),
		cmocka_unit_test_setup_teardown(an_enclosure_is_found_by_the_disk_or_by_its_bay,
						tree_setup, tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
