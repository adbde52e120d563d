/* SPDX-License-Identifier: MIT */
/* Keeps an existing inventory true when a drive is replaced or an array is destroyed. */
#pragma once

#include "array/stored.h"

#define INVENTORY_VERSION 1

struct inventory {
	struct path path;
	struct json_object *document; /* NULL if there is no such file */
	bool is_edited;
};

/*
 * Reads `given`, or if that is empty the creation's inventory, or else the default one. Only a file
 * that was given must exist. Call inventory_close() whatever the result.
 */
int inventory_open(struct inventory *inventory, const char *given,
		   const struct stored_creation *creation, const char *state_dir,
		   struct error *error);
void inventory_close(struct inventory *inventory);

/* The failure domain of the drive with that WWID or PCI address; "" if it is not listed. */
const char *inventory_domain(const struct inventory *inventory, const char *key, const char *value);

/* These do nothing if the inventory lacks the array with that UUID. */
void inventory_remove_array(struct inventory *inventory, const char *uuid);
void inventory_move_spare(struct inventory *inventory, const char *wwid, const char *uuid);
/* `drives` has the `slots` members and then the spares. A slot without a WWID keeps its entry. */
void inventory_set_drives(struct inventory *inventory, const char *uuid,
			  const struct candidate *drives, size_t slots, size_t count);
/* Adds a step that writes the file, if it was edited. */
void inventory_plan_write(struct inventory *inventory, struct plan *plan);

/* Drives' names change with every boot, so files are written without them. */
void inventory_add_drive(struct json object, const struct candidate *candidate, bool has_name);
