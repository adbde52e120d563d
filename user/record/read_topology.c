// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "record/read.h"
#include "util/vector.h"

static void read_queue(const struct field *object, struct hw_queue *queue)
{
	struct field irq = field_get(object, "irq"), cpus = field_get(object, "cpus");
	const char *type = field_word(field_get(object, "type")), *list = field_word(cpus);

	queue->type = QUEUE_DEFAULT;
	while (queue->type < QUEUE_UNKNOWN && strcmp(type, queue_type_name(queue->type)) != 0)
		queue->type++;
	queue->irq = irq.node ? (int)field_number(irq, INT_MAX) : NO_IRQ;
	queue->tags = (uint32_t)field_number(field_get(object, "tags"), UINT32_MAX);
	if (list[strspn(list, "0123456789,-")])
		field_fail(&cpus, "is not a list such as \"0-3,8\"");
	queue->cpus = strdup(list);
	field_check_memory(object, !queue->cpus);
}

static void read_queues(struct field list, struct hw_queues *queues)
{
	size_t count = field_length(&list);

	queues->items = calloc(count + 1, sizeof(*queues->items));
	field_check_memory(&list, !queues->items);
	for (uint32_t i = 0; queues->items && i < field_length(&list); i++) {
		struct field object = field_at(&list, i);

		if (field_number(field_need(&object, "queue"), UINT32_MAX) != i)
			field_fail(&object, "is not queue %u", i);
		read_queue(&object, &queues->items[queues->count++]);
	}
}

static void read_drive(const struct field *object, struct disk *disk)
{
	FIELD_TEXT(field_get(object, "controller"), disk->controller);
	FIELD_TEXT(field_get(object, "transport"), disk->transport);
	FIELD_TEXT(field_get(object, "address"), disk->address);
	FIELD_TEXT(field_get(object, "model"), disk->model);
	FIELD_TEXT(field_get(object, "serial"), disk->serial);
	FIELD_TEXT(field_get(object, "firmware"), disk->firmware);
	FIELD_TEXT(field_get(object, "wwid"), disk->wwid);
	FIELD_TEXT(field_get(object, "scheduler"), disk->state.scheduler);
	disk->is_partial = !field_has(object, "rotational");
	disk->rotational = field_bool(field_get(object, "rotational"));
	read_queues(field_get(object, "queues"), &disk->queues);
}

static void read_array(const struct field *object, struct disk *disk)
{
	FIELD_TEXT(field_get(object, "level"), disk->state.level);
	FIELD_TEXT(field_get(object, "sync_action"), disk->state.sync_action);
	disk->state.chunk_bytes = field_number(field_get(object, "chunk_bytes"), UINT64_MAX);
	field_texts(field_get(object, "members"), &disk->members);
}

static void read_disk(const struct field *object, struct disk *disk)
{
	FIELD_TEXT(field_need(object, "device"), disk->device);
	disk->is_path = field_get(object, "path").node;
	FIELD_TEXT(field_get(object, disk->is_path ? "path" : "device"), disk->name);
	disk->state.diskseq = field_number(field_need(object, "diskseq"), UINT64_MAX);
	disk->state.size_bytes = field_number(field_get(object, "size_bytes"), UINT64_MAX);
	if (disk->kind == DISK_MD)
		read_array(object, disk);
	else
		read_drive(object, disk);
}

static enum trace_state read_trace_state(const struct field *object)
{
	const char *state = field_word(field_need(object, "state"));

	if (strcmp(state, "traced") == 0)
		return TRACE_STATE_TRACED;
	return strcmp(state, "gone") == 0 ? TRACE_STATE_GONE : TRACE_STATE_REFUSED;
}

/* NULL after a failure. */
static struct traced_disk *place_disk(const struct field *object, const struct disk *disk,
				      struct traced_disks *traced)
{
	const struct traced_disk *known = traced_disks_find(traced, disk->state.diskseq);
	struct traced_disk *entries;

