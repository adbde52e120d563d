// SPDX-License-Identifier: MIT
#include "sys/volume.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <libmount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "util/auto_close.h"
#include "util/text.h"

/* The first version of the kernel's XFS_IOC_FSGEOMETRY, which every kernel supports. */
struct xfs_geometry {
	uint32_t block_bytes, unused0[2], allocation_groups, log_blocks, unused1[3];
	uint64_t unused2[6];
	uint32_t stripe_unit_blocks, stripe_width_blocks, unused3[5];
};

#define READ_XFS_GEOMETRY _IOR('X', 100, struct xfs_geometry)

static void read_mount(const char *dir, struct volume *volume)
{
	struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
	g_autofree char *real = realpath(dir, NULL);
	struct libmnt_fs *mount =
		table && real ? mnt_table_find_mountpoint(table, real, MNT_ITER_BACKWARD) : NULL;

	if (mount && mnt_fs_get_fstype(mount) && mnt_fs_get_options(mount)) {
		text_escape(volume->type, sizeof(volume->type), mnt_fs_get_fstype(mount),
			    ESCAPE_NON_ASCII);
		text_escape(volume->options, sizeof(volume->options), mnt_fs_get_options(mount),
			    ESCAPE_NON_ASCII);
	}
	mnt_unref_table(table);
}

int volume_read(const char *dir, struct volume *volume, struct error *error)
{
	auto_close int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct xfs_geometry xfs = { 0 };
	struct statvfs space;

	*volume = (struct volume){ .type = "unknown" };
	if (fd < 0 || fstatvfs(fd, &space))
		return error_set(error, -errno, "cannot-read", "cannot use the directory %s: %s",
				 dir, strerror(errno));
	volume->capacity_bytes = (uint64_t)space.f_blocks * space.f_frsize;
	volume->free_bytes = (uint64_t)space.f_bavail * space.f_frsize;
	volume->block_bytes = space.f_frsize;
	read_mount(dir, volume);
	if (!strcmp(volume->type, "xfs") && !ioctl(fd, READ_XFS_GEOMETRY, &xfs)) {
		volume->allocation_groups = xfs.allocation_groups;
		volume->log_bytes = (uint64_t)xfs.log_blocks * xfs.block_bytes;
		volume->stripe_unit_bytes = (uint64_t)xfs.stripe_unit_blocks * xfs.block_bytes;
		volume->stripe_width_bytes = (uint64_t)xfs.stripe_width_blocks * xfs.block_bytes;
	}
	return 0;
}

/* An unwritten extent is a hole to lseek(), unless the page cache holds some of it. */
int volume_count_unwritten(int fd, uint64_t size, uint64_t *bytes)
{
	off_t end = (off_t)size;

	*bytes = size;
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	for (off_t at = 0; at < end;) {
		off_t data = lseek(fd, at, SEEK_DATA);

		if (data < 0 || data >= end)
			return data >= 0 || errno == ENXIO ? 0 : -errno;
		at = lseek(fd, data, SEEK_HOLE);
		if (at < 0)
			return -errno;
		*bytes -= (uint64_t)((at < end ? at : end) - data);
	}
	return 0;
}
