// SPDX-License-Identifier: MIT
#include "host/contents.h"

#include <blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static void copy_value(blkid_probe probe, const char *name, char *to, size_t size)
{
	const char *value = "";

	blkid_probe_lookup_value(probe, name, &value, NULL);
	text_escape(to, size, value, ESCAPE_NON_ASCII);
}

static void take_signature(blkid_probe probe, struct contents *contents)
{
	char type[64], table[32], uuid[64];

	copy_value(probe, "TYPE", type, sizeof(type));
	copy_value(probe, "PTTYPE", table, sizeof(table));
	copy_value(probe, table[0] ? "PTUUID" : "UUID", uuid, sizeof(uuid));
	WRITE(contents->summary, "%s", contents->summary[0] ? ", " : "");
	WRITE(contents->summary, table[0] ? "a %s partition table" : "%s", table[0] ? table : type);
	if (uuid[0])
		WRITE(contents->summary, " %s", uuid);
}

/* Every one, even with a bad checksum. */
static int read_signatures(const char *node, struct contents *contents)
{
	blkid_probe probe = blkid_new_probe_from_filename(node);
	int result;

	if (!probe)
		return errno ? -errno : -EIO;
	/* Another host, or a write that bypassed the cache, may have changed it. */
	posix_fadvise(blkid_probe_get_fd(probe), 0, 0, POSIX_FADV_DONTNEED);
	blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_DEFAULT | BLKID_SUBLKS_BADCSUM);
	blkid_probe_enable_partitions(probe, true);
	blkid_probe_set_partitions_flags(probe, BLKID_PARTS_FORCE_GPT);
	while (!(result = blkid_do_probe(probe)))
		take_signature(probe, contents);
	blkid_free_probe(probe);
	return result < 0 ? -EIO : 0;
}

static int read_partitions(const struct drive *drive, struct contents *contents)
{
	struct strings names;
	int result = drive_list_partitions(drive, &names);

	if (names.count && !contents->summary[0])
		text_copy(contents->summary, sizeof(contents->summary), "partitions");
	for (size_t i = 0; i < names.count && !result; i++) {
		struct contents part = { .summary = "" };

		result = read_signatures(path_of("/dev/%s", names.items[i]).text, &part);
		if (part.summary[0])
			WRITE(contents->summary, ", in it %s", part.summary);
		if (strstr(part.summary, "raid_member"))
			text_copy(contents->old_member, sizeof(contents->old_member),
				  names.items[i]);
	}
	strings_free(&names);
	return result;
}

/* NVMe lets blocks that were never written read as all zeros or as all ones. */
static int look_at(int fd, uint8_t *block, uint64_t offset, size_t size, struct contents *contents)
{
	ssize_t count = pread(fd, block, size, (off_t)offset);

	if (count <= 0)
		return count ? -errno : -EIO;
	if ((block[0] && block[0] != UINT8_MAX) || memcmp(block, block + 1, (size_t)count - 1) != 0)
		text_copy(contents->summary, sizeof(contents->summary), "data of an unknown kind");
	return 0;
}

static int read_samples(const struct drive *drive, struct contents *contents)
{
	uint64_t stride = drive->size_bytes / SAMPLE_COUNT / SAMPLE_BYTES * SAMPLE_BYTES;
	uint8_t *block = aligned_alloc(SAMPLE_BYTES, END_BYTES);
	int fd = open(drive->node, O_RDONLY | O_DIRECT | O_CLOEXEC);
	int result = fd < 0   ? -errno
		     : !block ? -ENOMEM
			      : look_at(fd, block, 0, END_BYTES, contents);

	if (block && !result && drive->size_bytes > END_BYTES)
		result = look_at(fd, block, drive->size_bytes - END_BYTES, END_BYTES, contents);
	for (uint64_t i = 1; block && i < SAMPLE_COUNT && !result && !contents->summary[0]; i++)
		result = look_at(fd, block, i * stride, SAMPLE_BYTES, contents);
	if (fd >= 0)
		close(fd);
	free(block);
	return result;
}

int contents_read(const struct drive *drive, struct contents *contents, struct error *error)
{
	int result;

	*contents = (struct contents){ .summary = "" };
	result = read_signatures(drive->node, contents);
	if (!result)
		result = read_partitions(drive, contents);
	if (!result && !contents->summary[0])
		result = read_samples(drive, contents);
	return result ? error_set(error, result, "cannot read %s: %s", drive->node,
				  strerror(-result))
		      : 0;
}
