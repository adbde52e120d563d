// SPDX-License-Identifier: MIT
#include "why/timeline.h"

#include "util/json_build.h"
#include "util/units.h"
#include "why/print.h"

/* Viewers take a thread's number to be unique on the machine, so each track gets one of its own. */
struct track {
	uint32_t number;
	uint64_t free_ns;
};

struct drawing {
	struct event_timeline *timeline;
	const struct operation *operation;
	GArray *tracks; /* of its process */
};

static void free_tracks(void *tracks)
{
	g_array_unref(tracks);
}

void event_timeline_begin(struct event_timeline *timeline, FILE *stream, uint64_t begin_unix_ns)
{
	*timeline = (struct event_timeline){ stream, begin_unix_ns,
					     g_hash_table_new_full(NULL, NULL, NULL, free_tracks),
					     .event_count = 0 };
	fprintf(stream,
		"{\"schema\":1,\"displayTimeUnit\":\"ms\",\"otherData\":{\"start\":\"%s\"},\"traceEvents\":[\n",
		format_time_us(begin_unix_ns).text);
}

void event_timeline_end(struct event_timeline *timeline)
{
	if (!timeline->stream)
		return;
	fputs("]}\n", timeline->stream);
	g_hash_table_destroy(timeline->processes);
	*timeline = (struct event_timeline){ 0 };
}

/* An initiator is shown as a process, with a number that no real one can have. */
static uint32_t process_number(const struct victim *victim)
{
	return victim->initiator[0] ? 1U << 30 | (uint32_t)text_hash(0, victim->initiator) >> 2
				    : victim->pid;
}

static struct json begin_event(const struct drawing *drawing, const char *phase, const char *name,
			       uint32_t track)
{
	const struct json event = json_new_object();

	json_add_string(event, "ph", phase);
	json_add_string(event, "name", name);
	json_add_u64(event, "pid", process_number(&drawing->operation->victim));
	json_add_u64(event, "tid", track);
	return event;
}

static void finish_event(const struct drawing *drawing, struct json event)
{
	if (drawing->timeline->event_count++)
		fputc(',', drawing->timeline->stream);
	json_finish(event, drawing->timeline->stream);
}

static void name_track(const struct drawing *drawing, const char *what, uint32_t track,
		       const char *name)
{
	const struct json event = begin_event(drawing, "M", what, track);

	json_add_string(json_add_object(event, "args"), "name", name);
	finish_event(drawing, event);
}

/* From the timeline's start, for a time from the operation's. */
static uint64_t timeline_ns(const struct drawing *drawing, uint64_t ns)
{
	const uint64_t unix_ns =
		drawing->operation->unix_ns - drawing->operation->root.duration_ns + ns;

	return unix_ns - MIN(unix_ns, drawing->timeline->begin_unix_ns);
}

/* Whole microseconds: with fractions, rounding could make a span end after its parent. */
static uint64_t timeline_us(const struct drawing *drawing, uint64_t ns)
{
	return timeline_ns(drawing, ns) / 1000;
}

/* The spans of one track must nest, so each that overlaps another of its level needs its own. */
static uint32_t take_track(const struct drawing *drawing, const struct span *span)
{
	GArray *tracks = drawing->tracks;
	struct track *track = (struct track *)tracks->data, *end = track + tracks->len;
	char name[32];

	while (track != end && track->free_ns > timeline_ns(drawing, span->start_ns))
		track++;
	if (track == end) {
		g_array_append_val(tracks, ((struct track){ ++drawing->timeline->track_count, 0 }));
		track = &g_array_index(tracks, struct track, tracks->len - 1);
		snprintf(name, sizeof(name), "slow I/O %u", tracks->len);
		name_track(drawing, "thread_name", track->number, name);
	}
	track->free_ns = timeline_ns(drawing, span_end_ns(span));
	return track->number;
}

static void add_operation_details(struct json details, const struct operation *operation)
{
	const struct wait *largest = &operation_main_part(operation)->wait;

	json_add_string(details, "cause", cause_name(largest->cause));
	json_add_unless_empty(details, "culprit", largest->culprit);
	json_add_unless_empty(details, "culprit_name", largest->culprit_name);
	json_add_unless_empty(details, "file", operation->file);
	json_add_unless_empty(details, "cgroup", operation->victim.cgroup);
	json_add_unless_empty(details, "cgroup_name", operation->victim.cgroup_name);
	json_add_string(details, "interface", interface_name(operation->interface));
	json_add_u64(details, "tid", operation->tid);
	json_add_u64(details, "bytes", operation->bytes);
}

static void draw_span(const struct drawing *drawing, const struct span *span, uint32_t track)
{
	const bool is_root = span == &drawing->operation->root;
	const struct json event =
		begin_event(drawing, "X",
			    is_root ? operation_kind_name(drawing->operation->kind)
				    : wait_label(&span->wait).text,
			    track);
	const uint64_t start_us = timeline_us(drawing, span->start_ns);
	struct json details;

	json_add_string(event, "cat", layer_name(span->layer));
	json_add_u64(event, "ts", start_us);
	json_add_u64(event, "dur", timeline_us(drawing, span_end_ns(span)) - start_us);
	details = json_add_object(event, "args");
	if (is_root) {
		add_operation_details(details, drawing->operation);
	} else {
		json_add_string(details, "cause", cause_name(span->wait.cause));
		json_add_unless_empty(details, "culprit", span->wait.culprit);
		json_add_unless_empty(details, "culprit_name", span->wait.culprit_name);
		json_add_unless_empty(details, "host", span->wait.host);
		json_add_unless_empty(details, "detail", span->detail);
	}
	if (span->is_unfinished)
		json_add_bool(details, "unfinished", true);
	finish_event(drawing, event);
}

static void draw_arrow(const struct drawing *drawing, const struct span *child, uint32_t from_track,
		       uint32_t to_track)
{
	drawing->timeline->flow_count++;
	for (int is_head = 0; is_head <= 1; is_head++) {
		const struct json event = begin_event(drawing, is_head ? "f" : "s", "waits for",
						      is_head ? to_track : from_track);

		json_add_string(event, "cat", "flow");
		json_add_u64(event, "id", drawing->timeline->flow_count);
		json_add_u64(event, "ts", timeline_us(drawing, child->start_ns));
		if (is_head)
			json_add_string(event, "bp", "e");
		finish_event(drawing, event);
	}
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void draw_tree(const struct drawing *drawing, const struct span *span, uint32_t track)
{
	uint64_t free_ns = span->start_ns;

	draw_span(drawing, span, track);
	for (size_t i = 0; i < span->child_count; i++) {
		const struct span *child = &span->children[i];
		const uint32_t own =
			child->start_ns >= free_ns ? track : take_track(drawing, child);

		draw_tree(drawing, child, own);
		if (own == track)
			free_ns = span_end_ns(child);
		else
			draw_arrow(drawing, child, track, own);
	}
}

void event_timeline_add(struct event_timeline *timeline, const struct operation *operation)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's keys are pointers
	void *pid = GUINT_TO_POINTER(process_number(&operation->victim));
	struct drawing drawing = { timeline, operation,
				   g_hash_table_lookup(timeline->processes, pid) };

	if (!drawing.tracks) {
		drawing.tracks = g_array_new(false, false, sizeof(struct track));
		g_hash_table_insert(timeline->processes, pid, drawing.tracks);
		name_track(&drawing, "process_name", 0, victim_label(&operation->victim).text);
	}
	draw_tree(&drawing, &operation->root, take_track(&drawing, &operation->root));
}
