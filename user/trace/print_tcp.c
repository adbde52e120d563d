// SPDX-License-Identifier: MIT
#include "trace/print_tcp.h"

#include "util/clock.h"
#include "util/table.h"
#include "util/units.h"

struct tcp_row {
	const struct tcp_controller *controller;
	const struct tcp_queue *queue; /* NULL for the whole controller */
	const uint64_t *figures;
};

/* Stalls first, then losses, then round trips. */
static int compare_trouble(const void *left, const void *right)
{
	static const enum tcp_figure order[] = { TCP_STALLED_NS_SUM, TCP_RECOVERING_POLLS,
						 TCP_RETRANSMITS, TCP_OUT_OF_ORDER,
						 TCP_RTT_NS_SUM };
	const struct tcp_row *a = left, *b = right;

	for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
		if (a->figures[order[i]] != b->figures[order[i]])
			return a->figures[order[i]] < b->figures[order[i]] ? 1 : -1;
	return 0;
}

static void add_time(struct table *table, uint64_t ns)
{
	table_cell(table, ns ? format_ns((double)ns).text : "-");
}

static void add_bytes(struct table *table, uint64_t bytes, uint64_t span_ns)
{
	table_cell(table,
		   format_bytes((double)bytes * (span_ns ? (double)NS_PER_S / (double)span_ns : 1))
			   .text);
}

static void add_row(struct table *table, const struct tcp_row *row, uint64_t span_ns)
{
	const struct tcp_controller *controller = row->controller;
	const uint64_t *figures = row->figures;

	table_cell(table, controller->name);
	table_cell(table, address_format(&controller->peer).text);
	table_cell(table,
		   format_count(row->queue ? row->queue->number : controller->io_queue_count).text);
	if (row->queue)
		table_cell(table, row->queue->cpu < 0
					  ? "-"
					  : format_count((uint64_t)row->queue->cpu).text);
	else
		add_time(table, histogram_count(&controller->pings)
					? histogram_quantile_ns(&controller->pings, 1, 2)
					: 0);
	add_time(table, figures[TCP_RTT_NS]);
	add_time(table, figures[TCP_MIN_RTT_NS]);
	table_cell(table, format_count(figures[TCP_RETRANSMITS]).text);
	table_cell(table, format_count(figures[TCP_OUT_OF_ORDER]).text);
	add_time(table, figures[TCP_WINDOW_LIMITED_NS]);
	add_bytes(table, figures[TCP_UNSENT_BYTES], 0);
	add_bytes(table, figures[TCP_UNREAD_BYTES], 0);
	add_time(table, figures[TCP_STALL_NS]);
	add_bytes(table, figures[TCP_SENT_BYTES], span_ns);
	add_bytes(table, figures[TCP_RECEIVED_BYTES], span_ns);
	if (!row->queue)
		table_cell(table, controller->side == SIDE_TARGET ? controller->host
								  : controller->subsystem);
}

static GArray *rows_of(const struct tcp_state *state, enum tcp_side side, bool are_queues)
{
	GArray *rows = g_array_new(false, false, sizeof(struct tcp_row));

	FOR_EACH_TCP_CONTROLLER(controller, state) {
		if (controller->side != side)
			continue;
		if (!are_queues)
			g_array_append_val(
				rows, ((struct tcp_row){ controller, NULL, controller->figures }));
		for (size_t i = 0; are_queues && i < controller->queue_count; i++)
			g_array_append_val(rows,
					   ((struct tcp_row){ controller, &controller->queues[i],
							      controller->queues[i].figures }));
	}
	return rows;
}

struct tcp_view {
	FILE *stream;
	const struct tcp_state *state;
	uint64_t span_ns; /* 0 for totals */
	size_t most_rows;
	bool has_printed;
};

static void print_title(struct tcp_view *view, const char *what)
{
	fprintf(view->stream, "%stcp: %s", view->span_ns || view->has_printed ? "\n" : "", what);
	view->has_printed = true;
}

static void print_rows(struct tcp_view *view, enum tcp_side side, bool are_queues)
{
	g_autoptr(GArray) rows = rows_of(view->state, side, are_queues);
	struct table table = { 0 };

	if (!rows->len)
		return;
	print_title(view,
		    side == SIDE_TARGET ? "this node as a target" : "this node as an initiator");
	fputs(are_queues ? ", by NVMe queue" : "", view->stream);
	fputs(view->span_ns ? "" : ", since each connection was made", view->stream);
	if (rows->len > view->most_rows) {
		g_array_sort(rows, compare_trouble);
		fprintf(view->stream, " (the worst %zu of %u)", view->most_rows, rows->len);
	}
	fputc('\n', view->stream);
	table_left_column(&table, "CTRL");
	table_left_column(&table, "PEER");
	table_right_columns(&table,
			    (const char *const[]){ are_queues ? "QID" : "QUEUES",
						   are_queues ? "CPU" : "PING", "RTT", "MIN",
						   "RETRANS", "OOO", "WINDOW", "UNSENT", "UNREAD",
						   "STALL", view->span_ns ? "OUT/s" : "OUT",
						   view->span_ns ? "IN/s" : "IN", NULL });
	if (!are_queues)
		table_left_column(&table, side == SIDE_TARGET ? "INITIATOR" : "SUBSYSTEM");
	for (guint i = 0; i < rows->len && i < view->most_rows; i++)
		add_row(&table, &g_array_index(rows, struct tcp_row, i), view->span_ns);
	table_finish(&table, view->stream, 0);
}

static void print_nics(struct tcp_view *view)
{
	const struct tcp_state *state = view->state;
	struct table table = { 0 };

	if (!state->nic_count || !state->controller_count)
		return;
	print_title(view, view->span_ns
				  ? "frames of the NICs, of any traffic\n"
				  : "frames of the NICs, of any traffic, since they were reset\n");
	table_left_column(&table, "NIC");
	table_left_column(&table, "INTERFACE");
	table_right_columns(&table, (const char *const[]){ "DROPS IN", "DROPS OUT", "ERRORS IN",
							   "PAUSES IN", "PAUSES OUT", NULL });
	for (const struct tcp_nic *nic = state->nics; nic < state->nics + state->nic_count; nic++) {
		table_cell(&table, nic->name);
		table_cell(&table, nic->interface);
		for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
			table_cell(&table, nic->known & BIT(counter)
						   ? format_count(nic->counters[counter]).text
						   : "-");
	}
	table_finish(&table, view->stream, SIZE_MAX);
}

void tcp_print(FILE *stream, const struct tcp_state *state, uint64_t span_ns, bool with_queues,
	       size_t most_rows)
{
	struct tcp_view view = { stream, state, span_ns, most_rows, false };

	for (enum tcp_side side = 0; side < SIDE_COUNT; side++)
		print_rows(&view, side, false);
	print_nics(&view);
	for (enum tcp_side side = 0; side < SIDE_COUNT && with_queues; side++)
		print_rows(&view, side, true);
}

void tcp_print_totals(FILE *stream, const struct tcp_state *state, bool with_queues)
{
	tcp_print(stream, state, 0, with_queues, SIZE_MAX);
}
