// SPDX-License-Identifier: MIT
#include "export/tcp_metrics.h"

#include "util/array_size.h"

static void add_figure(struct metrics *metrics, enum family_id family, const struct labels *labels,
		       const uint64_t figures[TCP_FIGURE_COUNT], enum tcp_figure figure)
{
	if (tcp_figures[figure].is_time)
		metrics_add_billionths(metrics, family, labels, figures[figure]);
	else
		metrics_add(metrics, family, labels, figures[figure]);
}

static void add_queue(struct metrics *metrics, const struct labels *controller,
		      const struct tcp_queue *queue)
{
	static const struct {
		enum family_id family;
		enum tcp_figure figure;
	} series[] = {
		{ METRIC_TCP_QUEUE_RTT, TCP_RTT_NS },
		{ METRIC_TCP_QUEUE_RETRANSMITS, TCP_RETRANSMITS },
		{ METRIC_TCP_QUEUE_OUT_OF_ORDER, TCP_OUT_OF_ORDER },
		{ METRIC_TCP_QUEUE_WINDOW_LIMITED, TCP_WINDOW_LIMITED_NS },
		{ METRIC_TCP_QUEUE_UNSENT, TCP_UNSENT_BYTES },
		{ METRIC_TCP_QUEUE_UNREAD, TCP_UNREAD_BYTES },
	};
	const struct number_text number = number_text(queue->number);
	const struct labels labels = labels_with(controller, "qid", number.text);

	for (size_t i = 0; i < ARRAY_SIZE(series); i++)
		add_figure(metrics, series[i].family, &labels, queue->figures, series[i].figure);
}

static void add_controller(struct metrics *metrics, const struct tcp_controller *controller)
{
	const struct address_text local = address_format(&controller->local);
	const struct address_text peer = address_format(&controller->peer);
	struct labels labels = labels_with(NULL, "side", tcp_side_name(controller->side));

	labels_add(&labels, "controller", controller->name);
	labels_add(&labels, "subsystem", controller->subsystem);
	labels_add(&labels, "initiator", controller->host);
	labels_add(&labels, "local", local.text);
	labels_add(&labels, "peer", peer.text);
	metrics_add(metrics, METRIC_TCP_QUEUES, &labels, controller->io_queue_count);
	/* Without a connection there is no round trip, and a 0 would look fast. */
	for (enum tcp_figure figure = 0;
	     figure < (controller->io_queue_count ? TCP_FIGURE_COUNT : TCP_FIRST_GAUGE); figure++)
		if (tcp_figures[figure].metric.name)
			add_figure(metrics, METRIC_TCP_FIGURES + figure, &labels,
				   controller->figures, figure);
	metrics_add(metrics, METRIC_TCP_PINGS, &labels, histogram_count(&controller->pings));
	metrics_add_billionths(metrics, METRIC_TCP_PING_SECONDS, &labels, controller->pings.sum_ns);
	metrics_add(metrics, METRIC_TCP_LOST_PINGS, &labels, controller->lost_pings);
	for (size_t i = 0; i < controller->queue_count && controller->io_queue_count; i++)
		add_queue(metrics, &labels, &controller->queues[i]);
}

static void add_nic(struct metrics *metrics, const struct tcp_nic *nic)
{
	const struct number_text network_namespace = number_text(nic->network_namespace);
	struct labels labels = labels_with(NULL, "nic", nic->name);

	labels_add(&labels, "interface", nic->interface);
	labels_add(&labels, "netns", network_namespace.text);
	for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
		if (nic->known & BIT(counter))
			metrics_add(metrics, METRIC_NIC_COUNTERS + counter, &labels,
				    nic->counters[counter]);
}

void tcp_metrics_add(struct metrics *metrics, const struct tcp_state *state)
{
	FOR_EACH_TCP_CONTROLLER(controller, state)
		add_controller(metrics, controller);
	for (size_t i = 0; i < state->nic_count; i++)
		add_nic(metrics, &state->nics[i]);
}
