/* SPDX-License-Identifier: MIT */
/* The options of `array plan` and `array create`. */
#pragma once

#include "array/registration.h"
#include "plan/cmd_verb.h"

struct create_options {
	bool builds;
	struct layout_options layout;
	struct registration registration;
	struct strings wipes;	/* DEVICE,DEVICE... */
	struct strings domains; /* NAME=DEVICE,DEVICE... */
	const char *script_path;
	struct path mount_dir, hook; /* empty unless they were given */
};

extern const struct verb_form create_form;

void create_options_begin(struct create_options *options, bool builds);
/* Refuses what does not go together. */
int create_options_check(struct invocation *invocation, const struct create_options *options);
void create_options_free(struct create_options *options);
