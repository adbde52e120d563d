// SPDX-License-Identifier: MIT
/* `fabric export` and `fabric unexport`. */
#include <errno.h>

#include "fabric/cmd.h"
#include "fabric/discovery.h"
#include "fabric/filter_steps.h"
#include "fabric/print.h"
#include "fabric/target_filter.h"
#include "fabric/target_keys.h"
#include "fabric/unexport.h"

struct request {
	struct export_request export;
	const char *config;
	char uuid[40];
	bool removes;
};

static int parse_listen(const struct option_value *value, struct error *error)
{
	struct fabric_address address;
	int result = fabric_address_parse(value->text, &address, error);

	if (result)
		return result;
	if (IN6_IS_ADDR_LINKLOCAL(&address.endpoint.address) && !address.zone[0])
		return error_set(error, -EINVAL, "bad-address",
				 "'%.64s' is link-local: add its interface, as in fe80::1%%eth2",
				 value->text);
	strings_add_unique(value->field, value->text);
	return 0;
}

static int parse_host(const struct option_value *value, struct error *error)
{
	const char *nqn = NULL;
	const struct option_value checked = { value->row, value->text, &nqn };
	int result = fabric_parse_nqn(&checked, error);

	if (result)
		return result;
	strings_add_unique(value->field, value->text);
	return 0;
}

static int parse_allowed(const struct option_value *value, struct error *error)
{
	struct prefix prefix = { .length = 0 };
	int result = prefix_parse(value->text, &prefix, error);

	if (result)
		return result;
	strings_add_unique(value->field, prefix_format(&prefix).text);
	return 0;
}

static int parse_discovery(const struct option_value *value, struct error *error)
{
	enum discovery_choice *choice = value->field;

	if (*choice && *choice != value->row->least)
		return error_set(error, -EINVAL, "conflicting-options",
				 "--discovery and --no-discovery exclude each other");
	*choice = (enum discovery_choice)value->row->least;
	return 0;
}

static bool has_keys(const struct export_request *export)
{
	return export->key_paths[KEY_DHCHAP] || export->key_paths[KEY_DHCHAP_CTRL] ||
	       export->key_paths[KEY_TLS];
}

static int check_usage(struct invocation *invocation, struct request *request)
{
	struct export_request *export = &request->export;
	const struct strings *operands = &invocation->operands;

	export->uuid = request->uuid[0] ? request->uuid : NULL;
	if (request->config &&
	    (operands->count || export->nqn || export->listens.count || export->hosts.count ||
	     export->uuid || export->is_buffered || has_keys(export)))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--config takes the devices, ports, hosts and keys from its file, so they cannot also be given");
	if (!request->config && !export->nqn)
		return command_refuse_usage(invocation, "missing-option",
					    "export needs --nqn, or --config");
	if (export->is_exact && !request->config && !operands->count)
		return command_refuse_usage(invocation, "missing-argument",
					    "--exact needs every DEVICE that is to stay exported");
	if (export->may_cut && export->may_rekey)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--cut and --rekey exclude each other");
	if (export->uuid && operands->count != 1)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--uuid needs exactly one device");
	if (export->allows_any_host && export->hosts.count)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--allow-any-host and --host exclude each other");
	if (export->is_unfiltered && export->allowed.count)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--no-filter and --allow exclude each other");
	if (export->is_unfiltered && export->filter_interfaces.count)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--no-filter and --filter-first exclude each other");
	if (export->filter_options.count && !export->filter_interfaces.count)
		return command_refuse_usage(invocation, "missing-option",
					    "--filter-option needs --filter-first");
	for (size_t i = 0; i < operands->count; i++) {
		struct path path;
		int result = option_read_path(operands->items[i], &path, &invocation->error);

		if (result)
			return result;
		strings_add(&export->devices, path.text);
	}
	return 0;
}

static void print_wanted(FILE *stream, const void *wanted)
{
	target_print_namespaces(stream, wanted);
}

static void add_wanted(struct json document, const void *wanted)
{
	target_add_json(document, wanted);
}

