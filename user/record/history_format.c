// SPDX-License-Identifier: MIT
#include "record/history_format.h"

#include <endian.h>
#include <errno.h>
#include <json-c/json.h>
#include <string.h>
#include <zlib.h>

#include "model/names.h"
#include "record/diagnose_json.h"
#include "record/packed_rows.h"
#include "record/topology_json.h"
#include "record/write.h"
#include "util/json_schema.h"
#include "util/memory.h"

#define MAX_CONTENTS_BYTES (256U << 20)
#define COMPRESSION_LEVEL 3
#define JSON_DEPTH 128 /* an operation's spans nest */

uint64_t history_step_ns(unsigned int level)
{
	static const uint64_t seconds[HISTORY_LEVELS] = { 1, 10, 60, 600 };

	return seconds[level] * NS_PER_S;
}

void history_compress(GString *to, const void *contents, size_t size)
{
	const uint32_t length = htole32((uint32_t)size);
	uLongf room = compressBound(size);

	g_string_set_size(to, sizeof(length) + room);
	memcpy(to->str, &length, sizeof(length));
	memory_require(compress2((Bytef *)to->str + sizeof(length), &room, contents, size,
				 COMPRESSION_LEVEL) == Z_OK);
	g_string_truncate(to, sizeof(length) + room);
}

int history_expand(GString *to, const void *stored, size_t size, struct error *error)
{
	uint32_t length = UINT32_MAX;
	uLongf room;

	if (size > sizeof(length))
		memcpy(&length, stored, sizeof(length));
	room = le32toh(length);
	if (room > MAX_CONTENTS_BYTES ||
	    uncompress((Bytef *)g_string_set_size(to, room)->str, &room,
		       (const Bytef *)stored + sizeof(length), size - sizeof(length)) != Z_OK ||
	    room != to->len)
		return error_set(error, -EBADMSG, "history-damaged", "its checksum is wrong");
	return 0;
}

static void append_document(GString *to, struct json document)
{
	const char *text = json_object_to_json_string_ext(
		document.node, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

	memory_require(text);
	g_string_append(to, text);
	json_object_put(document.node);
}

/* Calls `take` with the JSON that the contents begin with. */
static int read_document(const GString *contents,
			 void (*take)(const struct field *document, void *context), void *context,
			 struct error *error)
{
	struct json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH);
	struct field_status status = { 0 };
	struct field document = { .status = &status };

	memory_require(tokener);
	document.node = json_tokener_parse_ex(tokener, contents->str, -1);
	json_tokener_free(tokener);
	if (document.node)
		take(&document, context);
	else
		field_fail(&document, "it is not JSON");
	json_object_put(document.node);
	return status.result
		       ? error_set(error, -EBADMSG, "history-damaged", "%s", status.error.text)
		       : 0;
}

static const char *word_of_bit(uint32_t bit)
{
	return bit < FIRST_COLLECTOR + COLLECTOR_COUNT ? feature_word(bit) : group_word(BIT(bit));
}

static void add_words(struct json list, uint32_t features, uint32_t first_bit, uint32_t end_bit)
{
	for (uint32_t bit = first_bit; bit < end_bit; bit++)
		if ((features & BIT(bit)) && word_of_bit(bit))
			json_add_string(list, NULL, word_of_bit(bit));
}

static uint32_t read_words(struct field list, uint32_t first_bit, uint32_t end_bit)
{
	uint32_t features = 0;

	for (size_t i = 0; i < field_length(&list); i++)
		for (uint32_t bit = first_bit; bit < end_bit; bit++)
			if (word_of_bit(bit) &&
			    !strcmp(field_word(field_at(&list, i)), word_of_bit(bit)))
				features |= BIT(bit);
	return features;
}

/* A recording's reader infers "measured" and "split_by" from rows that are not JSON here. */
void history_topology_write(GString *to, const struct window *window)
{
	const struct json document = json_new_object();

	topology_json_add(document, window);
	json_add_bool(document, "chosen_devices", window->has_chosen_devices);
	add_words(json_add_array(document, "measured"), window->measured, 0, FEATURE_LEAN);
	add_words(json_add_array(document, "split_by"), window->features, FEATURE_LEAN,
		  FEATURE_COUNT);
	append_document(to, document);
}

