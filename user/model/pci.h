/* SPDX-License-Identifier: MIT */
/* Where a PCI device sits, and the link that it has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/units.h"

/* 0 where it is not known. */
struct pcie_link {
	uint32_t mt_per_s;
	uint32_t lanes;
};

struct pci_device {
	int numa_node; /* negative if unknown, as on a machine with one node */
	struct pcie_link link, own_best, slot_best;
};

bool pcie_link_is_known(struct pcie_link link);
/* Whether it runs below what both it and its slot can do. */
bool pci_link_is_degraded(const struct pci_device *pci);
bool pcie_link_is_below(struct pcie_link link, struct pcie_link other);
/* "16 GT/s x4" */
struct figure pcie_link_format(struct pcie_link link);
