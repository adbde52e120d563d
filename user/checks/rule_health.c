// SPDX-License-Identifier: MIT
#include "checks/rule_health.h"

#include <string.h>

#include "checks/array_findings.h"

#define DRIVE_FAILING "drive-failing"
#define DRIVE_HOT "drive-hot"
#define HEAT_WORDS " The cause is heat: "
#define COOLING_REMEDY "Check the fans, the airflow and the blanks in empty bays."

/* A controller with several namespaces is reported under its first namespace. */
static const struct smart_sample *sample_to_report(const struct node *node,
						   const struct device *drive)
{
	if (device_is_gone(drive) || !drive->controller.smart.is_known)
		return NULL;
	FOR_EACH_DEVICE(other, node)
		if (other < drive && !device_is_gone(other) && other->controller.smart.is_known &&
		    !strcmp(other->disk->controller, drive->disk->controller))
			return NULL;
	return &drive->controller.smart;
}

static void note_old_sample(struct finding *finding, const struct smart_sample *sample)
{
	if (sample->failure[0])
		WRITE(finding->evidence, " That is from an earlier answer: %s.", sample->failure);
}

static void check_failing(struct rule_context *context, const struct disk *disk,
			  const struct smart_sample *sample)
{
	const struct phrase causes = smart_failing_phrase(sample);
	struct finding finding;

	if (!causes.text[0])
		return;
	finding = finding_about(DRIVE_FAILING, smart_failing_severity(sample), disk);
	WRITE(finding.evidence, "%s is failing: %s.", disk_phrase(disk).text, causes.text);
	note_old_sample(&finding, sample);
	WRITE(finding.remedy,
	      "%s For an array's member, 'nvmescope array replace' copies it before it is removed.",
	      finding.severity == SEVERITY_CRITICAL ? "Replace it now." : "Plan its replacement.");
	suggest_health_log(&finding, disk);
	rule_context_report(context, &finding);
}

static void check_hot(struct rule_context *context, const struct disk *disk,
		      const struct smart_sample *sample)
{
	const struct phrase causes = smart_hot_phrase(sample);
	struct finding finding;

	if (!causes.text[0])
		return;
	finding = finding_about(DRIVE_HOT, SEVERITY_WARNING, disk);
	finding.weight = sample->kelvin;
	WRITE(finding.evidence, "%s has trouble with its temperature: %s.", disk_phrase(disk).text,
	      causes.text);
	note_old_sample(&finding, sample);
	WRITE(finding.remedy, COOLING_REMEDY " A hot drive slows down, and may then shut down.");
	suggest_health_log(&finding, disk);
	rule_context_report(context, &finding);
}

/* The drives that may stop working, as an array's members name theirs, and as users do. */
struct unsound_drives {
	struct strings keys, names;
	struct strings critical_keys;
};

static void add_if_unsound(struct unsound_drives *drives, const struct disk *disk,
			   const struct smart_sample *sample)
{
	const char *key = disk->serial[0] ? disk->serial : disk->device;
	const bool is_failing = smart_failing_phrase(sample).text[0];
	struct phrase name = disk_phrase(disk);

	if (!is_failing && !smart_is_too_hot(sample))
		return;
	WRITE(name.text, ", which is %s", is_failing ? "failing" : "too hot");
	strings_add(&drives->keys, key);
	strings_add(&drives->names, name.text);
	if (smart_failing_severity(sample) == SEVERITY_CRITICAL)
		strings_add(&drives->critical_keys, key);
}

/* Whether the array loses data with this drive alone, or only because it is among the others. */
static bool matters(const struct md_arrays *arrays, const struct md_array *array,
		    const struct strings *keys, size_t index, uint64_t *steps)
{
	struct strings others = { 0 };
	bool does_matter;

	for (size_t i = 0; i < keys->count; i++)
		if (i != index)
			strings_add(&others, keys->items[i]);
	does_matter = redundancy_loses_data(arrays, array,
					    &(struct strings){ &keys->items[index], 1 }, steps) ||
		      !redundancy_loses_data(arrays, array, &others, steps);
	strings_free(&others);
	return does_matter;
}

static void check_last_copy(struct rule_context *context, const struct md_array *array,
			    const struct unsound_drives *drives)
{
	const struct md_arrays *arrays = &context->node->arrays;
	struct finding finding = { ARRAY_AT_RISK, SEVERITY_WARNING,
				   .command = "nvmescope array status" };
	size_t named = 0;
	uint64_t steps = 0;

	if (array->is_left_out || !condition_is_running(array->redundancy.condition) ||
	    array->redundancy.condition == CONDITION_FAILED ||
	    !redundancy_loses_data(arrays, array, &drives->keys, &steps))
		return;
	if (!redundancy_knows_layout(array) ||
	    strings_contain(&context->node->facts.partial_arrays, array->name)) {
		rule_context_skip_named(
			context, ARRAY_AT_RISK, array->name,
			"it has a failing or hot drive, and which members protect each other is not known");
		return;
	}
	if (drives->critical_keys.count &&
	    redundancy_loses_data(arrays, array, &drives->critical_keys, &steps))
		finding.severity = SEVERITY_CRITICAL;
	WRITE(finding.subject, "%s", array->name);
	WRITE(finding.evidence, "%s (%s) has some of its data only on", array->name, array->level);
	for (size_t i = 0; i < drives->keys.count; i++)
		if (matters(arrays, array, &drives->keys, i, &steps))
			WRITE(finding.evidence, "%s %s", named++ ? ", and" : "",
			      drives->names.items[i]);
	WRITE(finding.evidence, "%s.", named ? "" : " drives that are failing or too hot");
	WRITE(finding.remedy,
	      "Check that its backup is current. Do not pull or fail such a drive: cool it if it is hot, and otherwise let md copy it to a sound drive first.");
	rule_context_report(context, &finding);
}

void check_drive_health(struct rule_context *context)
{
	const struct node *node = context->node;
	struct unsound_drives unsound = { 0 };

	FOR_EACH_DEVICE(drive, node) {
		const struct smart_sample *sample = sample_to_report(node, drive);

		if (!sample)
			continue;
		check_failing(context, drive->disk, sample);
		check_hot(context, drive->disk, sample);
		add_if_unsound(&unsound, drive->disk, sample);
	}
	for (size_t i = 0; i < node->arrays.count && unsound.keys.count; i++)
		check_last_copy(context, &node->arrays.items[i], &unsound);
	strings_free(&unsound.keys);
	strings_free(&unsound.names);
	strings_free(&unsound.critical_keys);
}

void skip_unknown_health(struct rule_context *context)
{
	FOR_EACH_PROFILE(drive, context) {
		const struct smart_sample *sample = &drive->known->controller.smart;

		if (!profile_is_pcie(drive) || device_is_gone(drive->known))
			continue;
		if (sample->failure[0])
			rule_context_skip(context, DRIVE_FAILING, drive->disk, sample->failure);
		else if (!sample->is_known)
			rule_context_skip(context, DRIVE_FAILING, drive->disk,
					  "its SMART log was not read");
	}
}

bool finding_blame_throttling(struct finding *finding, const struct device *drive)
{
	const struct smart_sample *sample = &drive->controller.smart;

	if (sample->failure[0] || !smart_is_throttled(sample))
		return false;
	WRITE(finding->evidence, HEAT_WORDS "%s.", smart_hot_phrase(sample).text);
	WRITE(finding->remedy, COOLING_REMEDY " It should regain its speed once it has cooled.");
	return true;
}

bool finding_blames_heat(const struct finding *finding)
{
	return strstr(finding->evidence, HEAT_WORDS);
}
