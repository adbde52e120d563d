// SPDX-License-Identifier: MIT
#include "filter/status.h"

#include <errno.h>

#include "filter/saved.h"
#include "sys/container.h"
#include "sys/nvmet.h"

static int find_unfiltered(struct filter_status *status, const struct saved *saved,
			   struct error *error)
{
	struct network network;
	int result;

	if (!status->running.links.count && !saved->policy.listener_count)
		return 0;
	if (!status->running.links.count && container_hides_network())
		return error_set(
			error, -EXDEV, "other-network-namespace",
			"cannot tell which of the node's interfaces lack the saved filter: use the node's network");
	result = network_read(&network, &status->running, saved, error);
	if (!result)
		bypasses_of_policy(&network, &status->running.policy, &status->unfiltered);
	network_free(&network);
	return result;
}

/*
 * Outside a trial, an attached filter is always saved. If nothing is saved, this may be a container
 * that lacks the node's state directory.
 */
static int check_saved_is_visible(const struct running *running, const struct saved *saved,
				  const char *dir, struct error *error)
{
	const bool should_be_saved = running->links.count && running->trial == TRIAL_NONE;

	if (saved->policy.listener_count)
		return 0;
	if (!container_hides_state(dir) && (!should_be_saved || host_lists_all_processes()))
		return 0;
	return error_set(
		error, -ENOENT, "state-not-visible",
		"cannot tell whether the filter is saved for boot: in a container, mount the node's %s%s%s",
		host_root_is_given() ? DEFAULT_STATE_DIR : dir, host_root_is_given() ? " on " : "",
		host_root_is_given() ? dir : "");
}

static int open_running(const struct filter_places *places, enum pins_use use,
			struct filter_status *status, struct error *error)
{
	int result;

	*status = (struct filter_status){ 0 };
	result = running_open(&status->running, places->pin_dir, use, error);
	if (result)
		return result;
	result = running_check_absent(&status->running, error);
	if (result)
		return result;
	return peers_read(&status->peers, &status->running, error);
}

int status_read_running(const struct filter_places *places, struct filter_status *status,
			struct error *error)
{
	const int result = open_running(places, PINS_READ_NOW, status, error);

	if (result)
		return result;
	pins_close(&status->running.pins);
	return status->running.links.count
		       ? counts_read(status->running.maps, &status->counts, error)
		       : 0;
}

static int read_status(const struct filter_places *places, enum pins_use use,
		       struct filter_status *status, void (*warn)(const char *line),
		       struct error *error)
{
	struct saved saved;
	int result = open_running(places, use, status, error);

	if (result)
		return result;
	status->is_saved_unreadable = saved_read(places->state_dir, &saved, error);
	status->is_saved_hidden =
		!status->is_saved_unreadable &&
		check_saved_is_visible(&status->running, &saved, places->state_dir, error);
	status->is_saved_unreadable |= status->is_saved_hidden;
	if (status->is_saved_unreadable)
		warn(error->text);
	pins_close(&status->running.pins);
	status->saved_enforce = saved.enforce;
	result = find_unfiltered(status, &saved, error);
	status->hash = policy_hash(&status->running.policy);
	status->saved_hash = policy_hash(&saved.policy);
	saved_free(&saved);
	if (result || !status->running.links.count)
		return result;
	return counts_read(status->running.maps, &status->counts, error);
}

int status_read(const struct filter_places *places, struct filter_status *status,
		void (*warn)(const char *line), struct error *error)
{
	return read_status(places, PINS_READ, status, warn, error);
}

int status_read_now(const struct filter_places *places, struct filter_status *status,
		    void (*warn)(const char *line), struct error *error)
{
	return read_status(places, PINS_READ_NOW, status, warn, error);
}

static int find_open_ports(struct filter_status *status, struct error *error)
{
	struct nvmet nvmet;
	int result = nvmet_read(NVMET_CONFIG, &nvmet, error);

	for (size_t i = 0; i < nvmet.port_count && !result; i++)
		if (!policy_match(&status->running.policy, &in6addr_any, &nvmet.ports[i]).listener)
			strings_add_unique(&status->open_ports,
					   endpoint_format(&nvmet.ports[i]).text);
	nvmet_free(&nvmet);
	return result;
}

int status_read_connections(struct filter_status *status, struct error *error)
{
	struct error unused;
	int result;

	if (!status->running.links.count)
		return 0;
	result = peers_add_connections(&status->peers, &status->running.policy, error);
	status->has_uses =
		!result && !peers_add_uses(&status->peers, &status->running.policy, &unused);
	return result;
}

int status_read_target(struct filter_status *status, struct error *error)
{
	int result;

	if (!status->running.links.count)
		return 0;
	result = status_read_connections(status, error);
	if (result)
		return result;
	for (size_t i = 0; i < status->peers.count && status->running.enforce; i++)
		if (status->peers.items[i].refused_connections)
			strings_add(&status->refused_peers,
				    address_format(&status->peers.items[i].address).text);
	return find_open_ports(status, error);
}

void status_free(struct filter_status *status)
{
	bypasses_free(&status->unfiltered);
	strings_free(&status->open_ports);
	strings_free(&status->refused_peers);
	counts_free(&status->counts);
	peers_free(&status->peers);
	running_close(&status->running);
}
