/* SPDX-License-Identifier: MIT */
/* Shared by the unit tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* The same sequence on every run and machine. */
uint64_t random_next(uint64_t *state);

/* A temporary directory as a test's state, for cmocka_unit_test_setup_teardown(). */
int tree_setup(void **root);
int tree_teardown(void **root);

/* Each makes the directories above `path`. */
void tree_write(const char *root, const char *path, const char *text);
void tree_link(const char *root, const char *path, const char *target);
void tree_remove(const char *root, const char *path);

/* `value` is a name or a number in the error's text, or "". */
#define assert_error(error, expected_id, value)               \
	do {                                                  \
		assert_string_equal((error).id, expected_id); \
		assert_contains((error).text, value);         \
	} while (0)

#define assert_contains(text, part)                                  \
	do {                                                         \
		if (!strstr(text, part))                             \
			fail_msg("'%s' is not in:\n%s", part, text); \
	} while (0)
