// SPDX-License-Identifier: MIT
/* Each drive's health, link, scheduler and queues. What many drives share is reported once. */
#include <string.h>

#include "checks/audit_rules.h"
#include "util/array_size.h"
#include "util/parse.h"

#define WORN_PERCENT 80

static void check_warning(struct rule_context *context, const struct device *drive)
{
	static const char *const causes[] = {
		"its spare blocks are running out", "it is too hot or too cold",
		"its reliability is degraded",	    "it has become read-only",
		"its power-loss backup has failed", "its persistent memory is unreliable"
	};
	struct finding finding = finding_about("drive-warning", SEVERITY_CRITICAL, drive->disk);

	WRITE(finding.evidence, "%s reports the critical warning 0x%02x",
	      disk_phrase(drive->disk).text, drive->facts->wear.critical_warning);
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (drive->facts->wear.critical_warning >> i & 1)
			WRITE(finding.evidence, "; %s", causes[i]);
	WRITE(finding.evidence, ".");
	WRITE(finding.remedy,
	      "If the warning is about temperature, check the cooling. Otherwise replace the drive.");
	suggest_health_log(&finding, drive->disk);
	if (drive->facts->wear.critical_warning)
		rule_context_report(context, &finding);
}

static void check_wear(struct rule_context *context, const struct device *drive)
{
	struct finding worn = finding_about("drive-worn", SEVERITY_WARNING, drive->disk);
	struct finding errors = finding_about("media-errors", SEVERITY_WARNING, drive->disk);

	WRITE(worn.evidence, "%s has used %u%% of its rated endurance, in %.1f TB of writes.",
	      disk_phrase(drive->disk).text, drive->facts->wear.used_percent,
	      drive->facts->wear.written_bytes / 1e12);
	WRITE(worn.remedy,
	      "Plan its replacement. Its mirror gets the same writes, so do not wait until both are worn out.");
	worn.weight = drive->facts->wear.used_percent;
	suggest_health_log(&worn, drive->disk);
	if (drive->facts->wear.used_percent >= WORN_PERCENT)
		rule_context_report(context, &worn);

	WRITE(errors.evidence, "%s has had %s in its life.", disk_phrase(drive->disk).text,
	      counted(drive->facts->wear.media_errors, "unrecovered media error").text);
	WRITE(errors.remedy, "Replace it if the count rises.");
	suggest_health_log(&errors, drive->disk);
	if (drive->facts->wear.media_errors)
		rule_context_report(context, &errors);
}

/* A controller with several namespaces is reported under its first namespace. */
static bool is_first_of_controller(const struct node *node, const struct device *drive)
{
	FOR_EACH_DRIVE(other, node)
		if (!strcmp(other->disk->controller, drive->disk->controller))
			return other == drive;
	return false;
}

void check_drive_hardware(struct rule_context *context)
{
	FOR_EACH_DRIVE(drive, context->node) {
		const struct disk *disk = drive->disk;
		const struct drive_facts *facts = drive->facts;

		if (facts->wear_failure.text[0])
			rule_context_skip_named(context, "wear", disk->device,
						facts->wear_failure.text);
		if (!disk_is_pcie(disk) || !is_first_of_controller(context->node, drive))
			continue;
		audit_link(context, disk->device, disk->address, &facts->pci);
		if (facts->has_wear) {
			check_warning(context, drive);
			check_wear(context, drive);
		}
	}
}

void skip_unknown_links(struct rule_context *context)
{
	FOR_EACH_DRIVE(drive, context->node) {
		const struct pci_device *pci = &drive->facts->pci;

		if (disk_is_pcie(drive->disk) && is_first_of_controller(context->node, drive) &&
		    (!pcie_link_is_known(pci->link) || !pcie_link_is_known(pci->own_best)))
			rule_context_skip_named(context, "PCIe link", drive->disk->device,
						"sysfs gives no speed and width");
	}
}

