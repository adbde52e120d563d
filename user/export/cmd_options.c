// SPDX-License-Identifier: MIT
#include "export/cmd_options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "filter/saved.h"
#include "model/snapshot.h"
#include "sys/access.h"
#include "util/command.h"
#include "util/file.h"
#include "util/ini.h"

#define CONFIG_VERSION 1

const char export_help[] =
	"Usage: nvmescope export [OPTION]...\n"
	"\n"
	"Serves latency, drive and array state and the filter's counters to Prometheus,\n"
	"at /metrics, until it is stopped. /health says whether every part works.\n"
	"\n"
	"  --listen ADDRESS:PORT  default: 127.0.0.1:10164; :10164 is every address\n"
	"  --stages LIST          target, array, queue, submit, device, complete, or all\n"
	"                         (default: device,array)\n"
	"  --with LIST            collectors: mirror, background, errors, cpu, or all\n"
	"  --by LIST              more histograms: queue, size, cgroup, initiator\n"
	"  --compact              no series per queue or per initiator's address\n"
	"  --lean                 the cheapest: one probe, and only the device stage\n"
	"  -d, --device DEVICE    only this one, as for trace; repeatable\n"
	"  --tls-cert FILE        serve HTTPS with this PEM certificate chain\n"
	"  --tls-key FILE         and this key\n"
	"  --token-file FILE      require this bearer token\n"
	"  --user NAME            who serves HTTP (default: nobody)\n"
	"  --pin-dir DIR, --state-dir DIR   where the filter is, as for filter\n"
	"  --config FILE          these options as 'name = value' lines; flags win\n"
	"                         (default: " DEFAULT_EXPORT_CONFIG ", if it exists)\n"
	"  -v, --verbose          show libbpf's and the verifier's logs\n"
	"\n"
	"Examples:\n"
	"  nvmescope export --listen :10164 --with mirror,errors\n"
	"  nvmescope export --stages device,array,target --by initiator\n";

/* Those up to SETTING_DEVICE may be repeated. */
enum setting {
	SETTING_STAGES,
	SETTING_WITH,
	SETTING_BY,
	SETTING_DEVICE,
	SETTING_LISTEN,
	SETTING_COMPACT,
	SETTING_LEAN,
	SETTING_TLS_CERT,
	SETTING_TLS_KEY,
	SETTING_TOKEN_FILE,
	SETTING_USER,
	SETTING_PIN_DIR,
	SETTING_STATE_DIR,
	SETTING_COUNT,
};

#define OPTION_CONFIG (FIRST_LONG_OPTION + SETTING_COUNT)
#define SETTING(setting, name, argument) \
	[setting] = { name, argument, NULL, FIRST_LONG_OPTION + (setting) }

