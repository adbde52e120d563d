// SPDX-License-Identifier: MIT
#include "export/cmd_options.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "filter/cmd_options.h"
#include "model/snapshot.h"
#include "record/history_store.h"
#include "sys/access.h"
#include "trace/slow.h"
#include "util/file.h"
#include "util/ini.h"
#include "util/parse.h"

#define CONFIG_VERSION 1
#define MOST_HISTORY_BYTES 0x1p40

static int parse_listen(const struct option_value *value, struct error *error)
{
	return listen_parse(value->text, value->field, error);
}

static int parse_history_size(const struct option_value *value, struct error *error)
{
	/* clang-format off */
	static const struct unit units[] = {
		{ "", 1 }, { "B", 1 },
		{ "K", 0x1p10 }, { "KiB", 0x1p10 }, { "Ki", 0x1p10 }, { "KB", 1e3 },
		{ "M", 0x1p20 }, { "MiB", 0x1p20 }, { "Mi", 0x1p20 }, { "MB", 1e6 },
		{ "G", 0x1p30 }, { "GiB", 0x1p30 }, { "Gi", 0x1p30 }, { "GB", 1e9 },
		{ "T", 0x1p40 }, { "TiB", 0x1p40 }, { "Ti", 0x1p40 }, { "TB", 1e12 }, { 0 },
	};
	/* clang-format on */
	double bytes;

	if (parse_quantity(value->text, units, &bytes))
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a size: write 500M or 2G", value->text);
	if (bytes > 0 && (bytes < LEAST_HISTORY_BYTES || bytes > MOST_HISTORY_BYTES))
		return error_set(error, -ERANGE, "out-of-range",
				 "'%.64s' is out of range: use 4M to 1T, or 0 for no history",
				 value->text);
	*(uint64_t *)value->field = (uint64_t)bytes;
	return 0;
}

#define OPTIONS_TYPE struct export_options
const struct option_row export_option_rows[] = {
	OPT_CUSTOM("listen", server.listen, "ADDRESS:PORT", parse_listen,
		   "address to listen on (default: 127.0.0.1:10164); :10164 means every address",
		   .is_setting = true),
	OPT_STAGES("what to time (default: device,array)", .is_setting = true),
	OPT_WITH("collectors to add", .is_setting = true),
	OPT_BY("also split the histograms by these, besides device and op", .is_setting = true),
	OPT_FLAG("compact", is_compact, "leave out the series per queue and per initiator address",
		 .is_setting = true),
	OPT_LEAN(LEAN_HELP, .is_setting = true),
	OPT_LIST("device", devices, "DEVICE",
		 "trace only this disk, array, NVMe controller or mount point", .letter = 'd',
		 .is_setting = true),
	OPT_PATH(
		"history", history_dir, "DIR",
		"record each second here, for --since; those commands look in " DEFAULT_HISTORY_DIR,
		.is_setting = true),
	OPT_CUSTOM("history-size", history_bytes, "SIZE", parse_history_size,
		   "the most that the history may take; 0 turns it off (default: 1G)",
		   .is_setting = true),
	OPT_LATENCY("history-over", history_over_ns, NS_PER_US,
		    "record requests slower than this one by one; needs a unit (default: 5ms)",
		    .is_setting = true),
	OPT_TIME("health-interval", choice.smart.interval_ns, NS_PER_S,
		 "with '--with health', ask each drive this often (default: 60s)",
		 .is_setting = true),
	OPT_TEXT("tls-cert", server.files.paths[CREDENTIAL_CERTIFICATE], "FILE",
		 "serve HTTPS with this PEM certificate chain", .is_setting = true),
	OPT_TEXT("tls-key", server.files.paths[CREDENTIAL_KEY], "FILE",
		 "the certificate's private key", .is_setting = true),
	OPT_TEXT("tls-client-ca", server.files.paths[CREDENTIAL_CLIENT_CA], "FILE",
		 "require a client certificate from one of these PEM authorities",
		 .is_setting = true),
	OPT_TEXT("token-file", server.files.paths[CREDENTIAL_TOKEN], "FILE",
		 "require the bearer token in FILE", .is_setting = true),
	OPT_TEXT("user", server.user, "NAME", "serve HTTP as this user (default: nobody)",
		 .is_setting = true),
	OPT_PATH("host-root", host_root, "DIR",
		 "in a container: the node's /sys, /proc and state are mounted below DIR",
		 .is_setting = true),
	OPT_FILTER_PLACES(places, true),
	OPT_TEXT(
		"config", config_path, "FILE",
		"read these options as 'name = value' lines; flags take precedence (default: " DEFAULT_EXPORT_CONFIG
		", if it exists)",
		.file = OPTION_INPUT_FILE),
	OPT_VERBOSE,
	{ 0 },
};

