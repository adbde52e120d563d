/* SPDX-License-Identifier: MIT */
/* How the arrays and the NVMe controllers of a trace stand at one moment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "host/array.h"
#include "host/controller.h"
#include "trace/tracer.h"

struct disk_health {
	uint64_t diskseq;
	bool is_array; /* which of the next two is set */
	struct array_health array;
	struct controller_health controller;
};

/* All zeros is a health that is not known, as in a recording that has none. */
struct health {
	bool is_known;
	struct disk_health *disks;
	size_t count;
};

/* Call health_free() whatever the result. A disk that cannot be read is left out. */
int health_read(const struct topology *topology, struct health *health);
int health_copy(struct health *copy, const struct health *health);
void health_free(struct health *health);

/* Takes over the array's members, even if it fails. */
int health_add(struct health *health, struct disk_health *disk);

/* NULL where it is not known. */
const struct array_health *health_of_array(const struct health *health, uint64_t diskseq);
const struct controller_health *health_of_drive(const struct health *health, uint64_t diskseq);
