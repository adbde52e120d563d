// SPDX-License-Identifier: MIT
/*
 * Checks the devices and files behind namespaces. The kernel's target does not open them
 * exclusively, so only these checks protect them.
 */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "fabric/export.h"
#include "sys/usage.h"

#define MIN_FILE_BYTES 4096

bool paths_are_same_file(const char *a, const char *b)
{
	struct stat first, second;

	if (stat(a, &first) || stat(b, &second))
		return a[0] && !strcmp(a, b);
	if (S_ISBLK(first.st_mode) && S_ISBLK(second.st_mode))
		return first.st_rdev == second.st_rdev;
	return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* `uses` is 0 if the target already exports the device. */
static int check_device(struct part *namespace, const char *path, unsigned int uses,
			struct error *why)
{
	struct drive drive;
	int result = drive_find(path, &drive, why);

	if (result)
		return result;
	if (!drive.size_bytes || !drive.wwid[0])
		return error_set(why, -EINVAL, "bad-backing-device", "it has no %s",
				 drive.size_bytes ? "WWID or UUID by which to find it at boot"
						  : "capacity");
	if (namespace->wwid[0] && strcmp(namespace->wwid, drive.wwid) != 0)
		return error_set(why, -ESTALE, "bad-backing-device", "it is no longer %s",
				 namespace->wwid);
	text_copy(namespace->wwid, sizeof(namespace->wwid), drive.wwid);
	result = usage_of_drive(&drive, uses, why);
	if (result || !uses)
		return result;
	return usage_at_boot(&drive, why);
}

static int check_backing(struct part *namespace, const struct target *live, struct error *why)
{
	const struct part *present = target_match(live, namespace);
	const char *path = part_get(namespace, "device_path");
	unsigned int uses = USED_ANYHOW;
	struct stat status;

	if (paths_are_same_file(part_get(present, "device_path"), path))
		uses = part_is_on(present, "enable") ? 0 : uses & ~(unsigned int)USED_BY_TARGET;
	if (path[0] != '/')
		return error_set(why, -EINVAL, "bad-backing-device", "its path is not absolute");
	if (stat(path, &status))
		return error_set(why, -errno, "bad-backing-device", "%s", strerror(errno));
	if (S_ISBLK(status.st_mode))
		return check_device(namespace, path, uses, why);
	if (!S_ISREG(status.st_mode) || status.st_size < MIN_FILE_BYTES)
		return error_set(why, -EINVAL, "bad-backing-device",
				 "it is neither a block device nor a file of 4K or more");
	return usage_of_file(path, uses, why);
}

/* At boot, udev would assemble an md or LVM member here, and the export would be refused. */
static void warn_of_members(const char *path, struct plan *plan)
{
	struct contents contents;
	struct error ignored;
	struct drive drive;

	if (!drive_find(path, &drive, &ignored) && !contents_read(&drive, &contents, &ignored) &&
	    strstr(contents.summary, "_member"))
		plan_note(
			plan, "holds-member", SEVERITY_WARNING, drive.name,
			"If it belongs to a host, keep this node from assembling it: put 'AUTO -all' in mdadm.conf, and a filter in lvm.conf.",
			"%s holds %s, which this node may assemble at boot.", path,
			contents.summary);
}

/* 0 if it cannot be read. */
static uint64_t size_of(const struct part *namespace)
{
	struct error ignored;
	struct drive drive;
	struct stat status;

	if (namespace->wwid[0])
		return drive_find_wwid(namespace->wwid, &drive, &ignored) ? 0 : drive.size_bytes;
	return stat(part_get(namespace, "device_path"), &status) ? 0 : (uint64_t)status.st_size;
}

/* configfs does not show the size that the target has, so the saved one stands for it. */
void backing_plan_resizing(struct targets *targets, const char *nqn, struct plan *plan)
{
	FOR_EACH_PART(saved, &targets->saved, PART_NAMESPACE) {
		const uint64_t size = strcmp(saved->parent, nqn) ? 0 : size_of(saved);

		if (!size || size == saved->size_bytes)
			continue;
		saved->size_bytes = size;
		if (part_is_on(target_match(&targets->live, saved), "enable"))
			plan_append(
				plan,
				&(struct step){ .kind = STEP_SET,
						.id = "size",
						.subject = plan_text(plan, "nsid %s", saved->name),
						.path = plan_text(plan, "%s/revalidate_size",
								  part_dir(saved).text),
						.value = "1",
						.write = step_trigger });
	}
}

void backing_check(struct part *namespace, const struct target *wanted, const struct target *live,
		   struct plan *plan)
{
	const char *path = part_get(namespace, "device_path");
	struct error why;
	int result;

	if (!part_is_on(namespace, "enable") || plan->result)
		return;
	result = check_backing(namespace, live, &why);
	FOR_EACH_PART(other, wanted, PART_NAMESPACE)
		if (!result && other != namespace &&
		    paths_are_same_file(part_get(other, "device_path"), path))
			result = error_set(&why, -EINVAL, "given-twice", "it is given twice");
	if (result)
		plan_refuse(plan, result, why.id, "%.200s cannot be exported: %s",
			    path[0] ? path : "no path", why.text);
	else if (!part_is_on(target_match(live, namespace), "enable"))
		warn_of_members(path, plan);
}
