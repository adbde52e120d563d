// SPDX-License-Identifier: MIT
/*
 * A bio's commands over NVMe/TCP, divided between the network and the target by what the initiator
 * alone can see. The target's own record replaces that estimate (model/command_join.h).
 */
#include <math.h>
#include <string.h>

#include "model/explainer.h"
#include "model/names.h"
#include "util/clock.h"
#include "util/units.h"

#define SECTOR_BYTES 512
#define MAX_LISTED_COMMANDS 16
/* No TCP stack delays an acknowledgement this long. */
#define LATE_ACK_NS (100.0 * NS_PER_MS)
/* A round trip of this share of a command means that its acknowledgement came with its answer. */
#define ACK_WITH_ANSWER_SHARE 0.9
#define LEAST_TIMEOUT_NS (200 * NS_PER_MS)
#define LOSSY_FOR_NS (10 * NS_PER_S)
/*
 * Round trips of this share of a large write leave it open whether its data took the rest. While
 * the congestion window is small, the data needs many more round trips than the command's two.
 */
#define FULL_LINK_SHARE 0.1
/* The share if the latest poll found data waiting, which also happens on a free link. */
#define WAITING_LINK_SHARE 0.02

struct attempt {
	struct explainer *explainer;
	const struct sent_command *command;
	const struct tracked_controller *controller;
	const struct stacked_device *namespace;
	struct span *span;
};

void blame_missing_path(struct wait *wait, const struct stacked_device *namespace)
{
	*wait = (struct wait){ CAUSE_NETWORK, .name = WAIT_NO_PATH };
	WRITE(wait->device, "%s", namespace->label);
	WRITE(wait->culprit, "%s", namespace->peer);
}

static bool is_for_bio(const struct sent_command *command, const struct bio_record *bio)
{
	if (command->end_ns > bio->end_ns || command->end_ns <= bio->queued_ns)
		return false;
	/* A flush has no bio, and serves many. */
	if (command->op == OP_FLUSH)
		return bio->flags & BIO_FLUSHES;
	return command->op == bio->op && command->start_ns >= bio->queued_ns &&
	       command->sector < bio->sector + bio->bytes / SECTOR_BYTES &&
	       bio->sector < command->sector + command->bytes / SECTOR_BYTES &&
	       (command->is_merged || command->vector == bio->vector);
}

static void blame_peer(const struct attempt *attempt, struct span *span, enum cause cause,
		       const char *name)
{
	span->wait = (struct wait){ .cause = cause };
	WRITE(span->wait.name, "%s", name);
	WRITE(span->wait.device, "%s", attempt->namespace->label);
	if (cause == CAUSE_NETWORK || cause == CAUSE_TARGET)
		WRITE(span->wait.culprit, "%s",
		      address_format(&attempt->controller->totals.peer).text);
}

/* The two directions cannot be told apart, so the span goes in the middle. */
static struct span *add_centred(const struct attempt *attempt, struct span *parent,
				enum layer layer, double outside_ns)
{
	const uint64_t margin_ns = (uint64_t)fmin(outside_ns, (double)parent->duration_ns) / 2;
	const uint64_t from_ns = span_from_ns(attempt->explainer, parent);

	if (parent->is_unfinished)
		return add_span(attempt->explainer, parent, layer, CAUSE_TARGET,
				from_ns + 2 * margin_ns, NOT_YET);
	return add_span(attempt->explainer, parent, layer, CAUSE_TARGET, from_ns + margin_ns,
			span_to_ns(attempt->explainer, parent) - margin_ns);
}

static bool shows_loss(const struct sent_command *command)
{
	return command->retransmits > command->spurious_retransmits || command->out_of_order;
}

/* All zeros if no poll has seen it. */
static const struct tracked_queue *queue_of(const struct attempt *attempt)
{
	static const struct tracked_queue unseen;
	const struct tracked_controller *controller = attempt->controller;
	const size_t number = attempt->command->identity.queue;

	return number < controller->queue_capacity ? &controller->queues[number] : &unseen;
}

