// SPDX-License-Identifier: MIT
#include "model/pci.h"

#include <stdio.h>

bool pcie_link_is_known(struct pcie_link link)
{
	return link.mt_per_s && link.lanes;
}

bool pcie_link_is_below(struct pcie_link link, struct pcie_link other)
{
	return link.mt_per_s < other.mt_per_s || link.lanes < other.lanes;
}

bool pci_link_is_degraded(const struct pci_device *pci)
{
	struct pcie_link possible = pci->own_best, slot = pci->slot_best;

	if (pcie_link_is_known(slot) && slot.mt_per_s < possible.mt_per_s)
		possible.mt_per_s = slot.mt_per_s;
	if (pcie_link_is_known(slot) && slot.lanes < possible.lanes)
		possible.lanes = slot.lanes;
	return pcie_link_is_known(pci->link) && pcie_link_is_below(pci->link, possible);
}

struct figure pcie_link_format(struct pcie_link link)
{
	struct figure figure = { "-" };

	if (pcie_link_is_known(link))
		snprintf(figure.text, sizeof(figure.text), "%g GT/s x%u", link.mt_per_s / 1000.0,
			 link.lanes);
	return figure;
}