	if (known && strcmp(known->disk->name, disk->name) != 0)
		field_fail(object, "has diskseq %" PRIu64 ", which was %s's: %s",
			   disk->state.diskseq, known->disk->name, TWO_RECORDINGS);
	if (!known && traced->count == RECORDING_MAX_DISKS)
		field_fail(object, "is over the limit of %d disks", RECORDING_MAX_DISKS);
	if (object->verdict->result)
		return NULL;
	if (known)
		return &traced->entries[known - traced->entries];
	entries = vector_grow(traced->entries, traced->count, sizeof(*entries));
	field_check_memory(object, !entries);
	if (!entries)
		return NULL;
	traced->entries = entries;
	entries[traced->count] = (struct traced_disk){ 0 };
	return &entries[traced->count++];
}

static void read_disks(struct field list, enum disk_kind kind, struct traced_disks *traced)
{
	for (size_t i = 0; i < field_length(&list); i++) {
		struct field object = field_at(&list, i);
		struct disk *disk = malloc(sizeof(*disk));
		struct traced_disk *entry;

		field_check_memory(&list, !disk);
		if (!disk)
			return;
		*disk = (struct disk){ .references = 1, .kind = kind };
		read_disk(&object, disk);
		entry = place_disk(&object, disk, traced);
		disk_unref(entry ? entry->disk : disk);
		if (entry) {
			entry->disk = disk;
			entry->trace_state = read_trace_state(&object);
		}
	}
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp((*(struct disk *const *)a)->name, (*(struct disk *const *)b)->name);
}

/* The host borrows the roster's disks. */
static void list_present(const struct field *object, const struct traced_disks *traced,
			 struct host *host)
{
	free(host->disks);
	host->disk_count = 0;
	host->disks = calloc(traced->count + 1, sizeof(struct disk *));
	field_check_memory(object, !host->disks);
	if (!host->disks)
		return;
	for (size_t i = 0; i < traced->count; i++)
		if (traced->entries[i].trace_state != TRACE_STATE_GONE)
			host->disks[host->disk_count++] = traced->entries[i].disk;
	qsort(host->disks, host->disk_count, sizeof(struct disk *), compare_names);
}

/* Names of a later release are passed over; their rows are counted where they are met. */
static uint32_t read_features(struct field list)
{
	uint32_t features = 0;

	for (size_t i = 0; i < field_length(&list); i++)
		for (uint32_t feature = 0; feature < FIRST_COLLECTOR + COLLECTOR_COUNT; feature++)
			if (strcmp(field_word(field_at(&list, i)), feature_word(feature)) == 0)
				features |= BIT(feature);
	return features;
}

static void read_identity(const struct field *object, struct recording *recording)
{
	const uint32_t asked_for = BIT(FEATURE_LEAN + 1) - 1;
	uint32_t lean = field_bool(field_get(object, "lean")) ? BIT(FEATURE_LEAN) : 0;
	uint32_t features = read_features(field_need(object, "stages")) |
			    read_features(field_get(object, "collectors")) | lean;
	struct host *host = &recording->host, before = *host;

	FIELD_TEXT(field_need(object, "hostname"), host->hostname);
	FIELD_TEXT(field_need(object, "kernel"), host->kernel);
	if (recording->interval_count && (strcmp(host->hostname, before.hostname) != 0 ||
					  strcmp(host->kernel, before.kernel) != 0 ||
					  features != (recording->traced.features & asked_for)))
		field_fail(object, "has another host, kernel or choice of stages: %s",
			   TWO_RECORDINGS);
	recording->traced.features |= features;
	if (features & REQUEST_STAGES)
		recording->measured |= lean ? lean : BIT(STAGE_DEVICE);
}

void recorded_topology(const struct field *object, struct recording *recording)
{
	struct traced_disks *traced = &recording->traced;

	read_identity(object, recording);
	field_texts(field_get(object, "gaps"), &recording->coverage_warnings);
	for (size_t i = 0; i < traced->count; i++)
		traced->entries[i].trace_state = TRACE_STATE_GONE;
	read_disks(field_need(object, "drives"), DISK_BLK_MQ, traced);
	read_disks(field_need(object, "arrays"), DISK_MD, traced);
	list_present(object, traced, &recording->host);
	traced->generation++;
}
