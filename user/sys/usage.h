/* SPDX-License-Identifier: MIT */
/* Who is using a drive or a file on this machine. */
#pragma once

#include <errno.h>

#include "sys/drive.h"

enum usage {
	USED_BY_MOUNT = 1 << 0,
	USED_BY_SWAP = 1 << 1,
	USED_BY_HOLDER = 1 << 2, /* md or device-mapper */
	USED_BY_TARGET = 1 << 3,
	USED_BY_LOOP = 1 << 4,
	USED_BY_WRITER = 1 << 5,
	USED_EXCLUSIVELY = 1 << 6, /* any exclusive opener, even in another mount namespace */
	USED_ANYHOW = (1 << 7) - 1,
	USED_BY_READER = 1 << 7, /* with USED_BY_WRITER, for a device that is about to go away */
	/* Without USED_BY_TARGET: an export of an alias, such as a partition or the controller. */
	USED_BY_TARGET_OF_ALIAS = 1 << 8,
};

/* No user was found, but there are processes that could not be examined. */
#define USAGE_UNSEEN (-EACCES)

/*
 * Returns -EBUSY, with a text such as "it is mounted at /srv", if the drive or any of its aliases
 * (sys/aliases.h) has one of the `uses`. Any other error means that the check could not tell, so
 * the drive may be in use. If a step of the check hangs, the result is -ETIMEDOUT.
 */
int usage_of_drive(const struct drive *drive, unsigned int uses, struct error *error);
/* The same for a line in /etc/fstab that would mount it at the next boot. It reads the drive. */
int usage_at_boot(const struct drive *drive, struct error *error);
/* Adds the whole lines of /etc/fstab that name the drive or a partition, with or without noauto. */
int usage_fstab_lines(const struct drive *drive, struct strings *lines, struct error *error);
int usage_of_file(const char *path, unsigned int uses, struct error *error);
