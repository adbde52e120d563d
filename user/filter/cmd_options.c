// SPDX-License-Identifier: MIT
#include "filter/cmd_options.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "filter/names.h"
#include "filter/policy_file.h"
#include "sys/access.h"
#include "util/clock.h"

#define MIN_TIME_NS (100 * NS_PER_MS)
#define DEFAULT_TOP 10
#define DEFAULT_RATE 100
#define MAX_RATE 10000

/* An empty value is most often an unset shell variable, and must not mean "no change". */
static int parse_list(const struct option_value *value, bool of_ports, struct error *error)
{
	if (!value->text[strspn(value->text, ", \t\r\n")])
		return error_set(error, -EINVAL, "missing-value", "the value is empty");
	policy_ensure_listener(value->field);
	return policy_add_list(value->field, value->text, of_ports, error);
}

static int parse_ports(const struct option_value *value, struct error *error)
{
	return parse_list(value, true, error);
}

static int parse_allowed(const struct option_value *value, struct error *error)
{
	return parse_list(value, false, error);
}

static int parse_cuts(const struct option_value *value, struct error *error)
{
	struct filter_options *options = value->field;
	struct change_request *request = &options->request;
	char *list = value->text;

	for (const char *word; (word = ini_next_word(&list));) {
		struct prefix cut;
		int result = prefix_parse(word, &cut, error);

		if (result)
			return result;
		options->cuts = g_renew(struct prefix, options->cuts, request->cut_count + 1);
		options->cuts[request->cut_count++] = cut;
		request->cuts = options->cuts;
	}
	return 0;
}

static int set_switch(int *setting, bool is_on, struct error *error)
{
	if (*setting == !is_on)
		return error_set(error, -EINVAL, "conflicting-options",
				 "the opposite option is also given: use only one of the two");
	*setting = is_on;
	return 0;
}

static int parse_on(const struct option_value *value, struct error *error)
{
	return set_switch(value->field, true, error);
}

static int parse_off(const struct option_value *value, struct error *error)
{
	return set_switch(value->field, false, error);
}

static int parse_first_bytes(const struct option_value *value, struct error *error)
{
	struct ini_line line = { .key = "the option", .value = value->text };
	size_t choice = 0;
	int result = ini_take_choice(&line, first_bytes_names, FIRST_BYTES_CHOICES, &choice, error);

	*(int *)value->field = (int)choice;
	return result;
}

static int parse_limit(const struct option_value *value, struct error *error)
{
	struct filter_options *options = value->field;

	options->request.limit = &options->limit;
	return connection_limit_parse(value->text, &options->limit, error);
}

static int parse_comment(const struct option_value *value, struct error *error)
{
	if (strlen(value->text) >= COMMENT_SIZE || !text_is_printable(value->text))
		return error_set(error, -EINVAL, "bad-value",
				 "a comment is one line of at most %d bytes of printable UTF-8",
				 COMMENT_SIZE - 1);
	*(const char **)value->field = value->text;
	return 0;
}

#define OPTIONS_TYPE struct filter_options
/* clang-format off */
#define COMMON_ROWS OPT_JSON_AND_OUTPUT, OPT_VERBOSE, OPT_FILTER_PLACES(request.places, false)
#define PORT_ROW \
	OPT_CUSTOM("port", policy, "[tcp/|udp/][ADDRESS:]PORT", parse_ports, \
		   "protect this port (default: tcp/4420 and tcp/8009)", .repeat = REPEAT_ADDS)
#define POLICY_ROWS \
	OPT_TEXT("policy", policy_path, "FILE", "read the policy from this INI file (default: the running policy)", \
		 .file = OPTION_INPUT_FILE, .repeat = REPEAT_REFUSED), \
	PORT_ROW, \
	OPT_CUSTOM("allow", policy, "CIDR", parse_allowed, \
		   "allow these initiators, in place of the running allowlist", .repeat = REPEAT_ADDS), \
	OPT_LIST("allow-file", allow_files, "FILE", "like --allow, with the addresses in a file", .file = OPTION_INPUT_FILE)
#define FIRST_BYTES_ROW \
	OPT_CUSTOM("first-bytes", request.first_bytes, "count|drop|off", parse_first_bytes, \
		   "what to do if a connection begins with neither ICReq nor TLS (default: count)")
#define MODE_ROWS(enforce_help, accounting_help) \
	OPT_CUSTOM("enforce", request.enforce, NULL, parse_on, enforce_help), \
	OPT_CUSTOM("accounting", request.accounting, NULL, parse_on, accounting_help)
