// SPDX-License-Identifier: MIT
#include "checks/array_findings.h"

#include <string.h>

#include "checks/array_words.h"

static struct finding about(const char *id, enum severity severity, const struct md_array *array)
{
	struct finding finding = { .id = id, .severity = severity };

	WRITE(finding.subject, "%s", array->name);
	WRITE(finding.evidence, "%s", array->name);
	if (array->level[0])
		WRITE(finding.evidence, " (%s)", array->level);
	WRITE(finding.command, "nvmescope array status");
	return finding;
}

static void add_evidence(struct finding *finding, struct phrase phrase)
{
	if (phrase.text[0])
		WRITE(finding->evidence, " %s", phrase.text);
}

static void add_degraded(struct findings *findings, const struct md_arrays *arrays,
			 const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	const struct array_health *health = &array->health;
	struct finding finding = about(ARRAY_DEGRADED, redundancy_severity(redundancy), array);

	finding.weight =
		health->missing + (redundancy->condition == CONDITION_DEGRADED ? 0 : health->slots);
	WRITE(finding.evidence, " %s %s", redundancy->condition == CONDITION_FAILED ? "has" : "is",
	      condition_words(redundancy->condition));
	if (array->failure.text[0])
		WRITE(finding.evidence, ": %s", array->failure.text);
	else if (health->missing)
		WRITE(finding.evidence, ": %u of its %u members %s missing or not in sync",
		      health->missing, health->slots, health->missing == 1 ? "is" : "are");
	WRITE(finding.evidence, ".");
	add_evidence(&finding, array_members_phrase(arrays, array));
	add_evidence(&finding, array_sync_phrase(array));
	add_evidence(&finding, array_no_rebuild_phrase(array));
	add_evidence(&finding, array_tolerance_phrase(array));
	WRITE(finding.remedy, "%s", array_degraded_remedy(arrays, array).text);
	findings_add(findings, &finding);
}

static void add_bad_blocks(struct findings *findings, const struct md_arrays *arrays,
			   const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	struct finding finding = about(
		ARRAY_BAD_BLOCKS,
		redundancy->sectors_without_copy ? SEVERITY_CRITICAL : SEVERITY_WARNING, array);

	finding.weight = (double)redundancy->bad_sectors;
	WRITE(finding.evidence, " has bad blocks.");
	add_evidence(&finding, array_bad_blocks_phrase(arrays, array));
	add_evidence(&finding, array_tolerance_phrase(array));
	WRITE(finding.remedy, "%s", array_bad_blocks_remedy(array).text);
	findings_add(findings, &finding);
}

static void add_at_risk(struct findings *findings, const struct md_array *array)
{
	struct finding finding = about(
		ARRAY_AT_RISK,
		array->redundancy.has_lost_journal ? SEVERITY_CRITICAL : SEVERITY_WARNING, array);

	WRITE(finding.evidence, " is less safe than its level promises.");
	add_evidence(&finding, array_weakness_phrase(array));
	add_evidence(&finding, array_tolerance_phrase(array));
	WRITE(finding.remedy, "%s", array_weakness_remedy(array).text);
	findings_add(findings, &finding);
}

void array_findings_add(struct findings *findings, const struct md_arrays *arrays,
			const struct md_array *array)
{
	enum array_condition condition = array->redundancy.condition;

	if (condition_is_problem(condition) && condition != CONDITION_AT_RISK)
		add_degraded(findings, arrays, array);
	if (!condition_is_running(condition))
		return;
	if (redundancy_has_bad_blocks(&array->redundancy))
		add_bad_blocks(findings, arrays, array);
	if (array_weakness_phrase(array).text[0])
		add_at_risk(findings, array);
}

void finding_guard_last_copy(struct finding *finding, const struct md_arrays *arrays,
			     const struct disk *drive)
{
	const struct md_array *array =
		redundancy_find_dependent(arrays, drive->serial[0] ? drive->serial : drive->device);

	if (array && finding->severity > SEVERITY_INFO)
		WRITE(finding->remedy,
		      " Do not pull, reseat or fail it now: %s has no other copy of some of its data.",
		      array->name);
}
