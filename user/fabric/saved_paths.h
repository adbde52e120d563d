/* SPDX-License-Identifier: MIT */
/* The paths that are connected at every boot. The file has their keys. */
#pragma once

#include "fabric/path_keys.h"

#define SAVED_PATHS "connections.json"
#define SAVED_PATHS_VERSION 1
#define CONNECT_UNIT "nvmescope-connect.service"

/* Empty if there is no file. Call path_requests_free() whatever the result. */
int saved_paths_read(const char *state_dir, struct path_requests *saved, struct error *error);
/* Gives the request each key that it lacks, and that its saved path has. Only a disconnect drops
 * one. */
void saved_paths_fill_keys(const struct path_requests *saved, struct path_request *request);
/* Replaces the saved path with the same identity. If there is none, it adds one only if `adds`. */
void saved_paths_put(struct path_requests *saved, const struct path_request *request, bool adds);
void saved_paths_remove(struct path_requests *saved, size_t index);
/* Adds a step that writes the file, or removes it with its last path. */
void saved_paths_plan(const char *state_dir, const struct path_requests *saved, struct plan *plan);
/* Adds a finding unless the path has the keys that are saved for it. */
void saved_paths_note_keys(const struct fabric_path *path, struct keys_comparison keys,
			   struct plan *plan);
/* Adds findings for saved paths that are not connected, or that a boot would not connect. */
void saved_paths_review(const char *state_dir, const struct fabric_paths *paths, struct plan *plan);
