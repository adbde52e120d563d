/* SPDX-License-Identifier: MIT */
/*
 * The directory in bpffs that keeps the filter alive between commands, and is their lock. It holds:
 *
 *   format          text: FILTER_PIN_FORMAT
 *   slots, ...      the maps
 *   program_BUILD   the program
 *   policy_SERIAL   text: the policy of the tables with that serial
 *   link_IFINDEX    one for each interface
 *   watcher/        the lock of `watch`
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define DEFAULT_PIN_DIR "/sys/fs/bpf/nvmescope-filter"
#define PIN_PROGRAM "program_"
#define PIN_POLICY "policy_"
#define PIN_LINK "link_"
#define PIN_WATCHER "watcher"

enum pins_use {
	PINS_READ,
	PINS_READ_NOW, /* -EBUSY instead of waiting for the lock */
	PINS_CHANGE,
	PINS_CREATE,
};

struct pins {
	const char *path;
	int dir; /* -1 if there is none */
};

struct pin_name {
	char text[32];
};

struct pin_name pin_name(const char *kind, uint64_t number);

/* Waits for the lock. Refuses an unknown format. Call pins_close() whatever the result. */
int pins_open(struct pins *pins, const char *path, enum pins_use use, struct error *error);
void pins_close(struct pins *pins);

/* Fails if a directory made at `path` would be outside bpffs. */
int pins_check_place(const char *path, struct error *error);
/* A directory without our mark is somebody else's, whatever its files are called. */
bool pins_are_ours(const struct pins *pins);

/* Returns a descriptor, or a negative errno. */
int pins_get(const struct pins *pins, const char *name);
int pins_put(const struct pins *pins, const char *name, int fd, struct error *error);
void pins_remove(const struct pins *pins, const char *name);

/* Text is kept in a map, so that it lasts exactly as long as the rest. Free `*text`. */
int pins_get_text(const struct pins *pins, const char *name, char **text);
int pins_put_text(const struct pins *pins, const char *name, const char *text, struct error *error);

/* Removes the pins of a kind, except for two numbers. */
void pins_sweep(const struct pins *pins, const char *kind, uint64_t kept, uint64_t also_kept);

/* Removes everything of ours, and marks the directory with the format. */
int pins_start_afresh(const struct pins *pins, struct error *error);
/* Removes everything of ours, and the directory if that leaves it empty. */
void pins_destroy(const struct pins *pins);

/* Says that pinned state is not as it should be. Returns `code`. */
int pins_explain(const struct pins *pins, int code, const char *name, struct error *error);
