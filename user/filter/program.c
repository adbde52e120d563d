// SPDX-License-Identifier: MIT
#include "filter/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "filter.skel.h"
#include "sys/access.h"
#include "util/text.h"

const char *const filter_map_names[FILTER_MAPS] = {
	[MAP_SLOTS] = "slots",		 [MAP_TOTALS] = "totals",	  [MAP_SOURCES] = "sources",
	[MAP_INITIATORS] = "initiators", [MAP_HOSTS] = "hosts",		  [MAP_WATCH] = "watch",
	[MAP_EVENTS] = "events",	 [MAP_HANDSHAKES] = "handshakes", [MAP_FLOWS] = "flows",
	[MAP_BUDGETS] = "budgets",	 [MAP_UNLISTED] = "unlisted",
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

uint64_t program_build(void)
{
	size_t size;
	const unsigned char *bytes = filter_bpf__elf_bytes(&size);
	uint64_t hash = 0;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3ULL;
	return hash;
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

	return result ? result != -ENOENT : !strcmp(name, PROGRAM_NAME);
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

static struct bpf_map *find_map(const struct program *program, enum filter_map map)
{
	return bpf_object__find_map_by_name(program->object->obj, filter_map_names[map]);
}

static bool is_realtime_kernel(void)
{
	struct utsname kernel;

	return uname(&kernel) || strstr(kernel.version, "PREEMPT_RT");
}

static int configure_and_load(const struct program *program, enum buffering buffering,
			      const char *pin_dir)
{
	int result;

	program->object->rodata->multi_buffer = buffering == MULTI_BUFFER;
	program->object->rodata->is_preemptible = is_realtime_kernel();
	if (buffering == SINGLE_BUFFER) {
		result = bpf_program__set_flags(program->object->progs.nvmescope_xdp, 0);
		if (result)
			return result;
	}
	for (enum filter_map map = 0; map < FILTER_MAPS && pin_dir; map++) {
		char path[PATH_MAX] = "";

		text_append(path, sizeof(path), "%s/%s", pin_dir, filter_map_names[map]);
		result = bpf_map__set_pin_path(find_map(program, map), path);
		if (result)
			return result;
	}
	return filter_bpf__load(program->object);
}

int program_load(struct program *program, enum buffering buffering, const char *pin_dir,
		 struct error *error)
{
	int result;

	*program = (struct program){ .object = filter_bpf__open(), .fd = -1 };
	if (!program->object)
		return program_error(-errno, "open the XDP program", error);
	result = configure_and_load(program, buffering, pin_dir);
	if (result)
		return program_error(result, "load the XDP program", error);
	program->fd = bpf_program__fd(program->object->progs.nvmescope_xdp);
	for (enum filter_map map = 0; map < MAPS_OPENED; map++)
		program->maps[map] = bpf_map__fd(find_map(program, map));
	return 0;
}

void program_close(struct program *program)
{
	filter_bpf__destroy(program->object);
	program->object = NULL;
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
	result = program_load(&program, buffering, NULL, error);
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
