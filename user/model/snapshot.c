// SPDX-License-Identifier: MIT
#include "model/snapshot.h"

#include <glib.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
/* No real name has a control character: they are escaped. */
#define FORGOTTEN_NAME "\n"
#define OTHER_LABEL "other"
/* snapshot_limit_files() keeps this many rows, once there are twice as many. */
#define KEPT_FILE_ROWS 2048

void row_key_set_disk(struct row_key *key, const struct disk *disk)
{
	key->diskseq = disk->state.diskseq;
	text_copy(key->device, sizeof(key->device), disk->device);
	text_copy(key->path, sizeof(key->path), disk->is_path ? disk->name : "");
}

const char *row_key_name(const struct row_key *key, uint32_t group)
{
	if (group == BY_PROCESS)
		return key->process;
	return group == BY_FILE ? key->file : key->owner;
}

const char *row_key_label(const struct row_key *key, uint32_t group)
{
	const char *name = row_key_name(key, group);

	return name[0] ? name : OTHER_LABEL;
}

void row_key_set_label(struct row_key *key, uint32_t group, const char *label)
{
	const char *name = strcmp(label, OTHER_LABEL) ? label : "";

	if (group == BY_PROCESS)
		text_copy(key->process, sizeof(key->process), name);
	else if (group == BY_FILE)
		text_copy(key->file, sizeof(key->file), name);
	else
		text_copy(key->owner, sizeof(key->owner), name);
}

void row_key_forget_name(struct row_key *key, uint32_t group)
{
	row_key_set_label(key, group, FORGOTTEN_NAME);
}

bool row_key_has_forgotten(const struct row_key *key, uint32_t group)
{
	return !strcmp(row_key_name(key, group), FORGOTTEN_NAME);
}

uint64_t size_class_bytes(uint8_t size_class)
{
	return size_class == SIZE_CLASS_EMPTY ? 0 : 1ULL << (size_class + SIZE_CLASS_SHIFT);
}

static void blank_key(struct row_key *key, uint32_t by)
{
	if (!(by & BY_DEVICE)) {
		text_copy(key->device, sizeof(key->device), ANY_DEVICE);
		key->path[0] = key->subsystem[0] = key->volume[0] = '\0';
		key->diskseq = key->code = 0;
	}
	if (!(by & BY_QUEUE))
		key->queue = ANY_QUEUE;
	if (!(by & BY_OP))
		key->op = ANY_OP;
	if (!(by & BY_SIZE))
		key->size_class = 0;
	if (!(by & (BY_CGROUP | BY_INITIATOR)))
		key->owner[0] = '\0';
	if (!(by & BY_PROCESS))
		key->process[0] = '\0';
	if (!(by & BY_FILE))
		key->file[0] = '\0';
	if (!(by & BY_CLASS))
		key->is_background = false;
}

/* Most names that are compared are equal, which strcmp() finds far sooner than strverscmp(). */
static int compare_names(const char *a, const char *b)
{
	return (!a[0] && !b[0]) || !strcmp(a, b) ? 0 : strverscmp(a, b);
}

static int compare_keys(const struct row_key *a, const struct row_key *b)
{
	int order = ORDER(a->stage, b->stage);

	if (!order)
		order = compare_names(a->device, b->device);
	if (!order)
		order = compare_names(a->path, b->path);
	if (!order)
		order = ORDER(a->diskseq, b->diskseq);
	if (!order)
		order = strcmp(a->subsystem, b->subsystem);
	if (!order)
		order = ORDER(a->code, b->code);
	if (!order)
		order = ORDER(a->queue, b->queue);
	if (!order)
		order = compare_names(a->owner, b->owner);
	if (!order)
		order = compare_names(a->process, b->process);
	if (!order)
		order = compare_names(a->file, b->file);
	if (!order)
		order = ORDER(a->is_background, b->is_background);
	if (!order)
		order = ORDER(a->size_class, b->size_class);
	return order ? order : ORDER(a->op, b->op);
}

/*
 * Returns the row, or NULL with *position at the place where it belongs. Rows mostly arrive in
 * order, so the search begins with the last one.
 */
