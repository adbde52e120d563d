// SPDX-License-Identifier: MIT
#include "filter/learn.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "filter/differences.h"
#include "filter/policy_file.h"
#include "util/file.h"

static bool is_listed(const struct listener *listener, const struct in6_addr *address)
{
	for (size_t i = 0; i < listener->allowed_count; i++)
		if (address_compare(&listener->allowed[i].address, address) == 0)
			return true;
	return false;
}

static bool is_served(const struct listener *listener, const struct endpoint *local)
{
	for (size_t i = 0; i < listener->port_count; i++)
		if (endpoint_covers(&listener->ports[i], local))
			return true;
	return false;
}

int learn_policy(struct policy *policy, const struct nvmet *nvmet,
		 const struct connections *connections, size_t *connection_count,
		 struct error *error)
{
	const struct listener *listener = policy->listeners;
	int result = 0;

	*connection_count = 0;
	for (size_t i = 0; i < nvmet->port_count && !result; i++)
		result = policy_add_port(policy, &nvmet->ports[i], error);
	if (!result)
		result = policy_end_listener(policy, error); /* for the default ports */
	for (size_t i = 0; i < connections->count && !result; i++) {
		const struct connection *connection = &connections->items[i];

		if (!is_served(listener, &connection->local))
			continue;
		++*connection_count;
		if (!is_listed(listener, &connection->peer.address))
			result = policy_add_prefix(
				policy, &(struct prefix){ connection->peer.address, 128 }, error);
	}
	return result ? result : policy_end_listener(policy, error);
}

/* Sets `loss` to the first thing in the text that the proposal lacks, or leaves it empty. */
static int find_loss(char *text, const struct policy *proposal, bool is_json, struct error *loss)
{
	bool resembles_policy = text[0] != '{' && strcasestr(text, "allow");
	struct differences list = { 0 };
	struct policy earlier = { 0 };
	struct error mistake;
	int result = 0;

	if (policy_read_text(text, "a policy with a mistake", &earlier, &mistake)) {
		if (resembles_policy)
			*loss = mistake;
	} else if (is_json) {
		error_set_text(loss, "a policy");
	} else {
		result = differences_add_policy(&list, &earlier, proposal);
	}
	for (size_t i = 0; i < list.count && !loss->text[0]; i++)
		if (list.items[i].before[0])
			*loss = difference_describe(&list.items[i]);
	differences_free(&list);
	policy_free(&earlier);
	return result;
}

int learn_check_overwrite(const char *path, const struct policy *proposal, bool is_json,
			  struct error *error)
{
	struct error loss = { 0 };
	struct stat status;
	char *text;
	int result;

	if (!path || strcmp(path, "-") == 0 || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !status.st_size)
		return 0;
	result = file_read_text(path, &text, error);
	if (!result && find_loss(text, proposal, is_json, &loss))
		result = error_no_memory(error);
	free(text);
	if (result || !loss.text[0])
		return result;
	return error_set(
		error, -EEXIST, "would-lose-policy",
		"%s is left as it is, because the proposal would lose what it holds (%s): give -o a new file, and compare the two",
		path, loss.text);
}
