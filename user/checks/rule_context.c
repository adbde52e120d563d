// SPDX-License-Identifier: MIT
#include "checks/rule_context.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "checks/array_findings.h"
#include "model/names.h"
#include "util/array_size.h"

static uint32_t groups_of(const struct snapshot *snapshot)
{
	uint32_t by = BY_DEVICE | BY_OP;

	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row_key *key = &snapshot->rows[i]->key;

		if (key->stage >= STAGE_COUNT)
			continue;
		if (!key->diskseq && strcmp(key->device, ANY_DEVICE) == 0)
			by &= ~(uint32_t)BY_DEVICE;
		if (key->op == ANY_OP)
			by &= ~(uint32_t)BY_OP;
		if (key->queue != ANY_QUEUE)
			by |= BY_QUEUE;
		if (key->size_class)
			by |= BY_SIZE;
		if (key->owner[0])
			by |= key->stage == STAGE_TARGET ? BY_INITIATOR : BY_CGROUP;
	}
	return by;
}

/* Drives before arrays, so that no result depends on the order in which they were seen. */
static int compare_profiles(const void *left, const void *right)
{
	const struct profile *a = left, *b = right;
	const int by_name = strverscmp(a->disk->name, b->disk->name);

	if (a->is_array != b->is_array)
		return a->is_array - b->is_array;
	return by_name ? by_name : (a->diskseq > b->diskseq) - (a->diskseq < b->diskseq);
}

static void open_context(struct rule_context *context, const struct window *window,
			 struct diagnosis *diagnosis)
{
	*context = (struct rule_context){
		.window = window,
		.node = &window->node,
		.snapshot = &window->snapshot,
		.by_queue = window->by_queue.span_ns ? &window->by_queue : &window->snapshot,
		.profiles = g_new0(struct profile, window->node.device_count + 1),
		.operations = operation_log_totals(&window->operations),
		.diagnosis = diagnosis,
	};
	context->measured = window_measured(window) | groups_of(context->snapshot) |
			    groups_of(context->by_queue);
	snapshot_merge(&context->by_size, context->snapshot, BY_DEVICE | BY_OP | BY_SIZE);
	FOR_EACH_DEVICE(device, &window->node)
		if (device_is_selected(device))
			context->profiles[context->profile_count++] = profile_make(window, device);
	qsort(context->profiles, context->profile_count, sizeof(struct profile), compare_profiles);
	FOR_EACH_PROFILE(member, context)
		FOR_EACH_PROFILE(array, context)
			if (!member->array && profile_has_member(array, member))
				member->array = array;
}

void rules_run(rule_function *const *rules, const struct window *window,
	       struct diagnosis *diagnosis)
{
	struct rule_context context;

	*diagnosis = (struct diagnosis){ 0 };
	open_context(&context, window, diagnosis);
	for (; *rules; rules++)
		(*rules)(&context);
	snapshot_free(&context.by_size);
	operation_totals_free(&context.operations);
	g_free(context.profiles);
}

/* The drive that a user might pull because of the finding, or NULL. */
static const struct device *find_subject_drive(const struct rule_context *context,
					       const struct finding *finding)
{
	/* Nobody pulls a drive because of a problem with a fabric path. */
	FOR_EACH_PROFILE(drive, context)
		if (!drive->is_array && !device_is_gone(drive->known) &&
		    !strcmp(drive->disk->device, finding->subject) &&
		    !strcmp(drive->disk->is_path ? drive->disk->name : "", finding->path) &&
		    (!drive->disk->is_path || disk_is_pcie(drive->disk)))
			return drive->known;
	/* An audit traces nothing, so it has no profiles. */
	return node_find_drive(context->node, finding->subject);
}

void rule_context_report(struct rule_context *context, const struct finding *finding)
{
	const struct device *drive = find_subject_drive(context, finding);
	struct finding guarded = *finding;

	if (drive)
		finding_guard_last_copy(&guarded, &context->node->arrays, drive->disk);
	findings_add(&context->diagnosis->findings, &guarded);
}

