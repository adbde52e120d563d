// SPDX-License-Identifier: MIT
#include "filter/links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>
#include <linux/if_link.h>
#include <string.h>
#include <unistd.h>

#include "filter/drivers.h"
#include "filter/program.h"
#include "filter/refusal.h"
#include "sys/sysfs.h"
#include "util/ini.h"

static void add(struct links *links, struct link link)
{
	links->items = g_renew(struct link, links->items, links->count + 1);
	links->items[links->count++] = link;
}

static int read_link(int fd, struct bpf_link_info *info)
{
	__u32 size = sizeof(*info);
	int result;

	memset(info, 0, sizeof(*info));
	result = bpf_obj_get_info_by_fd(fd, info, &size);
	return !result && info->type != BPF_LINK_TYPE_XDP ? -EINVAL : result;
}

static int open_link(struct links *links, const struct pins *pins, const struct nics *nics,
		     const char *name, struct error *error)
{
	struct bpf_link_info info;
	const struct nic *nic;
	int fd = pins_get(pins, name), result;

	if (fd < 0)
		return pins_error(pins, fd, name, error);
	result = read_link(fd, &info);
	nic = nics_find_index(nics, info.xdp.ifindex);
	if (result) {
		pins_error(pins, result, name, error);
	} else if (nic &&
		   (nic->native_program == info.prog_id || nic->generic_program == info.prog_id)) {
		add(links, (struct link){ *nic, nic->native_program != info.prog_id, .fd = fd });
		return 0;
	} else if (info.xdp.ifindex) { /* 0: the interface is gone */
		result = error_set(
			error, -EXDEV, "other-network-namespace",
			"the filter in %s is attached in another network namespace: run this command in that namespace (in a container, use the node's network), or name another directory with --pin-dir",
			pins->path);
	}
	close(fd);
	return result;
}

int links_open(struct links *links, const struct pins *pins, const struct nics *nics,
	       struct error *error)
{
	struct strings names = { 0 };
	int result = pins_are_ours(pins) ? sysfs_list(pins->dir, ".", &names) : 0;

	*links = (struct links){ 0 };
	if (result)
		return pins_error(pins, result, "", error);
	for (size_t i = 0; i < names.count && !result; i++)
		if (g_str_has_prefix(names.items[i], PIN_LINK))
			result = open_link(links, pins, nics, names.items[i], error);
	strings_free(&names);
	return result;
}

void links_close(struct links *links)
{
	for (size_t i = 0; i < links->count; i++)
		if (links->items[i].fd >= 0)
			close(links->items[i].fd);
	g_free(links->items);
	*links = (struct links){ 0 };
}

const struct link *links_find(const struct links *links, uint32_t index)
{
	for (size_t i = 0; i < links->count; i++)
		if (links->items[i].nic.index == index)
			return &links->items[i];
	return NULL;
}

