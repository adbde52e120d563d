// SPDX-License-Identifier: MIT
/* `fabric export` and `fabric unexport`. */
#include <errno.h>
#include <unistd.h>

#include "fabric/cmd.h"
#include "fabric/print.h"
#include "fabric/target_filter.h"
#include "fabric/unexport.h"
#include "sys/target_tls.h"

enum {
	OPTION_NQN = FIRST_VERB_OPTION,
	OPTION_LISTEN,
	OPTION_HOST,
	OPTION_ALLOW,
	OPTION_UUID,
	OPTION_CONFIG,
	OPTION_ANY_HOST,
	OPTION_NO_FILTER,
	OPTION_BUFFERED,
	OPTION_CUT,
	OPTION_NSID,
};

struct request {
	struct export_request export;
	const char *config;
	char uuid[40];
	bool removes;
};

static int keep(int result, struct strings *list, const char *text, struct error *error)
{
	return !result && strings_add_unique(list, text) ? error_no_memory(error) : result;
}

static int take(int option, void *own, struct error *error)
{
	struct request *request = own;
	struct export_request *export = &request->export;
	struct prefix prefix = { .length = 0 };
	int result;

	switch (option) {
	case OPTION_NQN:
		export->nqn = optarg;
		return fabric_check_nqn("--nqn", optarg, error);
	case OPTION_LISTEN:
		return keep(fabric_address_parse(optarg, &(struct endpoint){ 0 }, error),
			    &export->listens, optarg, error);
	case OPTION_HOST:
		return keep(fabric_check_nqn("--host", optarg, error), &export->hosts, optarg,
			    error);
	case OPTION_ALLOW:
		result = prefix_parse(optarg, &prefix, error);
		return keep(result, &export->allowed, prefix_format(&prefix).text, error);
	case OPTION_UUID:
		export->uuid = request->uuid;
		return fabric_take_uuid("--uuid", request->uuid, error);
	case OPTION_NSID:
		return take_count("--nsid", 1, UINT32_MAX, &export->nsid, error);
	case OPTION_CONFIG:
		request->config = optarg;
		return 0;
	default:
		export->allows_any_host |= option == OPTION_ANY_HOST;
		export->is_unfiltered |= option == OPTION_NO_FILTER;
		export->is_buffered |= option == OPTION_BUFFERED;
		export->may_cut |= option == OPTION_CUT;
		return 0;
	}
}

static int check_usage(struct invocation *invocation, struct request *request)
{
	struct export_request *export = &request->export;
	const struct strings *operands = &invocation->operands;
	int result = 0;

	if (request->config && (operands->count || export->nqn || export->listens.count ||
				export->hosts.count || export->uuid || export->is_buffered))
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--config names the devices, ports and hosts itself");
	if (!request->config && !export->nqn)
		return verb_refuse_usage(invocation, "missing-option",
					 "export needs --nqn, or --config");
	if (export->uuid && operands->count != 1)
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--uuid is for one device");
	if (export->allows_any_host && export->hosts.count)
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--allow-any-host and --host exclude each other");
	if (export->is_unfiltered && export->allowed.count)
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--no-filter and --allow exclude each other");
	for (size_t i = 0; i < operands->count && !result; i++) {
		struct path path;

		result = absolute_path("export", operands->items[i], &path, &invocation->error);
		if (!result && strings_add(&export->devices, path.text))
			result = error_no_memory(&invocation->error);
	}
	return result;
}

static int print_wanted(FILE *stream, const void *wanted)
{
	return target_print_namespaces(stream, wanted);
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
	FOR_EACH_PART(port, wanted, PART_PORT)
		if ((result = port_load_tls_keys(&targets->saved, port, TLS_KEYS_REPLACE,
						 &invocation->error)))
			return result;
	export_plan_resaving(targets, wanted, &resaving);
	result = verb_apply(invocation, &resaving, NULL);
	plan_free(&resaving);
	return result ? result : target_confirm_listeners(wanted, &invocation->error);
}

static int run_export(struct invocation *invocation, const struct request *request,
		      struct targets *targets, struct target *wanted, struct plan *plan)
{
	const struct plan_heading heading = { NULL, wanted, print_wanted, add_wanted };
	int result =
		request->config ? target_read_json(request->config, wanted, &invocation->error) : 0;

	if (result)
		return result;
	if (!request->config)
		export_describe(&request->export, targets, wanted, plan);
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
	/* Even after a failure, as of a full disk: the host may be off the list already. */
	ended = unexport_end_access(request, &why);
	if (ended)
		invocation->error = why;
	return verb_show_applied(invocation, plan, NULL, ended ? ended : result);
}

static int run(struct invocation *invocation, void *own)
{
	const char *dir = invocation->state_dir.text;
	struct request *request = own;
	struct targets targets = { 0 };
	struct target wanted = { 0 };
	struct plan plan = { 0 };
	int result = request->removes ? 0 : check_usage(invocation, request), lock = -1;

	if (request->removes)
		request->export.nqn = invocation->operands.items[0];
	if (!result && !invocation->is_dry_run)
		result = lock = state_lock(dir, FABRIC_LOCK, &invocation->error);
	if (result >= 0)
		result = targets_read(&targets, dir, &invocation->error);
	if (!result)
		result = request->removes
				 ? run_unexport(invocation, &request->export, &targets, &plan)
				 : run_export(invocation, request, &targets, &wanted, &plan);
	if (lock >= 0)
		close(lock);
	plan_free(&plan);
	target_free(&wanted);
	targets_free(&targets);
	return result;
}

static int run_form(int argc, char **argv, const struct verb_form *form, bool removes)
{
	struct request request = { .removes = removes };
	int status = verb_run(argc, argv, form, &request, run);

	strings_free(&request.export.devices);
	strings_free(&request.export.listens);
	strings_free(&request.export.hosts);
	strings_free(&request.export.allowed);
	return status;
}

int fabric_run_export(int argc, char **argv)
{
	static const struct option options[] = {
		VERB_OPTIONS,
		VERB_DRY_RUN_OPTION,
		{ "nqn", required_argument, NULL, OPTION_NQN },
		{ "listen", required_argument, NULL, OPTION_LISTEN },
		{ "host", required_argument, NULL, OPTION_HOST },
		{ "allow", required_argument, NULL, OPTION_ALLOW },
		{ "uuid", required_argument, NULL, OPTION_UUID },
		{ "config", required_argument, NULL, OPTION_CONFIG },
		{ "allow-any-host", no_argument, NULL, OPTION_ANY_HOST },
		{ "no-filter", no_argument, NULL, OPTION_NO_FILTER },
		{ "buffered-io", no_argument, NULL, OPTION_BUFFERED },
		{ 0 },
	};
	static const struct verb_form form = { &fabric_command, options, take, .most = 1024 };

	return run_form(argc, argv, &form, false);
}

int fabric_run_unexport(int argc, char **argv)
{
	static const struct option options[] = {
		VERB_OPTIONS,
		VERB_DRY_RUN_OPTION,
		{ "cut", no_argument, NULL, OPTION_CUT },
		{ "nsid", required_argument, NULL, OPTION_NSID },
		{ "host", required_argument, NULL, OPTION_HOST },
		{ "allow", required_argument, NULL, OPTION_ALLOW },
		{ 0 },
	};
	static const struct verb_form form = { &fabric_command,	 options, take, 1, 1,
					       .operands = "NQN" };

	return run_form(argc, argv, &form, true);
}