static bool waited_for_loss(const struct attempt *attempt, double round_trip_ns)
{
	const struct sent_command *command = attempt->command;
	const double ns = (double)attempt->span->duration_ns,
		     late_ns = LATE_ACK_NS + 2 * round_trip_ns;
	const double unacknowledged_ns = (double)command->unacknowledged_ticks *
					 (double)attempt->explainer->evidence->tcp->tick_ns;
	const double last_rtt_ns = command->acknowledged_segments ? command->last_rtt_us * 1e3 : 0;

	if (last_rtt_ns >= fmax(late_ns, ns / 2))
		return true;
	/* On a busy socket something is always unacknowledged. */
	if (unacknowledged_ns >= fmax(late_ns, ns / 2) &&
	    (shows_loss(command) || command->acknowledged_segments <= 2))
		return true;
	return shows_loss(command) && recent_polls_mostly(queue_of(attempt)->recoveries);
}

/* If the target's last segment is lost, it comes again after a timeout, and in order. */
static bool may_have_lost_answer(const struct attempt *attempt)
{
	const uint64_t loss_ns = attempt->controller->out_of_order_ns;

	return attempt->span->duration_ns >= LEAST_TIMEOUT_NS && loss_ns &&
	       attempt->explainer->evidence->tcp->now_ns - loss_ns < LOSSY_FOR_NS;
}

/*
 * On a full link, a large write's data is sent after the queue that the pings measure. TCP shows
 * that queue before the next ping does: by a round trip that no delayed acknowledgement explains,
 * or by both its average and its latest one being long.
 */
static bool may_have_waited_for_link(const struct attempt *attempt, double rtt_ns,
				     double last_rtt_ns)
{
	const struct sent_command *command = attempt->command;
	const uint64_t ping_ns = MAX(tracked_controller_ping_ns(attempt->controller),
				     tracked_controller_last_ping_ns(attempt->controller));
	const double tcp_ns =
		fmax(fmax(rtt_ns, last_rtt_ns) - TCP_DELAYED_ACK_NS, fmin(rtt_ns, last_rtt_ns));
	const double ns = fmax((double)ping_ns, tcp_ns);
	const double share = recent_polls_latest(attempt->controller->bandwidth_waits)
				     ? WAITING_LINK_SHARE
				     : FULL_LINK_SHARE;

	return command->round_trips > 1 && ns >= TCP_GROWN_RTT_FACTOR * 1e3 * command->min_rtt_us &&
	       ns * command->round_trips >= share * (double)attempt->span->duration_ns;
}

/* Pings speak for a command only if most commands are as slow, or its own acknowledgement was
 * early. */
static struct round_trip round_trip_during(const struct attempt *attempt)
{
	const struct sent_command *command = attempt->command;
	const double ns = (double)attempt->span->duration_ns, rtt_ns = command->rtt_us * 1e3;
	const double last_rtt_ns = command->acknowledged_segments ? command->last_rtt_us * 1e3 : ns;
	const double tcp_ns = fmax(rtt_ns, last_rtt_ns);
	struct round_trip trip =
		round_trip_of((double)tracked_controller_ping_ns(attempt->controller),
			      command->min_rtt_us * 1e3, tcp_ns);

	trip.most_ns =
		fmax(trip.most_ns,
		     fmin((double)tracked_controller_last_ping_ns(attempt->controller), tcp_ns));
	if (shows_loss(command) || may_have_lost_answer(attempt) ||
	    may_have_waited_for_link(attempt, rtt_ns, last_rtt_ns) ||
	    (last_rtt_ns >= ACK_WITH_ANSWER_SHARE * ns && rtt_ns < ns / 2))
		trip.most_ns = ns;
	return trip;
}

static void add_target(const struct attempt *attempt, const struct round_trip *trip,
		       const struct bio_record *bio)
{
	const double trips = attempt->command->round_trips;
	struct span *parent = attempt->span, *target;

	if (trip->most_ns > trip->least_ns) {
		parent = add_centred(attempt, parent, LAYER_NETWORK, trips * trip->least_ns);
		if (!parent)
			return;
		blame_peer(attempt, parent, CAUSE_UNEXPLAINED, "network or target");
		WRITE(parent->detail, "the target's own 'why' can tell");
	}
	target = add_centred(
		attempt, parent, LAYER_TARGET,
		trips * (trip->most_ns - (parent == attempt->span ? 0 : trip->least_ns)));
	if (!target)
		return;
	blame_peer(attempt, target, CAUSE_TARGET, op_name(attempt->command->op));
	WRITE(target->detail, "%s, less the round trip", target->wait.culprit);
	blame_neighbours(attempt->explainer, target, attempt->namespace, bio);
}

