// SPDX-License-Identifier: MIT
#include "filter/cmd_options.h"

#include <errno.h>
#include <string.h>

#include "filter/names.h"
#include "filter/policy_file.h"
#include "filter/saved.h"
#include "sys/access.h"
#include "util/clock.h"
#include "util/command.h"
#include "util/parse.h"
#include "util/vector.h"

#define MIN_TIME_NS (100 * NS_PER_MS)
#define DEFAULT_TOP 10
#define DEFAULT_RATE 100
#define MAX_RATE 10000

enum {
	OPTION_POLICY = FIRST_LONG_OPTION,
	OPTION_ALLOW,
	OPTION_ALLOW_FILE,
	OPTION_PORT,
	OPTION_FIRST_BYTES,
	OPTION_ENFORCE,
	OPTION_OBSERVE,
	OPTION_ACCOUNTING,
	OPTION_NO_ACCOUNTING,
	OPTION_ROLLBACK_AFTER,
	OPTION_CUT,
	OPTION_DRY_RUN,
	OPTION_GENERIC,
	OPTION_TOP,
	OPTION_RATE,
	OPTION_DURATION,
	OPTION_PCAP,
	OPTION_PIN_DIR,
	OPTION_STATE_DIR,
	OPTION_JSON,
};

static const struct {
	struct option option;
	unsigned int needs; /* of enum filter_takes; 0 if every command takes it */
} known[] = {
	{ { "policy", required_argument, NULL, OPTION_POLICY }, TAKES_POLICY },
	{ { "allow", required_argument, NULL, OPTION_ALLOW }, TAKES_POLICY },
	{ { "allow-file", required_argument, NULL, OPTION_ALLOW_FILE }, TAKES_POLICY },
	{ { "port", required_argument, NULL, OPTION_PORT }, TAKES_PORT },
	{ { "first-bytes", required_argument, NULL, OPTION_FIRST_BYTES }, TAKES_FIRST_BYTES },
	{ { "enforce", no_argument, NULL, OPTION_ENFORCE }, TAKES_MODE },
	{ { "observe", no_argument, NULL, OPTION_OBSERVE }, TAKES_CHANGE },
	{ { "accounting", no_argument, NULL, OPTION_ACCOUNTING }, TAKES_MODE },
	{ { "no-accounting", no_argument, NULL, OPTION_NO_ACCOUNTING }, TAKES_CHANGE },
	{ { "rollback-after", required_argument, NULL, OPTION_ROLLBACK_AFTER }, TAKES_CHANGE },
	{ { "cut", required_argument, NULL, OPTION_CUT }, TAKES_CUT },
	{ { "dry-run", no_argument, NULL, OPTION_DRY_RUN }, TAKES_DRY_RUN },
	{ { "generic", no_argument, NULL, OPTION_GENERIC }, TAKES_GENERIC },
	{ { "top", required_argument, NULL, OPTION_TOP }, TAKES_TOP },
	{ { "rate", required_argument, NULL, OPTION_RATE }, TAKES_WATCH },
	{ { "duration", required_argument, NULL, OPTION_DURATION }, TAKES_WATCH },
	{ { "pcap", required_argument, NULL, OPTION_PCAP }, TAKES_WATCH },
	{ { "pin-dir", required_argument, NULL, OPTION_PIN_DIR }, 0 },
	{ { "state-dir", required_argument, NULL, OPTION_STATE_DIR }, 0 },
	{ { "json", no_argument, NULL, OPTION_JSON }, 0 },
	{ { "output", required_argument, NULL, 'o' }, 0 },
	{ { "verbose", no_argument, NULL, 'v' }, 0 },
	{ { "help", no_argument, NULL, 'h' }, 0 },
};

static int begin_policy(struct policy *policy, struct error *error)
{
	return policy->listener_count ? 0
				      : policy_begin_listener(policy, DEFAULT_LISTENER_NAME, error);
}

/* An empty value is most often an unset shell variable, and must not pass for "no change". */
static int take_list(struct filter_options *options, bool of_ports, struct error *error)
{
	int result = begin_policy(&options->policy, error);

	if (!result && !optarg[strspn(optarg, ", \t\r\n")])
		return error_set(error, -EINVAL, "missing-value", "the value is empty");
	return result ? result : policy_add_list(&options->policy, optarg, of_ports, error);
}

static int take_cuts(struct filter_options *options, struct error *error)
{
	struct change_request *request = &options->request;
	char *list = optarg;
	int result = 0;

	for (const char *word; !result && (word = ini_next_word(&list));) {
		struct prefix *cuts = vector_grow(options->cuts, request->cut_count, sizeof(*cuts));

		if (!cuts)
			return error_no_memory(error);
		request->cuts = options->cuts = cuts;
		result = prefix_parse(word, &cuts[request->cut_count++], error);
	}
	return result;
}

static int take_switch(int *setting, bool value, struct error *error)
{
	if (*setting == !value)
		return error_set(error, -EINVAL, "conflicting-options",
				 "its opposite is given too: keep one");
	*setting = value;
	return 0;
}

static int take_first_bytes(int *setting, struct error *error)
{
	struct ini_line line = { .key = "it", .value = optarg };
	size_t choice;
	int result = ini_take_choice(&line, first_bytes_names, FIRST_BYTES_CHOICES, &choice, error);

	*setting = (int)choice;
	return result;
}

static int take_number(uint64_t *number, uint64_t most, struct error *error)
{
	if (parse_u64(optarg, number) || !*number || *number > most)
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a whole number from 1 to %u", optarg,
				 (unsigned int)most);
	return 0;
}

