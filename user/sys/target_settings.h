/* SPDX-License-Identifier: MIT */
/* What is known about each attribute of the kernel's NVMe target. */
#pragma once

#include "sys/target.h"

/* Whether a file of that name is a setting; `*group` is 0 or its prefix's length. */
bool setting_is_known(const char *file, size_t *group);
/* Its value must never be shown. */
bool setting_is_secret(const char *file);
/* Whether it may be skipped on a kernel that lacks it: it affects neither security nor identity. */
bool setting_is_optional(const char *file);
/* Whether this kernel gives a new part that value. */
bool setting_is_default(const struct part *part, const char *file, const char *value);
bool setting_values_equal(const char *file, const char *a, const char *b);

/* The part's settings in an order in which they can be written. Free `files`. */
void settings_in_order(const struct part *part, struct strings *files);
