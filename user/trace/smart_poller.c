// SPDX-License-Identifier: MIT
#include "trace/smart_poller.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "sys/smart.h"
#include "util/message.h"
#include "util/worker.h"

/* The pause doubles from this up to the interval, so that a short run too sees counters rise. */
#define FIRST_PAUSE_NS (3 * NS_PER_S)
#define ANSWER_NS (5 * NS_PER_S)
#define AWAIT_NS NS_PER_S

struct polled_controller {
	struct disk *disk; /* one of its namespaces */
	struct worker worker;
	uint64_t asked_ns, pause_ns;
	bool is_present, has_limits, lacks_ocp;
	int result; /* of the last answer */
	struct smart_sample sample;
	struct smart_trend trend;
};

static struct polled_controller *find_controller(const struct smart_poller *poller,
						 const struct disk *disk)
{
	for (guint i = 0; poller->controllers && i < poller->controllers->len; i++) {
		struct polled_controller *controller = poller->controllers->pdata[i];

		if (!strcmp(controller->disk->controller, disk->controller) &&
		    !strcmp(controller->disk->serial, disk->serial))
			return controller;
	}
	return NULL;
}

static void free_controller(void *item)
{
	struct polled_controller *controller = item;

	/* So that it sends no further command. */
	if (controller->worker.pid)
		kill(controller->worker.pid, SIGKILL);
	worker_close(&controller->worker, false);
	disk_unref(controller->disk);
	g_free(controller);
}

static void follow_controllers(struct smart_poller *poller, const struct traced_disks *traced)
{
	if (!poller->controllers)
		poller->controllers = g_ptr_array_new_with_free_func(free_controller);
	for (guint i = 0; i < poller->controllers->len; i++)
		((struct polled_controller *)poller->controllers->pdata[i])->is_present = false;
	for (const struct traced_disk *entry = traced->entries;
	     entry && entry < traced->entries + traced->count; entry++) {
		struct polled_controller *controller;

		if (!disk_is_pcie(entry->disk) || !entry->disk->controller[0] ||
		    (entry->trace_state != TRACE_STATE_TRACED &&
		     entry->trace_state != TRACE_STATE_REFUSED))
			continue;
		controller = find_controller(poller, entry->disk);
		if (!controller) {
			controller = g_new0(struct polled_controller, 1);
			controller->disk = disk_ref(entry->disk);
			g_ptr_array_add(poller->controllers, controller);
		}
		controller->is_present = true;
	}
}

static void set_failure(struct polled_controller *controller, const char *text)
{
	text_copy(controller->sample.failure, sizeof(controller->sample.failure), text);
}

static void take_answer(struct polled_controller *controller, int wait_ms)
{
	struct pollfd ready = { .fd = controller->worker.socket, .events = POLLIN };
	struct smart_answer answer;

	if (!controller->worker.pid)
		return;
	if (poll(&ready, 1, wait_ms) <= 0) {
		if (clock_ns(CLOCK_MONOTONIC) - controller->asked_ns >= ANSWER_NS)
			set_failure(controller,
				    "it has not answered the command for its SMART log");
		return;
	}
	if (message_receive(ready.fd, &answer, sizeof(answer), NULL) != sizeof(answer))
		answer = (struct smart_answer){ -EIO,
						.sample.failure =
							"the process that asked it was killed" };
	worker_close(&controller->worker, true);
	controller->result = answer.result;
	if (answer.result) {
		set_failure(controller, answer.sample.failure);
		return;
	}
	controller->lacks_ocp |= answer.lacks_ocp && !controller->sample.ocp.is_known;
	if (controller->has_limits)
		answer.sample.warning_kelvin = controller->sample.warning_kelvin;
	controller->has_limits |= answer.has_limits;
	smart_compare(&answer.sample, &controller->sample, &controller->trend,
		      clock_ns(CLOCK_MONOTONIC));
	controller->sample = answer.sample;
}

/* A command that times out makes the driver reset the controller. */
static bool has_stuck_request(const struct polled_controller *controller,
			      const struct traced_disks *traced, const struct snapshot *moment)
{
	for (size_t next = 0; next < moment->inflight_count;) {
		const struct inflight inflight = snapshot_disk_inflight(moment, &next);
		const struct traced_disk *entry = traced_disks_find(traced, inflight.diskseq);

		if (inflight_stuck_ns(&inflight) && entry &&
		    !strcmp(entry->disk->controller, controller->disk->controller))
			return true;
	}
	return false;
}

static void serve_question(int socket, const void *question)
{
	const struct smart_answer answer = smart_ask(question);

	message_send(socket, &answer, sizeof(answer), -1);
}

static void ask(const struct smart_choice *choice, struct polled_controller *controller)
{
	const struct smart_question question = { controller->disk, !controller->has_limits,
						 choice->with_ocp && !controller->lacks_ocp };
	struct error error;

	controller->asked_ns = clock_ns(CLOCK_MONOTONIC);
	controller->pause_ns =
		MIN(MAX(2 * controller->pause_ns, FIRST_PAUSE_NS),
		    choice->interval_ns ? choice->interval_ns : DEFAULT_SMART_INTERVAL_NS);
	if (worker_start(&controller->worker, serve_question, &question, NULL, 0, &error))
		set_failure(controller, error.text);
}

void smart_poller_update(struct smart_poller *poller, const struct traced_disks *traced,
			 const struct snapshot *moment)
{
	if (!poller->choice.is_on)
		return;
	follow_controllers(poller, traced);
	for (guint i = poller->controllers->len; i--;) {
		struct polled_controller *controller = poller->controllers->pdata[i];

		take_answer(controller, 0);
		if (controller->sample.failure[0])
			smart_age(&controller->sample, &controller->trend,
				  clock_ns(CLOCK_MONOTONIC));
		if (controller->worker.pid)
			continue;
		if (!controller->is_present)
			g_ptr_array_remove_index(poller->controllers, i);
		else if (clock_ns(CLOCK_MONOTONIC) - controller->asked_ns < controller->pause_ns)
			continue;
		else if (has_stuck_request(controller, traced, moment))
			set_failure(controller, "it has a stuck request, so it was not asked");
		else
			ask(&poller->choice, controller);
	}
}

void smart_poller_await(struct smart_poller *poller)
{
	const uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + AWAIT_NS;

	for (guint i = 0; poller->controllers && i < poller->controllers->len; i++) {
		const uint64_t now_ns = MIN(clock_ns(CLOCK_MONOTONIC), end_ns);

		take_answer(poller->controllers->pdata[i], (int)((end_ns - now_ns) / NS_PER_MS));
	}
}

struct smart_sample smart_poller_sample(const struct smart_poller *poller, const struct disk *disk)
{
	const struct polled_controller *controller = find_controller(poller, disk);

	return controller ? controller->sample : (struct smart_sample){ 0 };
}

const char *smart_poller_obstacle(const struct smart_poller *poller)
{
	for (guint i = 0; poller->controllers && i < poller->controllers->len; i++) {
		const struct polled_controller *controller = poller->controllers->pdata[i];

		if (controller->result && controller->result != -EAGAIN &&
		    controller->result != -EIO)
			return controller->sample.failure;
	}
	return NULL;
}

void smart_poller_free(struct smart_poller *poller)
{
	g_clear_pointer(&poller->controllers, g_ptr_array_unref);
}
