// SPDX-License-Identifier: MIT
#include "filter/watch.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "filter/counts.h"
#include "sys/kernel_clock.h"
#include "sys/sysfs.h"
#include "util/clock.h"

#define LEASE_NS (5 * NS_PER_S)

static int take_event(void *context, void *data, size_t size)
{
	struct watcher *watcher = context;
	struct refused_frame refused = { .event = data };
	const struct nic *nic;

	if (!watcher->show || size < sizeof(*refused.event))
		return 0;
	refused.unix_ns = refused.event->time_ns + clock_ns(CLOCK_REALTIME) - kernel_clock_ns();
	nic = nics_find_index(&watcher->running.nics, refused.event->ifindex);
	text_escape(refused.interface, sizeof(refused.interface),
		    nic ? nic->name : pin_name("if", refused.event->ifindex).text,
		    ESCAPE_NON_ASCII);
	watcher->show(watcher->context, &refused);
	watcher->shown++;
	return 0;
}

static int set_lease(const struct watcher *watcher, bool is_on, struct error *error)
{
	const struct filter_watch lease = { is_on ? kernel_clock_ns() + LEASE_NS : 0,
					    watcher->per_second };
	__u32 zero = 0;
	int result = bpf_map_update_elem(watcher->running.maps[MAP_WATCH], &zero, &lease, BPF_ANY);

	return result ? program_error(result, "ask for refused frames", error) : 0;
}

static int read_refused(const struct watcher *watcher, uint64_t *refused, struct error *error)
{
	struct filter_counters totals;
	int result = counts_read_totals(watcher->running.maps, &totals, error);

	*refused = result ? 0 : counts_refused(&totals);
	return result;
}

static int lock_watcher(struct watcher *watcher, struct error *error)
{
	const struct pins *pins = &watcher->running.pins;

	mkdirat(pins->dir, PIN_WATCHER, 0700);
	watcher->lock = openat(pins->dir, PIN_WATCHER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (watcher->lock < 0)
		return pins_error(pins, -errno, PIN_WATCHER, error);
	if (flock(watcher->lock, LOCK_EX | LOCK_NB))
		return error_set(error, -EBUSY, "locked",
				 "another 'nvmescope filter watch' is running: stop it first");
	flock(pins->dir, LOCK_UN);
	return 0;
}

int watch_open(struct watcher *watcher, const char *pin_dir, uint64_t per_second,
	       struct error *error)
{
	int result;

	*watcher = (struct watcher){ .lock = -1, .per_second = per_second };
	result = running_open(&watcher->running, pin_dir, PINS_READ, error);
	if (result)
		return result;
	result = running_require(&watcher->running, error);
	if (result)
		return result;
	result = lock_watcher(watcher, error);
	if (result)
		return result;
	watcher->ring =
		ring_buffer__new(watcher->running.maps[MAP_EVENTS], take_event, watcher, NULL);
	if (!watcher->ring)
		return program_error(-errno, "open the ring buffer of refused frames", error);
	/* Discard any frames that a killed watcher left in the ring. */
	result = set_lease(watcher, false, error);
	ring_buffer__consume(watcher->ring);
	if (result)
		return result;
	result = read_refused(watcher, &watcher->refused_at_start, error);
	if (result)
		return result;
	return set_lease(watcher, true, error);
}

int watch_poll(struct watcher *watcher, struct error *error)
{
	ring_buffer__consume(watcher->ring);
	if (!sysfs_exists(watcher->running.pins.dir, PIN_WATCHER))
		return error_set(error, -ENOENT, "filter-not-attached", "the filter was detached");
	return set_lease(watcher, true, error);
}

int watch_finish(struct watcher *watcher, uint64_t *missed, struct error *error)
{
	uint64_t refused;
	int result = set_lease(watcher, false, error);

	*missed = 0;
	ring_buffer__consume(watcher->ring);
	if (result)
		return result;
	result = read_refused(watcher, &refused, error);
	if (result)
		return result;
	if (refused > watcher->refused_at_start + watcher->shown)
		*missed = refused - watcher->refused_at_start - watcher->shown;
	return 0;
}

void watch_close(struct watcher *watcher)
{
	ring_buffer__free(watcher->ring);
	if (watcher->lock >= 0)
		close(watcher->lock);
	running_close(&watcher->running);
}
