// SPDX-License-Identifier: MIT
#include "checks/audit.h"

#include <errno.h>
#include <string.h>

#include "checks/array_findings.h"

struct finding audit_finding(const char *id, enum severity severity, const char *subject)
{
	struct finding finding = { .id = id, .severity = severity };

	text_copy(finding.subject, sizeof(finding.subject), subject);
	return finding;
}

void audit_report(struct audit *audit, const struct finding *finding)
{
	const struct inventory *inventory = audit->inventory;
	struct finding guarded = *finding;

	for (size_t i = 0; i < inventory->drive_count; i++) {
		if (strcmp(inventory->drives[i].disk->device, finding->subject) != 0)
			continue;
		finding_guard_last_copy(&guarded, &inventory->arrays, inventory->drives[i].disk);
		break;
	}
	if (findings_add(&audit->findings, &guarded))
		audit->result = -ENOMEM;
}

void audit_report_on(struct audit *audit, struct finding *finding, struct strings *names)
{
	if (names->count) {
		text_copy(finding->subject, sizeof(finding->subject), listed(names).text);
		audit_report(audit, finding);
	}
	strings_free(names);
}

void audit_collect(struct audit *audit, struct strings *names, const char *name)
{
	if (strings_add_unique(names, name))
		audit->result = -ENOMEM;
}

void audit_skip(struct audit *audit, const char *check, struct strings *names, const char *reason)
{
	struct error line;

	error_set_text(&line, "%s of %s: %s", check, listed(names).text, reason);
	if (names->count)
		audit_collect(audit, &audit->unchecked, line.text);
	strings_free(names);
}

void audit_link(struct audit *audit, const char *name, const char *address,
		const struct pci_device *pci)
{
	bool is_slots_limit = !pci_link_is_degraded(pci);
	struct pcie_link slot = pci->slot_best;
	struct finding finding;

	if (!pcie_link_is_known(pci->link) || !pcie_link_is_below(pci->link, pci->own_best))
		return;
	finding =
		audit_finding("pcie-link", is_slots_limit ? SEVERITY_INFO : SEVERITY_WARNING, name);
	WRITE(finding.evidence, "%s runs at %s, and could do %s", name,
	      pcie_link_format(pci->link).text, pcie_link_format(pci->own_best).text);
	if (pcie_link_is_known(slot))
		WRITE(finding.evidence, "; its slot can do %s", pcie_link_format(slot).text);
	WRITE(finding.evidence, ". That caps its bandwidth.");
	WRITE(finding.remedy, "%s",
	      is_slots_limit
		      ? "If bandwidth matters, move it to a faster slot."
		      : "Reseat it, and check the cable, the backplane and the firmware's lane settings.");
	WRITE(finding.command, "lspci -vv%s%s", address[0] ? " -s " : "",
	      address[0] ? shell_word(address).text : "");
	audit_report(audit, &finding);
}

int audit_run(const struct inventory *inventory, struct audit *audit)
{
	*audit = (struct audit){ .inventory = inventory };
	for (size_t i = 0; i < inventory->coverage_warnings.count; i++)
		audit_collect(audit, &audit->unchecked, inventory->coverage_warnings.items[i]);
	audit_drives(audit);
	audit_arrays(audit);
	audit_node(audit);
	return audit->result;
}

void audit_free(struct audit *audit)
{
	findings_free(&audit->findings);
	strings_free(&audit->unchecked);
}
