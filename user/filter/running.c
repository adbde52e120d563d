// SPDX-License-Identifier: MIT
#include "filter/running.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "filter/policy_file.h"
#include "filter/tables.h"
#include "filter/tc.h"
#include "sys/access.h"
#include "sys/container.h"
#include "sys/kernel_clock.h"
#include "util/auto_close.h"
#include "util/clock.h"

int running_open_links(struct running *running, const char *pin_dir, enum pins_use use,
		       struct error *error)
{
	int result;

	*running = (struct running){ .pins.dir = -1, .tables = { -1, -1 } };
	for (enum filter_map map = 0; map < MAPS_OPENED; map++)
		running->maps[map] = -1;
	/* Live views only read, and need no CAP_NET_ADMIN. */
	if (use != PINS_READ_NOW) {
		result = program_check_privilege(error);
		if (result)
			return result;
	}
	result = pins_open(&running->pins, pin_dir, use, error);
	if (result)
		return result;
	result = nics_read(&running->nics, error);
	if (result)
		return result;
	return links_open(&running->links, &running->pins, &running->nics, error);
}

int running_open_maps(struct running *running, struct error *error)
{
	for (enum filter_map map = 0; map < MAPS_OPENED; map++) {
		running->maps[map] = pins_get(&running->pins, filter_map_names[map]);
		if (running->maps[map] < 0 && (map < MAP_UNLISTED || running->maps[map] != -ENOENT))
			return pins_error(&running->pins, running->maps[map], filter_map_names[map],
					  error);
	}
	return 0;
}

static int read_slots(struct running *running, struct error *error)
{
	const struct filter_settings *current = &running->settings[FILTER_SLOT_CURRENT];
	uint64_t now = kernel_clock_ns();

	for (enum filter_slot slot = 0; slot < FILTER_SLOTS; slot++) {
		int tables = tables_open(running->maps[MAP_SLOTS], slot, &running->settings[slot]);

		running->tables[slot] = tables;
		if (tables < 0 && (slot == FILTER_SLOT_CURRENT || current->expires_ns))
			return pins_error(&running->pins, tables, filter_map_names[MAP_SLOTS],
					  error);
	}
	if (current->expires_ns > now) {
		running->trial = TRIAL_PENDING;
		running->trial_left_ns = current->expires_ns - now;
	} else if (current->expires_ns) {
		running->trial = TRIAL_ROLLED_BACK;
	}
	return 0;
}

static int read_policy(struct running *running, struct error *error)
{
	const enum filter_slot slot =
		running->trial == TRIAL_ROLLED_BACK ? FILTER_SLOT_FALLBACK : FILTER_SLOT_CURRENT;
	const struct filter_settings *settings = &running->settings[slot];
	struct pin_name name = pin_name(PIN_POLICY, settings->serial);
	g_autofree char *text = NULL;
	int result = pins_get_text(&running->pins, name.text, &text);

	if (result)
		return pins_error(&running->pins, result, name.text, error);
	running->enforce = settings->enforce;
	result = policy_read_text(text, "the running policy", &running->policy, error);
	running->has_shifted_denials =
		(settings->timed_denial_count
			 ? tables_count_timed_denials(running->tables[slot])
			 : 0) != (int)policy_timed_denial_count(&running->policy);
	return result;
}

int running_open(struct running *running, const char *pin_dir, enum pins_use use,
		 struct error *error)
{
	int result = running_open_links(running, pin_dir, use, error);

	return result || !running->links.count ? result : running_read(running, error);
}

int running_read(struct running *running, struct error *error)
{
	int result = running_open_maps(running, error);

	if (result)
		return result;
	result = read_slots(running, error);
	if (result)
		return result;
	return read_policy(running, error);
}

bool running_is_named(const struct running *running, const struct link *link,
		      const struct strings *names)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct nic *nic = nics_find(&running->nics, names->items[i]);

		if (nic && (nic->index == link->nic.index ||
			    (link->hook == HOOK_TC && nic->kind == NIC_VRF &&
			     nic->index == link->nic.master)))
			return true;
	}
	return false;
}

bool running_counts_peers(const struct running *running)
{
	bool counts = running->maps[MAP_PEERS] >= 0;

	for (size_t i = 0; i < running->links.count && counts; i++) {
		struct error unused;
		auto_close int program = link_get_program(&running->links.items[i], &unused);

		counts = program >= 0 && program_uses_map(program, running->maps[MAP_PEERS]);
	}
	return counts;
}

void running_close(struct running *running)
{
	policy_free(&running->policy);
	for (enum filter_slot slot = 0; slot < FILTER_SLOTS; slot++)
		if (running->tables[slot] >= 0)
			close(running->tables[slot]);
	for (enum filter_map map = 0; map < MAPS_OPENED; map++)
		if (running->maps[map] >= 0)
			close(running->maps[map]);
	links_close(&running->links);
	nics_free(&running->nics);
	pins_close(&running->pins);
}

static bool has_tc_filter(const struct nic *nic)
{
	struct tc_chain chain;
	struct error unused;

	tc_read(nic, 0, &chain, &unused);
	return chain.filter;
}

/* A container often has the node's interfaces but not its BPF file system, or neither. */
int running_check_visible(const struct running *running, struct error *error)
{
	const char *dir = running->pins.path;

	if (running->links.count)
		return 0;
	if (!pins_check_bpffs(dir, error))
		return container_hides_network() && program_may_be_loaded()
			       ? error_set(
					 error, -EXDEV, "other-network-namespace",
					 "cannot tell whether the node has the filter: use the node's network")
			       : 0;
	for (size_t i = 0; i < running->nics.count; i++) {
		const struct nic *nic = &running->nics.items[i];

		if ((nic_program(nic) && program_may_be_filter(nic_program(nic))) ||
		    has_tc_filter(nic))
			return error_set(
				error, -ENOTSUP, "no-bpf-filesystem",
				"cannot tell whether the program on %s is the filter: %s is not on a BPF file system; in a container, mount the node's /sys/fs/bpf",
				nic->name, dir);
	}
	if (access_has_node_network() || !program_may_be_loaded())
		return 0;
	return error_set(
		error, -ENOTSUP, "pins-not-visible",
		"cannot tell whether the node has the filter: this is another network namespace, and %s is not on a BPF file system; in a container, use the node's network and mount its /sys/fs/bpf",
		dir);
}

int running_check_absent(const struct running *running, struct error *error)
{
	char name[PROGRAM_NAME_SIZE];

	for (size_t i = 0; i < running->nics.count && !running->links.count; i++) {
		const struct nic *nic = &running->nics.items[i];

		if ((nic_program(nic) && !program_read_name(nic_program(nic), name) &&
		     !strcmp(name, PROGRAM_NAME)) ||
		    has_tc_filter(nic))
			return error_set(
				error, -ENOTSUP, "pins-not-visible",
				"%s has the filter, but its pins are not in %s: in a container, mount the node's /sys/fs/bpf; otherwise name their directory with --pin-dir",
				nic->name, running->pins.path);
	}
	return running_check_visible(running, error);
}

int running_require(const struct running *running, struct error *error)
{
	int result = running_check_absent(running, error);

	if (result || running->links.count)
		return result;
	return error_set(
		error, -ENOENT, "filter-not-attached",
		"the filter is not attached: run 'nvmescope filter attach IFACE', or 'nvmescope filter restore' for the saved filter");
}
