// SPDX-License-Identifier: MIT
/* The target of `bench run --clients`: what each client opens, and what this node can watch. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/cmd.h"
#include "bench/schema.h"
#include "plan/write_check.h"
#include "sys/nvmet.h"
#include "sys/sysfs.h"

#define UUID_BYTES 40

static bool find_in_subsystem(const char *subsystem, dev_t device, char uuid[UUID_BYTES])
{
	const struct path dir = path_of(NVMET_CONFIG "/subsystems/%s/namespaces", subsystem);
	struct strings namespaces;
	bool is_found = false;

	sysfs_list(AT_FDCWD, dir.text, &namespaces);
	for (size_t i = 0; i < namespaces.count && !is_found; i++) {
		const struct path own = path_of("%s/%s", dir.text, namespaces.items[i]);
		char path[SYSFS_VALUE_SIZE];
		uint64_t is_enabled;
		struct stat status;

		is_found = !sysfs_read_u64(AT_FDCWD, path_of("%s/enable", own.text).text,
					   &is_enabled) &&
			   is_enabled &&
			   !sysfs_read(AT_FDCWD, path_of("%s/device_path", own.text).text, path,
				       sizeof(path)) &&
			   !stat(path, &status) && S_ISBLK(status.st_mode) &&
			   status.st_rdev == device &&
			   !sysfs_read(AT_FDCWD, path_of("%s/device_uuid", own.text).text, uuid,
				       UUID_BYTES);
	}
	strings_free(&namespaces);
	return is_found;
}

/* Whether this node's NVMe target exports the device, and as which namespace. */
static bool find_export(const char *path, char uuid[UUID_BYTES])
{
	struct strings subsystems;
	bool is_found = false;
	struct stat status;

	if (stat(path, &status) || !S_ISBLK(status.st_mode))
		return false;
	sysfs_list(AT_FDCWD, NVMET_CONFIG "/subsystems", &subsystems);
	for (size_t i = 0; i < subsystems.count && !is_found; i++)
		is_found = find_in_subsystem(subsystems.items[i], status.st_rdev, uuid);
	strings_free(&subsystems);
	return is_found;
}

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
static int choose_served_paths(struct invocation *invocation, struct bench_target *target)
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
		WRITE(client->path, SERVED_LINK_PREFIX "%s", token);
	}
	target->may_write = true;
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
	if (!is_exported && !options->request.size_bytes &&
	    (invocation->token || options->request.size_share > 0))
		return command_refuse_usage(
			invocation, "missing-option",
			"this node does not export %s, so its size is unknown: give --size in bytes",
			operand);
	if (!is_exported && options->names_stages && options->features)
		return error_set(&invocation->error, -ENODEV, "not-exported",
				 "--stages: this node does not export %s, so it cannot trace it",
				 operand);
	return 0;
}

int bench_choose_clients(struct invocation *invocation, struct bench_options *options,
			 struct bench_plan *plan)
{
	const char *operand = invocation->operands.items[0];
	struct bench_target *target = &plan->target;
	struct error *error = &invocation->error;
	char uuid[UUID_BYTES];
	bool is_exported = find_export(operand, uuid);
	int result = check_options(invocation, options, is_exported);

	if (result)
		return result;
	result = is_exported ? bench_target_find(target, &plan->host, &plan->node, operand, error)
			     : 0;
	if (result)
		return result;
	result = read_clients(&options->clients, &target->clients, error);
	invocation->is_usage_error = result == -EINVAL;
	if (result)
		return result;
	if (!is_exported) {
		RESULT_TEXT(target->label, operand);
		options->features = 0;
		strings_add(
			&bench_plan_run(plan)->notes,
			"The target was neither watched nor traced: that needs nvmescope on the node that exports it.");
	} else if (!options->names_stages) {
		options->features |= BIT(STAGE_TARGET);
	}
	if (invocation->token)
		return choose_served_paths(invocation, target);
	return choose_paths(
		target, is_exported ? path_of("/dev/disk/by-id/nvme-uuid.%s", uuid).text : operand,
		error);
}
