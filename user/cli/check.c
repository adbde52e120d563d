// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/output.h"
#include "view/survey.h"

enum {
	OPTION_JSON = FIRST_LONG_OPTION
};

static int report(const char *path, bool as_json)
{
	struct xdp_support xdp[BUFFERINGS];
	struct output output = { 0 };
	struct survey survey;
	struct error error;
	struct host host;
	int result = host_open(&host, "/", &error);

	if (!result)
		result = survey_take(&host, &survey, &error);
	if (result)
		goto out;
	program_survey(xdp);
	result = output_open_report(&output, path, &error);
	if (!result)
		result = output_flush(
			&output,
			as_json ? survey_print_json(output.stream, &host, &survey, xdp)
				: survey_print_text(output.stream, &host, &survey, xdp),
			&error);
	result = output_close(&output, result, &error);
	if (!result && !survey.features[STAGE_DEVICE].available)
		result = error_set(&error, -EOPNOTSUPP, "stage device: %s",
				   survey.features[STAGE_DEVICE].detail.text);
out:
	host_close(&host);
	return result ? fail(&error) : STATUS_OK;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *path = NULL;
	bool as_json = false;
	struct error error;
	int option;

	while ((option = next_option(argc, argv, "+:o:vh", options, &error)) != OPTION_END) {
		switch (option) {
		case OPTION_JSON:
			as_json = true;
			break;
		case 'o':
			path = optarg;
			break;
		case 'v':
			be_verbose();
			break;
		case 'h':
			return print_help(&check_command);
		default:
			return fail_usage(&check_command, &error);
		}
	}
	if (optind == argc)
		return report(path, as_json);
	error_set(&error, -EINVAL, "unexpected argument '%s'", argv[optind]);
	return fail_usage(&check_command, &error);
}

const struct command check_command = {
	.name = "check",
	.summary = "list the stages and XDP modes that load on this kernel, or why not",
	.help = "Usage: nvmescope check [--json] [-o FILE] [--verbose]\n"
		"\n"
		"Attaches each stage and collector for a moment and says whether that worked.\n"
		"Loads the filter in each XDP mode, without attaching it.\n"
		"Exits with 1 if not even the device stage loads.\n"
		"\n"
		"  --json             one JSON object\n"
		"  -o, --output FILE  write the result to FILE\n"
		"  -v, --verbose      show libbpf's and the verifier's logs\n"
		"\n"
		"Example:\n"
		"  sudo nvmescope check --json | jq '.stages[] | select(.available | not)'\n",
	.run = run,
};
