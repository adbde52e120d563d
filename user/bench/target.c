// SPDX-License-Identifier: MIT
#include "bench/target.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/fs.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/figures.h"
#include "bench/schema.h"
#include "sys/resolve.h"
#include "util/file.h"
#include "util/safe_path.h"

#define SAMPLE_BLOCKS 16
#define SAMPLE_BLOCK_BYTES 4096

static bool is_idle_member(const struct node *node, const char *device)
{
	bool is_idle = false;

	for (size_t i = 0; i < node->arrays.count; i++) {
		const struct array_health *health = &node->arrays.items[i].health;

		for (size_t k = 0; k < health->member_count; k++) {
			enum member_role role = health->members[k].role;

			if (strcmp(health->members[k].device, device) != 0)
				continue;
			if (role != MEMBER_SPARE && role != MEMBER_FAULTY)
				return false;
			is_idle = true;
		}
	}
	return is_idle;
}

static void list_disks(struct bench_target *target, const struct host *host,
		       const struct node *node)
{
	target->disks.items = g_new0(const struct disk *, host->disk_count);
	for (size_t i = 0; i < host->disk_count && target->selection.names.count; i++) {
		const struct disk *disk = host->disks[i];

		if (disk->kind != DISK_BLK_MQ || !selection_has(&target->selection, host, disk) ||
		    (!strings_contain(&target->selection.names, disk->device) &&
		     is_idle_member(node, disk->device)))
			continue;
		target->disks.items[target->disks.count++] = disk;
		strings_add_unique(&target->drives, disk->device);
	}
}

static int find_dir(struct bench_target *target, struct error *error)
{
	int code = volume_read(target->path, &target->volume, error);

	target->is_dir = target->may_write = true;
	target->capacity_bytes = target->volume.capacity_bytes;
	return code;
}

static int find_device(struct bench_target *target, const char *path, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), code = 0;
	uint64_t size = 0;

	if (fd < 0 || ioctl(fd, BLKGETSIZE64, &size))
		code = error_set(error, -errno, "cannot-read", "cannot read %s: %s%s", path,
				 strerror(errno), errno == EACCES ? "; a device needs root" : "");
	else if (size < REGION_UNIT_BYTES)
		code = error_set(error, -EINVAL, "too-small", "%s holds less than 1 MiB", path);
	if (fd >= 0)
		close(fd);
	if (!target->capacity_bytes || size < target->capacity_bytes)
		target->capacity_bytes = size;
	target->region_bytes = target->capacity_bytes - target->capacity_bytes % REGION_UNIT_BYTES;
	return code;
}

int bench_target_find(struct bench_target *target, const struct host *host, const struct node *node,
		      const char *path, struct error *error)
{
	struct resolved resolved;
	struct error no_device;
	struct stat status;
	int code;

	*target = (struct bench_target){ 0 };
	if (access(path, F_OK) && host_find(host, path))
		WRITE(target->path, "/dev/");
	WRITE(target->path, "%s", path);
	RESULT_TEXT(target->label, target->path);
	if (stat(target->path, &status))
		return error_set(error, -errno, "cannot-read", "cannot use %s: %s", path,
				 strerror(errno));
	if (!S_ISDIR(status.st_mode) && !S_ISBLK(status.st_mode))
		return error_set(
			error, -EINVAL, "bad-target",
			"%s is neither a directory nor a block device, and is left untouched: give a directory, and bench creates its own file there",
			path);
	code = safe_path_check_links(target->path, error);
	if (code)
		return code;
	code = S_ISDIR(status.st_mode) ? find_dir(target, error)
				       : find_device(target, target->path, error);
	if (code)
		return code;
	if (!resolve_device(host, path_of("%s%s", target->path, target->is_dir ? "/." : "").text,
			    &resolved, &no_device))
		target->top = host_find(host, resolved.name);
	if (target->top)
		strings_add(&target->selection.names, target->top->name);
	list_disks(target, host, node);
	return 0;
}

int bench_target_of_drives(struct bench_target *target, const struct host *host,
			   const struct node *node, const struct strings *names,
			   struct error *error)
{
	*target = (struct bench_target){ 0 };
	for (size_t i = 0; i < names->count; i++) {
		int code = find_device(target, path_of("/dev/%s", names->items[i]).text, error);

		if (code)
			return code;
		strings_add(&target->selection.names, names->items[i]);
	}
	if (names->count == 1) {
		WRITE(target->label, "%s", names->items[0]);
		target->top = host_find(host, names->items[0]);
	} else {
		WRITE(target->label, "%zu drives", names->count);
	}
	list_disks(target, host, node);
	return 0;
}

