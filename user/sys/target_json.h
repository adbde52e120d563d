/* SPDX-License-Identifier: MIT */
/* A target in nvmetcli's JSON. What we add to that, nvmetcli passes over. */
#pragma once

#include "sys/target.h"

#define FABRIC_VERSION 1
#define SAVED_FABRIC "fabric.json"

/* It refuses what it could not set up. Call target_free() whatever the result. */
int target_read_json(const char *path, struct target *target, struct error *error);
/* Whether target_read_json() would take a file with this text. */
int target_check_json(const char *text, struct error *error);
/* What returns at boot; empty if nothing was exported. */
int target_read_saved(const char *state_dir, struct target *target, struct error *error);
/* The caller frees the text. */
char *target_to_json(const struct target *target);

/* One that can be a directory's name. */
bool nqn_is_valid(const char *text);
