// SPDX-License-Identifier: MIT
#include "sys/superblock.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/raid/md_p.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uuid.h>
#include <zlib.h>

#include "util/auto_close.h"
#include "util/memory.h"

#define BLOCK_BYTES ((size_t)4096)
#define MD_OFFSET BLOCK_BYTES
#define MD_BITMAP_END ((size_t)256 << 10)
#define READ_BYTES ((size_t)1 << 20)
#define XFS_UUID_OFFSET 32
#define XFS_IN_PROGRESS_OFFSET 126

static void *new_buffer(size_t size)
{
	void *buffer = aligned_alloc(BLOCK_BYTES, size);

	memory_require(buffer);
	return buffer;
}

static int read_exactly(const struct drive *drive, void *to, uint64_t offset, size_t size,
			struct error *error)
{
	auto_close int fd = open(drive->node, O_RDONLY | O_DIRECT | O_CLOEXEC);
	ssize_t count = fd < 0 ? -1 : pread(fd, to, size, (off_t)offset);

	if (count == (ssize_t)size)
		return 0;
	return error_set(error, -EIO, "cannot-read", "cannot read %s: %s", drive->node,
			 count < 0 ? strerror(errno) : "it is too small");
}

int md_superblock_read(const struct drive *drive, struct md_superblock *superblock,
		       struct error *error)
{
	g_autofree struct mdp_superblock_1 *raw = new_buffer(BLOCK_BYTES);
	int result = read_exactly(drive, raw, MD_OFFSET, BLOCK_BYTES, error);
	char name[sizeof(raw->set_name) + 1] = "";
	uint32_t number;

	*superblock = (struct md_superblock){ .uuid = "" };
	if (result || le32toh(raw->magic) != MD_SB_MAGIC || le32toh(raw->major_version) != 1 ||
	    le64toh(raw->super_offset) * 512 != MD_OFFSET)
		return result;
	uuid_unparse_lower(raw->set_uuid, superblock->uuid);
	memcpy(name, raw->set_name, sizeof(raw->set_name));
	text_escape(superblock->name, sizeof(superblock->name),
		    strchr(name, ':') ? strchr(name, ':') + 1 : name, ESCAPE_NON_ASCII);
	number = le32toh(raw->dev_number);
	superblock->is_spare = number < (BLOCK_BYTES - sizeof(*raw)) / sizeof(*raw->dev_roles) &&
			       le16toh(raw->dev_roles[number]) == MD_DISK_ROLE_SPARE;
	superblock->is_unused = !raw->events;
	superblock->data_offset_bytes = le64toh(raw->data_offset) * 512;
	return 0;
}

int md_superblock_checksum(const struct drive *drive, uint64_t bytes, uint64_t *checksum,
			   struct error *error)
{
	g_autofree uint8_t *buffer = new_buffer(READ_BYTES);
	const size_t bitmap = MD_OFFSET + BLOCK_BYTES;

	*checksum = 0;
	for (uint64_t offset = 0; offset < bytes; offset += READ_BYTES) {
		const size_t size = MIN(READ_BYTES, bytes - offset);
		int result = read_exactly(drive, buffer, offset, size, error);

		if (result)
			return result;
		/* md writes its bitmap even while the array is read-only. */
		if (!offset)
			memset(buffer + bitmap, 0, MD_BITMAP_END - bitmap);
		*checksum = crc32(*checksum, buffer, (unsigned int)size);
	}
	return 0;
}

int xfs_superblock_read(const struct drive *drive, struct xfs_superblock *superblock,
			struct error *error)
{
	g_autofree uint8_t *raw = new_buffer(BLOCK_BYTES);
	int result = read_exactly(drive, raw, 0, BLOCK_BYTES, error);

	*superblock = (struct xfs_superblock){ .uuid = "" };
	if (result || memcmp(raw, "XFSB", 4) != 0)
		return result;
	uuid_unparse_lower(raw + XFS_UUID_OFFSET, superblock->uuid);
	superblock->is_complete = !raw[XFS_IN_PROGRESS_OFFSET];
	return 0;
}
