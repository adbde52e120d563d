// SPDX-License-Identifier: MIT
#include "trace/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "trace/kernel_features.h"
#include "util/clock.h"

/* The object being loaded. It is global because libbpf passes no context to a section's handler. */
static struct programs *loading;

static struct hook_program *find_by_spare(const struct bpf_program *spare)
{
	for (int i = 0; i < loading->count; i++)
		for (int copy = 1; copy < PROGRAM_COPIES; copy++)
			if (loading->items[i].copies[copy] == spare)
				return &loading->items[i];
	return NULL;
}

/* A spare reuses its main program's BTF id, because each search reads all of the BTF. */
static int prepare_spare(struct bpf_program *spare, struct bpf_prog_load_opts *options, long cookie)
{
	struct hook_program *item = find_by_spare(spare);
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	(void)cookie;
	if (!item || bpf_obj_get_info_by_fd(bpf_program__fd(item->copies[0]), &info, &size))
		return -EINVAL;
	/* This takes CAP_SYS_ADMIN. Without that, the hook is not in a module, and 0 will do. */
	if (item->btf_fd < 0)
		item->btf_fd = bpf_btf_get_fd_by_id(info.attach_btf_obj_id);
	options->attach_btf_obj_fd = item->btf_fd < 0 ? 0 : (uint32_t)item->btf_fd;
	options->attach_btf_id = info.attach_btf_id;
	return 0;
}

static int attach_spare(const struct bpf_program *spare, long cookie, struct bpf_link **link)
{
	(void)cookie;
	*link = bpf_program__attach_trace(spare);
	return *link ? 0 : -errno;
}

bool programs_enable_spares(void)
{
	static bool is_known, has_spares;
	LIBBPF_OPTS(libbpf_prog_handler_opts, handler, .prog_prepare_load_fn = prepare_spare,
		    .prog_attach_fn = attach_spare);

	if (!is_known)
		has_spares = kernel_features()->skips_after_preemption &&
			     libbpf_register_prog_handler(SPARE_SECTION, BPF_PROG_TYPE_TRACING, 0,
							  &handler) > 0;
	is_known = true;
	return has_spares;
}

void programs_add(struct programs *programs, struct bpf_program *program, const char *function)
{
	struct hook_program *item = &programs->items[programs->count++];

	item->point = function ? function : strchr(bpf_program__section_name(program), '/') + 1;
	item->btf_fd = -1;
	item->copies[0] = program;
	for (int copy = 1; copy < PROGRAM_COPIES && programs->spare_group; copy++) {
		char name[64];

		snprintf(name, sizeof(name), "%s_spare%d", bpf_program__name(program), copy);
		item->copies[copy] = bpf_object__find_program_by_name(programs->object, name);
	}
}

void programs_add_unattached(struct programs *programs, struct bpf_program *program)
{
	programs->items[programs->count++] =
		(struct hook_program){ .copies = { program }, .btf_fd = -1 };
}

struct bpf_link *programs_link(const struct programs *programs, const struct bpf_program *program)
{
	for (int i = 0; i < programs->count; i++)
		if (programs->items[i].copies[0] == program)
			return programs->items[i].links[0];
	return NULL;
}

static int choose(struct programs *programs, const struct hook_program *item)
{
	int result =
		item->point ? bpf_program__set_attach_target(item->copies[0], 0, item->point) : 0;

	if (result == -ESRCH)
		programs->failed_point = item->point;
	for (int copy = 0; copy < PROGRAM_COPIES && item->copies[copy]; copy++) {
		bpf_program__set_expected_attach_type(
			item->copies[copy], bpf_program__expected_attach_type(item->copies[0]));
		bpf_program__set_autoload(item->copies[copy], true);
	}
	return result;
}

static int prepare(struct programs *programs)
{
	struct bpf_map *marks = bpf_object__find_map_by_name(programs->object, "marks");
	struct bpf_program *program = bpf_object__next_program(programs->object, NULL);
	int result = 0;

	/* A map that is shared with another object has been sized already. */
	if (programs->spare_group && bpf_map__max_entries(marks) == 1)
		result = bpf_map__set_max_entries(marks, 1U << MARK_SET_BITS);
	for (; program; program = bpf_object__next_program(programs->object, program))
		bpf_program__set_autoload(program, false);
	for (int i = 0; i < programs->count && !result; i++)
		result = choose(programs, &programs->items[i]);
	return result;
}

