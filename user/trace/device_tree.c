// SPDX-License-Identifier: MIT
#include "trace/device_tree.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_entries(const void *left, const void *right)
{
	const struct disk *a = (*(const struct device *const *)left)->disk;
	const struct disk *b = (*(const struct device *const *)right)->disk;
	int order = (b->kind == DISK_MD) - (a->kind == DISK_MD);

	if (!order)
		order = strverscmp(a->device, b->device);
	if (!order)
		order = strverscmp(a->name, b->name);
	return order ? order
		     : (a->state.diskseq > b->state.diskseq) -
			       (a->state.diskseq < b->state.diskseq);
}

struct sorted {
	const struct device **entries;
	size_t count;
};

static bool name_is_shared(const struct sorted *sorted, size_t index)
{
	const char *name = sorted->entries[index]->disk->name;

	return (index && !strcmp(name, sorted->entries[index - 1]->disk->name)) ||
	       (index + 1 < sorted->count && !strcmp(name, sorted->entries[index + 1]->disk->name));
}

static void add_place(GArray *places, const struct sorted *sorted, size_t index, struct disk *array)
{
	const struct device *device = sorted->entries[index];
	struct place place = { .disk = disk_ref(device->disk),
			       .array = array,
			       .trace_state = device->trace_state };
	struct row_key key = { 0 };

	row_key_set_disk(&key, device->disk);
	place.label = disk_label(&key, name_is_shared(sorted, index));
	g_array_append_val(places, place);
}

static bool is_member(const struct disk *array, const struct disk *disk)
{
	return array->kind == DISK_MD && array != disk &&
	       strings_contain(&array->members, disk->device);
}

/* The arrays are sorted first. */
static bool is_drive_of_array(const struct sorted *sorted, const struct disk *disk)
{
	if (disk->kind == DISK_MD)
		return false;
	for (size_t i = 0; i < sorted->count && sorted->entries[i]->disk->kind == DISK_MD; i++)
		if (is_member(sorted->entries[i]->disk, disk))
			return true;
	return false;
}

static void add_with_members(GArray *places, const struct sorted *sorted, size_t index)
{
	struct disk *disk = sorted->entries[index]->disk;

	add_place(places, sorted, index, NULL);
	for (size_t i = 0; i < sorted->count; i++)
		if (is_member(disk, sorted->entries[i]->disk))
			add_place(places, sorted, i, disk);
}

static size_t widest_label(const struct device_tree *tree)
{
	size_t widest = 0;

	for (size_t i = 0; i < tree->count; i++) {
		const struct place *place = &tree->places[i];
		size_t width = strlen(place->label.text) + (place->array ? MEMBER_INDENT : 0);

		widest = MAX(widest, width);
	}
	return widest;
}

void device_tree_make(const struct node *node, struct device_tree *tree)
{
	g_autofree const struct device **entries =
		g_new(const struct device *, node->device_count + 1);
	g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct place));
	struct sorted sorted = { entries, 0 };

	*tree = (struct device_tree){ 0 };
	FOR_EACH_DEVICE(device, node)
		if (device_is_selected(device))
			entries[sorted.count++] = device;
	qsort(entries, sorted.count, sizeof(struct device *), compare_entries);
	for (size_t i = 0; i < sorted.count; i++) {
		const struct disk *disk = entries[i]->disk;

		tree->array_count += disk->kind == DISK_MD;
		tree->drive_count += disk->kind != DISK_MD;
		if (!is_drive_of_array(&sorted, disk))
			add_with_members(places, &sorted, i);
	}
	tree->places = g_array_steal(places, &tree->count);
	tree->label_width = widest_label(tree);
}

void device_tree_free(struct device_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		disk_unref(tree->places[i].disk);
	g_free(tree->places);
	*tree = (struct device_tree){ 0 };
}