static struct row *find_row(const struct snapshot *snapshot, const struct row_key *key,
			    size_t *position)
{
	size_t low = 0, high = snapshot->row_count;

	for (size_t middle = high - 1; low < high; middle = low + (high - low) / 2) {
		int order = compare_keys(key, &snapshot->rows[middle]->key);

		if (!order)
			return snapshot->rows[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*position = low;
	return NULL;
}

/* The caller sets the row's histogram. */
static struct row *insert_row(struct snapshot *snapshot, const struct row_key *key, size_t position)
{
	struct row *row = g_new(struct row, 1);

	if (snapshot->row_count >= snapshot->row_capacity) {
		snapshot->row_capacity = 2 * snapshot->row_count + 1;
		snapshot->rows = g_renew(struct row *, snapshot->rows, snapshot->row_capacity);
	}
	row->key = *key;
	memmove(&snapshot->rows[position + 1], &snapshot->rows[position],
		(snapshot->row_count - position) * sizeof(struct row *));
	snapshot->rows[position] = row;
	snapshot->row_count++;
	return row;
}

void snapshot_add(struct snapshot *snapshot, const struct row_key *key, uint32_t by,
		  const struct histogram *histogram)
{
	struct row_key kept = *key;
	size_t position = 0;
	struct row *row;

	if (stage_is_timed(key->stage))
		blank_key(&kept, stage_groups(key->stage, by));
	row = find_row(snapshot, &kept, &position);
	if (row)
		histogram_merge(&row->histogram, histogram);
	else
		insert_row(snapshot, &kept, position)->histogram = *histogram;
}

void snapshot_add_inflight(struct snapshot *snapshot, struct inflight inflight)
{
	if (snapshot->inflight_count >= snapshot->inflight_capacity) {
		snapshot->inflight_capacity = 2 * snapshot->inflight_count + 1;
		snapshot->inflight =
			g_renew(struct inflight, snapshot->inflight, snapshot->inflight_capacity);
	}
	snapshot->inflight[snapshot->inflight_count++] = inflight;
}

struct inflight snapshot_disk_inflight(const struct snapshot *snapshot, size_t *next)
{
	struct inflight sum = { .diskseq = snapshot->inflight[*next].diskseq };

	for (; *next < snapshot->inflight_count && snapshot->inflight[*next].diskseq == sum.diskseq;
	     ++*next) {
		const struct inflight *queue = &snapshot->inflight[*next];

		sum.count += queue->count;
		if (queue->oldest_ns >= sum.oldest_ns) {
			sum.oldest_ns = queue->oldest_ns;
			sum.queue = queue->queue;
			sum.is_moving = queue->is_moving;
		}
	}
	return sum;
}

struct figure inflight_place(const struct inflight *inflight)
{
	struct figure place = { "" };

	if (inflight->queue == NO_PATH_QUEUE)
		WRITE(place.text, "with no path");
	else
		WRITE(place.text, "on queue %u", inflight->queue);
	return place;
}

/* Copies the fields that describe the end of the span. */
static void copy_end(struct snapshot *into, const struct snapshot *from)
{
	into->unix_ns = from->unix_ns;
	into->knows_inflight = from->knows_inflight;
	into->inflight_count = 0;
	for (size_t i = 0; i < from->inflight_count; i++)
		snapshot_add_inflight(into, from->inflight[i]);
}

/* `sign` is 1, or -1 in unsigned arithmetic. */
static void combine_cpu(struct cpu_cost *into, const struct cpu_cost *from, uint64_t sign)
{
	for (int path = 0; path < PATH_COUNT; path++) {
		into->paths[path].ns += sign * from->paths[path].ns;
		into->paths[path].calls += sign * from->paths[path].calls;
		into->paths[path].commands += sign * from->paths[path].commands;
		for (int i = 0; i < BATCH_CLASSES; i++)
			into->paths[path].batches[i] += sign * from->paths[path].batches[i];
	}
	into->reaped_remotely += sign * from->reaped_remotely;
	into->busy_ns += sign * from->busy_ns;
}

void cpu_cost_add(struct cpu_cost *into, const struct cpu_cost *from)
{
	combine_cpu(into, from, 1);
}

uint64_t cpu_cost_ios(const struct cpu_cost *cost)
{
	return cost->paths[PATH_INTERRUPT].commands + cost->paths[PATH_POLL].commands;
}

void snapshot_merge(struct snapshot *into, const struct snapshot *from, uint32_t by)
{
	if (from->unix_ns)
		copy_end(into, from);
	cpu_cost_add(&into->cpu, &from->cpu);
	tcp_state_merge(&into->tcp, &from->tcp, by & BY_QUEUE);
	into->span_ns += from->span_ns;
	for (int reason = 0; reason < LOST_COUNT; reason++)
		into->lost[reason] += from->lost[reason];
	for (size_t i = 0; i < from->row_count; i++)
		snapshot_add(into, &from->rows[i]->key, by, &from->rows[i]->histogram);
}

/* For keys that come in order. Returns the key's row or NULL, and moves *next past it. */
static const struct row *skip_to_row(const struct snapshot *snapshot, const struct row_key *key,
				     size_t *next)
{
	for (; *next < snapshot->row_count; ++*next) {
		int order = compare_keys(key, &snapshot->rows[*next]->key);

		if (order <= 0)
			return order ? NULL : snapshot->rows[(*next)++];
	}
	return NULL;
}

void snapshot_subtract(struct snapshot *difference, const struct snapshot *later,
		       const struct snapshot *earlier)
{
	*difference = (struct snapshot){ .span_ns = later->span_ns - earlier->span_ns,
					 .cpu = later->cpu };
	copy_end(difference, later);
	combine_cpu(&difference->cpu, &earlier->cpu, UINT64_MAX);
	tcp_state_subtract(&difference->tcp, &later->tcp, &earlier->tcp);
	for (int reason = 0; reason < LOST_COUNT; reason++)
		difference->lost[reason] = later->lost[reason] - earlier->lost[reason];

	for (size_t i = 0, next = 0; i < later->row_count; i++) {
		struct histogram change = later->rows[i]->histogram;
		const struct row_key *key = &later->rows[i]->key;
		const struct row *before = skip_to_row(earlier, key, &next);

		if (before && before->key.serial == key->serial)
			histogram_subtract(&change, &before->histogram);
		if (!histogram_is_empty(&change))
			insert_row(difference, key, difference->row_count)->histogram = change;
	}
}

void snapshot_remove_rows(struct snapshot *snapshot,
			  bool (*take)(void *context, const struct row *row), void *context)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->row_count; i++) {
		if (take(context, snapshot->rows[i]))
			g_free(snapshot->rows[i]);
		else
			snapshot->rows[count++] = snapshot->rows[i];
	}
	snapshot->row_count = count;
}