/* Takes over `fd`. */
static void add_fd(struct bench_target *target, int fd)
{
	target->fds.items = g_renew(int, target->fds.items, target->fds.count + 1);
	target->fds.items[target->fds.count++] = fd;
}

static int make_file(struct bench_target *target, struct error *error)
{
	struct path name = path_of("%s/nvmescope-bench.XXXXXX", target->path);
	int fd = mkostemp(name.text, O_CLOEXEC);
	off_t size = (off_t)target->region_bytes;

	if (fd < 0)
		return error_set(error, -errno, "cannot-write", "cannot create a file in %s: %s",
				 target->path, strerror(errno));
	unlink(name.text);
	add_fd(target, fd);
	if (fcntl(fd, F_SETFL, O_DIRECT))
		return error_set(error, -errno, "no-direct-io",
				 "%s is on %s, which does not support direct I/O", target->path,
				 target->volume.type);
	if (fallocate(fd, 0, 0, size) && (errno != EOPNOTSUPP || ftruncate(fd, size)))
		return error_set(error, -errno, "cannot-write",
				 "cannot create a file of %s in %s: %s",
				 bytes_figure((double)size).text, target->path, strerror(errno));
	return 0;
}

static int open_device(struct bench_target *target, const char *path, struct error *error)
{
	bool is_written = target->may_write && !target->clients.count;
	int fd = open(path, (is_written ? O_RDWR | O_EXCL : O_RDONLY) | O_DIRECT | O_CLOEXEC);

	if (fd < 0)
		return error_set(error, -errno, "cannot-read", "cannot open %s: %s", path,
				 strerror(errno));
	add_fd(target, fd);
	return 0;
}

int bench_target_open(struct bench_target *target, struct error *error)
{
	int code = 0;

	if (target->fds.count)
		return 0;
	if (target->path[0])
		return target->is_dir ? make_file(target, error)
				      : open_device(target, target->path, error);
	for (size_t i = 0; i < target->drives.count && !code; i++)
		code = open_device(target, path_of("/dev/%s", target->drives.items[i]).text, error);
	return code;
}

void bench_target_close(struct bench_target *target)
{
	for (size_t i = 0; i < target->fds.count; i++)
		close(target->fds.items[i]);
	g_free(target->fds.items);
	g_free(target->clients.items);
	g_free(target->disks.items);
	strings_free(&target->drives);
	selection_free(&target->selection);
	*target = (struct bench_target){ 0 };
}

bool bench_target_has_array(const struct bench_target *target, const struct host *host,
			    const struct disk *disk)
{
	return disk && disk->kind == DISK_MD && target->selection.names.count &&
	       selection_has(&target->selection, host, disk);
}

/* Without the encoding's overhead: 8b/10b up to PCIe 2, 128b/130b up to PCIe 5, then flits. */
static double link_bytes_per_s(struct pcie_link link)
{
	double payload = link.mt_per_s <= 5000	  ? 0.8
			 : link.mt_per_s <= 32000 ? 128 / 130.0
						  : 242 / 256.0;

	return pcie_link_is_known(link) ? link.mt_per_s * 1e6 * link.lanes * payload / 8 : NAN;
}

double bench_target_link_bytes_per_s(const struct node *node, const char *device)
{
	double sum = 0;

	FOR_EACH_DRIVE(drive, node)
		if (!strcmp(drive->disk->device, device))
			sum += link_bytes_per_s(drive->facts->pci.link);
	return sum > 0 ? sum : NAN;
}

bool bench_target_is_blank(const struct bench_target *target)
{
	_Alignas(SAMPLE_BLOCK_BYTES) char block[SAMPLE_BLOCK_BYTES];
	uint64_t stride = target->region_bytes / SAMPLE_BLOCKS;
	int blank = 0;

	for (uint64_t i = 0; i < SAMPLE_BLOCKS; i++) {
		if (!target->fds.count || pread(target->fds.items[0], block, sizeof(block),
						(off_t)(i * stride)) != sizeof(block))
			return false;
		blank += !block[0] && !memcmp(block, block + 1, sizeof(block) - 1);
	}
	return blank > SAMPLE_BLOCKS / 2;
}
