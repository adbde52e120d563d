/* SPDX-License-Identifier: MIT */
/* The options of `array plan` and `array create`. */
#pragma once

#include "array/registration.h"
#include "util/command.h"

struct create_options {
	bool builds, has_no_fs;
	struct layout_options layout;
	struct registration registration;
	struct strings wipes;	/* DEVICE,DEVICE... */
	struct strings domains; /* NAME=DEVICE,DEVICE... */
	const char *script_path;
	struct path mount_dir, hook; /* empty unless they were given */
};

extern const struct option_row array_plan_rows[], array_create_rows[];

void create_options_set_defaults(void *options);
/* Refuses options that conflict. */
int create_options_check(struct invocation *invocation, void *own);
void create_options_free(void *own);
