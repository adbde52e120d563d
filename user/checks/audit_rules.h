/* SPDX-License-Identifier: MIT */
/* The rules of `audit`, and what they share. audit.c has their order. */
#pragma once

#include "checks/rule_context.h"

void check_drive_hardware(struct rule_context *context);
void skip_unknown_links(struct rule_context *context);
void check_firmware(struct rule_context *context);
void check_schedulers(struct rule_context *context);
void check_queues(struct rule_context *context);
void check_path_policy(struct rule_context *context);
void check_arrays(struct rule_context *context);
void check_spares(struct rule_context *context);
void skip_unknown_bad_blocks(struct rule_context *context);
void skip_unknown_array_settings(struct rule_context *context);
void check_nics(struct rule_context *context);
void check_huge_pages(struct rule_context *context);
void check_irqbalance(struct rule_context *context);

struct finding audit_finding(const char *id, enum severity severity, const char *subject);
/* Reports one finding about all of the names, unless there are none, and frees them. */
void audit_report_on(struct rule_context *context, struct finding *finding, struct strings *names);
/* Reports a drive or NIC whose PCIe link is slower than it could be. `address` may be empty. */
void audit_link(struct rule_context *context, const char *name, const char *address,
		const struct pci_device *pci);
