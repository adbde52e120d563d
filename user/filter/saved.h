/* SPDX-License-Identifier: MIT */
/* What `restore` brings back at boot: the last confirmed policy, its mode and its interfaces. */
#pragma once

#include "filter/hook.h"
#include "filter/policy.h"
#include "util/paths.h"
#include "util/text.h"

#define SAVED_VERSION 1

struct saved {
	bool enforce;
	struct strings interfaces[FILTER_HOOKS];
	struct policy policy; /* has no listener if nothing is saved */
};

/* Call saved_free() whatever the result. */
int saved_read(const char *dir, struct saved *saved, struct error *error);
void saved_free(struct saved *saved);

bool saved_has_interfaces(const struct saved *saved);
bool saved_has(const struct saved *saved, const char *interface);
/* Returns whether the interface was there. */
bool saved_remove_interface(struct saved *saved, const char *interface);

/* Whether saved_write() would change the file. */
bool saved_differs(const char *dir, const struct saved *saved, const struct policy *policy);
/* Writes `policy` instead of `saved->policy`. Removes the file if no interface is left. */
int saved_write(const char *dir, const struct saved *saved, const struct policy *policy,
		struct error *error);