#define CUT_ROW \
	OPT_WHOLE("cut", "CIDR", parse_cuts, "close these peers' connections if the policy refuses them", .repeat = REPEAT_ADDS)
#define DRY_RUN_ROW OPT_FLAG("dry-run", request.is_dry_run, "only check, and list what would change")
#define CHANGE_ROWS \
	POLICY_ROWS, FIRST_BYTES_ROW, \
	MODE_ROWS("drop the frames that the policy refuses", "count PDUs and commands per initiator"), \
	OPT_CUSTOM("observe", request.enforce, NULL, parse_off, "only count the frames that the policy refuses"), \
	OPT_CUSTOM("no-accounting", request.accounting, NULL, parse_off, "turn --accounting off"), \
	OPT_WHOLE("new-connections", "RATE[:BURST]|off", parse_limit, "limit each source to this many new connections a second"), \
	OPT_TIME("rollback-after", request.rollback_ns, MIN_TIME_NS, \
		 "undo the change unless 'filter confirm' is run within this time"), \
	CUT_ROW, DRY_RUN_ROW
#define TOP_ROW OPT_NUMBER("top", top, 1, FILTER_SOURCES, "list this many entries and sources (default: 10)")
#define ENTRY_ROWS \
	OPT_TEXT("listener", request.entries.listener, "NAME", "change only this listener (default: all)", .repeat = REPEAT_REFUSED), \
	DRY_RUN_ROW
#define COMMENT_ROW OPT_CUSTOM("comment", request.entries.comment, "TEXT", parse_comment, "keep this with each entry")
#define CUT_ENTRIES_ROW OPT_FLAG("cut", cuts_entries, "close their established connections")
/* clang-format on */

