// SPDX-License-Identifier: MIT
#include "trace/tcp_reader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "sys/access.h"
#include "sys/kernel_clock.h"
#include "sys/sysfs.h"
#include "tcp.skel.h"
#include "trace/kernel.h"
#include "util/auto_close.h"
#include "util/file.h"

#define FABRIC_CONTROLLERS "sys/class/nvme-fabrics/ctl"
#define TARGET_SUBSYSTEMS "sys/kernel/config/nvmet/subsystems"
/* Ends a walk through a list that has become a loop while it changed. */
#define MAX_TARGET_STEPS 65536
#define LEAST_POLL_NS (190 * NS_PER_MS)
#define NICS_NS NS_PER_S
#define SETTLE_STEPS 25
#define SETTLE_STEP_MS 10

static int load(struct tcp_bpf *bpf, enum tcp_side side)
{
	bpf_program__set_autoload(bpf->progs.sample_initiator, side == SIDE_INITIATOR);
	bpf_program__set_autoload(bpf->progs.sample_target, side == SIDE_TARGET);
	bpf_program__set_autoload(bpf->progs.step_through_target, side == SIDE_TARGET);
	bpf->rodata->possible_cpus = libbpf_num_possible_cpus();
	return tcp_bpf__load(bpf);
}

/* NULL if the side's module is not loaded, or the program cannot be. */
static struct tcp_bpf *program_of(struct tcp_reader *reader, int root, enum tcp_side side)
{
	const char *module = side == SIDE_TARGET ? "nvmet_tcp" : "nvme_tcp";
	struct error *failure = &reader->failures[side];
	struct tcp_bpf *bpf;
	int result;

	if (!sysfs_exists(root, path_of("sys/module/%s", module).text))
		return NULL;
	if (reader->programs[side] || failure->text[0] || kernel_check_modules(failure))
		return reader->programs[side];
	access_route_bpf_log();
	bpf = tcp_bpf__open_opts(kernel_open_options(true));
	result = bpf ? load(bpf, side) : -errno;
	if (!result)
		return reader->programs[side] = bpf;
	tcp_bpf__destroy(bpf);
	kernel_explain(result, path_of("read the sockets of %s, which needs its BTF", module).text,
		       failure);
	return NULL;
}

static void read_controller(struct tcp_reader *reader, struct tcp_bpf *bpf, int directory,
			    const char *name)
{
	const struct bpf_program *program =
		name ? bpf->progs.sample_initiator : bpf->progs.sample_target;
	struct sample_request request = { .directory = (__u64)directory };

	do {
		if (!kernel_run_program(program, &request, sizeof(request)))
			return;
		tcp_tracker_add(&reader->tracker, name, &bpf->bss->sample);
		request.first_queue += SOCKETS_PER_READ;
	} while (request.first_queue < MIN(bpf->bss->sample.queue_count, UINT16_MAX));
}

static void poll_initiator(struct tcp_reader *reader, int root)
{
	struct strings names;

	sysfs_list(root, FABRIC_CONTROLLERS, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		struct tcp_bpf *bpf = g_str_has_prefix(name, "nvme")
					      ? program_of(reader, root, SIDE_INITIATOR)
					      : NULL;
		auto_close int directory =
			bpf ? openat(root, path_of(FABRIC_CONTROLLERS "/%s", name).text,
				     O_PATH | O_DIRECTORY | O_CLOEXEC)
			    : -1;

		if (directory >= 0)
			read_controller(reader, bpf, directory, name);
	}
	strings_free(&names);
}

