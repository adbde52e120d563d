// SPDX-License-Identifier: MIT
/* The target of `bench run --clients`: what each client opens, and what this node can watch. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/cmd.h"
#include "bench/exported.h"
#include "bench/schema.h"
#include "plan/write_check.h"
#include "sys/nvmet.h"

static int read_clients(const struct strings *values, client_list *clients, struct error *error)
{
	for (size_t i = 0; i < values->count; i++) {
		g_autofree char *value = g_strdup(values->items[i]);
		struct stat status;
		int result = !stat(value, &status) && !S_ISDIR(status.st_mode)
				     ? clients_add_file(clients, value, error)
				     : clients_add_text(clients, value, error);

		if (result)
			return error_set(error, result, error->id, "--clients: %s", error->text);
	}
	if (!clients->count)
		return error_set(error, -EINVAL, "missing-value", "--clients names no client");
	return 0;
}

/* With a token, no client opens anything but what `bench serve` has checked on that host. */
static int choose_served_paths(struct invocation *invocation, struct bench_target *target,
			       const char *wwid)
{
	g_autofree char *token = g_ascii_strdown(invocation->token, -1);

	if (strlen(token) != sizeof(struct token) - 1 || token[strspn(token, "0123456789abcdef")])
		return error_set(
			&invocation->error, -EINVAL, "wrong-token",
			"'%.64s' is not a token: 'nvmescope bench serve' shows it on a client",
			invocation->token);
	for (size_t i = 0; i < target->clients.count; i++) {
		struct fio_client *client = &target->clients.items[i];

		if (client->path[0])
			return command_refuse_usage(
				invocation, "conflicting-options",
				"with --token, each client uses the device of its 'bench serve': remove =%s",
				client->path);
		WRITE(client->path, SERVED_LINK, token, wwid);
	}
	return 0;
}

static int choose_paths(struct bench_target *target, const char *usual, struct error *error)
{
	for (size_t i = 0; i < target->clients.count; i++) {
		struct fio_client *client = &target->clients.items[i];
		int result = client->path[0] ? 0 : client_set_path(client, usual, error);

		if (result)
			return result;
	}
	return 0;
}

static int check_options(struct invocation *invocation, const struct bench_options *options,
			 bool is_exported)
{
	const char *operand = invocation->operands.items[0];

	if (options->wipes)
		return command_refuse_usage(
			invocation, "conflicting-options",
			"with --clients, --wipe belongs to 'nvmescope bench serve' on each client");
	if (is_exported)
		return 0;
	if (options->request.size_share > 0)
		return command_refuse_usage(
			invocation, "missing-option",
			"this node does not export %s, so its size is unknown: give --size in bytes",
			operand);
	if (invocation->token)
		return error_set(
			&invocation->error, -ENODEV, "not-exported",
			"--token: this node does not export %s, so it cannot tell who else uses it: run this on the node that does",
			operand);
	if (options->names_stages && options->features)
		return error_set(&invocation->error, -ENODEV, "not-exported",
				 "--stages: this node does not export %s, so it cannot trace it",
				 operand);
	return 0;
}

static int choose_clients(struct invocation *invocation, struct bench_options *options,
			  struct bench_plan *plan, const struct target *live)
{
	const char *operand = invocation->operands.items[0];
	const struct part *namespace = exported_namespace(live, operand);
	const struct path wwid =
		path_of(NAMESPACE_WWID_PREFIX "%s", part_get(namespace, "device_uuid"));
	struct bench_target *target = &plan->target;
	struct error *error = &invocation->error;
	int result = check_options(invocation, options, namespace);

	if (result)
		return result;
	result =
		namespace ? bench_target_find(target, &plan->host, &plan->node, operand, error) : 0;
	if (result)
		return result;
	result = read_clients(&options->clients, &target->clients, error);
	if (!result)
		result = clients_check_distinct(&target->clients, !invocation->is_dry_run, error);
	invocation->is_usage_error = result == -EINVAL;
	if (result)
		return result;
	if (!namespace) {
		RESULT_TEXT(target->label, operand);
		options->features = 0;
		strings_add(
			&bench_plan_run(plan)->notes,
			"The target was neither watched nor traced: that needs nvmescope on the node that exports it.");
		return choose_paths(target, operand, error);
	}
	if (!options->names_stages)
		options->features |= BIT(STAGE_TARGET);
	if (!invocation->token)
		return choose_paths(target, path_of("/dev/disk/by-id/nvme-%s", wwid.text).text,
				    error);
	result = choose_served_paths(invocation, target, wwid.text);
	if (result)
		return result;
	result = exported_check_unused(live, operand, target->clients.count, error);
	target->may_write = !result;
	return result;
}

int bench_choose_clients(struct invocation *invocation, struct bench_options *options,
			 struct bench_plan *plan)
{
	struct target live;
	int result = target_read_live(NVMET_CONFIG, &live, &invocation->error);

	if (!result)
		result = choose_clients(invocation, options, plan, &live);
	target_free(&live);
	return result;
}
