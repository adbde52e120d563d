/* SPDX-License-Identifier: MIT */
/* What is printed on a drive, and where it sits. Reading it sends the drive no command. */
#pragma once

#include <stddef.h>

/* Each is empty if sysfs does not say. */
struct identity {
	char serial[84];
	char model[164];
	char pci_address[32]; /* of an NVMe drive */
	char bay[64];	      /* the firmware's name for its PCIe slot, or the enclosure's */
};

/* `name` is a whole disk's in sysfs. */
struct identity identity_read(int root, const char *name);
/* Reads only the serial, which takes far fewer reads. */
void identity_read_serial(int root, const char *name, char *serial, size_t size);
