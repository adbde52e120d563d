/* SPDX-License-Identifier: MIT */
/* The LED that shows where a drive is, as the kernel offers it. */
#pragma once

#include <stdbool.h>

#include "sys/identity.h"
#include "util/file.h"

struct slot_led {
	struct path attribute; /* below the root */
	const char *on, *off;
};

/* `name` is the disk's in sysfs, or empty if it has vanished. False if its slot has no LED. */
bool slot_led_find(int root, const char *name, const struct identity *identity,
		   struct slot_led *led);
