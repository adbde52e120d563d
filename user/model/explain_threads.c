// SPDX-License-Identifier: MIT
/*
 * The sleeps of kernel threads that submit bios for others, as dm-crypt's and md's do. While such a
 * thread is throttled or has no tag, all the bios that it has yet to submit wait with it.
 */
#include "model/explainer.h"

static struct span *add_threads_sleep(struct explainer *explainer, struct span *parent,
				      const struct sleep *sleep, uint64_t until_ns)
{
	const struct sleep_site *site = &sleep->stack.site;
	const struct stacked_device *device =
		block_stack_find(&explainer->evidence->stack, sleep->submission.device);
	const bool is_throttled = site->cause == CAUSE_CGROUP_THROTTLE;
	struct span *span;

	/* Below another array or volume, it is not known which drive had no tag. */
	if (!device ||
	    !(is_throttled || (site->cause == CAUSE_QUEUE && device->layer == LAYER_DRIVE)))
		return NULL;
	span = add_span(explainer, parent, is_throttled ? LAYER_CGROUP : LAYER_QUEUE, site->cause,
			sleep->start_ns, MIN(sleep->woken_ns, until_ns));
	if (!span)
		return NULL;
	blame_device(&span->wait, device);
	WRITE(span->wait.name, "%s", site->name);
	if (is_throttled)
		blame_cgroup(explainer, span, sleep->submission.cgroup);
	else
		blame_neighbours(explainer, span, device, NULL);
	return span;
}

void add_submitters_throttling(struct explainer *explainer, struct span *queue,
			       const struct bio_record *bio)
{
	/* A bio that io.max has kept is submitted by another thread than its owner. */
	if (!(bio->flags & BIO_FROM_THREAD) || bio->throttled_ns)
		return;
	for (guint i = 0; i < explainer->sleeps->len; i++) {
		const struct sleep *sleep = explainer->sleeps->pdata[i];

		/* Its sleep for a later bio does not hold this one back. */
		if (sleep->key == bio->owner && sleep->submission.start_ns <= bio->queued_ns &&
		    sleep->stack.site.cause == CAUSE_CGROUP_THROTTLE)
			add_threads_sleep(explainer, queue, sleep, NOT_YET);
	}
}

void add_threads_waits(struct explainer *explainer, struct span *span,
		       const struct stacked_device *device, uint64_t until_ns)
{
	for (guint i = 0; i < explainer->sleeps->len; i++) {
		const struct sleep *sleep = explainer->sleeps->pdata[i];
		struct span *added = sleep->submission.from_device == device->number
					     ? add_threads_sleep(explainer, span, sleep, until_ns)
					     : NULL;

		if (added)
			added->is_matched_by_time = true;
	}
}
