// SPDX-License-Identifier: MIT
#include "filter/links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>
#include <linux/if_link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "filter/drivers.h"
#include "filter/refusal.h"
#include "filter/tc.h"
#include "sys/sysfs.h"
#include "util/auto_close.h"

void links_add(struct links *links, struct link link)
{
	links->items = g_renew(struct link, links->items, links->count + 1);
	links->items[links->count++] = link;
}

/* The details of a map begin as those of a link do, with its type. */
static int read_pin(int fd, struct bpf_link_info *info)
{
	int result;

	memset(info, 0, sizeof(*info));
	result = bpf_obj_get_info_by_fd(fd, info, &(__u32){ sizeof(*info) });
	if (result || info->type == BPF_LINK_TYPE_XDP || info->type == LINK_TYPE_TCX)
		return result;
	return info->type == BPF_MAP_TYPE_PROG_ARRAY ? 0 : -EINVAL;
}

/* Sets `link->hook`. -ENOENT if the link's program is not on its interface. */
static int find_hook(struct link *link, bool is_xdp, struct error *error)
{
	const struct nic *nic = &link->nic;
	struct tc_chain chain;
	int result;

	if (is_xdp) {
		link->hook = nic->native_program == link->program_id ? HOOK_NATIVE : HOOK_GENERIC;
		return link->hook == HOOK_NATIVE || nic->generic_program == link->program_id
			       ? 0
			       : -ENOENT;
	}
	link->hook = HOOK_TC;
	result = tc_read(nic, link->program_id, &chain, error);
	link->programs_before = chain.before;
	return result || (link->program_id && chain.filter) ? result : -ENOENT;
}

static int open_link(struct links *links, const struct pins *pins, const struct nics *nics,
		     const char *name, struct error *error)
{
	auto_close int fd = pins_get(pins, name);
	struct bpf_link_info info;
	struct link link = { .fd = fd };
	const struct nic *nic;
	uint32_t index;
	int result = fd < 0 ? fd : read_pin(fd, &info);

	if (result)
		return pins_error(pins, result, name, error);
	link.is_classic_tc = info.type == BPF_MAP_TYPE_PROG_ARRAY;
	link.program_id = link.is_classic_tc ? tc_classic_program(fd) : info.prog_id;
	/* A tcx link has its interface in the same place. It is 0 once that is gone. */
	index = link.is_classic_tc ? (uint32_t)strtoul(name + strlen(PIN_LINK), NULL, 10)
				   : info.xdp.ifindex;
	nic = nics_find_index(nics, index);
	if (nic)
		link.nic = *nic;
	result = nic ? find_hook(&link, info.type == BPF_LINK_TYPE_XDP, error) : -ENOENT;
	if (!result) {
		links_add(links, link);
		fd = -1;
	}
	if (result != -ENOENT)
		return result;
	if (link.is_classic_tc ? !tc_classic_is_called(fd) : !index)
		return 0;
	return error_set(
		error, -EXDEV, "other-network-namespace",
		"the filter in %s is attached in another network namespace: run this command in that namespace (in a container, use the node's network), or name another directory with --pin-dir",
		pins->path);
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

enum program_kind link_program_kind(const struct link *link)
{
	return link->hook == HOOK_TC ? PROGRAM_TC : PROGRAM_XDP;
}

const struct link *links_find_kind(const struct links *links, enum program_kind kind)
{
	for (size_t i = 0; i < links->count; i++)
		if (link_program_kind(&links->items[i]) == kind)
			return &links->items[i];
	return NULL;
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

static int create_xdp(struct link *link, int program, struct error *error)
{
	LIBBPF_OPTS(bpf_link_create_opts, options,
		    .flags = link->hook == HOOK_GENERIC ? XDP_FLAGS_SKB_MODE : XDP_FLAGS_DRV_MODE);
	int log = refusal_open_log();

	link->fd = bpf_link_create(program, (int)link->nic.index, BPF_XDP, &options);
	if (link->fd < 0 &&
	    (link->hook == HOOK_GENERIC || link->fd == -EBUSY || link->fd == -EEXIST))
		error_set(error, link->fd, "cannot-attach",
			  "cannot attach to %s: %s; see 'ip link show %s', or use --tc",
			  link->nic.name, strerror(-link->fd), link->nic.name);
	else if (link->fd < 0)
		explain_refusal(link, program, log, error);
	if (log >= 0)
		close(log);
	return link->fd < 0 ? link->fd : 0;
}

static int create_tc(struct link *link, int program, struct error *error)
{
	struct bpf_link_info info;

	link->fd = tc_attach(&link->nic, program, error);
	if (link->fd < 0)
		return link->fd;
	link->is_classic_tc = !read_pin(link->fd, &info) && info.type == BPF_MAP_TYPE_PROG_ARRAY;
	return 0;
}

static int pin(const struct link *link, const struct pins *pins, struct error *error)
{
	const struct pin_name name = pin_name(PIN_LINK, link->nic.index);

	pins_remove(pins, name.text); /* of a vanished interface with this index */
	return pins_put(pins, name.text, link->fd, error);
}

static int create_and_pin(struct links *plan, const struct pins *pins,
			  const int programs[PROGRAM_KINDS], struct error *error)
{
	int result;

	for (size_t i = 0; i < plan->count; i++) {
		struct link *link = &plan->items[i];

		result = link->hook == HOOK_TC ? create_tc(link, programs[PROGRAM_TC], error)
					       : create_xdp(link, programs[PROGRAM_XDP], error);
		if (result)
			return result;
	}
	for (size_t i = 0; i < plan->count; i++) {
		result = pin(&plan->items[i], pins, error);
		if (result)
			return result;
	}
	return 0;
}

int links_attach(struct links *plan, const struct pins *pins, const int programs[PROGRAM_KINDS],
		 struct error *error)
{
	int result = create_and_pin(plan, pins, programs, error);
	struct error ignored;

	if (!result)
		return 0;
	for (size_t i = 0; i < plan->count; i++)
		if (plan->items[i].fd >= 0)
			link_detach(&plan->items[i], pins, &ignored);
	return result;
}

void links_attach_each(struct links *plan, const struct pins *pins,
		       const int programs[PROGRAM_KINDS], struct strings *refusals)
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->count; i++) {
		struct link *link = &plan->items[i];
		struct error why;

		if (!links_attach(&(struct links){ link, 1 }, pins, programs, &why)) {
			plan->items[kept++] = *link;
			continue;
		}
		if (link->fd >= 0)
			close(link->fd);
		strings_add(refusals, why.text);
	}
	plan->count = kept;
}

