// SPDX-License-Identifier: MIT
/*
 * Prometheus's delimited protobuf format. Messages that follow one another merge, so each sample is
 * packed as a family of one metric, and the head is a family with only the name, help and type.
 */
#include <math.h>
#include <string.h>

#include "export/encoding.h"
#include "exposition.pb-c.h"

#define NATIVE_SCHEMA 3

/* protobuf-c's structures have no const, but packing only reads. */
#define BORROW(text) ((char *)(text))

static void add_packed(GString *to, const Wire__Family *message, size_t most)
{
	const size_t start = to->len;

	g_string_set_size(to, start + most);
	g_string_truncate(to, start + wire__family__pack(message, (uint8_t *)to->str + start));
}

static void add_head(GString *to, const struct family *family, size_t size)
{
	static const uint32_t types[] = {
		[TYPE_COUNTER] = 0, [TYPE_GAUGE] = 1, [TYPE_HISTOGRAM] = 4
	};
	Wire__Family head = WIRE__FAMILY__INIT;
	size_t head_size;

	head.name = BORROW(family->name);
	head.help = BORROW(family->help);
	head.has_type = true;
	head.type = types[family->type];
	head_size = wire__family__get_packed_size(&head);
	/* The delimiter: the whole message's size as a varint. */
	for (size += head_size; size; size >>= 7)
		g_string_append_c(to, (char)((size & 0x7f) | (size > 0x7f ? 0x80 : 0)));
	add_packed(to, &head, head_size);
}

/* Asking the library for the exact size would take as long as the packing. */
#define MOST_PER_FIELD 32

/* `metric` has no more than `fields` numbers and messages, besides its labels. */
static void add_metric(GString *to, Wire__Metric metric, size_t fields, const struct labels *labels)
{
	Wire__Label items[MAX_LABELS], *pointers[MAX_LABELS];
	Wire__Family family = WIRE__FAMILY__INIT;
	size_t most = (fields + labels->count + 2) * MOST_PER_FIELD;
	Wire__Metric *only = &metric;

	for (size_t i = 0; i < labels->count; i++) {
		items[i] = (Wire__Label)WIRE__LABEL__INIT;
		items[i].name = BORROW(labels->items[i].name);
		items[i].value = BORROW(labels->items[i].value);
		pointers[i] = &items[i];
		most += strlen(items[i].name) + strlen(items[i].value);
	}
	metric.labels = pointers;
	metric.n_labels = labels->count;
	family.metrics = &only;
	family.n_metrics = 1;
	add_packed(to, &family, most);
}

static void add_value(GString *to, const struct family *family, const struct labels *labels,
		      struct value value)
{
	Wire__Number number = WIRE__NUMBER__INIT;
	Wire__Metric metric = WIRE__METRIC__INIT;

	number.value = (double)value.whole + (double)value.billionths / BILLION;
	if (value.is_negative)
		number.value = -number.value;
	if (family->type == TYPE_COUNTER)
		metric.counter = &number;
	else
		metric.gauge = &number;
	add_metric(to, metric, 1, labels);
}

struct native_room {
	Wire__Span spans[BUCKET_COUNT / 2 + 1], *span_pointers[BUCKET_COUNT / 2 + 1];
	int64_t deltas[BUCKET_COUNT];
};

static void begin_span(Wire__Histogram *message, struct native_room *room, int offset)
{
	Wire__Span *span = &room->spans[message->n_spans];

	*span = (Wire__Span)WIRE__SPAN__INIT;
	span->offset = offset;
	room->span_pointers[message->n_spans++] = span;
}

/*
 * The tracer's first bucket has no lower edge, so it becomes the zero bucket. The last has no upper
 * edge, which the format cannot express, so it is sent as the bucket after 64 s.
 */