static int apply_export(struct invocation *invocation, bool may_cut, struct targets *targets,
			const struct target *wanted, struct plan *plan)
{
	struct plan resaving = { 0 };
	int result = verb_apply(invocation, plan, NULL);

	if (result) {
		target_explain_failure(plan, result, &invocation->error);
		return result;
	}
	target_note_skipped(plan, plan);
	export_plan_resaving(targets, wanted, &resaving);
	if (may_cut)
		keys_plan_after_cuts(targets->state_dir, wanted, &resaving);
	result = verb_apply(invocation, &resaving, NULL);
	plan_free(&resaving);
	if (result)
		return result;
	return target_confirm_listeners(wanted, &invocation->error);
}

/* nvmetcli saves our discovery ports too. */
static int read_config(const char *path, struct target *wanted, struct error *error)
{
	int result = target_read_json(path, wanted, error);
	struct target discovery;

	discovery_split(wanted, &(struct target){ 0 }, &discovery);
	target_free(&discovery);
	return result;
}

static void plan_additions(const struct export_request *request, struct targets *targets,
			   struct target *wanted, struct plan *plan)
{
	struct key_cuts cuts = { 0 };
	struct remover remover;

	if (has_keys(request)) {
		remover_open(&remover, targets, request->may_cut, plan);
		keys_plan_changes(&remover, wanted, request->may_rekey, &cuts);
		remover_close(&remover);
	}
	export_plan(request, targets, wanted, plan);
	keys_plan_cuts(targets, &cuts, plan);
}

static int run_export(struct invocation *invocation, const struct request *request,
		      struct targets *targets, struct target *wanted, struct plan *plan)
{
	const struct plan_heading heading = { NULL, wanted, print_wanted, add_wanted };
	int result = request->config ? read_config(request->config, wanted, &invocation->error) : 0;

	if (result)
		return result;
	if (!request->config)
		export_describe(&request->export, targets, wanted, plan);
	(request->export.is_exact ? exact_plan : plan_additions)(&request->export, targets, wanted,
								 plan);
	discovery_plan(targets, wanted, plan);
	plan_filter_first(&request->export, targets, wanted, plan);
	target_require_filter(wanted, targets, DEFAULT_PIN_DIR, plan);
	if (!invocation->is_dry_run)
		result = apply_export(invocation, request->export.may_cut, targets, wanted, plan);
	/* A dry run cannot see what the filter's commands would leave. */
	if (!result && !(invocation->is_dry_run &&
			 (plan_has(plan, "filter") || plan_has(plan, "filter_attach"))))
		target_review_filter(wanted, targets, DEFAULT_PIN_DIR, plan);
	return invocation->is_dry_run ? verb_show(invocation, plan, SHOW_PLANNED, &heading)
				      : verb_show_applied(invocation, plan, &heading, result);
}

static int run_unexport(struct invocation *invocation, const struct export_request *request,
			struct targets *targets, struct plan *plan)
{
	unexport_plan(request, targets, plan);
	return verb_finish(invocation, plan, NULL);
}

static int read_and_run(struct invocation *invocation, const void *own)
{
	const struct request *request = own;
	struct targets targets;
	struct target wanted = { 0 };
	struct plan plan = { 0 };
	int result = targets_read(&targets, invocation->state_dir.text, &invocation->error);

	if (result)
		goto out;
	if (request->removes)
		result = run_unexport(invocation, &request->export, &targets, &plan);
	else
		result = run_export(invocation, request, &targets, &wanted, &plan);
out:
	plan_free(&plan);
	target_free(&wanted);
	targets_free(&targets);
	return result;
}

static int run(struct invocation *invocation, void *request)
{
	int result = check_usage(invocation, request);

	if (result)
		return result;
	return verb_run_locked(invocation, FABRIC_LOCK, read_and_run, request);
}

static int run_removal(struct invocation *invocation, void *own)
{
	struct request *request = own;

	request->removes = true;
	request->export.nqn = invocation->operands.items[0];
	return verb_run_locked(invocation, FABRIC_LOCK, read_and_run, request);
}

static void free_request(void *request)
{
	struct export_request *export = &((struct request *)request)->export;

	strings_free(&export->devices);
	strings_free(&export->listens);
	strings_free(&export->hosts);
	strings_free(&export->allowed);
}

