/* SPDX-License-Identifier: MIT */
/* Reads a PCI device's NUMA node and link from sysfs. */
#pragma once

#include "model/pci.h"

/* `path` is the device's directory below `root`, and need not exist. */
struct pci_device pci_read(int root, const char *path);
