// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "filter/cmd_options.h"
#include "filter/print_frame.h"
#include "filter/print_pcapng.h"
#include "util/clock.h"
#include "util/signals.h"

struct display {
	struct output *output;
	struct pcap_dumper *capture;
	GArray *pcapng_interfaces; /* NULL unless it writes pcapng */
	bool as_json;
};

static void show(void *context, const struct refused_frame *refused)
{
	struct display *display = context;

	if (display->pcapng_interfaces)
		filter_pcapng_add(display->output->stream, display->pcapng_interfaces, refused);
	else if (display->capture)
		filter_capture_add(display->capture, refused);
	else
		filter_frame_print(display->output->stream, refused, display->as_json);
}

static int open_display(struct display *display, const struct filter_options *options,
			const struct running *running, const char *output_path, struct error *error)
{
	int result;

	if (!options->pcap_path)
		return output_open(display->output, output_path, error);
	/* Frames may hold disk data. */
	result = output_open_private(display->output, options->pcap_path, error);
	if (result)
		return result;
	if (isatty(fileno(display->output->stream)))
		return error_set(error, -EINVAL, "output-is-terminal",
				 "cannot write a pcap to a terminal: name a file, or use a pipe");
	if (options->is_pcapng)
		display->pcapng_interfaces = filter_pcapng_begin(display->output->stream, running);
	else
		display->capture = filter_capture_begin(display->output->stream);
	return output_keep_heading(display->output, error);
}

static int stream(struct watcher *watcher, struct display *display, uint64_t duration_ns,
		  struct error *error)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t end = duration_ns ? now + duration_ns : UINT64_MAX;

	while (now < end && !signals_stop_requested()) {
		int result = output_flush(display->output, error);

		if (result)
			return result;
		result = signals_wait(now + WATCH_POLL_NS < end ? now + WATCH_POLL_NS : end,
				      fileno(display->output->stream));
		if (result)
			return result;
		result = watch_poll(watcher, error);
		if (result)
			return result;
		now = clock_ns(CLOCK_MONOTONIC);
	}
	return 0;
}

static int watch(struct watcher *watcher, struct display *display,
		 const struct filter_options *options, struct error *error)
{
	struct error line;
	uint64_t missed;
	int result;

	watcher->show = show;
	watcher->context = display;
	error_set_text(&line, "watching refused frames, at most %" PRIu64 " a second",
		       options->rate);
	say(line.text);
	result = stream(watcher, display, options->duration_ns, error);
	if (watch_finish(watcher, &missed, &line) && !result)
		return error_set(error, -EIO, line.id, "%s", line.text);
	if (result)
		return result;
	result = output_flush(display->output, error);
	if (result)
		return result;
	error_set_text(&line,
		       "%" PRIu64 " frames shown, %" PRIu64
		       " not shown because of the rate limit or a slow reader",
		       watcher->shown, missed);
	say(line.text);
	return 0;
}

int filter_run_watch(struct invocation *invocation, void *own)
{
	const struct filter_options *options = own;
	struct display display = { &invocation->output, .as_json = invocation->as_json };
	struct error *error = &invocation->error;
	struct watcher watcher;
	int result = watch_open(&watcher, options->request.places.pin_dir, options->rate, error);

	if (result)
		goto out;
	result = open_display(&display, options, &watcher.running, invocation->output_path, error);
	if (result)
		goto out;
	signals_catch();
	result = watch(&watcher, &display, options, error);
out:
	g_clear_pointer(&display.pcapng_interfaces, g_array_unref);
	watch_close(&watcher);
	return result;
}
