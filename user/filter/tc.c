// SPDX-License-Identifier: MIT
#include "filter/tc.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/pkt_cls.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <unistd.h>

#include "filter/program.h"
#include "sys/netlink.h"
#include "util/array_size.h"
#include "util/auto_close.h"

#define TCX_INGRESS ((enum bpf_attach_type)46)
#define TCX_BEFORE (1U << 3)
#define TCX_MAX_PROGRAMS 64

#define CALLER_NAME "nvmescope_call"
/* Among filters of one priority, the newest runs first. */
#define CLASSIC_PRIORITY 1
#define CLASSIC_HANDLE 0x4e56

struct search {
	uint32_t wanted;
	struct tc_chain *chain;
};

uint32_t tc_classic_program(int array)
{
	uint32_t id = 0;

	bpf_map_lookup_elem(array, &(uint32_t){ 0 }, &id);
	return id;
}

/* The id of the filter that this program is or calls, or 0. */
static uint32_t filter_in(uint32_t id)
{
	uint32_t array_id = 0;
	struct bpf_prog_info info = { .nr_map_ids = 1, .map_ids = (uintptr_t)&array_id };
	auto_close int program = bpf_prog_get_fd_by_id(id);
	auto_close int array = -1;

	if (program < 0 || bpf_obj_get_info_by_fd(program, &info, &(__u32){ sizeof(info) }))
		return 0;
	if (!strcmp(info.name, TC_PROGRAM_NAME))
		return id;
	if (!strcmp(info.name, CALLER_NAME))
		array = bpf_map_get_fd_by_id(array_id);
	return array < 0 ? 0 : tc_classic_program(array);
}

static void take_program(const struct search *search, uint32_t id)
{
	struct tc_chain *chain = search->chain;
	const uint32_t filter = id && !chain->filter ? filter_in(id) : 0;

	if (filter && (!search->wanted || filter == search->wanted))
		chain->filter = filter;
	chain->before += !chain->filter;
}

static int take_classic(struct nlmsghdr *reply, void *search)
{
	const struct tcmsg *filter = nlmsg_data(reply);
	struct nlattr *attributes[TCA_MAX + 1], *options, *id = NULL;

	if (nlmsg_parse(reply, sizeof(*filter), attributes, TCA_MAX, NULL))
		return -EBADMSG;
	/* A message without a handle only begins a priority. */
	if (!filter->tcm_handle || (attributes[TCA_CHAIN] && nla_get_u32(attributes[TCA_CHAIN])))
		return 0;
	options = attributes[TCA_OPTIONS];
	if (options && attributes[TCA_KIND] && !nla_strcmp(attributes[TCA_KIND], "bpf"))
		id = nla_find(nla_data(options), nla_len(options), TCA_BPF_ID);
	take_program(search, id ? nla_get_u32(id) : 0);
	return 0;
}

/* Returns how many there are. A kernel without tcx gives -EINVAL. */
static int list_tcx(const struct nic *nic, uint32_t ids[TCX_MAX_PROGRAMS])
{
	uint32_t count = TCX_MAX_PROGRAMS;
	const int result = bpf_prog_query((int)nic->index, TCX_INGRESS, 0, NULL, ids, &count);

	/* Linux 6.6 gives -ENOENT for an interface that has none. */
	return result == -ENOENT ? 0 : result ? result : (int)count;
}

int tc_read(const struct nic *nic, uint32_t wanted, struct tc_chain *chain, struct error *error)
{
	struct tcmsg body = { .tcm_ifindex = (int)nic->index,
			      .tcm_parent = TC_H_MAKE(TC_H_CLSACT, TC_H_MIN_INGRESS) };
	struct search search = { wanted, chain };
	uint32_t ids[TCX_MAX_PROGRAMS];
	const int count = list_tcx(nic, ids);
	int result;

	*chain = (struct tc_chain){ 0 };
	for (int i = 0; i < count; i++)
		take_program(&search, ids[i]);
	result = netlink_ask(&(struct netlink_request){
		NETLINK_ROUTE, RTM_GETTFILTER, .is_dump = true, .body = &body, .size = sizeof(body),
		.take = take_classic, .context = &search });
	if (!result && !chain->filter && count < 0 && count != -EINVAL && count != -ENODEV)
		result = count;
	if (result)
		return error_set(error, result, "cannot-read-network",
				 "cannot list the tc programs of %s: %s%s", nic->name,
				 strerror(-result),
				 result == -EPERM ? "; that needs CAP_NET_ADMIN" : "");
	return 0;
}