#define OPTIONS_TYPE struct request
static const struct option_row export_rows[] = {
	OPT_CUSTOM("nqn", export.nqn, "NQN", fabric_parse_nqn, "the subsystem to create or add to"),
	OPT_CUSTOM("listen", export.listens, "ADDRESS[:PORT]", parse_listen,
		   "listen on this address (default port: 4420)", .repeat = REPEAT_ADDS),
	OPT_CUSTOM("host", export.hosts, "NQN", parse_host, "admit this host",
		   .repeat = REPEAT_ADDS),
	OPT_FLAG("allow-any-host", export.allows_any_host, "admit every host NQN"),
	OPT_CUSTOM("allow", export.allowed, "CIDR", parse_allowed,
		   "allow these addresses in the filter's policy", .repeat = REPEAT_ADDS),
	OPT_FLAG("no-filter", export.is_unfiltered, "write no policy for the filter"),
	OPT_LIST("filter-first", export.filter_interfaces, "IFACE",
		 "before a port opens, attach the filter here and enforce that policy"),
	OPT_LIST("filter-option", export.filter_options, "WORD",
		 "an option for that 'filter attach', as in --filter-option=--tc"),
	OPT_CUSTOM("uuid", uuid, "UUID", fabric_parse_uuid,
		   "the namespace's UUID (default: a random UUID, which is saved)"),
	OPT_FLAG("buffered-io", export.is_buffered,
		 "use the page cache; a file on tmpfs needs this"),
	OPT_TEXT("config", config, "FILE", "take the devices, ports and hosts from nvmetcli's JSON",
		 .file = OPTION_INPUT_FILE),
	OPT_KEY("dhchap-key", export.key_paths[KEY_DHCHAP],
		"require DH-HMAC-CHAP, with one host's key or lines of 'NQN KEY'"),
	OPT_KEY("dhchap-ctrl-key", export.key_paths[KEY_DHCHAP_CTRL],
		"the keys by which the target proves itself to each host"),
	OPT_KEY("tls-key", export.key_paths[KEY_TLS], "require TLS, with these keys for the hosts"),
	OPT_FLAG("rekey", export.may_rekey, "change the keys of hosts that stay connected"),
	OPT_FLAG("exact", export.is_exact,
		 "remove what is not given: from the subsystem, or with --config from the target"),
	OPT_FLAG("cut", export.may_cut,
		 "remove things or change keys even if that ends hosts' connections"),
	OPT_CUSTOM("discovery", export.discovery, NULL, parse_discovery,
		   "answer 'nvme discover' on port 8009 (the default)", .least = DISCOVERY_ON),
	OPT_CUSTOM("no-discovery", export.discovery, NULL, parse_discovery,
		   "do not open port 8009 for this subsystem", .least = DISCOVERY_OFF),
	FABRIC_DRY_RUN,
	OPT_LOCK_TIMEOUT,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

static const struct option_row unexport_rows[] = {
	OPT_COUNT("nsid", export.nsid, 1, UINT32_MAX, "remove only this namespace"),
	OPT_CUSTOM("host", export.hosts, "NQN", parse_host, "remove only this host",
		   .repeat = REPEAT_ADDS),
	OPT_CUSTOM("allow", export.allowed, "CIDR", parse_allowed, "remove only these addresses",
		   .repeat = REPEAT_ADDS),
	OPT_FLAG("cut", export.may_cut,
		 "proceed even if hosts are connected, and close their connections"),
	FABRIC_DRY_RUN,
	OPT_LOCK_TIMEOUT,
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command fabric_export_verb = {
	.name = "export",
	.summary = "export devices or files, now and at every boot",
	.description =
		"Adds devices or files to the kernel's NVMe/TCP target, now and at every boot.\n"
		"It needs --nqn, or --config. With --exact it also removes what is not given.\n",
	.options = export_rows,
	.operands = "[DEVICE|FILE]...",
	.most = 1024,
	.size = sizeof(struct request),
	.free = free_request,
	.run = run,
};

const struct command fabric_unexport_verb = {
	.name = "unexport",
	.summary = "remove an export, or a namespace or a host from it",
	.description = "Removes the subsystem NQN, or a part of it, from the target.\n",
	.options = unexport_rows,
	.operands = "NQN",
	.least = 1,
	.most = 1,
	.size = sizeof(struct request),
	.free = free_request,
	.run = run_removal,
};