static void take_topology(const struct field *document, void *context)
{
	struct window *window = context;

	topology_json_read(document, true, window);
	window->has_chosen_devices = field_bool(field_get(document, "chosen_devices"));
	window->measured |= read_words(field_need(document, "measured"), 0, FEATURE_LEAN);
	window->features |=
		read_words(field_need(document, "split_by"), FEATURE_LEAN, FEATURE_COUNT);
}

int history_topology_read(struct step_reader *reader, const GString *contents, struct error *error)
{
	const struct unknowns unknowns = reader->recording.unknowns;

	step_reader_free(reader);
	reader->recording.has_topology = true;
	reader->recording.unknowns = unknowns;
	return read_document(contents, take_topology, &reader->recording.line, error);
}

/* The devices' hashes are added up, because a sum of windows may have them in another order. */
uint64_t history_topology_hash(const struct window *window)
{
	uint64_t sum = text_hash((uint64_t)window->features << 32 | window->measured,
				 window->node.hostname);

	for (size_t i = 0; i < window->coverage_warnings.count; i++)
		sum += text_hash(0, window->coverage_warnings.items[i]);
	FOR_EACH_DEVICE(device, &window->node) {
		const struct disk *disk = device->disk;
		const struct disk_state *state = &disk->state;
		uint64_t hash = text_hash(state->diskseq, disk->name);

		hash = text_hash(hash + state->size_bytes, state->level);
		hash = text_hash(hash + state->signature, state->sync_action);
		hash = text_hash(hash + state->chunk_bytes, state->scheduler);
		hash = text_hash(hash + 2 * (uint64_t)device->trace_state + disk->is_partial,
				 disk->firmware);
		sum += device_is_selected(device) ? hash : 0;
	}
	return sum;
}

/* A recording has these in its rows. */
static void add_cgroup_names(struct json line, const struct window *window)
{
	struct cgroup_names added = { 0 };
	struct json list = { 0 };

	for (size_t i = 0; i < window->snapshot.row_count; i++) {
		const char *path = window->snapshot.rows[i]->key.owner;
		const char *name = cgroup_names_find(&window->cgroup_names, path);
		struct json object;

		if (!name[0] || cgroup_names_find(&added, path)[0])
			continue;
		if (!list.node)
			list = json_add_array(line, "cgroup_names");
		object = json_add_object(list, NULL);
		json_add_string(object, "cgroup", path);
		json_add_string(object, "name", name);
		cgroup_names_set(&added, path, name);
	}
	cgroup_names_free(&added);
}

static void read_cgroup_names(struct field list, struct cgroup_names *names)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		const struct field object = field_at(&list, i);
		char name[CGROUP_NAME_SIZE];

		FIELD_TEXT(field_need(&object, "name"), name);
		cgroup_names_set(names, field_word(field_need(&object, "cgroup")), name);
	}
}

/* A line of a recording, except that its latency rows follow it as bytes. */
void history_step_write(GString *to, const struct window *window, const struct slow_log *slow)
{
	const struct snapshot *snapshot = &window->snapshot;
	g_autofree struct row **counts = g_new(struct row *, snapshot->row_count + 1);
	const struct json line = json_begin();
	struct window rest = *window;

	rest.snapshot.rows = counts;
	rest.snapshot.row_count = 0;
	for (size_t i = 0; i < snapshot->row_count; i++)
		if (!stage_is_timed(snapshot->rows[i]->key.stage))
			counts[rest.snapshot.row_count++] = snapshot->rows[i];
	trace_json_add(line, &rest, false);
	if (window->is_sum || window->activity.cpu_count)
		diagnose_json_add(line, &rest, false);
	slow_log_json_add(line, slow);
	add_cgroup_names(line, window);
	append_document(to, line);
	g_string_append_c(to, '\0');
	packed_rows_add(to, snapshot);
}

