// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "array/cmd.h"
#include "array/cmd_pacing.h"
#include "sys/resolve.h"

struct request {
	struct rebuild rebuild;
	bool only_restores;
};

static int choose_array(const struct invocation *invocation, const struct rebuild *rebuild,
			const struct host *host, struct disk **chosen, struct error *error)
{
	struct resolved named = { 0 };
	size_t count = 0;

	if (invocation->operands.count) {
		int result = resolve_device(host, invocation->operands.items[0], &named, error);

		if (result)
			return result;
	}
	for (size_t i = 0; i < host->disk_count; i++) {
		struct disk *disk = host->disks[i];

		if (disk->state.sync_action[0] &&
		    (rebuild->waits || sync_is_running(disk->state.sync_action)) &&
		    (!named.name[0] || !strcmp(named.name, disk->name))) {
			*chosen = disk;
			count++;
		}
	}
	if (count == 1)
		return 0;
	if (count)
		return error_set(
			error, -EINVAL, "ambiguous-array",
			"%zu arrays could be meant: name one, and run 'array rebuild' separately for each",
			count);
	return error_set(error, -ENODEV, "no-syncing-array", "%s %s redundant array%s",
			 named.name[0] ? named.name : "there", named.name[0] ? "is not a" : "is no",
			 rebuild->waits ? "" : " that is syncing; --wait waits for a rebuild");
}

static int run_on(struct invocation *invocation, struct rebuild *rebuild, const struct disk *array)
{
	const struct rebuild_summary *summary = &rebuild->summary;
	int result = pacing_run(invocation, rebuild, array), flushed;
	struct error why;

	if (result)
		return result;
	if (summary->has_ended && summary->missing_slots)
		result = error_set(
			&why, -EIO, "still-degraded",
			"the sync has ended, but %s is still degraded: see 'nvmescope array status'",
			array->name);
	if (invocation->as_json) {
		struct json document = json_begin();

		/* The limits are restored, but the sync has run at other speeds. */
		json_add_bool(document, "changed", rebuild->has_begun);
		rebuild_summary_add_json(document, summary);
		if (result)
			command_add_error(document, &why);
		json_finish(document, invocation->output.stream);
	} else {
		rebuild_summary_print(invocation->output.stream, summary);
	}
	flushed = command_flush(invocation);
	if (result && !flushed)
		invocation->error = why;
	return flushed ? flushed : result;
}

static int only_restore(struct invocation *invocation)
{
	struct strings paced = { 0 };
	bool has_restored;
	struct json document;
	int result = array_restore_limits(invocation, &paced, &has_restored);

	strings_free(&paced);
	if (result || !invocation->as_json)
		return result;
	result = command_open_output(invocation, NULL);
	if (result)
		return result;
	document = json_begin();
	json_add_bool(document, "changed", has_restored);
	json_finish(document, invocation->output.stream);
	return command_flush(invocation);
}

static int run(struct invocation *invocation, void *own)
{
	struct request *request = own;
	struct rebuild *rebuild = &request->rebuild;
	struct strings paced = { 0 };
	struct disk *array = NULL;
	struct host host;
	int result;

	if (!request->only_restores && !rebuild->options.governor.target_ns)
		return command_refuse_usage(invocation, "missing-option",
					    "rebuild needs --p99, such as --p99 2ms");
	result = pacing_check_options(invocation, &rebuild->options);
	if (result || request->only_restores)
		return result ? result : only_restore(invocation);
	result = array_recover_limits(invocation, &paced);
	strings_free(&paced);
	if (result)
		return result;
	result = host_open(&host, "/", &invocation->error);
	if (result)
		goto out;
	result = choose_array(invocation, rebuild, &host, &array, &invocation->error);
	if (result || !array)
		goto out;
	result = run_on(invocation, rebuild, array);
out:
	host_close(&host);
	return result;
}

static void set_defaults(void *request)
{
	*(struct request *)request = (struct request){ .rebuild.options = DEFAULT_PACING };
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_PACING(rebuild.options, "the array's latency target, such as 2ms; required"),
	OPT_FLAG("wait", rebuild.waits, "wait for a rebuild to begin"),
	OPT_FLAG("restore", only_restores, "only restore the limits that a killed run has left"),
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command array_rebuild_verb = {
	.name = "rebuild",
	.summary = "limit the speed of a rebuild to keep a latency target",
	.description =
		"Adjusts md's sync speed limits during a rebuild, so that the array's p99 latency\n"
		"stays under the target. It restores the limits when it ends.\n",
	.examples = "  nvmescope array rebuild md0 --p99 2ms\n",
	.options = option_rows,
	.operands = "[ARRAY]",
	.most = 1,
	.size = sizeof(struct request),
	.set_defaults = set_defaults,
	.run = run,
};
