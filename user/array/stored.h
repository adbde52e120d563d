/* SPDX-License-Identifier: MIT */
/*
 * The plans of create, replace and destroy, as they are stored before the first step. They hold
 * identities, and never the names of drives.
 */
#pragma once

#include "array/layout.h"
#include "util/json_schema.h"

#define STORED_PLAN_VERSION 1
/* Excludes create, destroy, and any other writer of a creation or an inventory. */
#define ARRAYS_LOCK "create"

/* STATE_DIR/arrays/VERB-NAME.json */
struct path stored_path(const char *state_dir, const char *verb, const char *name);
/* -ENOENT if there is none. Call json_schema_free() whatever the result. */
int stored_read(const char *path, const struct json_schema *schema, void *value,
		struct error *error);
char *stored_text(const struct json_schema *schema, const void *value);
int stored_write(const char *path, const struct json_schema *schema, const void *value,
		 struct error *error);

/* A drive's identity and failure domain, and the contents that the token covered. */
extern const struct json_schema stored_drive_schema;

/* Its `layout` points into it, so it must not be moved. */
struct stored_creation {
	struct token token;
	char name[MAX_NAME_LENGTH + 1];
	struct layout_options options;
	struct path mount_dir, inventory; /* each may be empty */
	struct layout layout;		  /* owns its drives */
	struct strings former_wwids;	  /* of the drives that have been replaced */
	uint64_t begun_ms;
	bool is_finished;
};

/* Copies a new layout. */
void stored_creation_begin(struct stored_creation *stored, const struct layout *layout);
/* -ENOENT if there is none. Call stored_creation_free() whatever the result. */
int stored_creation_read(const char *state_dir, const char *name, struct stored_creation *stored,
			 struct error *error);
/* Reads the one that has an array with that UUID or name, unless it was destroyed, as `*set`. */
int stored_creation_find(const char *state_dir, const char *array, struct stored_creation *stored,
			 struct raid_set **set, struct error *error);
int stored_creation_write(const char *state_dir, const struct stored_creation *stored,
			  struct error *error);
/* The same as a step. The file is removed once all its arrays are destroyed. */
void stored_creation_plan_write(const char *state_dir, const struct stored_creation *stored,
				struct plan *plan);
void stored_creation_free(struct stored_creation *stored);
/* NULL if it has no such drive now. */
struct candidate *stored_creation_drive(const struct stored_creation *stored, const char *wwid);
