/* SPDX-License-Identifier: MIT */
/* A finding with a start and an end. */
#pragma once

#include "model/finding.h"
#include "model/node.h"

/* Names change at a reboot, and these do not. Both are empty unless the subject is a drive. */
struct drive_identity {
	char serial[sizeof(((struct disk *)0)->serial)];
	char wwid[sizeof(((struct disk *)0)->wwid)];
};

struct incident {
	uint64_t begin_unix_ns, end_unix_ns;
	bool is_ongoing; /* the rules still raised it at its end */
	uint64_t boot;	 /* tells the node's boots apart; set when it is read from the history */
	struct drive_identity drive;
	struct finding finding; /* at its worst */
};

/* The device that the finding is about, or NULL. */
const struct device *finding_subject_device(const struct finding *finding, const struct node *node);
struct drive_identity finding_drive_identity(const struct finding *finding,
					     const struct node *node);

/* Whether both have one id and subject, and are not about two drives that have had that name. */
bool incidents_are_alike(const struct incident *a, const struct incident *b);

/*
 * If the subject's name may mean another device on the node as it is `now`, says so in the
 * evidence, and replaces the command, which has the old name.
 */
void incident_note_renaming(struct incident *incident, const struct node *now, uint64_t boot_now);
