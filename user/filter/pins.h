/* SPDX-License-Identifier: MIT */
/*
 * The directory in bpffs that keeps the filter alive between commands. They also lock it. It has:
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
int pins_check_bpffs(const char *path, struct error *error);
/* A directory without the `format` pin belongs to another tool, whatever its files are called. */
bool pins_are_ours(const struct pins *pins);

/* Returns a descriptor, or a negative errno. */
int pins_get(const struct pins *pins, const char *name);
int pins_put(const struct pins *pins, const char *name, int fd, struct error *error);
void pins_remove(const struct pins *pins, const char *name);

/* Text is kept in a map, so that it lasts exactly as long as the rest. Free `*text`. */
int pins_get_text(const struct pins *pins, const char *name, char **text);
int pins_put_text(const struct pins *pins, const char *name, const char *text, struct error *error);

/* Removes the pins of a kind, except for two numbers. */
void pins_remove_except(const struct pins *pins, const char *kind, uint64_t kept,
			uint64_t also_kept);

/* Removes all of the filter's pins, and creates the `format` pin. */
int pins_reset(const struct pins *pins, struct error *error);
/* Removes all of the filter's pins, and the directory if that leaves it empty. */
void pins_destroy(const struct pins *pins);

/* Sets the error for a pin that cannot be read. Returns `code`. */
int pins_error(const struct pins *pins, int code, const char *name, struct error *error);
