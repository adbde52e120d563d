// SPDX-License-Identifier: MIT
#include "fabric/cmd.h"

#include <errno.h>
#include <string.h>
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

int fabric_parse_key_path(const struct option_value *value, struct error *error)
{
	if (strstr(value->text, DHCHAP_PREFIX) || strstr(value->text, TLS_PREFIX))
		return error_set(
			error, -EINVAL, "bad-value",
			"give the name of a file and not the key, because every user can read a command line");
	return option_parse_text(value, error);
}

int fabric_parse_uuid(const struct option_value *value, struct error *error)
{
	uuid_t parsed;

	if (uuid_parse(value->text, parsed) || uuid_is_null(parsed))
		return error_set(error, -EINVAL, "bad-value", "'%.64s' is not a UUID", value->text);
	uuid_unparse_lower(parsed, value->field);
	return 0;
}

/* The kernel separates a connection's options with commas. */
int fabric_parse_host_nqn(const struct option_value *value, struct error *error)
{
	const char *nqn = NULL;
	int result =
		fabric_parse_nqn(&(struct option_value){ value->row, value->text, &nqn }, error);

	if (!result && strchr(value->text, ','))
		return error_set(error, -EINVAL, "bad-value", "an NQN cannot have a comma");
	text_copy(value->field, NQN_SIZE, value->text);
	return result;
}

int fabric_parse_source(const struct option_value *value, struct error *error)
{
	struct path_request parsed;
	int result = fabric_address_parse(value->text, &parsed.target, error);

	if (!result)
		text_copy(value->field, sizeof(parsed.source),
			  fabric_address_host(&parsed.target).text);
	return result;
}

int fabric_parse_interface(const struct option_value *value, struct error *error)
{
	if (!nqn_is_valid(value->text) || strlen(value->text) >= IF_NAMESIZE ||
	    strchr(value->text, ','))
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not the name of an interface", value->text);
	text_copy(value->field, IF_NAMESIZE, value->text);
	return 0;
}

int fabric_take_paths(struct invocation *invocation, struct path_request *common,
		      struct path_requests *paths)
{
	const struct strings *operands = &invocation->operands;
	const char *nqn = operands->items[0];
	struct error why;

	if (!nqn_is_valid(nqn) || strchr(nqn, ',') ||
	    !fabric_address_parse(nqn, &common->target, &why))
		return command_refuse_usage(invocation, "bad-value",
					    "give an NQN, with no comma, before the addresses");
	text_copy(common->nqn, sizeof(common->nqn), nqn);
	for (size_t i = 1; i < operands->count; i++) {
		const struct fabric_address *target = &common->target;

		if (fabric_address_parse(operands->items[i], &common->target, &why))
			return command_refuse_usage(invocation, why.id, "%s", why.text);
		if (!endpoint_has_address(&target->endpoint))
			return command_refuse_usage(invocation, "bad-address",
						    "%s is not one host's address",
						    operands->items[i]);
		for (size_t j = 0; j < paths->count; j++)
			if (fabric_address_is(&paths->items[j].target, &target->endpoint,
					      target->zone))
				return command_refuse_usage(invocation, "given-twice",
							    "%s is given twice",
							    operands->items[i]);
		path_requests_add(paths, common);
	}
	return 0;
}

static const struct command *const verbs[] = {
	&fabric_export_verb,	 &fabric_unexport_verb, &fabric_restore_verb,
	&fabric_close_verb,	 &fabric_save_verb,	&fabric_connect_verb,
	&fabric_disconnect_verb, &fabric_status_verb,	NULL,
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