void check_firmware(struct rule_context *context)
{
	struct strings models = { 0 };

	FOR_EACH_DRIVE(drive, context->node) {
		const char *model = drive->disk->model;
		struct finding finding = audit_finding("mixed-firmware", SEVERITY_INFO, model);
		struct strings versions = { 0 };

		if (!disk_is_pcie(drive->disk) || !model[0] || strings_contain(&models, model))
			continue;
		strings_add_unique(&models, model);
		FOR_EACH_DRIVE(other, context->node)
			if (disk_is_pcie(other->disk) && !strcmp(other->disk->model, model) &&
			    other->disk->firmware[0])
				strings_add_unique(&versions, other->disk->firmware);
		WRITE(finding.evidence,
		      "Drives of the model %s run the firmware versions %s, and may behave differently.",
		      model, listed(&versions).text);
		WRITE(finding.remedy,
		      "Read the vendor's release notes for each version, and update one side of each mirror at a time.");
		WRITE(finding.command, "nvme list");
		if (versions.count > 1)
			rule_context_report(context, &finding);
		strings_free(&versions);
	}
	strings_free(&models);
}

/* From Linux 6.10 the block layer keeps a zone's writes in order, under any scheduler. */
static void check_zoned_scheduler(struct rule_context *context, const struct disk *disk)
{
	const char *kernel = context->node->kernel;
	struct finding finding = finding_about("scheduler", SEVERITY_WARNING, disk);

	if (!strcmp(disk->state.scheduler, "mq-deadline") || strverscmp(kernel, "6.10") >= 0)
		return;
	WRITE(finding.evidence,
	      "%s is zoned, and has the scheduler %s. Before Linux 6.10 only mq-deadline keeps its writes in order, and out-of-order writes fail.",
	      disk_phrase(disk).text, disk->state.scheduler);
	WRITE(finding.remedy,
	      "Write mq-deadline to /sys/block/%s/queue/scheduler, unless the drive has stuck I/O: the change pauses new I/O until all I/O in flight has completed.",
	      disk->name);
	WRITE(finding.command, "cat /sys/block/%s/queue/scheduler", shell_word(disk->name).text);
	rule_context_report(context, &finding);
}

static void check_scheduler(struct rule_context *context, const struct disk *disk)
{
	bool is_nvme = disk_is_nvme_flash(disk);
	const char *wanted = is_nvme ? "none" : "mq-deadline";
	struct finding finding =
		finding_about("scheduler", is_nvme ? SEVERITY_WARNING : SEVERITY_INFO, disk);

	if (!(is_nvme || disk_is_spinning(disk)) || !disk->state.scheduler[0])
		return;
	if (disk_is_zoned(disk)) {
		check_zoned_scheduler(context, disk);
		return;
	}
	if (!strcmp(disk->state.scheduler, wanted))
		return;
	WRITE(finding.evidence, "%s has the scheduler %s. %s", disk_phrase(disk).text,
	      disk->state.scheduler,
	      is_nvme ? "On NVMe, a scheduler adds CPU time and a wait to every request."
		      : "A rotating disk gains from mq-deadline's sorting.");
	WRITE(finding.remedy,
	      "Unless that is intended%s, 'nvmescope tune apply' sets %s. The change pauses I/O, so tune skips a hung drive.",
	      is_nvme && !disk->zone_model[0] ? " or the drive is zoned" : "", wanted);
	WRITE(finding.command, "cat /sys/block/%s/queue/scheduler", shell_word(disk->name).text);
	rule_context_report(context, &finding);
}

void check_schedulers(struct rule_context *context)
{
	FOR_EACH_DRIVE(drive, context->node)
		check_scheduler(context, drive->disk);
}

struct queue_traits {
	bool are_shared, has_poll, has_far_irq;
};

static struct queue_traits traits_of(const struct device *drive)
{
	const struct hw_queues *queues = &drive->disk->queues;
	struct queue_traits traits = { false };

