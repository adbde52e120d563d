// SPDX-License-Identifier: MIT
#include "checks/audit.h"

#include "checks/audit_rules.h"
#include "checks/rule_health.h"

struct finding audit_finding(const char *id, enum severity severity, const char *subject)
{
	struct finding finding = { .id = id, .severity = severity };

	text_copy(finding.subject, sizeof(finding.subject), subject);
	return finding;
}

void audit_report_on(struct rule_context *context, struct finding *finding, struct strings *names)
{
	if (names->count) {
		text_copy(finding->subject, sizeof(finding->subject), listed(names).text);
		rule_context_report(context, finding);
	}
	strings_free(names);
}

void audit_link(struct rule_context *context, const char *name, const char *address,
		const struct pci_device *pci)
{
	bool is_slots_limit = !pci_link_is_degraded(pci);
	struct pcie_link slot = pci->slot_best;
	struct finding finding;

	if (!pcie_link_is_known(pci->link) || !pcie_link_is_below(pci->link, pci->own_best))
		return;
	finding =
		audit_finding("pcie-link", is_slots_limit ? SEVERITY_INFO : SEVERITY_WARNING, name);
	WRITE(finding.evidence, "%s runs at %s, but supports %s", name,
	      pcie_link_format(pci->link).text, pcie_link_format(pci->own_best).text);
	if (pcie_link_is_known(slot))
		WRITE(finding.evidence, "; its slot supports %s", pcie_link_format(slot).text);
	WRITE(finding.evidence, ". This limits its bandwidth.");
	WRITE(finding.remedy, "%s",
	      is_slots_limit
		      ? "If bandwidth matters, move it to a faster slot."
		      : "Reseat it, and check the cable, the backplane and the firmware's lane settings.");
	WRITE(finding.command, "lspci -vv%s%s", address[0] ? " -s " : "",
	      address[0] ? shell_word(address).text : "");
	rule_context_report(context, &finding);
}

/* Findings of one severity keep this order, and so do the checks that were not made. */
static rule_function *const rules[] = {
	check_drive_hardware,
	check_drive_health,
	skip_unknown_links,
	check_firmware,
	check_schedulers,
	check_queues,
	check_path_policy,
	check_arrays,
	check_spares,
	skip_unknown_bad_blocks,
	skip_unknown_array_settings,
	check_nics,
	check_huge_pages,
	check_irqbalance,
	NULL,
};

/* An audit's window has no span. It only borrows the node, and is not freed. */
void audit(const struct node *node, struct diagnosis *diagnosis)
{
	rules_run(rules, &(struct window){ .node = *node }, diagnosis);
}

static void check_drive_links(struct rule_context *context)
{
	FOR_EACH_DRIVE(drive, context->node)
		audit_link(context, drive->disk->device, drive->disk->address, &drive->facts->pci);
}

void audit_links(const struct node *node, const struct strings *drives, struct findings *findings)
{
	static rule_function *const link_rules[] = { check_drive_links, NULL };
	struct diagnosis all;

	rules_run(link_rules, &(struct window){ .node = *node }, &all);
	for (size_t i = 0; i < all.findings.count; i++)
		if (strings_contain(drives, all.findings.items[i].subject))
			findings_add(findings, &all.findings.items[i]);
	diagnosis_free(&all);
}

void audit_list_unchecked(const struct node *node, const struct diagnosis *diagnosis,
			  struct strings *lines)
{
	for (size_t i = 0; i < node->facts.unread.count; i++)
		strings_add(lines, node->facts.unread.items[i]);
	for (size_t i = 0; i < diagnosis->unchecked_count; i++) {
		const struct unchecked *unchecked = &diagnosis->unchecked[i];
		struct error line;

		error_set_text(&line, "%s of %s: %s", unchecked->id,
			       listed(&unchecked->subjects).text, unchecked->reason);
		strings_add(lines, line.text);
	}
}