static void divide(const struct attempt *attempt, const struct bio_record *bio)
{
	const struct tracked_controller *controller = attempt->controller;
	const struct sent_command *command = attempt->command;
	const struct round_trip trip = round_trip_during(attempt);
	struct span *span = attempt->span;

	WRITE(span->detail, "%s to %s", controller->totals.name,
	      address_format(&controller->totals.peer).text);
	span->has_failed = command->end_ns != NOT_YET && command->status;
	if (span->has_failed)
		WRITE(span->detail, "; failed: %s", nvme_status_name(command->status).text);
	if (command->retransmits || command->out_of_order)
		WRITE(span->detail, "; %u segments sent again, %u out of order",
		      command->retransmits, command->out_of_order);
	if (waited_for_loss(attempt, (double)MAX(tracked_controller_ping_ns(controller),
						 command->min_rtt_us * NS_PER_US))) {
		blame_peer(attempt, span, CAUSE_NETWORK, "loss");
	} else if (recent_polls_mostly(queue_of(attempt)->stalls)) {
		blame_peer(attempt, span, CAUSE_CPU, "NVMe/TCP worker");
	} else if (recent_polls_mostly(controller->bandwidth_waits)) {
		blame_peer(attempt, span, CAUSE_NETWORK, "transfer");
		blame_neighbours(attempt->explainer, span, attempt->namespace, bio);
	} else {
		blame_peer(attempt, span, CAUSE_NETWORK, "round trip");
		add_target(attempt, &trip, bio);
	}
}

static bool add_command(struct explainer *explainer, struct span *parent,
			const struct bio_record *bio, const struct sent_command *command)
{
	const struct evidence *evidence = explainer->evidence;
	const struct stacked_device *path =
		block_stack_find_diskseq(&evidence->stack, command->diskseq);
	struct attempt attempt = { explainer, command, .span = NULL };

	if (!path || path->whole != bio->device || !evidence->tcp)
		return false;
	attempt.namespace = block_stack_find(&evidence->stack, bio->device);
	attempt.controller = tcp_tracker_find_initiator(evidence->tcp, path->controller);
	if (attempt.controller)
		attempt.span = add_span(explainer, parent, LAYER_NETWORK, CAUSE_NETWORK,
					command->start_ns, command->end_ns);
	if (!attempt.span)
		return false;
	attempt.span->is_matched_by_time = command->op == OP_FLUSH;
	attempt.span->command =
		command_key_of(&command->identity, attempt.controller->totals.subsystem,
			       attempt.controller->totals.host);
	attempt.span->command->ns = command->end_ns == NOT_YET
					    ? attempt.span->duration_ns
					    : command->end_ns - command->start_ns;
	divide(&attempt, bio);
	return true;
}

/* A namespace's state is read twice a second, so any overlap accounts for the whole gap. */
static bool add_wait_for_path(struct explainer *explainer, struct span *parent,
			      const struct stacked_device *namespace, uint64_t from_ns,
			      uint64_t to_ns)
{
	struct span *wait =
		find_halt(explainer->evidence, namespace->number, HALT_NO_PATH, from_ns, to_ns)
			? add_span(explainer, parent, LAYER_NETWORK, CAUSE_NETWORK, from_ns, to_ns)
			: NULL;

	if (wait)
		blame_missing_path(&wait->wait, namespace);
	return wait;
}

uint64_t add_fabric_spans(struct explainer *explainer, struct span *span,
			  const struct bio_record *bio, const struct stacked_device *namespace)
{
	uint64_t before_ns = bio->end_ns;
	size_t count = 0;

	for (guint i = 0; i < explainer->commands->len && count < MAX_LISTED_COMMANDS; i++) {
		const struct sent_command *command = explainer->commands->pdata[i];

		if (!is_for_bio(command, bio) || !add_command(explainer, span, bio, command))
			continue;
		count++;
		if (command->status && command->end_ns < before_ns)
			add_wait_for_path(explainer, span, namespace, command->end_ns, before_ns);
		before_ns = MIN(before_ns, command->start_ns);
	}
	if (!count && bio->issued_ns)
		before_ns = bio->issued_ns;
	if (add_wait_for_path(explainer, span, namespace, bio->queued_ns, before_ns))
		return bio->queued_ns;
	return count ? before_ns : 0;
}
