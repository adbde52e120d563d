// SPDX-License-Identifier: MIT
#include "filter/links_plan.h"

#include <errno.h>
#include <string.h>

#include "filter/tc.h"
#include "util/ini.h"

#define PINNED_ELSEWHERE \
	"that is an nvmescope filter that is pinned elsewhere: name its directory with --pin-dir, or in a container mount the node's /sys/fs/bpf"

static int refuse_occupied(const struct nic *nic, const struct nic *holder, struct error *error)
{
	char name[PROGRAM_NAME_SIZE];

	program_read_name(nic_program(holder), name);
	return error_set(error, -EBUSY, "xdp-in-use",
			 "cannot attach to %s: %s already has the XDP program '%s' (id %u); %s",
			 nic->name, holder->name, name, nic_program(holder),
			 strcmp(name, PROGRAM_NAME) != 0 ? "add --tc to run the filter beside it"
							 : PINNED_ELSEWHERE);
}

/* The kernel allows a program on a bond or on its members, not on both. */
static int check_hooks(const struct nic *nic, const struct links *plan,
		       const struct links *existing, const struct nics *nics, struct error *error)
{
	for (size_t i = 0; i < nics->count; i++) {
		const struct nic *other = &nics->items[i];

		if (other != nic && other->bond != nic->index && other->index != nic->bond)
			continue;
		if (links_find(existing, other->index) || links_find(plan, other->index))
			return error_set(
				error, -EBUSY, "bond-member",
				"cannot attach to both %s and %s: choose the bond or its members",
				other->name, nic->name);
		if (nic_program(other))
			return refuse_occupied(nic, other, error);
	}
	return 0;
}

static struct link plan_link(const struct nic *nic, const struct nics *nics, enum filter_hook hook)
{
	struct link link = { *nic, hook, .fd = -1 };
	const char *driver = NULL;

	for (size_t i = 0; i < nics->count; i++) {
		if (nics->items[i].bond != nic->index)
			continue;
		link.has_mixed_drivers |= driver && strcmp(driver, nics->items[i].driver) != 0;
		driver = driver ? driver : nics->items[i].driver;
	}
	text_copy(link.driver, sizeof(link.driver), driver ? driver : nic->driver);
	return link;
}

/* Whether all that `lower` passes up to `upper` keeps its headers. The kernel allows no loop. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool is_stacked_on(const struct nic *upper, const struct nic *lower, const struct nics *nics)
{
	const struct nic *below = nics_find_index(nics, upper->lower);
	const struct nic *master = nics_find_index(nics, lower->master);

	if (upper == lower)
		return true;
	if (below && (upper->kind == NIC_VLAN || upper->kind == NIC_MACVLAN) &&
	    is_stacked_on(below, lower, nics))
		return true;
	return master && master->kind != NIC_VRF && is_stacked_on(upper, master, nics);
}

/* A frame that met the filter twice would count twice, also against the limit on connections. */
static int check_stacking(const struct nic *nic, enum filter_hook hook, const struct links *links,
			  const struct nics *nics, struct error *error)
{
	for (size_t i = 0; i < links->count; i++) {
		const struct nic *other = nics_find_index(nics, links->items[i].nic.index);

		if ((hook == HOOK_TC || links->items[i].hook == HOOK_TC) &&
		    (is_stacked_on(nic, other, nics) || is_stacked_on(other, nic, nics)))
			return error_set(
				error, -EBUSY, "stacked-interface",
				"cannot attach to both %s and %s, which is on top of it: choose one of them",
				(is_stacked_on(nic, other, nics) ? other : nic)->name,
				(is_stacked_on(nic, other, nics) ? nic : other)->name);
	}
	return 0;
}