static void take_step(const struct field *line, void *context)
{
	struct step_reader *reader = context;

	recording_read_window(&reader->recording, line);
	slow_log_json_read(line, &reader->slow);
	read_cgroup_names(field_get(line, "cgroup_names"), &reader->recording.line.cgroup_names);
}

int history_step_read(struct step_reader *reader, const GString *contents, unsigned int level,
		      struct error *error)
{
	struct recording *recording = &reader->recording;
	const size_t rows_at = strlen(contents->str) + 1;
	int result;

	node_activity_free(&recording->line.activity);
	snapshot_free(&recording->line.by_queue);
	slow_log_free(&reader->slow);
	result = read_document(contents, take_step, reader, error);
	if (result)
		return result;
	recording->line.is_sum = level > 0;
	if (rows_at > contents->len ||
	    !packed_rows_read((const uint8_t *)contents->str + rows_at, contents->len - rows_at,
			      &recording->line.snapshot, &recording->unknowns.rows))
		return error_set(error, -EBADMSG, "history-damaged", "its histograms are invalid");
	return 0;
}

void step_reader_free(struct step_reader *reader)
{
	recording_close(&reader->recording);
	slow_log_free(&reader->slow);
}

static void write_id(struct json object, const char *key, const void *id)
{
	json_add_string(object, key, *(const char *const *)id);
}

/* A later release may have written an id that no rule here has. */
static void read_id(const struct field *field, void *id)
{
	char text[64];

	FIELD_TEXT(*field, text);
	*(const char **)id = g_intern_string(text);
}

static const char *name_severity(unsigned int severity)
{
	return severity_name(severity);
}

/* clang-format off */
#define JSON_OWNER struct incident
static const struct json_schema incident_schema = JSON_SCHEMA_OF(
	JSON_CUSTOM("id", finding.id, write_id, read_id, .presence = JSON_REQUIRED),
	JSON_CHOICE("severity", finding.severity, name_severity, SEVERITY_CRITICAL + 1, JSON_REQUIRED),
	JSON_LABEL("subject", finding.subject, JSON_REQUIRED),
	JSON_LABEL("subject_name", finding.subject_name, JSON_IF_SET),
	JSON_LABEL("path", finding.path, JSON_IF_SET),
	JSON_TEXT("serial", drive.serial, JSON_IF_SET),
	JSON_TEXT("wwid", drive.wwid, JSON_IF_SET),
	JSON_BOOL("ongoing", is_ongoing, JSON_ALWAYS),
	JSON_LABEL("evidence", finding.evidence, JSON_ALWAYS),
	JSON_LABEL("remedy", finding.remedy, JSON_ALWAYS),
	JSON_LABEL("command", finding.command, JSON_ALWAYS));
#undef JSON_OWNER

#define JSON_OWNER struct node_event
static const struct json_schema event_schema = JSON_SCHEMA_OF(
	JSON_TEXT("subject", subject, JSON_REQUIRED),
	JSON_TEXT("property", property, JSON_REQUIRED),
	JSON_TEXT("from", from, JSON_REQUIRED),
	JSON_TEXT("to", to, JSON_REQUIRED));
#undef JSON_OWNER
/* clang-format on */

void incident_json_add(struct json object, const struct incident *incident)
{
	json_schema_write(&incident_schema, incident, object);
}

void history_incident_write(GString *to, const struct incident *incident)
{
	const struct json document = json_new_object();

	incident_json_add(document, incident);
	append_document(to, document);
}

static void take_incident(const struct field *document, void *incident)
{
	json_schema_read(&incident_schema, incident, document);
}

int history_incident_read(struct incident *incident, const GString *contents, struct error *error)
{
	return read_document(contents, take_incident, incident, error);
}

void event_json_add(struct json object, const struct node_event *event)
{
	json_schema_write(&event_schema, event, object);
}

void history_event_write(GString *to, const struct node_event *event)
{
	const struct json document = json_new_object();

	event_json_add(document, event);
	append_document(to, document);
}

static void take_event(const struct field *document, void *event)
{
	json_schema_read(&event_schema, event, document);
}

int history_event_read(struct node_event *event, const GString *contents, struct error *error)
{
	return read_document(contents, take_event, event, error);
}