static void poll_target(struct tcp_reader *reader, int root)
{
	struct tcp_bpf *bpf = program_of(reader, root, SIDE_TARGET);
	auto_close int directory =
		bpf ? openat(root, TARGET_SUBSYSTEMS, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	struct step_request request = { (__u64)directory, MOVE_TO_START };

	if (!bpf)
		return;
	reader->failures[SIDE_TARGET].text[0] = '\0';
	if (directory < 0) {
		error_set(&reader->failures[SIDE_TARGET], -errno, "cannot-read",
			  "cannot find the target's connections: /" TARGET_SUBSYSTEMS
			  ": %s; mount configfs there",
			  strerror(errno));
		return;
	}
	for (int steps = 0; steps < MAX_TARGET_STEPS; steps++, request.move = MOVE_ON) {
		const enum target_step step = kernel_run_program(bpf->progs.step_through_target,
								 &request, sizeof(request));

		if (step == STEP_END)
			return;
		if (step == STEP_CONTROLLER)
			read_controller(reader, bpf, directory, NULL);
	}
}

static void ask_for_nics(struct tcp_reader *reader)
{
	struct watched_interface interfaces[MAX_WATCHED_INTERFACES];
	size_t count = 0;

	FOR_EACH_TRACKED(controller, &reader->tracker) {
		struct watched_interface used = { controller->totals.network_namespace,
						  controller->interface_index, "" };
		size_t i = 0;

		while (i < count && (interfaces[i].index != used.index ||
				     interfaces[i].network_namespace != used.network_namespace))
			i++;
		if (i < count || count == MAX_WATCHED_INTERFACES || !used.index)
			continue;
		WRITE(used.name, "%s", controller->totals.interface);
		interfaces[count++] = used;
	}
	nic_watch_ask(&reader->nics, interfaces, count);
}

uint64_t tcp_poll_interval_ns(uint64_t cost_ns, bool is_brief)
{
	return MAX(LEAST_POLL_NS, cost_ns * (is_brief ? 10 : 100));
}

static void poll_sockets(struct tcp_reader *reader, int root, uint64_t now_ns)
{
	const struct tcp_bpf *initiator = reader->programs[SIDE_INITIATOR];
	const struct tcp_bpf *target = reader->programs[SIDE_TARGET];
	const uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t cost_ns;

	reader->tracker.tick_ns = kernel_tick_ns();
	tcp_tracker_begin_poll(&reader->tracker, now_ns);
	poll_initiator(reader, root);
	poll_target(reader, root);
	tcp_tracker_end_poll(&reader->tracker);
	cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	/* The cost of loading a program does not recur. */
	if (initiator != reader->programs[SIDE_INITIATOR] ||
	    target != reader->programs[SIDE_TARGET])
		cost_ns = 0;
	reader->poll_due_ns = now_ns + tcp_poll_interval_ns(cost_ns, reader->is_brief);
}

void tcp_reader_follow(struct tcp_reader *reader, int root)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns >= reader->poll_due_ns)
		poll_sockets(reader, root, now_ns);
	pinger_update(&reader->pinger, &reader->tracker);
	nic_watch_collect(&reader->nics, 0);
	if (now_ns < reader->nics_due_ns)
		return;
	reader->nics_due_ns = now_ns + NICS_NS;
	ask_for_nics(reader);
}

void tcp_reader_settle(struct tcp_reader *reader, int root)
{
	tcp_reader_follow(reader, root);
	nic_watch_collect(&reader->nics, SETTLE_STEPS * SETTLE_STEP_MS);
	for (int step = 0; step < SETTLE_STEPS && pinger_is_waiting(&reader->pinger); step++) {
		g_usleep(SETTLE_STEP_MS * G_TIME_SPAN_MILLISECOND);
		pinger_update(&reader->pinger, &reader->tracker);
	}
}

bool tcp_reader_has_failed(const struct tcp_reader *reader)
{
	return reader->failures[SIDE_INITIATOR].text[0] || reader->failures[SIDE_TARGET].text[0];
}

bool tcp_reader_can_poll(int root, struct error *detail)
{
	struct tcp_reader reader = { 0 };
	bool can_poll;

	poll_initiator(&reader, root);
	poll_target(&reader, root);
	can_poll = reader.programs[SIDE_INITIATOR] || reader.programs[SIDE_TARGET];
	error_set_text(detail, "%s",
		       can_poll ? "polls the sockets of the NVMe/TCP queues"
				: "neither the nvme_tcp nor the nvmet_tcp module is loaded");
	for (enum tcp_side side = 0; side < SIDE_COUNT; side++) {
		if (!reader.failures[side].text[0])
			continue;
		*detail = reader.failures[side];
		can_poll = false;
	}
	tcp_reader_close(&reader);
	return can_poll;
}

void tcp_reader_read(const struct tcp_reader *reader, bool with_queues, struct tcp_state *state)
{
	if (tcp_reader_has_failed(reader) && !reader->tracker.controller_count)
		return;
	tcp_tracker_read(&reader->tracker, with_queues, state);
	state->nics = g_memdup2(reader->nics.nics, reader->nics.count * sizeof(*state->nics));
	state->nic_count = reader->nics.count;
}

void tcp_reader_describe(const struct tcp_reader *reader, const char *subject,
			 struct strings *warnings)
{
	struct error warning;

	for (enum tcp_side side = 0; side < SIDE_COUNT; side++) {
		error_set_text(&warning, "%s: %s", subject, reader->failures[side].text);
		if (reader->failures[side].text[0])
			strings_add_unique(warnings, warning.text);
	}
	error_set_text(
		&warning,
		"%s: a peer cannot be pinged, so a slow network and a slow peer may look alike: %s",
		subject, reader->pinger.failure.text);
	if (reader->pinger.failure.text[0])
		strings_add_unique(warnings, warning.text);
}

void tcp_reader_close(struct tcp_reader *reader)
{
	for (enum tcp_side side = 0; side < SIDE_COUNT; side++)
		tcp_bpf__destroy(reader->programs[side]);
	pinger_close(&reader->pinger);
	nic_watch_close(&reader->nics);
	tcp_tracker_free(&reader->tracker);
	*reader = (struct tcp_reader){ 0 };
}