	for (uint32_t i = 0; i < queues->count; i++) {
		const struct hw_queue *queue = &queues->items[i];

		traits.has_poll |= queue->type == QUEUE_POLL;
		traits.are_shared |= queue->type == QUEUE_DEFAULT && strpbrk(queue->cpus, ",-");
		traits.has_far_irq |=
			drive->facts->irq_cpus[i] != NO_CPU && queue->cpus[0] &&
			!parse_list_has(queue->cpus, (uint64_t)drive->facts->irq_cpus[i]);
	}
	return traits;
}

void check_queues(struct rule_context *context)
{
	struct finding shared = {
		"shared-queues", SEVERITY_INFO,
		.evidence = "Several CPUs share a hardware queue, because the drive offers fewer queues than there are CPUs. One of those CPUs handles all of the queue's interrupts.",
		.remedy = "If that CPU is the bottleneck, 'nvmescope tune apply' sets rq_affinity to 2: each I/O then completes on the CPU that submitted it.",
		.command = "nvmescope audit --queues",
	}, far = {
		"irq-off-queue", SEVERITY_INFO,
		.evidence = "A queue's interrupt goes to a CPU that does not submit to it, so each completion crosses CPUs.",
		.remedy = "The kernel manages NVMe interrupts, and they cannot be pinned. Check isolcpus, offline CPUs and whether the drive has MSI-X.",
		.command = "nvmescope audit --queues",
	}, unpolled = {
		"no-poll-queues", SEVERITY_INFO,
		.evidence = "There are no poll queues, so polled I/O is refused or uses interrupts.",
		.remedy = "Only if an application polls the drives directly, boot with nvme.poll_queues=N. md does not poll.",
		.command = "cat /sys/module/nvme/parameters/poll_queues",
	};
	struct strings sharing = { 0 }, crossing = { 0 }, pollless = { 0 };

	FOR_EACH_DRIVE(drive, context->node) {
		const struct queue_traits traits = traits_of(drive);
		const char *name = drive->disk->device;

		if (drive->disk->is_partial)
			rule_context_skip_named(context, "scheduler and queues", name,
						"its settings are locked, so it may be hung");
		if (drive->disk->is_partial || !disk_is_pcie(drive->disk) ||
		    !drive->disk->queues.count)
			continue;
		if (traits.are_shared)
			strings_add_unique(&sharing, name);
		if (traits.has_far_irq)
			strings_add_unique(&crossing, name);
		if (!traits.has_poll)
			strings_add_unique(&pollless, name);
	}
	audit_report_on(context, &shared, &sharing);
	audit_report_on(context, &far, &crossing);
	audit_report_on(context, &unpolled, &pollless);
}

static bool is_best_fabric_path(const struct device *drive)
{
	return drive->disk->is_path && !disk_is_pcie(drive->disk) &&
	       !strcmp(drive->controller.state, "live") &&
	       (!drive->controller.ana_state[0] ||
		!strcmp(drive->controller.ana_state, "optimized"));
}

void check_path_policy(struct rule_context *context)
{
	struct finding finding = {
		"multipath-policy",
		SEVERITY_WARNING,
		.evidence =
			"Several fabric paths are live and optimized, but under the policy numa each NUMA node uses only one.",
		.remedy =
			"To use all of the paths, write round-robin to /sys/class/nvme-subsystem/*/iopolicy.",
		.command = "nvme list-subsys",
	};
	struct strings seen = { 0 }, several = { 0 };

	FOR_EACH_DRIVE(drive, context->node)
		if (is_best_fabric_path(drive) && !strcmp(drive->facts->path_policy, "numa"))
			strings_add_unique(strings_contain(&seen, drive->disk->device) ? &several
										       : &seen,
					   drive->disk->device);
	strings_free(&seen);
	audit_report_on(context, &finding, &several);
}