static const struct option long_options[] = {
	SETTING(SETTING_STAGES, "stages", required_argument),
	SETTING(SETTING_WITH, "with", required_argument),
	SETTING(SETTING_BY, "by", required_argument),
	SETTING(SETTING_DEVICE, "device", required_argument),
	SETTING(SETTING_LISTEN, "listen", required_argument),
	SETTING(SETTING_COMPACT, "compact", no_argument),
	SETTING(SETTING_LEAN, "lean", no_argument),
	SETTING(SETTING_TLS_CERT, "tls-cert", required_argument),
	SETTING(SETTING_TLS_KEY, "tls-key", required_argument),
	SETTING(SETTING_TOKEN_FILE, "token-file", required_argument),
	SETTING(SETTING_USER, "user", required_argument),
	SETTING(SETTING_PIN_DIR, "pin-dir", required_argument),
	SETTING(SETTING_STATE_DIR, "state-dir", required_argument),
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "verbose", no_argument, NULL, 'v' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

/* A switch that is on has any value. `name` is what the user typed. */
static int apply(struct export_options *options, enum setting setting, const char *name,
		 const char *value, struct error *error)
{
	const char **const texts[SETTING_COUNT] = {
		[SETTING_TLS_CERT] = &options->server.certificate_path,
		[SETTING_TLS_KEY] = &options->server.key_path,
		[SETTING_TOKEN_FILE] = &options->server.token_path,
		[SETTING_USER] = &options->server.user,
		[SETTING_PIN_DIR] = &options->places.pin_dir,
		[SETTING_STATE_DIR] = &options->places.state_dir,
	};

	if (!value[0])
		return error_set(error, -EINVAL, "missing-value", "%s needs a value", name);
	switch (setting) {
	case SETTING_STAGES:
		return choice_add_stages(&options->choice, name, value, error);
	case SETTING_WITH:
		return choice_add_collectors(&options->choice, name, value, error);
	case SETTING_BY:
		return choice_add_groups(&options->choice, name, value, error);
	case SETTING_DEVICE:
		return strings_add(&options->devices, value) ? error_no_memory(error) : 0;
	case SETTING_LISTEN:
		return listen_parse(value, &options->server.listen, error);
	case SETTING_COMPACT:
		options->is_compact = true;
		return 0;
	case SETTING_LEAN:
		choice_add_lean(&options->choice);
		return 0;
	default:
		*texts[setting] = value;
		return 0;
	}
}

static int take_flag(struct export_options *options, int option, struct error *error)
{
	enum setting setting =
		option == 'd' ? SETTING_DEVICE : (enum setting)(option - FIRST_LONG_OPTION);
	char name[32] = "--";

	text_append(name, sizeof(name), "%s", long_options[setting].name);
	options->flags_given |= BIT(setting);
	return apply(options, setting, name, optarg ? optarg : "on", error);
}

int export_options_parse(int argc, char **argv, struct export_options *options, struct error *error)
{
	int option, result = 0;

	*options = (struct export_options){
		.server = { .listen = listen_default(), .user = "nobody" },
		.places = { DEFAULT_PIN_DIR, DEFAULT_STATE_DIR },
	};
	while (!result && !options->wants_help &&
	       (option = next_option(argc, argv, "+:d:vh", long_options, error)) != OPTION_END) {
		if (option == OPTION_BAD)
			result = -EINVAL;
		else if (option == 'h')
			options->wants_help = true;
		else if (option == 'v')
			be_verbose();
		else if (option == OPTION_CONFIG)
			options->config_path = optarg;
		else
			result = take_flag(options, option, error);
	}
	if (!result && !options->wants_help && optind < argc)
		return error_set(error, -EINVAL, "unexpected-argument",
				 "unexpected argument '%.64s'", argv[optind]);
	return result;
}

struct config_reader {
	struct export_options *options;
	uint32_t seen;
};

static enum setting find_setting(const char *key)
{
	enum setting setting = 0;
	char name[32];

	text_copy(name, sizeof(name), key);
	for (char *at = strchr(name, '_'); at; at = strchr(at, '_'))
		*at = '-';
	while (setting < SETTING_COUNT && strcmp(name, long_options[setting].name) != 0)
		setting++;
	return setting;
}

static int take_line(void *context, struct ini_line *line, struct error *error)
{
	struct config_reader *reader = context;
	enum setting setting = line->key ? find_setting(line->key) : SETTING_COUNT;
	bool is_on = true;

	if (line->section && !strcasecmp(line->section, "export"))
		return 0;
	if (!line->key)
		return error_set(error, -EINVAL, "bad-line", "'%.64s' is not a line 'name = value'",
				 line->section ? line->section : line->value);
	if (!strcmp(line->key, "version"))
		return ini_take_version(line, CONFIG_VERSION, error);
	if (setting == SETTING_COUNT)
		return error_set(error, -EINVAL, "unknown-key",
				 "unknown setting '%.64s': 'nvmescope export --help' lists them",
				 line->key);
	if (setting > SETTING_DEVICE && (reader->seen & BIT(setting)))
		return error_set(error, -EINVAL, "given-twice", "%s is set twice: keep one",
				 line->key);
	reader->seen |= BIT(setting);
	if (long_options[setting].has_arg == no_argument && ini_take_switch(line, &is_on, error))
		return -EINVAL;
	if (!is_on || (reader->options->flags_given & BIT(setting)))
		return 0;
	return apply(reader->options, setting, line->key,
		     long_options[setting].has_arg == no_argument ? "on" : ini_whole_value(line),
		     error);
}

int export_options_read_config(struct export_options *options, struct error *error)
{
	const char *path = options->config_path ? options->config_path : DEFAULT_EXPORT_CONFIG;
	int result = file_read_text(path, &options->config_text, error);

	if (result == -ENOENT && !options->config_path)
		return 0;
	return result ? result
		      : ini_read(options->config_text, path, take_line,
				 &(struct config_reader){ .options = options }, error);
}

int export_options_complete(struct export_options *options, struct error *error)
{
	if (!options->server.certificate_path != !options->server.key_path)
		return error_set(error, -EINVAL, "missing-option",
				 "TLS needs both --tls-cert and --tls-key");
	if (options->is_compact && (options->choice.by & BY_QUEUE))
		return error_set(error, -EINVAL, "conflicting-options",
				 "--compact leaves out the queues: leave out it or --by queue");
	return choice_complete(&options->choice, error);
}

void export_options_free(struct export_options *options)
{
	strings_free(&options->devices);
	free(options->config_text);
}