static void fill_native(Wire__Histogram *message, struct native_room *room,
			const struct histogram *histogram)
{
	uint64_t previous = 0;
	int next_index = 0;

	message->schema = NATIVE_SCHEMA;
	message->zero_threshold = ldexp(1, NATIVE_INDEX(0) / BUCKETS_PER_OCTAVE);
	message->zero_count = histogram->buckets[0];
	message->spans = room->span_pointers;
	message->deltas = room->deltas;
	for (uint32_t bucket = 1; bucket < BUCKET_COUNT; bucket++) {
		uint64_t count = histogram->buckets[bucket];
		int index = NATIVE_INDEX(bucket);

		if (!count)
			continue;
		if (!message->n_spans || index != next_index)
			begin_span(message, room, index - next_index);
		room->spans[message->n_spans - 1].length++;
		room->deltas[message->n_deltas++] = (int64_t)(count - previous);
		previous = count;
		next_index = index + 1;
	}
	/* An empty span marks an empty histogram as native. */
	if (!message->n_spans)
		begin_span(message, room, 0);
}

/* Two copies of it, and a bucket. */
#define EXEMPLAR_FIELDS (2 * (sizeof(((struct exemplar *)0)->command) / MOST_PER_FIELD + 4) + 1)

struct exemplar_room {
	Wire__Exemplar message;
	Wire__Label label;
	Wire__Timestamp time;
	Wire__ClassicBucket infinity;
};

/* Prometheus before 2.51 takes a native histogram's exemplar from its classic buckets. */
static void add_exemplar(Wire__Histogram *histogram, struct exemplar_room *room,
			 const struct exemplar *exemplar)
{
	const size_t index = classic_index(exemplar->ns);

	*room = (struct exemplar_room){ WIRE__EXEMPLAR__INIT, WIRE__LABEL__INIT,
					WIRE__TIMESTAMP__INIT, WIRE__CLASSIC_BUCKET__INIT };
	room->label.name = BORROW(EXEMPLAR_LABEL);
	room->label.value = BORROW(exemplar->command);
	room->time.seconds = (int64_t)(exemplar->unix_ns / BILLION);
	room->time.nanos = (int32_t)(exemplar->unix_ns % BILLION);
	room->message.label = &room->label;
	room->message.value = (double)exemplar->ns / BILLION;
	room->message.time = &room->time;
	room->infinity.cumulative_count = histogram->count;
	room->infinity.upper_bound = INFINITY;
	if (index == CLASSIC_EDGES)
		histogram->classic[histogram->n_classic++] = &room->infinity;
	histogram->classic[index]->exemplar = histogram->exemplar = &room->message;
}

/* Sends both classic and native buckets; Prometheus's settings choose. +Inf is implied. */
static void add_histogram(GString *to, const struct family *family, const struct labels *labels,
			  const struct histogram *histogram, const struct exemplar *exemplar)
{
	Wire__ClassicBucket buckets[CLASSIC_EDGES], *pointers[CLASSIC_EDGES + 1];
	const struct classic_edge *edges = classic_edges();
	Wire__Histogram message = WIRE__HISTOGRAM__INIT;
	Wire__Metric metric = WIRE__METRIC__INIT;
	uint64_t counts[CLASSIC_EDGES + 1];
	struct native_room room;
	struct exemplar_room exemplar_room;

	(void)family;
	classic_counts(histogram, counts);
	for (size_t i = 0; i < CLASSIC_EDGES; i++) {
		buckets[i] = (Wire__ClassicBucket)WIRE__CLASSIC_BUCKET__INIT;
		buckets[i].cumulative_count = counts[i];
		buckets[i].upper_bound = edges[i].seconds;
		pointers[i] = &buckets[i];
	}
	message.count = counts[CLASSIC_EDGES];
	message.sum = (double)histogram->sum_ns / BILLION;
	message.classic = pointers;
	message.n_classic = CLASSIC_EDGES;
	fill_native(&message, &room, histogram);
	if (exemplar)
		add_exemplar(&message, &exemplar_room, exemplar);
	metric.histogram = &message;
	add_metric(to, metric,
		   8 + CLASSIC_EDGES + EXEMPLAR_FIELDS + message.n_spans + message.n_deltas,
		   labels);
}

const struct encoding protobuf_encoding = { add_head, add_value, add_histogram };