static int check_tc(const struct nic *nic, struct error *error)
{
	struct tc_chain chain;
	int result;

	if (nic->kind == NIC_LOCAL)
		return error_set(error, -EINVAL, "wrong-interface-type",
				 "%s receives nothing from other hosts: name a storage NIC",
				 nic->name);
	result = tc_read(nic, 0, &chain, error);
	if (result || !chain.filter)
		return result;
	return error_set(error, -EBUSY, "tc-in-use",
			 "cannot attach to %s: it already has the tc program %u; " PINNED_ELSEWHERE,
			 nic->name, chain.filter);
}

static int check_kind(const struct nic *nic, enum filter_hook hook, struct error *error)
{
	if (nic->ignores_xdp)
		return error_set(error, -EOPNOTSUPP, "wrong-interface-type",
				 "%s is %s, where the kernel never runs the filter: attach to %s",
				 nic->name,
				 nic->kind == NIC_VRF ? "a VRF" : "an ipvlan in mode l3s",
				 nic->kind == NIC_VRF ? "its member interfaces, as --tc does"
						      : "the interface below it");
	if (hook == HOOK_TC)
		return check_tc(nic, error);
	if (!nic->is_ethernet)
		return error_set(error, -EINVAL, "wrong-interface-type",
				 "%s is not an Ethernet interface: name a storage NIC%s", nic->name,
				 nic->kind == NIC_LOCAL ? "" : ", or add --tc");
	if (nic->kind == NIC_VLAN && hook == HOOK_NATIVE)
		return error_set(
			error, -EOPNOTSUPP, "wrong-interface-type",
			"%s is a VLAN: attach to its parent interface, where the filter covers all VLANs",
			nic->name);
	return 0;
}

static int plan_nic(struct links *plan, const struct links *existing, const struct nics *nics,
		    const struct nic *nic, enum filter_hook hook, struct error *error)
{
	static const char *const options[FILTER_HOOKS] = { "leave out --generic and --tc",
							   "use --generic", "use --tc" };
	const struct link *link = links_find(existing, nic->index);
	int result;

	if (link && link->hook != hook)
		return error_set(error, -EEXIST, "other-xdp-mode",
				 "%s has the filter in %s mode: %s, or detach it first", nic->name,
				 hook_names[link->hook], options[link->hook]);
	if (link || links_find(plan, nic->index))
		return 0;
	result = check_kind(nic, hook, error);
	if (result)
		return result;
	if (!ini_is_word(nic->name))
		return error_set(
			error, -EINVAL, "bad-interface-name",
			"the name '%s' cannot be saved for the next boot: rename the interface",
			nic->name);
	result = hook == HOOK_TC ? 0 : check_hooks(nic, plan, existing, nics, error);
	if (!result)
		result = check_stacking(nic, hook, existing, nics, error);
	if (!result)
		result = check_stacking(nic, hook, plan, nics, error);
	if (!result)
		links_add(plan, plan_link(nic, nics, hook));
	return result;
}

/* The kernel runs no ingress program on a VRF itself. */
static int plan_vrf(struct links *plan, const struct links *existing, const struct nics *nics,
		    const struct nic *vrf, struct error *error)
{
	size_t members = 0;

	for (size_t i = 0; i < nics->count; i++) {
		const struct nic *nic = &nics->items[i];
		int result;

		if (nic->master != vrf->index || nic->kind == NIC_LOCAL)
			continue;
		members++;
		result = plan_nic(plan, existing, nics, nic, HOOK_TC, error);
		if (result)
			return result;
	}
	return members ? 0
		       : error_set(error, -ENODEV, "no-such-interface",
				   "the VRF %s has no member that receives traffic", vrf->name);
}

int links_plan(struct links *plan, const struct links *existing, const struct nics *nics,
	       const char *name, enum filter_hook hook, struct error *error)
{
	const struct nic *nic = nics_find(nics, name);

	if (!nic)
		return error_set(error, -ENODEV, "no-such-interface",
				 "there is no interface '%.64s': 'ip link' lists them", name);
	if (nic->kind == NIC_VRF && hook == HOOK_TC)
		return plan_vrf(plan, existing, nics, nic, error);
	return plan_nic(plan, existing, nics, nic, hook, error);
}
