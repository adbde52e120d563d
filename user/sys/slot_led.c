// SPDX-License-Identifier: MIT
#include "sys/slot_led.h"

#include <glib.h>
#include <string.h>

#include "sys/sysfs.h"

/* A slot's driver may offer the attribute and fail every access to it. */
static bool take(int root, struct path attribute, const char *on, const char *off,
		 struct slot_led *led)
{
	uint64_t value;

	*led = (struct slot_led){ attribute, on, off };
	return !sysfs_read_u64(root, attribute.text, &value);
}

static bool find_in(int root, struct path dir, const char *pattern, const char *attribute,
		    struct slot_led *led)
{
	struct strings names;
	bool is_found = false;

	sysfs_list(root, dir.text, &names);
	for (size_t i = 0; i < names.count && !is_found; i++)
		is_found = g_pattern_match_simple(pattern, names.items[i]) &&
			   take(root, path_of("%s/%s/%s", dir.text, names.items[i], attribute), "1",
				"0", led);
	strings_free(&names);
	return is_found;
}

/* NPEM, from Linux 6.12: on the drive's own function, or on the port above it. */
static bool find_npem(int root, const char *address, struct slot_led *led)
{
	const char *device = strrchr(address, ':');

	return device && (find_in(root, path_of("sys/bus/pci/devices/%s/leds", address),
				  "*:enclosure:locate", "brightness", led) ||
			  find_in(root,
				  path_of("sys/class/pci_bus/%.*s/device/leds",
					  (int)(device - address), address),
				  "*:enclosure:locate", "brightness", led));
}

/*
 * The attention indicator of a hot-plug slot, where 2 is blinking. Below Intel's VMD, whose PCI
 * domains have five digits, the value is a pattern for the backplane instead.
 */
static bool find_attention(int root, const struct identity *identity, struct slot_led *led)
{
	const bool is_vmd = strcspn(identity->pci_address, ":") > 4;

	return identity->pci_address[0] && identity->bay[0] &&
	       take(root, path_of("sys/bus/pci/slots/%s/attention", identity->bay),
		    is_vmd ? "7" : "2", is_vmd ? "15" : "0", led);
}

/* The bay of a SCSI enclosure is "BAY of ENCLOSURE". */
static bool find_enclosure(int root, const char *name, const char *bay, struct slot_led *led)
{
	const char *of = g_strrstr(bay, " of ");

	if (name[0])
		return find_in(root, path_of("sys/block/%s/device", name), "enclosure_device:*",
			       "locate", led);
	return of && take(root,
			  path_of("sys/class/enclosure/%s/%.*s/locate", of + strlen(" of "),
				  (int)(of - bay), bay),
			  "1", "0", led);
}

bool slot_led_find(int root, const char *name, const struct identity *identity,
		   struct slot_led *led)
{
	return find_enclosure(root, name, identity->bay, led) ||
	       find_npem(root, identity->pci_address, led) || find_attention(root, identity, led);
}
