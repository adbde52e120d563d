// SPDX-License-Identifier: MIT
#include "filter/learn.h"

#include <errno.h>
#include <glib.h>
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
	int result;

	*connection_count = 0;
	for (size_t i = 0; i < nvmet->port_count; i++) {
		result = policy_add_port(policy, &nvmet->ports[i], error);
		if (result)
			return result;
	}
	result = policy_end_listener(policy, error); /* for the default ports */
	if (result)
		return result;
	for (size_t i = 0; i < connections->count; i++) {
		const struct connection *connection = &connections->items[i];
		const struct prefix peer = { connection->peer.address, 128 };

		if (!is_served(listener, &connection->local))
			continue;
		++*connection_count;
		if (is_listed(listener, &peer.address))
			continue;
		result = policy_add_prefix(policy, &peer, error);
		if (result)
			return result;
	}
	return policy_end_listener(policy, error);
}

/* Sets `loss` to the first thing in the text that the proposal lacks, or leaves it empty. */
static void find_loss(char *text, const struct policy *proposal, bool is_json, struct error *loss)
{
	bool resembles_policy = text[0] != '{' && strcasestr(text, "allow");
	g_autoptr(GArray) differences = differences_new();
	struct policy earlier = { 0 };
	struct error parse_error;

	if (policy_read_text(text, "a policy that has an error", &earlier, &parse_error)) {
		if (resembles_policy)
			*loss = parse_error;
	} else if (is_json) {
		error_set_text(loss, "a policy file would be replaced by JSON");
	} else {
		differences_add_policy(differences, &earlier, proposal);
	}
	for (size_t i = 0; i < differences->len && !loss->text[0]; i++) {
		const struct difference *difference =
			&g_array_index(differences, struct difference, i);

		if (difference->before[0])
			*loss = difference_describe(difference);
	}
	policy_free(&earlier);
}

int learn_check_overwrite(const char *path, const struct policy *proposal, bool is_json,
			  struct error *error)
{
	struct error loss = { 0 };
	struct stat status;
	g_autofree char *text = NULL;
	int result;

	if (!path || strcmp(path, "-") == 0 || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !status.st_size)
		return 0;
	result = file_read_text(path, &text, error);
	if (result)
		return result;
	find_loss(text, proposal, is_json, &loss);
	if (!loss.text[0])
		return 0;
	return error_set(
		error, -EEXIST, "would-lose-policy",
		"%s was not replaced, because some of its content would be lost (%s): give -o a new file, and compare the two",
		path, loss.text);
}
