// SPDX-License-Identifier: MIT
#include "top/filter_feed.h"

#include <errno.h>
#include <unistd.h>

#include "util/clock.h"

/* status_read_now() has no context for its warnings. */
static struct error warning;

static void keep_warning(const char *line)
{
	text_copy(warning.text, sizeof(warning.text), line);
}

static void take_rates(struct filter_feed *feed, const struct filter_status *now, uint64_t now_ns)
{
	feed->has_rates = feed->has_status && feed->status.running.links.count;
	for (enum filter_verdict verdict = 0; verdict < FILTER_VERDICTS && feed->has_rates;
	     verdict++) {
		uint64_t before = counts_of_verdict(&feed->status.counts.totals, verdict);
		uint64_t after = counts_of_verdict(&now->counts.totals, verdict);

		/* A filter that was attached again counts from 0. */
		feed->has_rates = after >= before;
		feed->frames_per_s[verdict] =
			(double)(after - before) * NS_PER_S / (double)(now_ns - feed->read_ns);
	}
}

/* An open link would keep the filter attached after a user removed its pins by hand. */
static void release_links(struct links *links)
{
	for (size_t i = 0; i < links->count; i++) {
		close(links->items[i].fd);
		links->items[i].fd = -1;
	}
}

void filter_feed_read(struct filter_feed *feed)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct filter_status now;
	int result;

	warning.text[0] = '\0';
	result = status_read_now(&feed->places, &now, keep_warning, &feed->failure);
	if (result) {
		status_free(&now);
		if (result != -EBUSY)
			filter_feed_drop(feed);
		return;
	}
	release_links(&now.running.links);
	take_rates(feed, &now, now_ns);
	if (feed->has_status)
		status_free(&feed->status);
	feed->status = now;
	feed->has_status = true;
	feed->failure = warning;
	feed->read_ns = now_ns;
}

void filter_feed_drop(struct filter_feed *feed)
{
	if (feed->has_status)
		status_free(&feed->status);
	feed->has_status = feed->has_rates = false;
}
