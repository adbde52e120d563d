// SPDX-License-Identifier: MIT
#include "sys/selection.h"

#include <errno.h>
#include <string.h>

#include "sys/mount_devices.h"
#include "sys/resolve.h"

/* Far deeper than real stacks; it only bounds the walk of a tree that is changing. */
#define MAX_STACK_DEPTH 8

bool selection_names(const struct selection *selection, const struct disk *disk)
{
	return strings_contain(&selection->names, disk->name) ||
	       strings_contain(&selection->names, disk->device) ||
	       strings_contain(&selection->names, disk->controller) ||
	       strings_contain(&selection->wwids, disk->wwid);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool has_within(const struct selection *selection, const struct host *host,
		       const struct disk *disk, int depth)
{
	if (selection_names(selection, disk))
		return true;
	for (size_t i = 0; i < selection->btrfs_uuids.count; i++)
		if (btrfs_uses_disk(host, selection->btrfs_uuids.items[i], disk->device))
			return true;
	for (size_t i = 0; i < host->disk_count && depth; i++)
		if (strings_contain(&host->disks[i]->members, disk->device) &&
		    has_within(selection, host, host->disks[i], depth - 1))
			return true;
	return false;
}

bool selection_has(const struct selection *selection, const struct host *host,
		   const struct disk *disk)
{
	return !selection->names.count || has_within(selection, host, disk, MAX_STACK_DEPTH);
}

static bool includes_traceable_disk(const struct host *host, struct resolved *resolved)
{
	char *name = resolved->name;
	const struct selection one = { .names = { .items = &name, .count = 1 } };

	for (size_t i = 0; i < host->disk_count; i++)
		if (host->disks[i]->kind != DISK_BIO_BASED &&
		    selection_has(&one, host, host->disks[i]))
			return true;
	return false;
}

static void add_remark(struct selection *selection, const char *argument,
		       const struct resolved *resolved, const struct disk *disk)
{
	struct error remark;

	if (disk && disk->kind == DISK_BIO_BASED && disk->members.count)
		error_set_text(
			&remark,
			"%s is %s, which has no requests to time: selecting the disks below it",
			argument, disk->device);
	else if (resolved->is_partition)
		error_set_text(&remark, "%s is on a partition: selecting all of %s", argument,
			       resolved->name);
	else
		return;
	strings_add_unique(&selection->remarks, remark.text);
}

static int add_device(struct selection *selection, const struct host *host, const char *argument,
		      struct resolved *resolved, struct error *error)
{
	const struct disk *disk;
	int result = resolve_device(host, argument, resolved, error);

	if (result)
		return result;
	disk = host_find(host, resolved->name);
	/* A namespace whose paths are all down is still worth waiting for. */
	if (!includes_traceable_disk(host, resolved) && !g_str_has_prefix(resolved->name, "nvme"))
		return error_set(
			error, -EOPNOTSUPP, "untraceable-device",
			"%s is not a blk-mq disk or an md array, and has none below it: name another device",
			resolved->name);
	strings_add_unique(&selection->names, resolved->name);
	if (disk && !disk->is_path && disk->wwid[0])
		strings_add_unique(&selection->wwids, disk->wwid);
	add_remark(selection, argument, resolved, disk);
	return 0;
}

/* It is no error if one cannot be traced, such as a log in persistent memory. */
static void add_other_devices(struct selection *selection, const struct host *host,
			      const char *path)
{
	struct strings others = { 0 };

	mount_other_devices(host, path, &others, &selection->btrfs_uuids);
	for (size_t i = 0; i < others.count; i++) {
		struct resolved resolved;
		struct error line;
		bool is_added = !add_device(selection, host, others.items[i], &resolved, &line);

		error_set_text(&line, "%s also uses %s: %s", path, others.items[i],
			       is_added ? "selecting that device too"
					: "that device cannot be found or traced");
		strings_add_unique(is_added ? &selection->remarks : &selection->coverage_warnings,
				   line.text);
	}
	strings_free(&others);
}

int selection_add(struct selection *selection, const struct host *host, const char *argument,
		  struct error *error)
{
	struct resolved resolved;
	int result = add_device(selection, host, argument, &resolved, error);

	if (result)
		return result;
	if (!resolved.is_bare_name)
		add_other_devices(selection, host, argument);
	return 0;
}

void selection_free(struct selection *selection)
{
	strings_free(&selection->names);
	strings_free(&selection->wwids);
	strings_free(&selection->btrfs_uuids);
	strings_free(&selection->coverage_warnings);
	strings_free(&selection->remarks);
}
