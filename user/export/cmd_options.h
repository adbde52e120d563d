/* SPDX-License-Identifier: MIT */
/* The settings of `export`, from its flags and then from its configuration file. */
#pragma once

#include <stdbool.h>

#include "export/server.h"
#include "filter/running.h"
#include "trace/choice.h"
#include "util/command.h"
#include "util/text.h"

#define DEFAULT_EXPORT_CONFIG "/etc/nvmescope/export.conf"

struct export_options {
	struct server_options server;
	struct choice choice;
	struct strings devices;
	struct filter_places places;
	struct path host_root; /* empty if none is given */
	bool is_compact;
	struct path history_dir; /* empty if there is no history */
	uint64_t history_bytes, history_over_ns;

	const char *config_path; /* NULL for the default, which need not exist */
	char *config_text;	 /* the file's settings point into it */
};

extern const struct option_row export_option_rows[];

void export_options_set_defaults(void *options);
/* Applies the file's settings unless a flag overrides them, and refuses conflicting options. */
int export_options_complete(struct invocation *invocation, struct export_options *options);
void export_options_free(void *options);