void rule_context_report_array(struct rule_context *context, const struct md_array *array)
{
	array_findings_add(&context->diagnosis->findings, &context->node->arrays, array);
}

static struct unchecked *find_or_add(struct diagnosis *diagnosis, const char *id,
				     const char *reason)
{
	struct unchecked *entry;

	for (size_t i = 0; i < diagnosis->unchecked_count; i++) {
		entry = &diagnosis->unchecked[i];
		if (!strcmp(entry->id, id) && !strcmp(entry->reason, reason))
			return entry;
	}
	diagnosis->unchecked =
		g_renew(struct unchecked, diagnosis->unchecked, diagnosis->unchecked_count + 1);
	entry = &diagnosis->unchecked[diagnosis->unchecked_count++];
	*entry = (struct unchecked){ .id = id };
	WRITE(entry->reason, "%s", reason);
	return entry;
}

void rule_context_skip(struct rule_context *context, const char *id, const struct disk *disk,
		       const char *reason)
{
	struct unchecked *entry = find_or_add(context->diagnosis, id, reason);

	if (disk)
		strings_add_unique(&entry->subjects, disk->is_path ? disk->name : disk->device);
}

void rule_context_skip_named(struct rule_context *context, const char *id, const char *name,
			     const char *reason)
{
	strings_add_unique(&find_or_add(context->diagnosis, id, reason)->subjects, name);
}

bool rule_context_has(struct rule_context *context, const char *id, uint32_t features)
{
	uint32_t missing = features & ~context->measured;
	struct phrase reason = { "" };

	if (!missing)
		return true;
	for (uint32_t i = 0; i < FIRST_COLLECTOR + COLLECTOR_COUNT && !reason.text[0]; i++)
		if (missing & BIT(i))
			WRITE(reason.text, "%s was not measured", feature_name(i).text);
	/* If the split by device or by op is missing, name that one: the others depend on it. */
	if (missing & (BY_DEVICE | BY_OP))
		missing &= BY_DEVICE | BY_OP;
	for (uint32_t group = 1; group && !reason.text[0]; group <<= 1)
		if ((missing & group) && group_word(group))
			WRITE(reason.text, "the trace was not split by %s", group_word(group));
	rule_context_skip(context, id, NULL, reason.text);
	return false;
}

struct histogram rule_context_sum_members(const struct rule_context *context,
					  const struct profile *array, uint32_t ops)
{
	struct histogram sum = { 0 };

	FOR_EACH_PROFILE(member, context) {
		struct histogram own;

		if (!profile_has_member(array, member))
			continue;
		own = rows_sum(member->rows, ops);
		histogram_merge(&sum, &own);
	}
	return sum;
}

struct inflight rule_context_inflight(const struct rule_context *context,
				      const struct profile *drive)
{
	for (size_t next = 0; next < context->snapshot->inflight_count;) {
		struct inflight inflight = snapshot_disk_inflight(context->snapshot, &next);

		if (inflight.diskseq == drive->diskseq)
			return inflight;
	}
	return (struct inflight){ 0 };
}

bool rule_context_has_stall(const struct rule_context *context)
{
	static const char *const causes[] = { "stuck-io", "path-failed", "controller-failed",
					      "device-suspended", "filesystem-frozen" };

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		const struct finding *cause =
			findings_find(&context->diagnosis->findings, causes[i]);

		if (cause && cause->severity == SEVERITY_CRITICAL)
			return true;
	}
	return false;
}

bool rule_context_blames(const struct rule_context *context, const struct profile *profile)
{
	FOR_EACH_PROFILE(other, context)
		if ((other->is_faulty || other->is_congested) &&
		    (other == profile || profile_has_member(profile, other)))
			return true;
	return false;
}