const struct option_row filter_attach_rows[] = {
	CHANGE_ROWS,
	OPT_FLAG("tc", is_at_tc,
		 "filter at tc ingress: beside another XDP program, on a tunnel, at any MTU"),
	OPT_FLAG("generic", is_generic, "use generic XDP, which works with any driver but is slow"),
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_reload_rows[] = {
	CHANGE_ROWS,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_allow_rows[] = {
	COMMENT_ROW,
	ENTRY_ROWS,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_remove_rows[] = {
	CUT_ENTRIES_ROW,
	ENTRY_ROWS,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_deny_rows[] = {
	OPT_TIME("for", request.entries.for_ns, NS_PER_S,
		 "lift the denial after this long: 30m, 2h"),
	OPT_FLAG("lift", lifts, "remove these denials instead"),
	CUT_ENTRIES_ROW,
	COMMENT_ROW,
	ENTRY_ROWS,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_log_rows[] = {
	OPT_NUMBER("last", last_records, 1, UINT32_MAX, "list only the last N records"),
	OPT_NUMBER("show", shown_record, 1, UINT32_MAX,
		   "print the policy as it was after record N"),
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_confirm_rows[] = {
	DRY_RUN_ROW,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_restore_rows[] = {
	CUT_ROW,
	DRY_RUN_ROW,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_detach_rows[] = {
	DRY_RUN_ROW,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_status_rows[] = {
	TOP_ROW,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_watch_rows[] = {
	OPT_NUMBER("rate", rate, 1, MAX_RATE, "show at most N frames a second (default: 100)"),
	OPT_TIME("duration", duration_ns, MIN_TIME_NS, "stop after this long"),
	OPT_TEXT("pcap", pcap_path, "FILE",
		 "write the frames to a pcap file instead of printing them",
		 .file = OPTION_OUTPUT_FILE, .repeat = REPEAT_REFUSED),
	OPT_FLAG(
		"pcapng", is_pcapng,
		"write that file as pcapng, with interfaces and verdicts; so does the ending .pcapng"),
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_learn_rows[] = {
	PORT_ROW,
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_explain_rows[] = {
	POLICY_ROWS,
	MODE_ROWS("answer as if the running filter enforced, even if it only observes",
		  "accepted as in attach; it does not change the answer"),
	COMMON_ROWS,
	{ 0 },
};

const struct option_row filter_replay_rows[] = {
	POLICY_ROWS,
	FIRST_BYTES_ROW,
	MODE_ROWS("accepted as in attach; a replay always enforces",
		  "accepted as in attach; a replay always counts PDUs and commands"),
	TOP_ROW,
	OPT_FLAG("tc", is_at_tc, "use the tc program instead of the XDP program"),
	COMMON_ROWS,
	{ 0 },
};

void filter_options_set_defaults(void *options)
{
	*(struct filter_options *)options = (struct filter_options){
		.request = { .places = DEFAULT_FILTER_PLACES,
			     .enforce = UNCHANGED,
			     .first_bytes = UNCHANGED,
			     .accounting = UNCHANGED,
			     .warn = say },
		.top = DEFAULT_TOP,
		.last_records = UINT32_MAX,
		.rate = DEFAULT_RATE,
	};
}

int filter_options_check(struct invocation *invocation, void *own)
{
	struct filter_options *options = own;

	options->request.interfaces = &invocation->operands;
	if (options->is_at_tc && options->is_generic)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--tc cannot be combined with --generic");
	options->request.hook = options->is_at_tc     ? HOOK_TC
				: options->is_generic ? HOOK_GENERIC
						      : HOOK_NATIVE;
	if (options->policy_path && (options->policy.listener_count || options->allow_files.count))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--policy cannot be combined with --port, --allow or --allow-file");
	if (options->pcap_path && (invocation->as_json || invocation->output_path))
		return command_refuse_usage(invocation, "conflicting-options",
					    "--pcap cannot be combined with --json or -o");
	if (options->is_pcapng && !options->pcap_path)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--pcapng needs --pcap FILE");
	options->is_pcapng |= options->pcap_path && g_str_has_suffix(options->pcap_path, ".pcapng");
	if (options->allow_files.count)
		policy_ensure_listener(&options->policy);
	return 0;
}

static int add_entries(struct filter_options *options, char *list, struct error *error)
{
	struct entry_change *entries = &options->request.entries;

	for (const char *word; (word = ini_next_word(&list));) {
		struct prefix prefix;
		const int result = policy_parse_prefix(word, &prefix, error);

		if (result)
			return result;
		options->cuts = g_renew(struct prefix, options->cuts, entries->count + 1);
		options->cuts[entries->count++] = prefix;
		entries->prefixes = options->cuts;
	}
	return 0;
}

int filter_options_check_entries(struct invocation *invocation, void *own)
{
	struct filter_options *options = own;
	struct change_request *request = &options->request;

	for (size_t i = 0; i < invocation->operands.count; i++) {
		invocation->is_usage_error =
			add_entries(options, invocation->operands.items[i], &invocation->error);
		if (invocation->is_usage_error)
			return -EINVAL;
	}
	if (options->lifts &&
	    (request->entries.for_ns || request->entries.comment || options->cuts_entries))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--lift cannot be combined with --for, --comment or --cut");
	if (!request->entries.count)
		return command_refuse_usage(invocation, "missing-value", "no address is given");
	request->cuts = options->cuts;
	request->cut_count = options->cuts_entries ? request->entries.count : 0;
	return 0;
}

static int load_policy_file(struct filter_options *options, struct error *error)
{
	struct change_request *request = &options->request;
	struct policy *policy = &options->policy;
	int result = policy_read_file(options->policy_path, policy, error);

	if (result)
		return result;
	if (request->first_bytes == UNCHANGED && policy->sets_first_bytes)
		request->first_bytes = (int)policy->first_bytes;
	if (request->accounting == UNCHANGED && policy->sets_accounting)
		request->accounting = policy->accounting;
	if (!request->limit && policy->sets_limit)
		request->limit = &policy->limit;
	request->policy = policy;
	return 0;
}

/* Ends the listener that --port, --allow or --allow-file began. */
static int load_listener(struct filter_options *options, struct error *error)
{
	struct change_request *request = &options->request;
	struct policy *policy = &options->policy;

	for (size_t i = 0; i < options->allow_files.count; i++) {
		int result = policy_add_allow_file(policy, options->allow_files.items[i], error);

		if (result)
			return result;
	}
	request->lacks_ports = !policy_port_count(policy);
	request->lacks_allowlist = !policy_prefix_count(policy);
	request->policy = policy;
	return policy_end_listener(policy, error);
}

int filter_options_load(struct filter_options *options, struct error *error)
{
	if (options->policy_path)
		return load_policy_file(options, error);
	return options->policy.listener_count ? load_listener(options, error) : 0;
}

void filter_options_free(void *own)
{
	struct filter_options *options = own;

	policy_free(&options->policy);
	g_free(options->cuts);
}