static int busiest_first(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

	return a->histogram.sum_ns == b->histogram.sum_ns
		       ? compare_keys(&a->key, &b->key)
		       : ORDER(b->histogram.sum_ns, a->histogram.sum_ns);
}

static bool is_in_set(void *set, const struct row *row)
{
	return g_hash_table_contains(set, row);
}

/* `group_of` gives the group in which the row has a name, or 0. */
static void limit_names(struct snapshot *snapshot, uint32_t (*group_of)(const struct row_key *key),
			guint kept)
{
	g_autoptr(GHashTable) merged = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) named = g_ptr_array_new();
	struct snapshot others = { 0 };

	for (size_t i = 0; i < snapshot->row_count; i++)
		if (group_of(&snapshot->rows[i]->key))
			g_ptr_array_add(named, snapshot->rows[i]);
	if (named->len < 2 * kept)
		return;
	g_ptr_array_sort(named, busiest_first);
	for (guint i = kept; i < named->len; i++) {
		struct row *row = named->pdata[i];

		snapshot_add(&others, &row->key, BY_EVERYTHING & ~group_of(&row->key),
			     &row->histogram);
		g_hash_table_add(merged, row);
	}
	snapshot_remove_rows(snapshot, is_in_set, merged);
	snapshot_merge(snapshot, &others, BY_EVERYTHING);
	snapshot_free(&others);
}

static uint32_t file_or_process(const struct row_key *key)
{
	if (key->file[0])
		return BY_FILE;
	return key->process[0] ? BY_PROCESS : 0;
}

void snapshot_limit_files(struct snapshot *snapshot)
{
	limit_names(snapshot, file_or_process, KEPT_FILE_ROWS);
}

/* A collector's rows have an array's member there. */
static uint32_t cgroup_or_initiator(const struct row_key *key)
{
	return key->owner[0] && stage_is_timed(key->stage) ? BY_CGROUP | BY_INITIATOR : 0;
}

void snapshot_limit_owners(struct snapshot *snapshot, unsigned int kept)
{
	limit_names(snapshot, cgroup_or_initiator, kept);
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->row_count; i++)
		g_free(snapshot->rows[i]);
	g_free(snapshot->rows);
	g_free(snapshot->inflight);
	tcp_state_free(&snapshot->tcp);
	*snapshot = (struct snapshot){ 0 };
}