void export_options_set_defaults(void *options)
{
	*(struct export_options *)options = (struct export_options){
		.server = { .listen = listen_default(), .user = "nobody", .report = say },
		.places = DEFAULT_FILTER_PLACES,
		.history_bytes = DEFAULT_HISTORY_BYTES,
		.history_over_ns = DEFAULT_SLOW_OVER_NS,
	};
}

/* `from_flags` and `seen` have a bit for each option row. */
struct config_reader {
	struct export_options *options;
	uint64_t from_flags, seen;
};

static const struct option_row *find_setting(const char *key)
{
	const struct option_row *row;
	char name[32];

	text_copy(name, sizeof(name), key);
	for (char *at = strchr(name, '_'); at; at = strchr(at, '_'))
		*at = '-';
	row = option_find(export_option_rows, name, strlen(name));
	return row && row->is_setting ? row : NULL;
}

static int take_setting(struct config_reader *reader, const struct option_row *row,
			struct ini_line *line, struct error *error)
{
	const uint64_t bit = 1ULL << (row - export_option_rows);
	char *value = row->argument ? ini_whole_value(line) : NULL;
	bool is_on = true;

	if (row->repeat != REPEAT_ADDS && (reader->seen & bit))
		return error_set(error, -EINVAL, "given-twice", "%s is set twice: keep one",
				 line->key);
	reader->seen |= bit;
	if (!value && ini_take_switch(line, &is_on, error))
		return -EINVAL;
	/* The service has this flag, and whoever edits the file does not see it. */
	if (value && (reader->from_flags & bit) && !strcmp(row->name, "history") &&
	    strcmp(value, reader->options->history_dir.text) != 0)
		say("the setting 'history' is ignored, because --history is given; for the service, change that flag and ReadWritePaths with 'systemctl edit nvmescope-export'");
	if (!is_on || (reader->from_flags & bit))
		return 0;
	if (value && !value[0])
		return error_set(error, -EINVAL, "missing-value", "%s needs a value", line->key);
	return option_apply(row, line->key, value, reader->options, error);
}

static int take_line(void *reader, struct ini_line *line, struct error *error)
{
	const struct option_row *row;

	if (line->section && !strcasecmp(line->section, "export"))
		return 0;
	if (!line->key)
		return error_set(error, -EINVAL, "bad-line", "'%.64s' is not a line 'name = value'",
				 line->section ? line->section : line->value);
	if (!strcmp(line->key, "version"))
		return ini_take_version(line, CONFIG_VERSION, error);
	row = find_setting(line->key);
	if (!row)
		return error_set(error, -EINVAL, "unknown-key",
				 "unknown setting '%.64s': 'nvmescope export --help' lists them",
				 line->key);
	return take_setting(reader, row, line, error);
}

static int read_config(struct invocation *invocation, struct export_options *options)
{
	const char *path = options->config_path ? options->config_path : DEFAULT_EXPORT_CONFIG;
	struct config_reader reader = { options, invocation->given, 0 };
	int result = file_read_text(path, &options->config_text, &invocation->error);

	if (result == -ENOENT && !options->config_path)
		return 0;
	if (result)
		return result;
	return ini_read(options->config_text, path, take_line, &reader, &invocation->error);
}

int export_options_complete(struct invocation *invocation, struct export_options *options)
{
	const char *const *paths = options->server.files.paths;
	int result = read_config(invocation, options);

	if (result)
		return result;
	if (!paths[CREDENTIAL_CERTIFICATE] != !paths[CREDENTIAL_KEY])
		return command_refuse_usage(invocation, "missing-option",
					    "TLS needs both --tls-cert and --tls-key");
	if (paths[CREDENTIAL_CLIENT_CA] && !paths[CREDENTIAL_KEY])
		return command_refuse_usage(invocation, "missing-option",
					    "--tls-client-ca needs --tls-cert and --tls-key");
	if (options->is_compact && (options->choice.by & BY_QUEUE))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--compact leaves out the series per queue, so it cannot be used with --by queue");
	if (!options->history_bytes)
		options->history_dir.text[0] = '\0';
	options->server.has_exemplars = options->history_dir.text[0];
	result = choice_complete(&options->choice, &invocation->error);
	invocation->is_usage_error = result;
	return result;
}

void export_options_free(void *options)
{
	g_free(((struct export_options *)options)->config_text);
}