static int refuse_occupied(const struct nic *nic, const struct nic *holder, struct error *error)
{
	char name[PROGRAM_NAME_SIZE];

	program_read_name(nic_program(holder), name);
	return error_set(
		error, -EBUSY, "xdp-in-use",
		"cannot attach to %s: %s already has the XDP program '%s' (id %u); %s", nic->name,
		holder->name, name, nic_program(holder),
		strcmp(name, PROGRAM_NAME) != 0
			? "remove it with the tool that attached it"
			: "that is an nvmescope filter that is pinned elsewhere: name its directory with --pin-dir, or in a container mount the node's /sys/fs/bpf");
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

static struct link plan_link(const struct nic *nic, const struct nics *nics, bool is_generic)
{
	struct link link = { *nic, is_generic, .fd = -1 };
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

int links_plan(struct links *plan, const struct links *existing, const struct nics *nics,
	       const char *name, bool is_generic, struct error *error)
{
	const struct nic *nic = nics_find(nics, name);
	const struct link *link = nic ? links_find(existing, nic->index) : NULL;
	int result;

	if (!nic)
		return error_set(error, -ENODEV, "no-such-interface",
				 "there is no interface '%.64s': 'ip link' lists them", name);
	if (link && link->is_generic != is_generic)
		return error_set(error, -EEXIST, "other-xdp-mode",
				 "%s has the filter in %s mode: %s, or detach it first", nic->name,
				 link->is_generic ? "generic" : "native",
				 link->is_generic ? "add --generic" : "leave out --generic");
	if (link || links_find(plan, nic->index))
		return 0;
	if (!nic->is_ethernet)
		return error_set(error, -EINVAL, "wrong-interface-type",
				 "%s is not an Ethernet interface: name a storage NIC", nic->name);
	if (nic->ignores_xdp)
		return error_set(
			error, -EOPNOTSUPP, "wrong-interface-type",
			"%s is %s, where the kernel never runs an XDP program: attach to %s",
			nic->name, nic->kind == NIC_VRF ? "a VRF" : "an ipvlan in mode l3s",
			nic->kind == NIC_VRF ? "its member interfaces" : "the interface below it");
	if (nic->kind == NIC_VLAN && !is_generic)
		return error_set(
			error, -EOPNOTSUPP, "wrong-interface-type",
			"%s is a VLAN: attach to its parent interface, where the filter covers all VLANs",
			nic->name);
	if (!ini_is_word(nic->name))
		return error_set(
			error, -EINVAL, "bad-interface-name",
			"the name '%s' cannot be saved for the next boot: rename the interface",
			nic->name);
	result = check_hooks(nic, plan, existing, nics, error);
	if (result)
		return result;
	add(plan, plan_link(nic, nics, is_generic));
	return 0;
}

/*
 * Retrying over netlink gets the kernel's message, but must not stop a NIC a second time. So there
 * is no retry if the driver ran out of memory or queues, or if a bond's members have different
 * drivers: the first member may have been reset before a later member refused.
 */
static int explain_refusal(const struct link *link, int program, int log, struct error *error)
{
	const struct error logged = refusal_from_log(log, &link->nic);
	struct error reason = { 0 };

	if (link->fd != -ENOMEM && !link->has_mixed_drivers)
		reason = refusal_from_netlink(&link->nic, program);
	WRITE(reason.text, "%s%s", reason.text[0] && logged.text[0] ? "; " : "", logged.text);
	return driver_explain_refusal(&link->nic, link->driver, link->fd, reason.text, error);
}

static int create(struct link *link, int program, struct error *error)
{
	LIBBPF_OPTS(bpf_link_create_opts, options,
		    .flags = link->is_generic ? XDP_FLAGS_SKB_MODE : XDP_FLAGS_DRV_MODE);
	int log = refusal_open_log();

	link->fd = bpf_link_create(program, (int)link->nic.index, BPF_XDP, &options);
	if (link->fd < 0 && (link->is_generic || link->fd == -EBUSY || link->fd == -EEXIST))
		error_set(error, link->fd, "cannot-attach",
			  "cannot attach to %s: %s; see 'ip link show %s'", link->nic.name,
			  strerror(-link->fd), link->nic.name);
	else if (link->fd < 0)
		explain_refusal(link, program, log, error);
	if (log >= 0)
		close(log);
	return link->fd < 0 ? link->fd : 0;
}

static int create_and_pin(struct links *plan, const struct pins *pins, int program,
			  struct error *error)
{
	int result;

	for (size_t i = 0; i < plan->count; i++) {
		result = create(&plan->items[i], program, error);
		if (result)
			return result;
	}
	for (size_t i = 0; i < plan->count; i++) {
		struct pin_name name = pin_name(PIN_LINK, plan->items[i].nic.index);

		pins_remove(pins, name.text); /* of a vanished interface with this index */
		result = pins_put(pins, name.text, plan->items[i].fd, error);
		if (result)
			return result;
	}
	return 0;
}

int links_attach(struct links *plan, const struct pins *pins, int program, struct error *error)
{
	int result = create_and_pin(plan, pins, program, error);
	struct error ignored;

	if (!result)
		return 0;
	for (size_t i = 0; i < plan->count; i++)
		if (plan->items[i].fd >= 0)
			link_detach(&plan->items[i], pins, &ignored);
	return result;
}

void links_attach_each(struct links *plan, const struct pins *pins, int program,
		       struct strings *refusals)
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->count; i++) {
		struct link *link = &plan->items[i];
		struct error why;

		if (!links_attach(&(struct links){ link, 1 }, pins, program, &why)) {
			plan->items[kept++] = *link;
			continue;
		}
		if (link->fd >= 0)
			close(link->fd);
		strings_add(refusals, why.text);
	}
	plan->count = kept;
}

static uint32_t program_id(const struct link *link)
{
	return link->is_generic ? link->nic.generic_program : link->nic.native_program;
}

int link_get_program(const struct link *link, struct error *error)
{
	int fd = bpf_prog_get_fd_by_id(program_id(link));

	return fd < 0 ? program_error(fd, "open the running program", error) : fd;
}

static bool has_program(const struct link *link, int program)
{
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);

	return !bpf_obj_get_info_by_fd(program, &info, &size) && info.id == program_id(link);
}

bool links_all_have(const struct links *links, int program)
{
	for (size_t i = 0; i < links->count; i++)
		if (!has_program(&links->items[i], program))
			return false;
	return true;
}

int links_upgrade(const struct links *links, int program, struct error *error)
{
	for (size_t i = 0; i < links->count; i++) {
		int result;

		if (has_program(&links->items[i], program))
			continue;
		result = bpf_link_update(links->items[i].fd, program, NULL);
		if (result)
			return program_error(result, "replace the program", error);
	}
	return 0;
}

/* Unpinning alone would leave it attached for as long as anything else holds the link. */
int link_detach(const struct link *link, const struct pins *pins, struct error *error)
{
	int result = bpf_link_detach(link->fd);

	if (result)
		return error_set(error, result, "cannot-detach", "cannot detach from %s: %s",
				 link->nic.name, strerror(-result));
	pins_remove(pins, pin_name(PIN_LINK, link->nic.index).text);
	return 0;
}
