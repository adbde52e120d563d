// SPDX-License-Identifier: MIT
/* Drives and multipath paths that are down, were reset, or have vanished. */
#include <string.h>

#include "checks/rules.h"

#define PATH_FAILED "path-failed"
#define CONTROLLER_FAILED "controller-failed"

struct fault_counts {
	uint64_t failovers, timeouts, resets;
};

/* Resets and the timeouts of admin commands are counted under the controller's name. */
static uint64_t count_events(const struct rule_context *context, enum stage series,
			     const struct profile *drive)
{
	struct rows rows = rows_of_stage(context->snapshot, series);
	uint64_t count = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct row_key *key = &rows.items[i]->key;

		if (key->diskseq ? key->diskseq == drive->diskseq
				 : strcmp(key->device, drive->disk->controller) == 0)
			count += histogram_count(&rows.items[i]->histogram);
	}
	return count;
}

static bool is_down(const struct profile *drive)
{
	const char *state = drive->known->controller.state;

	return state[0] && strcmp(state, "live") != 0 && strcmp(state, "new") != 0;
}

/* An active/passive target reports its passive paths as inaccessible, by design. */
static bool can_serve(const struct profile *path)
{
	const char *ana_state = path->known->controller.ana_state;

	return !device_is_gone(path->known) && !is_down(path) &&
	       strcmp(ana_state, "inaccessible") != 0 && strcmp(ana_state, "persistent-loss") != 0;
}

static size_t serving_paths(const struct rule_context *context, const struct profile *path)
{
	size_t count = can_serve(path);

	FOR_EACH_PROFILE(other, context)
		count += profiles_are_siblings(path, other) && can_serve(other);
	return count;
}

static void describe(const struct profile *drive, const struct fault_counts *faults,
		     struct finding *finding)
{
	const struct controller_health *health = &drive->known->controller;

	WRITE(finding->evidence, "%s ", disk_phrase(drive->disk).text);
	if (device_is_gone(drive->known))
		WRITE(finding->evidence, "has vanished");
	else if (is_down(drive))
		WRITE(finding->evidence, "is down: its controller %s is %s",
		      drive->disk->controller, health->state);
	else if (!can_serve(drive))
		WRITE(finding->evidence, "is down: the target reports it as %s", health->ana_state);
	else
		WRITE(finding->evidence, "had errors, but is not down now");
	if (faults->timeouts)
		WRITE(finding->evidence, "; %s timed out",
		      counted(faults->timeouts, "command").text);
	if (faults->resets)
		WRITE(finding->evidence, "; it had %s", counted(faults->resets, "reset").text);
	if (faults->failovers)
		WRITE(finding->evidence, "; %s had to fail over",
		      counted(faults->failovers, "request").text);
	WRITE(finding->evidence, ".");
}

static void check_path(struct rule_context *context, struct profile *path,
		       const struct fault_counts *faults, bool had_faults)
{
	size_t serving = serving_paths(context, path);
	bool is_gone = device_is_gone(path->known);
	struct finding finding = finding_about(
		PATH_FAILED, serving ? SEVERITY_WARNING : SEVERITY_CRITICAL, path->disk);

	/* When all of a namespace's paths vanish without errors, somebody has disconnected it. */
	if (!had_faults &&
	    (is_gone ? !serving
		     : serving && !is_down(path) &&
			       strcmp(path->known->controller.ana_state, "persistent-loss") != 0))
		return;
	finding.weight = !can_serve(path);
	describe(path, faults, &finding);
	if (serving)
		WRITE(finding.evidence, " %s has %s left.", path->disk->device,
		      counted(serving, "working path").text);
	else
		WRITE(finding.evidence, " %s has no working path, so its I/O waits or fails.",
		      path->disk->device);
	WRITE(finding.remedy,
	      "Check this path's link, switch and target port, and any filter on them.");
	WRITE(finding.command, "nvme list-subsys /dev/%s", shell_word(path->disk->device).text);
	path->is_faulty = true;
	rule_context_report(context, &finding);
}

static void check_drive(struct rule_context *context, struct profile *drive,
			const struct fault_counts *faults, bool had_faults)
{
	bool is_gone = device_is_gone(drive->known);
	struct finding finding = finding_about(
		CONTROLLER_FAILED,
		is_down(drive) && !is_gone ? SEVERITY_CRITICAL : SEVERITY_WARNING, drive->disk);

	/* Loop devices and fabrics namespaces come and go. */
	if (!had_faults && (is_gone ? !profile_is_pcie(drive) : !is_down(drive)))
		return;
	describe(drive, faults, &finding);
	WRITE(finding.remedy,
	      "Unless somebody reset or removed the drive, check its firmware, power and link.");
	suggest_kernel_log(&finding, drive->disk);
	drive->is_faulty = true;
	rule_context_report(context, &finding);
}

void check_controllers(struct rule_context *context)
{
	FOR_EACH_PROFILE(drive, context) {
		struct fault_counts faults;
		bool had_faults;

		if (!drive->disk->controller[0])
			continue;
		if (!drive->known->controller.state[0] && !device_is_gone(drive->known))
			rule_context_skip(context,
					  drive->disk->is_path ? PATH_FAILED : CONTROLLER_FAILED,
					  drive->disk, "its controller's state is not known");
		faults = (struct fault_counts){ rows_sum(drive->rows, ALL_OPS).failovers,
						count_events(context, SERIES_TIMEOUT, drive),
						count_events(context, SERIES_RESET, drive) };
		had_faults = faults.failovers || faults.timeouts || faults.resets;
		if (drive->disk->is_path)
			check_path(context, drive, &faults, had_faults);
		else
			check_drive(context, drive, &faults, had_faults);
	}
}
