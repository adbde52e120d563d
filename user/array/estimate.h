/* SPDX-License-Identifier: MIT */
/* What a fleet of two-way mirrors holds, costs and risks. docs/arrays.md has the formulas. */
#pragma once

#include <stdint.h>

struct fleet {
	uint64_t drives;
	uint64_t hot_spares; /* included in `drives`; at most `drives` - 2 */
	double drive_bytes;
	double failures_per_drive_year;
	double price; /* of a drive; 0 if unknown */
	double rebuild_bytes_per_s;
	double response_s; /* from a failure until its rebuild starts */
	double restock_s;
	double errors_per_bit; /* per bit read */
};

struct estimate {
	uint64_t mirrors;
	double usable_bytes;
	double failures_per_year;
	double rebuild_s;
	uint64_t shelf_spares;
	double mirror_loss_chance; /* of at least one such loss in a year */
	double sector_loss_chance; /* likewise */
	double cost_per_usable_tb;
};

/* The chance that the shelf spares last until new drives arrive. */
#define SHELF_CONFIDENCE 0.99

struct estimate estimate_fleet(const struct fleet *fleet);
