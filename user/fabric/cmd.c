// SPDX-License-Identifier: MIT
#include "fabric/cmd.h"

#include <errno.h>
#include <uuid.h>

#include "commands.h"
#include "sys/target_json.h"

int fabric_parse_nqn(const struct option_value *value, struct error *error)
{
	if (!nqn_is_valid(value->text) || !g_str_has_prefix(value->text, "nqn."))
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.230s' is not an NQN: write up to 223 characters like nqn.2026-01.com.example:data0",
			value->text);
	*(const char **)value->field = value->text;
	return 0;
}

int fabric_parse_uuid(const struct option_value *value, struct error *error)
{
	uuid_t parsed;

	if (uuid_parse(value->text, parsed) || uuid_is_null(parsed))
		return error_set(error, -EINVAL, "bad-value", "'%.64s' is not a UUID", value->text);
	uuid_unparse_lower(parsed, value->field);
	return 0;
}

static const struct command *const verbs[] = {
	&fabric_export_verb, &fabric_unexport_verb, &fabric_restore_verb, &fabric_close_verb,
	&fabric_save_verb,   &fabric_connect_verb,  &fabric_status_verb,  NULL,
};

const struct command fabric_command = {
	.name = "fabric",
	.summary = "export arrays over NVMe/TCP, and connect to them over several paths",
	.description = "Exports devices over NVMe/TCP, and connects to such exports.\n",
	.examples =
		"  nvmescope fabric export /dev/md/data0 --nqn nqn.2026-01.com.example:data0 \\\n"
		"      --listen 192.0.2.1 --host nqn.2026-01.com.example:db1 --allow 192.0.2.0/24\n"
		"  nvmescope filter attach eth2 --policy /var/lib/nvmescope/fabric-policy.ini\n",
	.verbs = verbs,
	.has_json_errors = true,
};
