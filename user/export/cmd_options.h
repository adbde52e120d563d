/* SPDX-License-Identifier: MIT */
/* The settings of `export`, from its flags and then from its configuration file. */
#pragma once

#include <stdbool.h>

#include "export/server.h"
#include "filter/running.h"
#include "trace/choice.h"
#include "util/text.h"

#define DEFAULT_EXPORT_CONFIG "/etc/nvmescope/export.conf"

struct export_options {
	struct server_options server;
	struct choice choice;
	struct strings devices;
	struct filter_places places;
	bool is_compact;
	bool wants_help;

	const char *config_path; /* NULL for the default, which need not exist */
	char *config_text;	 /* the file's settings point into it */
	uint32_t flags_given;	 /* a bit for each setting, which the file then leaves alone */
};

extern const char export_help[];

/* Call export_options_free() whatever the results. */
int export_options_parse(int argc, char **argv, struct export_options *options,
			 struct error *error);
int export_options_read_config(struct export_options *options, struct error *error);
/* Refuses what cannot be combined. */
int export_options_complete(struct export_options *options, struct error *error);
void export_options_free(struct export_options *options);