static int refuse(const struct nic *nic, int code, struct error *error)
{
	const char *remedy = "see 'tc qdisc show'";

	if (code == -EINVAL || code == -EEXIST)
		remedy =
			"the filter must run first, so give any other ingress filter of priority 1 a higher number";
	else if (code == -ENOENT)
		remedy = "the kernel needs the modules sch_ingress and cls_bpf";
	return error_set(error, code, "cannot-attach", "cannot attach to %s at tc ingress: %s; %s",
			 nic->name, strerror(-code), remedy);
}

static int load_caller(int array)
{
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, 0, array },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, 0 },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_tail_call },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, TC_ACT_UNSPEC },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};

	return bpf_prog_load(BPF_PROG_TYPE_SCHED_CLS, CALLER_NAME, "Dual MIT/GPL", code,
			     ARRAY_SIZE(code), NULL);
}

static int remove_caller(const struct nic *nic)
{
	LIBBPF_OPTS(bpf_tc_hook, hook, .ifindex = (int)nic->index, .attach_point = BPF_TC_INGRESS);
	LIBBPF_OPTS(bpf_tc_opts, place, .handle = CLASSIC_HANDLE, .priority = CLASSIC_PRIORITY);

	return bpf_tc_detach(&hook, &place);
}

int tc_classic_put_first(const struct nic *nic, int array, struct error *error)
{
	auto_close int caller = load_caller(array);
	LIBBPF_OPTS(bpf_tc_hook, hook, .ifindex = (int)nic->index, .attach_point = BPF_TC_INGRESS);
	LIBBPF_OPTS(bpf_tc_opts, place, .prog_fd = caller, .handle = CLASSIC_HANDLE,
		    .priority = CLASSIC_PRIORITY);
	int result;

	if (caller < 0)
		return program_error(caller, "load the tc program", error);
	result = bpf_tc_hook_create(&hook);
	if (result && result != -EEXIST)
		return refuse(nic, result, error);
	remove_caller(nic);
	result = bpf_tc_attach(&hook, &place);
	return result ? refuse(nic, result, error) : 0;
}

bool tc_classic_is_called(int array)
{
	uint32_t id = 0;
	int result;

	while (!(result = bpf_prog_get_next_id(id, &id))) {
		auto_close int program = bpf_prog_get_fd_by_id(id);

		if (program >= 0 && program_uses_map(program, array))
			return true;
	}
	return result != -ENOENT;
}

int tc_classic_set_program(int array, int program)
{
	return bpf_map_update_elem(array, &(uint32_t){ 0 }, &program, BPF_ANY);
}

int tc_attach_classic(const struct nic *nic, int program, struct error *error)
{
	const int array = bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, CALLER_NAME, sizeof(uint32_t),
					 sizeof(uint32_t), 1, NULL);
	int result = array < 0 ? array : tc_classic_set_program(array, program);

	result = result ? program_error(result, "create a BPF map", error)
			: tc_classic_put_first(nic, array, error);
	if (result && array >= 0)
		close(array);
	return result ? result : array;
}

int tc_attach(const struct nic *nic, int program, struct error *error)
{
	LIBBPF_OPTS(bpf_link_create_opts, first, .flags = TCX_BEFORE);
	uint32_t ids[TCX_MAX_PROGRAMS];
	int link;

	if (list_tcx(nic, ids) == -EINVAL)
		return tc_attach_classic(nic, program, error);
	link = bpf_link_create(program, (int)nic->index, TCX_INGRESS, &first);
	if (link < 0)
		error_set(error, link, "cannot-attach", "cannot attach to %s at tc ingress: %s",
			  nic->name, strerror(-link));
	return link;
}

/* The qdisc stays: other filters may have come to use it. */
int tc_classic_detach(const struct nic *nic, int array)
{
	const int result = bpf_map_delete_elem(array, &(uint32_t){ 0 });

	remove_caller(nic);
	return result;
}
