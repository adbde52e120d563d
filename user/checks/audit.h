/* SPDX-License-Identifier: MIT */
/* Judges how a node is built and set up. docs/audit.md lists the findings. */
#pragma once

#include "checks/diagnose.h"

/* Both need a node that was read with its facts. */

/* Sets only the findings and the checks not made. Free the result with diagnosis_free(). */
void audit(const struct node *node, struct diagnosis *diagnosis);
/* Adds only the findings about the PCIe links of the drives with these names. */
void audit_links(const struct node *node, const struct strings *drives, struct findings *findings);

/* Adds a line for each thing that could not be read, and for each check that was not made. */
void audit_list_unchecked(const struct node *node, const struct diagnosis *diagnosis,
			  struct strings *lines);
