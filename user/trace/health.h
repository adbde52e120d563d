/* SPDX-License-Identifier: MIT */
/* How the node's arrays and the NVMe controllers of a trace stand at one moment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/arrays.h"
#include "sys/controller.h"
#include "trace/tracer.h"

struct drive_health {
	uint64_t diskseq;
	struct controller_health controller;
};

/* All zeros is a health that is not known, as in a recording that has none. */
struct health {
	bool is_known;
	struct drive_health *drives;
	size_t drive_count;
	struct md_arrays arrays; /* all of them: a traced drive may be another array's last copy */
};

/* Call health_free() whatever the result. A drive that cannot be read is left out. */
int health_read(const struct topology *topology, struct health *health);
int health_read_drives(const struct topology *topology, struct health *health);
/* Only the arrays. Call md_arrays_free() whatever the result. */
int health_read_arrays(const struct topology *topology, struct md_arrays *arrays);
int health_copy(struct health *copy, const struct health *health);
void health_free(struct health *health);

int health_add_drive(struct health *health, const struct drive_health *drive);
/* Whether it is a path of a namespace none of whose paths can carry I/O, which then waits unseen.
 */
bool health_has_no_usable_path(const struct health *health, const struct traced_disks *traced,
			       const struct disk *disk);
/* NULL where it is not known. */
const struct controller_health *health_of_drive(const struct health *health, uint64_t diskseq);