static int take_path(const char **path, bool may_repeat, struct error *error)
{
	if (!optarg[0])
		return error_set(error, -EINVAL, "missing-value", "the value is empty");
	if (*path && !may_repeat)
		return error_set(error, -EINVAL, "given-twice", "it is given twice: keep one");
	*path = optarg;
	return 0;
}

static int take_option(int option, struct filter_options *options, struct error *error)
{
	struct change_request *request = &options->request;

	switch (option) {
	case OPTION_POLICY:
		return take_path(&options->policy_path, false, error);
	case OPTION_ALLOW:
	case OPTION_PORT:
		return take_list(options, option == OPTION_PORT, error);
	case OPTION_ALLOW_FILE:
		if (strings_add(&options->allow_files, optarg))
			return error_no_memory(error);
		return begin_policy(&options->policy, error);
	case OPTION_FIRST_BYTES:
		return take_first_bytes(&request->first_bytes, error);
	case OPTION_ENFORCE:
	case OPTION_OBSERVE:
		return take_switch(&request->enforce, option == OPTION_ENFORCE, error);
	case OPTION_ACCOUNTING:
	case OPTION_NO_ACCOUNTING:
		return take_switch(&request->accounting, option == OPTION_ACCOUNTING, error);
	case OPTION_CUT:
		return take_cuts(options, error);
	case OPTION_TOP:
		return take_number(&options->top, FILTER_SOURCES, error);
	case OPTION_RATE:
		return take_number(&options->rate, MAX_RATE, error);
	case OPTION_PCAP:
		return take_path(&options->pcap_path, false, error);
	case OPTION_PIN_DIR:
		return take_path(&request->places.pin_dir, true, error);
	case OPTION_STATE_DIR:
		return take_path(&request->places.state_dir, true, error);
	case 'o':
		return take_path(&options->output_path, true, error);
	case 'v':
		be_verbose();
		return 0;
	default:
		request->is_dry_run |= option == OPTION_DRY_RUN;
		request->is_generic |= option == OPTION_GENERIC;
		options->as_json |= option == OPTION_JSON;
		options->wants_help |= option == 'h';
		return 0;
	}
}

static int take_if_it_applies(int option, const char *command, unsigned int takes,
			      struct filter_options *options, struct error *error)
{
	size_t i = 0;
	int result;

	while (known[i].option.val != option)
		i++;
	if (known[i].needs & ~takes)
		return error_set(error, -EINVAL, "unknown-option", "%s does not take --%s", command,
				 known[i].option.name);
	if (option == OPTION_ROLLBACK_AFTER)
		return take_time("--rollback-after", MIN_TIME_NS, &options->request.rollback_ns,
				 error);
	if (option == OPTION_DURATION)
		return take_time("--duration", MIN_TIME_NS, &options->duration_ns, error);
	result = take_option(option, options, error);
	return result ? error_set(error, result, error->id, "--%s: %s", known[i].option.name,
				  error->text)
		      : 0;
}

int filter_options_parse(int argc, char **argv, unsigned int takes, struct filter_options *options,
			 struct error *error)
{
	struct option long_options[ARRAY_SIZE(known) + 1] = { 0 };
	bool has_ended = false;
	int result = 0;

	*options = (struct filter_options){
		.request = { .places = { DEFAULT_PIN_DIR, DEFAULT_STATE_DIR },
			     .interfaces = &options->operands,
			     .enforce = UNCHANGED,
			     .first_bytes = UNCHANGED,
			     .accounting = UNCHANGED,
			     .warn = say },
		.top = DEFAULT_TOP,
		.rate = DEFAULT_RATE,
	};
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		long_options[i] = known[i].option;
	/* Operands may stand among the options. */
	while (optind < argc && !result && !options->wants_help) {
		const char *word = argv[optind];
		int option;

		if (!has_ended && strcmp(word, "--") == 0) {
			has_ended = true;
			optind++;
		} else if (has_ended || word[0] != '-' || !word[1]) {
			result = strings_add(&options->operands, word) ? error_no_memory(error) : 0;
			optind++;
		} else {
			option = next_option(argc, argv, "+:o:vh", long_options, error);
			result = option == OPTION_BAD ? -EINVAL
						      : take_if_it_applies(option, argv[0], takes,
									   options, error);
		}
	}
	if (!result && options->policy_path && options->policy.listener_count)
		return error_set(
			error, -EINVAL, "conflicting-options",
			"--policy is the whole policy: leave out --port, --allow and --allow-file");
	if (!result && options->pcap_path && (options->as_json || options->output_path))
		return error_set(error, -EINVAL, "conflicting-options",
				 "--pcap takes the place of --json and -o");
	return result;
}

int filter_options_load(struct filter_options *options, struct error *error)
{
	struct change_request *request = &options->request;
	struct policy *policy = &options->policy;
	int result = 0;

	if (options->policy_path) {
		result = policy_read_file(options->policy_path, policy, error);
		if (request->first_bytes == UNCHANGED && policy->names_first_bytes)
			request->first_bytes = (int)policy->first_bytes;
		if (request->accounting == UNCHANGED && policy->names_accounting)
			request->accounting = policy->accounting;
	} else if (policy->listener_count) {
		for (size_t i = 0; i < options->allow_files.count && !result; i++)
			result =
				policy_add_allow_file(policy, options->allow_files.items[i], error);
		request->lacks_ports = !policy_port_count(policy);
		request->lacks_allowlist = !policy_prefix_count(policy);
		if (!result)
			result = policy_end_listener(policy, error);
	}
	request->policy = policy->listener_count ? policy : NULL;
	return result;
}

void filter_options_free(struct filter_options *options)
{
	strings_free(&options->operands);
	strings_free(&options->allow_files);
	policy_free(&options->policy);
	free(options->cuts);
}
