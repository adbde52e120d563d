/* SPDX-License-Identifier: MIT */
/* A target in nvmetcli's JSON. nvmetcli ignores the keys that we add. */
#pragma once

#include "sys/target.h"

#define FABRIC_VERSION 1
#define SAVED_FABRIC "fabric.json"

/* Refuses what nvmescope could not set up. Call target_free() whatever the result. */
int target_read_json(const char *path, struct target *target, struct error *error);
/* Whether target_read_json() would accept a file with this text. */
int target_check_json(const char *text, struct error *error);
/* Reads the target that is restored at boot. It is empty if nothing was exported. */
int target_read_saved(const char *state_dir, struct target *target, struct error *error);
/* The caller frees the text. */
char *target_to_json(const struct target *target);

/* Whether the NQN can be a directory's name. */
bool nqn_is_valid(const char *text);