bool device_tree_is_first(const struct device_tree *tree, const struct place *place)
{
	for (const struct place *earlier = tree->places; earlier < place; earlier++)
		if (earlier->disk == place->disk)
			return false;
	return true;
}

enum stage place_stage(const struct place *place)
{
	return place->disk->kind == DISK_MD ? STAGE_ARRAY : STAGE_DEVICE;
}

static void add_word(struct condition *condition, enum severity severity, const char *word)
{
	text_append(condition->text, sizeof(condition->text), "%s%s",
		    condition->text[0] ? ", " : "", word);
	if (severity > condition->severity)
		condition->severity = severity;
}

static void add_progress(struct condition *condition, const struct array_health *array)
{
	if (array->is_syncing && array->sync_total_bytes)
		text_append(condition->text, sizeof(condition->text), " %u%%",
			    (unsigned int)fmin(100, 100 * (double)array->sync_done_bytes /
							    (double)array->sync_total_bytes));
}

static void add_array_words(struct condition *condition, const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;

	if (condition_is_problem(redundancy->condition))
		add_word(condition, redundancy_severity(redundancy),
			 condition_words(redundancy->condition));
	if (array->sync_wait) {
		add_word(condition, SEVERITY_INFO, sync_wait_name(array->sync_wait));
	} else if (array->health.is_syncing) {
		add_word(condition, SEVERITY_INFO, array->health.sync_action);
		add_progress(condition, &array->health);
	}
}

static void add_member_words(struct condition *condition, const struct md_array *array,
			     const char *device)
{
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];

		if (strcmp(member->device, device) != 0)
			continue;
		if (!member_works(member)) {
			add_word(condition, SEVERITY_CRITICAL, member_state_name(member));
		} else if (member->role == MEMBER_REBUILDING) {
			add_word(condition, SEVERITY_INFO, "rebuild");
			add_progress(condition, &array->health);
		} else if (member->role != MEMBER_ACTIVE) {
			add_word(condition, SEVERITY_INFO, member_role_name(member->role));
		} else if (member->bad_block_count || member_is_failing(array, member)) {
			add_word(condition, SEVERITY_WARNING,
				 member->bad_block_count ? "bad blocks" : "failing");
		}
		if (condition_is_problem(array->redundancy.condition) &&
		    member_is_last_copy(array, member))
			add_word(condition, SEVERITY_INFO, "last copy");
	}
}

static void add_controller_words(struct condition *condition,
				 const struct controller_health *controller)
{
	if (strcmp(controller->state, "live") != 0)
		add_word(condition, SEVERITY_CRITICAL, controller->state);
	if (controller->ana_state[0] && strcmp(controller->ana_state, "optimized") != 0)
		add_word(condition, SEVERITY_INFO, controller->ana_state);
}

struct condition place_condition(const struct place *place, const struct node *node)
{
	uint64_t diskseq = place->disk->state.diskseq;
	const struct device *device = node_find(node, diskseq);
	const struct controller_health *controller = device ? device_controller(device) : NULL;
	const struct md_array *own = md_arrays_find_diskseq(&node->arrays, diskseq);
	const struct md_array *above =
		place->array ? md_arrays_find_diskseq(&node->arrays, place->array->state.diskseq)
			     : NULL;
	struct condition condition = { SEVERITY_INFO, "" };

	if (place->trace_state == TRACE_STATE_GONE)
		add_word(&condition, SEVERITY_WARNING, "gone");
	if (controller)
		add_controller_words(&condition, controller);
	if (above)
		add_member_words(&condition, above, place->disk->device);
	if (own)
		add_array_words(&condition, own);
	if (place->trace_state == TRACE_STATE_REFUSED)
		add_word(&condition, SEVERITY_WARNING, "not traced");
	return condition;
}

const struct finding *place_finding(const struct place *place, const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		if (!strcmp(finding->subject, place->disk->device) &&
		    (!finding->path[0] || !strcmp(finding->path, place->disk->name)))
			return finding;
	}
	return NULL;
}