int link_get_program(const struct link *link, struct error *error)
{
	int fd = bpf_prog_get_fd_by_id(link->program_id);

	return fd < 0 ? program_error(fd, "open the running program", error) : fd;
}

/* 0 if it is none. */
static uint32_t id_of(int program)
{
	struct bpf_prog_info info = { 0 };

	bpf_obj_get_info_by_fd(program, &info, &(__u32){ sizeof(info) });
	return info.id;
}

bool links_all_have(const struct links *links, const int programs[PROGRAM_KINDS])
{
	for (size_t i = 0; i < links->count; i++)
		if (links->items[i].program_id !=
		    id_of(programs[link_program_kind(&links->items[i])]))
			return false;
	return true;
}

int links_upgrade(struct links *links, const int programs[PROGRAM_KINDS], struct error *error)
{
	for (size_t i = 0; i < links->count; i++) {
		struct link *link = &links->items[i];
		const int program = programs[link_program_kind(link)];
		int result;

		if (link->program_id == id_of(program))
			continue;
		result = link->is_classic_tc ? tc_classic_set_program(link->fd, program)
					     : bpf_link_update(link->fd, program, NULL);
		if (result)
			return program_error(result, "replace the program", error);
		link->program_id = id_of(program);
	}
	return 0;
}

bool links_are_first(const struct links *links)
{
	for (size_t i = 0; i < links->count; i++)
		if (links->items[i].programs_before)
			return false;
	return true;
}

/* tcx takes a program only once, so the link must go before its successor comes. */
static int put_first(struct link *link, const struct pins *pins, struct error *error)
{
	auto_close int program = link_get_program(link, error);
	int result;

	if (program < 0)
		return program;
	if (link->is_classic_tc)
		return tc_classic_put_first(&link->nic, link->fd, error);
	result = link_detach(link, pins, error);
	if (result)
		return result;
	close(link->fd);
	result = create_tc(link, program, error);
	if (!result)
		result = pin(link, pins, error);
	if (result)
		error_set(error, result, error->id,
			  "%s; %s now has NO filter: run 'nvmescope filter restore'", error->text,
			  link->nic.name);
	return result;
}

int links_put_first(struct links *links, const struct pins *pins, struct error *error)
{
	for (size_t i = 0; i < links->count; i++) {
		const int result = links->items[i].programs_before
					   ? put_first(&links->items[i], pins, error)
					   : 0;

		if (result)
			return result;
		links->items[i].programs_before = 0;
	}
	return 0;
}

/* Unpinning alone would leave it attached for as long as anything else holds the link. */
int link_detach(const struct link *link, const struct pins *pins, struct error *error)
{
	int result = link->is_classic_tc ? tc_classic_detach(&link->nic, link->fd)
					 : bpf_link_detach(link->fd);

	if (result)
		return error_set(error, result, "cannot-detach", "cannot detach from %s: %s",
				 link->nic.name, strerror(-result));
	pins_remove(pins, pin_name(PIN_LINK, link->nic.index).text);
	return 0;
}
