/* SPDX-License-Identifier: MIT */
/* Rules on how a node is built and set up. docs/audit.md lists them. */
#pragma once

#include "checks/wording.h"
#include "sys/inventory.h"

struct audit {
	const struct inventory *inventory;
	struct findings findings;
	struct strings unchecked; /* sentences */
	int result;
};

/* Call audit_free() whatever the result. */
int audit_run(const struct inventory *inventory, struct audit *audit);
void audit_free(struct audit *audit);

/* The rest is for the rules. */
void audit_drives(struct audit *audit);
void audit_arrays(struct audit *audit);
void audit_node(struct audit *audit);

struct finding audit_finding(const char *id, enum severity severity, const char *subject);
void audit_report(struct audit *audit, const struct finding *finding);
/* Both free the names. With none, they do nothing. */
void audit_report_on(struct audit *audit, struct finding *finding, struct strings *names);
void audit_skip(struct audit *audit, const char *check, struct strings *names, const char *reason);
void audit_collect(struct audit *audit, struct strings *names, const char *name);

/* `address` may be empty. */
void audit_link(struct audit *audit, const char *name, const char *address,
		const struct pci_device *pci);
