// SPDX-License-Identifier: MIT
#include "model/incident.h"

#include <string.h>

/* A drive that has vanished and its successor can have one name, so the evidence decides. */
const struct device *finding_subject_device(const struct finding *finding, const struct node *node)
{
	const struct device *found = NULL;

	FOR_EACH_DEVICE(device, node) {
		const struct disk *disk = device->disk;
		struct phrase serial = { "" };

		if (strcmp(disk->device, finding->subject) != 0 ||
		    (finding->path[0] && strcmp(disk->name, finding->path) != 0))
			continue;
		WRITE(serial.text, "(serial %s)", disk->serial);
		if (strstr(finding->evidence, serial.text))
			return device;
		if (!found || device_is_gone(found))
			found = device;
	}
	return found;
}

struct drive_identity finding_drive_identity(const struct finding *finding, const struct node *node)
{
	const struct device *device = finding_subject_device(finding, node);
	struct drive_identity identity = { "", "" };

	if (device && device->disk->kind != DISK_MD) {
		WRITE(identity.serial, "%s", device->disk->serial);
		WRITE(identity.wwid, "%s", device->disk->wwid);
	}
	return identity;
}

bool incidents_are_alike(const struct incident *a, const struct incident *b)
{
	return !strcmp(a->finding.id, b->finding.id) &&
	       !strcmp(a->finding.subject, b->finding.subject) &&
	       !strcmp(a->finding.path, b->finding.path) && a->boot == b->boot &&
	       !strcmp(a->drive.serial, b->drive.serial) && !strcmp(a->drive.wwid, b->drive.wwid);
}

static const char *present_name(const struct drive_identity *drive, const struct node *node)
{
	FOR_EACH_DEVICE(device, node)
		if (!device_is_gone(device) && !strcmp(device->disk->serial, drive->serial) &&
		    !strcmp(device->disk->wwid, drive->wwid))
			return device->disk->device;
	return NULL;
}

static bool is_name_in_use(const struct node *node, const char *name)
{
	FOR_EACH_DEVICE(device, node)
		if (!device_is_gone(device) && !strcmp(device->disk->device, name))
			return true;
	return false;
}

void incident_note_renaming(struct incident *incident, const struct node *now, uint64_t boot_now)
{
	struct finding *finding = &incident->finding;
	const bool is_drive = incident->drive.serial[0] || incident->drive.wwid[0];
	const char *name = is_drive ? present_name(&incident->drive, now) : NULL;

	if (name && strcmp(name, finding->subject) != 0)
		WRITE(finding->evidence, " This drive has since been renamed to %s.", name);
	else if (is_drive && !name && is_name_in_use(now, finding->subject))
		WRITE(finding->evidence, " The name %s has since passed to another drive.",
		      finding->subject);
	else if (incident->boot != boot_now)
		WRITE(finding->evidence, " The node has rebooted since%s.",
		      name ? "" : ", so names may have changed");
	else
		return;
	text_copy(finding->command, sizeof(finding->command), "nvmescope history list");
}
