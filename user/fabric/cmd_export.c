// SPDX-License-Identifier: MIT
/* `fabric export` and `fabric unexport`. */
#include <errno.h>
#include <unistd.h>

#include "fabric/cmd.h"
#include "fabric/print.h"
#include "fabric/target_filter.h"
#include "fabric/unexport.h"
#include "sys/target_tls.h"

struct request {
	struct export_request export;
	const char *config;
	char uuid[40];
	bool removes;
};

static int parse_listen(const struct option_value *value, struct error *error)
{
	int result = fabric_address_parse(value->text, &(struct endpoint){ 0 }, error);

	if (result)
		return result;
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

static int check_usage(struct invocation *invocation, struct request *request)
{
	struct export_request *export = &request->export;
	const struct strings *operands = &invocation->operands;

	export->uuid = request->uuid[0] ? request->uuid : NULL;
	if (request->config && (operands->count || export->nqn || export->listens.count ||
				export->hosts.count || export->uuid || export->is_buffered))
		return command_refuse_usage(
			invocation, "conflicting-options",
			"--config takes the devices, ports and hosts from its file, so they cannot also be given");
	if (!request->config && !export->nqn)
		return command_refuse_usage(invocation, "missing-option",
					    "export needs --nqn, or --config");
	if (export->uuid && operands->count != 1)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--uuid needs exactly one device");
	if (export->allows_any_host && export->hosts.count)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--allow-any-host and --host exclude each other");
	if (export->is_unfiltered && export->allowed.count)
		return command_refuse_usage(invocation, "conflicting-options",
					    "--no-filter and --allow exclude each other");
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

static int apply_export(struct invocation *invocation, struct targets *targets,
			const struct target *wanted, struct plan *plan)
{
	struct plan resaving = { 0 };
	int result = verb_apply(invocation, plan, NULL);

	if (result) {
		target_explain_failure(plan, result, &invocation->error);
		return result;
	}
	target_note_skipped(plan, plan);
	FOR_EACH_PART(port, wanted, PART_PORT) {
		result = port_load_tls_keys(&targets->saved, port, TLS_KEYS_REPLACE,
					    &invocation->error);
		if (result)
			return result;
	}
	export_plan_resaving(targets, wanted, &resaving);
	result = verb_apply(invocation, &resaving, NULL);
	plan_free(&resaving);
	if (result)
		return result;
	return target_confirm_listeners(wanted, &invocation->error);
}

static int run_export(struct invocation *invocation, const struct request *request,
		      struct targets *targets, struct target *wanted, struct plan *plan)
{
	const struct plan_heading heading = { NULL, wanted, print_wanted, add_wanted };

	if (request->config) {
		int result = target_read_json(request->config, wanted, &invocation->error);

		if (result)
			return result;
	} else {
		export_describe(&request->export, targets, wanted, plan);
	}
	export_plan(&request->export, targets, wanted, plan);
	target_require_filter(wanted, targets, DEFAULT_PIN_DIR, plan);
	target_review_filter(wanted, targets, DEFAULT_PIN_DIR, plan);
	if (invocation->is_dry_run)
		return verb_show(invocation, plan, SHOW_PLANNED, &heading);
	return verb_show_applied(invocation, plan, &heading,
				 apply_export(invocation, targets, wanted, plan));
}

static int run_unexport(struct invocation *invocation, const struct export_request *request,
			struct targets *targets, struct plan *plan)
{
	struct error why;
	int result, ended;

	unexport_plan(request, targets, plan);
	if (plan_finish(plan, &invocation->error))
		return plan->result;
	if (invocation->is_dry_run)
		return verb_show(invocation, plan, SHOW_PLANNED, NULL);
	result = verb_apply(invocation, plan, NULL);
	/* Do this even after a failure such as a full disk: the host may already be removed. */
	ended = unexport_end_access(request, &why);
	if (ended)
		invocation->error = why;
	return verb_show_applied(invocation, plan, NULL, ended ? ended : result);
}

static int read_and_run(struct invocation *invocation, const struct request *request)
{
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

static int lock_and_run(struct invocation *invocation, const struct request *request)
{
	int lock, result;

	if (invocation->is_dry_run)
		return read_and_run(invocation, request);
	lock = state_lock(invocation->state_dir.text, FABRIC_LOCK, &invocation->error);
	if (lock < 0)
		return lock;
	result = read_and_run(invocation, request);
	close(lock);
	return result;
}

static int run(struct invocation *invocation, void *request)
{
	int result = check_usage(invocation, request);

	if (result)
		return result;
	return lock_and_run(invocation, request);
}

static int run_removal(struct invocation *invocation, void *own)
{
	struct request *request = own;

	request->removes = true;
	request->export.nqn = invocation->operands.items[0];
	return lock_and_run(invocation, request);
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
	OPT_CUSTOM("uuid", uuid, "UUID", fabric_parse_uuid,
		   "the namespace's UUID (default: a random UUID, which is saved)"),
	OPT_FLAG("buffered-io", export.is_buffered,
		 "use the page cache; a file on tmpfs needs this"),
	OPT_TEXT("config", config, "FILE", "take the devices, ports and hosts from nvmetcli's JSON",
		 .file = OPTION_INPUT_FILE),
	FABRIC_DRY_RUN,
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
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command fabric_export_verb = {
	.name = "export",
	.summary = "export devices or files, now and at every boot",
	.description =
		"Adds devices or files to the kernel's NVMe/TCP target, now and at every boot.\n"
		"It needs --nqn, or --config.\n",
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