int programs_load(struct programs *programs, struct bpf_object_skeleton *skeleton)
{
	int result = prepare(programs);

	if (result)
		return result;
	loading = programs;
	result = bpf_object__load_skeleton(skeleton);
	loading = NULL;
	for (int i = 0; i < programs->count; i++)
		if (programs->items[i].btf_fd >= 0)
			close(programs->items[i].btf_fd);
	return result;
}

static int attach_copy(struct hook_program *item, int copy)
{
	if (!item->copies[copy] || !item->point)
		return 0;
	item->links[copy] = bpf_program__attach(item->copies[copy]);
	return item->links[copy] ? 0 : -errno;
}

static void detach_copies(struct programs *programs, int first_copy)
{
	for (int i = programs->count - 1; i >= 0; i--) {
		for (int copy = PROGRAM_COPIES - 1; copy >= first_copy; copy--) {
			bpf_link__destroy(programs->items[i].links[copy]);
			programs->items[i].links[copy] = NULL;
		}
	}
}

static void set_state(struct programs *programs, enum spare_state state)
{
	programs->policy.state = state;
	__atomic_store_n(programs->spare_state, state, __ATOMIC_SEQ_CST);
}

static void detach_spares(struct programs *programs)
{
	set_state(programs, SPARES_LEAVING);
	detach_copies(programs, 1);
}

/*
 * The main programs start marking events before any spare is attached. If the kernel has no room
 * for a spare, the trace continues without spares, and missed events count as lost.
 */
static void attach_spares(struct programs *programs)
{
	int result = 0;

	set_state(programs, SPARES_ON);
	for (int i = 0; i < programs->count; i++)
		for (int copy = 1; copy < PROGRAM_COPIES && !result; copy++)
			result = attach_copy(&programs->items[i], copy);
	if (!result)
		return;
	detach_spares(programs);
	programs->policy.is_refused = true;
}

int programs_attach(struct programs *programs)
{
	for (int i = 0; i < programs->count; i++) {
		int result = attach_copy(&programs->items[i], 0);

		if (result) {
			programs->failed_point = programs->items[i].point;
			return result;
		}
	}
	if (programs->spare_group)
		attach_spares(programs);
	return 0;
}

void programs_detach(struct programs *programs)
{
	if (programs->policy.state == SPARES_ON)
		detach_spares(programs);
	detach_copies(programs, 0);
}

static struct hook_runs runs_of_copy(const struct programs *programs, int copy)
{
	struct hook_runs runs = { 0 };

	for (int i = 0; i < programs->count; i++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (!programs->items[i].copies[copy] ||
		    bpf_obj_get_info_by_fd(bpf_program__fd(programs->items[i].copies[copy]), &info,
					   &size))
			continue;
		runs.missed += info.recursion_misses;
		runs.timed += info.run_cnt;
		runs.ns += info.run_time_ns;
	}
	return runs;
}

struct hook_runs programs_runs(const struct programs *programs)
{
	struct hook_runs sum = runs_of_copy(programs, 0);

	for (int copy = 1; copy < PROGRAM_COPIES; copy++) {
		struct hook_runs spare = runs_of_copy(programs, copy);

		sum.timed += spare.timed;
		sum.ns += spare.ns;
	}
	return sum;
}

/* Returns 0 if the counts cannot be read, which keeps the spares attached. */
static uint64_t marked_events(const struct programs *programs)
{
	int map = bpf_object__find_map_fd_by_name(programs->object, "marked_events");
	int cpus = libbpf_num_possible_cpus();
	g_autofree uint64_t *counts = NULL;
	uint64_t sum = 0;

	if (cpus <= 0)
		return 0;
	counts = g_new0(uint64_t, (size_t)cpus);
	if (bpf_map_lookup_elem(map, &programs->spare_group, counts))
		return 0;
	for (int cpu = 0; cpu < cpus; cpu++)
		sum += counts[cpu];
	return sum;
}

void programs_update_spares(struct programs *programs)
{
	enum spare_state state;

	if (!programs->spare_group)
		return;
	state = spare_policy_next(&programs->policy, runs_of_copy(programs, 0).missed,
				  marked_events(programs), clock_ns(CLOCK_MONOTONIC));
	if (state == programs->policy.state)
		return;
	if (state == SPARES_ON)
		attach_spares(programs);
	else if (state == SPARES_LEAVING)
		detach_spares(programs);
	else
		set_state(programs, SPARES_OFF);
}
