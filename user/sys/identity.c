// SPDX-License-Identifier: MIT
#include "sys/identity.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"

#define ENCLOSURE_PREFIX "enclosure_device:"
#define VPD_HEADER_BYTES 4

/* For SCSI and ATA disks, the serial is only in the VPD page that the kernel has cached. */
static void read_serial_page(int disk, struct identity *identity)
{
	int fd = openat(disk, "device/vpd_pg80", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char page[sizeof(identity->serial)] = "";
	ssize_t length = fd < 0 ? 0 : pread(fd, page, sizeof(page) - 1, VPD_HEADER_BYTES);

	if (fd >= 0)
		close(fd);
	while (length > 0 && page[length - 1] == ' ')
		page[--length] = '\0';
	text_escape(identity->serial, sizeof(identity->serial), page + strspn(page, " "),
		    ESCAPE_NON_ASCII);
}

/* `controller` is a path from the disk's directory. */
static void read_pci_address(int disk, const char *controller, struct identity *identity)
{
	char path[NAME_MAX + 32], text[sizeof(identity->pci_address)];

	snprintf(path, sizeof(path), "%s/transport", controller);
	if (identity->pci_address[0] || sysfs_read(disk, path, text, sizeof(text)) ||
	    strcmp(text, "pcie") != 0)
		return;
	snprintf(path, sizeof(path), "%s/address", controller);
	sysfs_read_label(disk, path, identity->pci_address, sizeof(identity->pci_address));
}

/* The bay's name includes the enclosure, because every enclosure has a "Slot 01". */
static void read_enclosure_bay(int disk, const char *link, struct identity *identity)
{
	char enclosure[24], bay[32], text[sizeof(identity->bay)] = "";

	if (sysfs_link_part(disk, link, 0, bay, sizeof(bay)) ||
	    sysfs_link_part(disk, link, 1, enclosure, sizeof(enclosure)))
		return;
	text_append(text, sizeof(text), "%s of %s", bay, enclosure);
	text_escape(identity->bay, sizeof(identity->bay), text, ESCAPE_NON_ASCII);
}

/* A multipath namespace's device is its subsystem, which holds the controllers. */
static void read_links(int disk, struct identity *identity)
{
	struct strings links = { 0 };
	char path[NAME_MAX + 16];

	read_pci_address(disk, "device", identity);
	sysfs_list(disk, "device", &links);
	for (size_t i = 0; i < links.count; i++) {
		snprintf(path, sizeof(path), "device/%s", links.items[i]);
		if (g_str_has_prefix(links.items[i], "nvme"))
			read_pci_address(disk, path, identity);
		else if (g_str_has_prefix(links.items[i], ENCLOSURE_PREFIX))
			read_enclosure_bay(disk, path, identity);
	}
	strings_free(&links);
}

/* A slot's PCI address has no function number. */
static void find_pci_slot(int root, struct identity *identity)
{
	size_t length = strcspn(identity->pci_address, ".");
	char path[NAME_MAX + 32], address[sizeof(identity->pci_address)];
	struct strings slots = { 0 };

	sysfs_list(root, "sys/bus/pci/slots", &slots);
	for (size_t i = 0; i < slots.count; i++) {
		snprintf(path, sizeof(path), "sys/bus/pci/slots/%s/address", slots.items[i]);
		sysfs_read(root, path, address, sizeof(address));
		if (strlen(address) == length && !strncmp(address, identity->pci_address, length))
			text_escape(identity->bay, sizeof(identity->bay), slots.items[i],
				    ESCAPE_NON_ASCII);
	}
	strings_free(&slots);
}

static int open_with_serial(int root, const char *name, struct identity *identity)
{
	char path[NAME_MAX + 16];
	int disk;

	*identity = (struct identity){ .serial = "" };
	snprintf(path, sizeof(path), "sys/block/%s", name);
	disk = openat(root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (disk >= 0 &&
	    sysfs_read_label(disk, "device/serial", identity->serial, sizeof(identity->serial)))
		read_serial_page(disk, identity);
	return disk;
}

void identity_read_serial(int root, const char *name, char *serial, size_t size)
{
	struct identity identity;
	int disk = open_with_serial(root, name, &identity);

	if (disk >= 0)
		close(disk);
	text_copy(serial, size, identity.serial);
}

struct identity identity_read(int root, const char *name)
{
	struct identity identity;
	int disk = open_with_serial(root, name, &identity);

	if (disk < 0)
		return identity;
	sysfs_read_label(disk, "device/model", identity.model, sizeof(identity.model));
	read_links(disk, &identity);
	close(disk);
	if (identity.pci_address[0])
		find_pci_slot(root, &identity);
	return identity;
}
