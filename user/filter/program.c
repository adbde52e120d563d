// SPDX-License-Identifier: MIT
#include "filter/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "filter.skel.h"
#include "filter_tc.skel.h"
#include "sys/access.h"
#include "util/file.h"
#include "util/text.h"

const char *const filter_map_names[FILTER_MAPS] = {
	[MAP_SLOTS] = "slots",
	[MAP_TOTALS] = "totals",
	[MAP_SOURCES] = "sources",
	[MAP_INITIATORS] = "initiators",
	[MAP_HOSTS] = "hosts",
	[MAP_WATCH] = "watch",
	[MAP_EVENTS] = "events",
	[MAP_HANDSHAKES] = "handshakes",
	[MAP_FLOWS] = "flows",
	[MAP_BUDGETS] = "budgets",
	[MAP_UNLISTED] = "unlisted",
	[MAP_PEERS] = "peers",
	[MAP_CPU_SOURCES] = "cpu_sources",
	[MAP_SOURCE_MOVES] = "source_moves",
};

int program_check_privilege(struct error *error)
{
	access_route_bpf_log();
	return access_require(CAP_SYS_ADMIN, CAP_NET_ADMIN, "use the filter", error);
}

enum buffering program_buffering(void)
{
	int found = libbpf_probe_bpf_helper(BPF_PROG_TYPE_XDP, BPF_FUNC_xdp_load_bytes, NULL);

	return found == 0 ? SINGLE_BUFFER : MULTI_BUFFER;
}

uint64_t program_build(enum program_kind kind)
{
	size_t size;
	const unsigned char *bytes =
		kind == PROGRAM_TC ? filter_tc_bpf__elf_bytes(&size) : filter_bpf__elf_bytes(&size);
	uint64_t hash = 0;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3ULL;
	return hash;
}

bool program_uses_map(int program, int map)
{
	__u32 ids[2 * FILTER_MAPS] = { 0 };
	struct bpf_prog_info info = { .nr_map_ids = G_N_ELEMENTS(ids), .map_ids = (uintptr_t)ids };
	struct bpf_map_info wanted = { 0 };

	if (bpf_obj_get_info_by_fd(map, &wanted, &(__u32){ sizeof(wanted) }) ||
	    bpf_obj_get_info_by_fd(program, &info, &(__u32){ sizeof(info) }))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
		if (ids[i] == wanted.id)
			return true;
	return false;
}

int program_read_name(uint32_t id, char name[PROGRAM_NAME_SIZE])
{
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);
	int fd = bpf_prog_get_fd_by_id(id), result;

	result = fd < 0 ? fd : bpf_obj_get_info_by_fd(fd, &info, &size);
	if (fd >= 0)
		close(fd);
	text_copy(name, PROGRAM_NAME_SIZE, info.name);
	return result;
}

bool program_may_be_filter(uint32_t id)
{
	char name[PROGRAM_NAME_SIZE];
	int result = program_read_name(id, name);

	return result ? result != -ENOENT
		      : !strcmp(name, PROGRAM_NAME) || !strcmp(name, TC_PROGRAM_NAME);
}

bool program_may_be_loaded(void)
{
	uint32_t id = 0;
	int result;

	while (!(result = bpf_prog_get_next_id(id, &id)))
		if (program_may_be_filter(id))
			return true;
	return result != -ENOENT;
}

int program_error(int code, const char *what, struct error *error)
{
	const char *remedy = "--verbose shows the kernel's log";

	if (code == -EPERM)
		remedy =
			"run it outside the container, or lift the seccomp or security policy that forbids BPF";
	else if (code == -ENOMEM)
		remedy = "raise the memory limit";
	return error_set(error, code, "bpf-failed", "cannot %s: %s; %s", what, strerror(-code),
			 remedy);
}

static bool is_realtime_kernel(void)
{
	struct utsname kernel;

	return uname(&kernel) || strstr(kernel.version, "PREEMPT_RT");
}

static int load(struct program *program, struct bpf_object_skeleton *skeleton, const char *pin_dir)
{
	const struct bpf_object *object = *skeleton->obj;
	struct bpf_map *maps[FILTER_MAPS];
	int result;

	for (enum filter_map map = 0; map < FILTER_MAPS; map++) {
		maps[map] = bpf_object__find_map_by_name(object, filter_map_names[map]);
		result = pin_dir ? bpf_map__set_pin_path(
					   maps[map],
					   path_of("%s/%s", pin_dir, filter_map_names[map]).text)
				 : 0;
		if (result)
			return result;
	}
	result = bpf_object__load_skeleton(skeleton);
	if (result)
		return result;
	program->fd = bpf_program__fd(bpf_object__next_program(object, NULL));
	for (enum filter_map map = 0; map < MAPS_OPENED; map++)
		program->maps[map] = bpf_map__fd(maps[map]);
	return 0;
}

int program_load_xdp(struct program *program, enum buffering buffering, const char *pin_dir,
		     struct error *error)
{
	int result;

	*program = (struct program){ .object = filter_bpf__open(), .fd = -1 };
	if (!program->object)
		return program_error(-errno, "open the XDP program", error);
	program->object->rodata->multi_buffer = buffering == MULTI_BUFFER;
	program->object->rodata->is_preemptible = is_realtime_kernel();
	if (buffering == SINGLE_BUFFER)
		bpf_program__set_flags(program->object->progs.nvmescope_xdp, 0);
	result = load(program, program->object->skeleton, pin_dir);
	return result ? program_error(result, "load the XDP program", error) : 0;
}

int program_load(struct program *program, enum program_kind kind, const char *pin_dir,
		 struct error *error)
{
	int result;

	if (kind == PROGRAM_XDP)
		return program_load_xdp(program, program_buffering(), pin_dir, error);
	*program = (struct program){ .tc_object = filter_tc_bpf__open(), .fd = -1 };
	if (!program->tc_object)
		return program_error(-errno, "open the tc program", error);
	program->tc_object->rodata->is_preemptible = is_realtime_kernel();
	result = load(program, program->tc_object->skeleton, pin_dir);
	return result ? program_error(result, "load the tc program", error) : 0;
}

void program_close(struct program *program)
{
	g_clear_pointer(&program->object, filter_bpf__destroy);
	g_clear_pointer(&program->tc_object, filter_tc_bpf__destroy);
}

static int try_loading(enum buffering buffering, struct error *error)
{
	struct program program;
	int result = program_check_privilege(error);

	if (result)
		return result;
	if (buffering < program_buffering())
		return error_set(error, -EOPNOTSUPP, "kernel-feature-missing",
				 "the kernel lacks xdp.frags, which needs Linux 5.18");
	result = program_load_xdp(&program, buffering, NULL, error);
	program_close(&program);
	return result;
}

void program_probe_xdp(struct xdp_support support[BUFFERINGS])
{
	static const char *const details[BUFFERINGS] = {
		"any MTU, if the driver has multi-buffer XDP",
		"an MTU up to about 3000, with any driver that has XDP",
	};

	for (enum buffering buffering = 0; buffering < BUFFERINGS; buffering++) {
		struct error *detail = &support[buffering].detail;

		support[buffering].available = !try_loading(buffering, detail);
		if (support[buffering].available)
			text_copy(detail->text, sizeof(detail->text), details[buffering]);
	}
}
