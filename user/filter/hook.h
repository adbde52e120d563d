/* SPDX-License-Identifier: MIT */
/* Where on an interface the filter runs. */
#pragma once

enum filter_hook {
	HOOK_NATIVE,
	HOOK_GENERIC,
	HOOK_TC,
	FILTER_HOOKS
};

/* As JSON and the saved state have them. */
extern const char *const hook_names[FILTER_HOOKS];
