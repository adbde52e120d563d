// SPDX-License-Identifier: MIT
#include "filter/learn.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "filter/differences.h"
#include "filter/peers.h"
#include "filter/policy_file.h"
#include "util/file.h"

/*
 * A host that lost the target opens all of its queues again at once, and Linux tries that every
 * 10 s. The limit leaves room for twice as many.
 */
#define RECONNECT_S 10
#define HEADROOM 2
#define LEAST_RATE 10
#define LEAST_BURST 64

static int allow_hosts(struct policy *policy, const struct peers *peers, struct learned *learned,
		       struct error *error)
{
	for (size_t i = 0; i < peers->count; i++) {
		const struct peer *peer = &peers->items[i];
		int result;

		if (!peer->has_controller) {
			strings_add(&learned->left_out, address_format(&peer->address).text);
			continue;
		}
		learned->connections += peer->open_connections;
		learned->most_queues = MAX(learned->most_queues, peer->queues);
		result = policy_add_prefix(policy, &(struct prefix){ peer->address, 128 }, error);
		if (result)
			return result;
	}
	return policy_end_listener(policy, error);
}

int learn_policy(struct policy *policy, const struct nvmet *nvmet, struct learned *learned,
		 struct error *error)
{
	struct peers peers = { 0 };
	uint32_t room;
	int result = 0;

	*learned = (struct learned){ 0 };
	for (size_t i = 0; i < nvmet->port_count && !result; i++)
		result = policy_add_port(policy, &nvmet->ports[i], error);
	if (!result)
		result = policy_end_listener(policy, error); /* for the default ports */
	if (!result)
		result = peers_add_connections(&peers, policy, error);
	if (!result)
		result = peers_add_uses(&peers, policy, error);
	if (!result)
		result = allow_hosts(policy, &peers, learned, error);
	peers_free(&peers);
	room = (uint32_t)(HEADROOM * learned->most_queues);
	if (room)
		learned->limit = (struct connection_limit){ MAX(LEAST_RATE, (room + RECONNECT_S -
									     1) / RECONNECT_S),
							    MAX(LEAST_BURST, room) };
	return result;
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
