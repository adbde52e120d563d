// SPDX-License-Identifier: MIT
/* Arrays that lack a member. */
#include <string.h>

#include "diagnose/rules.h"

#define ID "array-degraded"

static struct phrase member_phrase(const struct inquiry *inquiry, const struct array_member *member)
{
	struct phrase phrase = { "" };

	FOR_EACH_PROFILE(drive, inquiry)
		if (!drive->disk->is_path && strcmp(drive->disk->device, member->name) == 0)
			return disk_phrase(drive->disk);
	WRITE(phrase.text, "%s", member->name);
	return phrase;
}

/* Returns how many members have the role. */
static uint32_t name_members(const struct inquiry *inquiry, const struct array_health *health,
			     enum member_role role, const char *predicate, struct finding *finding)
{
	uint32_t count = 0;

	for (size_t i = 0; i < health->member_count; i++)
		if (health->members[i].role == role && ++count <= 4)
			WRITE(finding->evidence, " %s %s.",
			      member_phrase(inquiry, &health->members[i]).text, predicate);
	return count;
}

static void check_array(struct inquiry *inquiry, const struct profile *array)
{
	const struct array_health *health = &array->known->array;
	struct finding finding = finding_about(ID, SEVERITY_CRITICAL, array->disk);
	bool is_broken = strcmp(health->state, "broken") == 0;
	uint32_t rebuilding;

	if (!health->missing && !is_broken)
		return;
	finding.weight = health->missing + (is_broken ? health->slots : 0);
	WRITE(finding.evidence, "%s (%s) ", array->disk->device, array->disk->state.level);
	if (is_broken)
		WRITE(finding.evidence, "is broken: it has lost more members than it can spare.");
	else
		WRITE(finding.evidence,
		      "is degraded: %u of its %u members %s missing or not in sync.",
		      health->missing, health->slots, health->missing == 1 ? "is" : "are");
	name_members(inquiry, health, MEMBER_FAULTY, "has failed", &finding);
	rebuilding = name_members(inquiry, health, MEMBER_REBUILDING, "is being rebuilt", &finding);
	if (is_broken) {
		WRITE(finding.remedy, "Stop writing to it, and bring the lost members back.");
	} else if (rebuilding >= health->missing && health->is_syncing) {
		finding.severity = SEVERITY_WARNING;
		WRITE(finding.remedy,
		      "Let the rebuild finish: until then another failure may lose data.");
	} else {
		WRITE(finding.remedy, "Add a replacement now: another failure may lose data.");
	}
	WRITE(finding.command, "mdadm --detail /dev/%s", shell_word(array->disk->device).text);
	inquiry_report(inquiry, &finding);
}

void check_degraded_arrays(struct inquiry *inquiry)
{
	FOR_EACH_PROFILE(array, inquiry) {
		if (!array->is_array || array->known->is_gone)
			continue;
		if (array->known->array.state[0])
			check_array(inquiry, array);
		else
			inquiry_skip(inquiry, ID, array->disk, "its health is not known");
	}
}
