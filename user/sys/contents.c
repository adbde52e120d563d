// SPDX-License-Identifier: MIT
#include "sys/contents.h"

#include <blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uuid.h>

#include "util/array_size.h"
#include "util/auto_close.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/units.h"

#define SECTOR_BYTES 512
#define MIB(count) ((count)*2048ULL)
#define READ_BYTES (8 << 20)

const uint64_t usual_starts[] = {
	/* Right after a GPT, with sectors of 512 and 4096 bytes; after DOS's first track. */
	34, 40, 48, 63,
	/* Aligned first partitions, and those after a BIOS boot or a reserved partition. */
	MIB(1), MIB(2), MIB(4), MIB(16), MIB(17),
	/* md's data, and what follows an EFI or boot partition of a usual size. */
	MIB(101), MIB(128), MIB(129), MIB(201), MIB(257), MIB(501), MIB(513), MIB(601), MIB(1025), 0
};

/* The samples that were read, concatenated. */
struct samples {
	int fd;
	uint8_t *bytes;
	size_t size;
	bool has_data;

	/* For contents_check_only_erased(). */
	const uint8_t *ends;
	uint64_t drive_bytes, own_bytes;
	bool was_written;
};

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

/* Finds every signature, even one with a bad checksum. */
static int probe_all(blkid_probe probe, struct contents *contents)
{
	int result;

	blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_DEFAULT | BLKID_SUBLKS_BADCSUM);
	blkid_probe_enable_partitions(probe, true);
	blkid_probe_set_partitions_flags(probe, BLKID_PARTS_FORCE_GPT);
	while (!(result = blkid_do_probe(probe)))
		take_signature(probe, contents);
	return result < 0 ? -EIO : 0;
}

static int read_signatures(const char *node, uint64_t offset, struct contents *contents)
{
	int fd = open(node, O_RDONLY | O_CLOEXEC), result = -EIO;
	blkid_probe probe;

	if (fd < 0)
		return -errno;
	/* Drop the cache: another host, or a direct write, may have changed the drive. */
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	probe = blkid_new_probe();
	if (probe && !blkid_probe_set_device(probe, fd, (blkid_loff_t)offset, 0))
		result = probe_all(probe, contents);
	blkid_free_probe(probe);
	close(fd);
	return result;
}

static int read_partitions(const struct drive *drive, struct contents *contents)
{
	struct strings names;
	int result = drive_list_partitions(drive, &names);

	if (names.count && !contents->summary[0])
		text_copy(contents->summary, sizeof(contents->summary), "partitions");
	for (size_t i = 0; i < names.count && !result; i++) {
		struct contents part = { .summary = "" };

		result = read_signatures(path_of("/dev/%s", names.items[i]).text, 0, &part);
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
static bool is_blank(const uint8_t *bytes, size_t size)
{
	return (!bytes[0] || bytes[0] == UINT8_MAX) && !memcmp(bytes, bytes + 1, size - 1);
}

/* Returns how many bytes were read, which is fewer than `size` at the drive's end. */
static ssize_t read_at(int fd, uint8_t *to, uint64_t offset, size_t size)
{
	ssize_t count = pread(fd, to, size, (off_t)offset);

	if (count < 0)
		return -errno;
	return count ? count : -EIO;
}

/* Puts the saved ends in place of what was read from them. */
static void restore_ends(struct samples *samples, uint8_t *sample, uint64_t offset, size_t size)
{
	const uint64_t tail = samples->drive_bytes - END_BYTES;

	for (uint64_t at = offset; at < offset + size; at++, sample++) {
		uint8_t saved;

		if (at >= END_BYTES && at < tail)
			continue;
		saved = samples->ends[at < END_BYTES ? at : END_BYTES + at - tail];
		samples->was_written |= *sample && *sample != saved && at >= samples->own_bytes;
		*sample = saved;
	}
}

/* Returns 1 if the sample has data, 0 if it is blank, or a negative errno. */
static int add_sample(struct samples *samples, uint64_t offset, size_t size)
{
	uint8_t *to = samples->bytes + samples->size;
	ssize_t count = read_at(samples->fd, to, offset, size);
	bool has_data;

	if (count < 0)
		return (int)count;
	if (samples->ends)
		restore_ends(samples, to, offset, (size_t)count);
	has_data = !is_blank(to, (size_t)count);
	samples->size += (size_t)count;
	samples->has_data |= has_data;
	return has_data;
}

/* A partition's contents remain after its partition table has been erased. */
static int name_contents_at(const struct drive *drive, uint64_t offset, struct contents *contents)
{
	int result = read_signatures(drive->node, offset, contents);

	if (contents->summary[0])
		WRITE(contents->summary, " from byte %llu", (unsigned long long)offset);
	return result;
}

static int add_samples(const struct drive *drive, struct samples *samples,
		       struct contents *contents)
{
	uint64_t stride = drive->size_bytes / SAMPLE_COUNT / SAMPLE_BYTES * SAMPLE_BYTES;
	int result = add_sample(samples, 0, END_BYTES);

	if (result >= 0 && drive->size_bytes > END_BYTES)
		result = add_sample(samples, drive->size_bytes - END_BYTES, END_BYTES);
	for (const uint64_t *start = usual_starts; *start && result >= 0; start++) {
		uint64_t offset = *start * SECTOR_BYTES;

		if (offset + END_BYTES > drive->size_bytes)
			break;
		result = add_sample(samples, offset - offset % SAMPLE_BYTES, START_BYTES);
		if (result > 0 && !contents->summary[0])
			result = name_contents_at(drive, offset, contents);
	}
	for (uint64_t i = 1; i < SAMPLE_COUNT && stride && result >= 0; i++)
		result = add_sample(samples, i * stride, SAMPLE_BYTES);
	return result < 0 ? result : 0;
}

/* libuuid provides SHA-1, and leaves the first six bytes of the hash unchanged. */
static void set_digest(const struct samples *samples, struct contents *contents)
{
	uuid_t digest;

	uuid_generate_sha1(digest, (uuid_t){ 0 }, (const char *)samples->bytes, samples->size);
	for (size_t i = 0; i < sizeof(contents->digest) / 2; i++)
		WRITE(contents->digest, "%02x", digest[i]);
}

/* Aligned for O_DIRECT. */
static uint8_t *new_buffer(size_t size)
{
	uint8_t *buffer = aligned_alloc(SAMPLE_BYTES, size);

	memory_require(buffer);
	return buffer;
}

static int read_samples(const struct drive *drive, struct samples *samples,
			struct contents *contents)
{
	const size_t most = (size_t)2 * END_BYTES + ARRAY_SIZE(usual_starts) * START_BYTES +
			    (size_t)SAMPLE_COUNT * SAMPLE_BYTES;
	g_autofree uint8_t *bytes = new_buffer(most);
	auto_close int fd = open(drive->node, O_RDONLY | O_DIRECT | O_CLOEXEC);
	int result;

	if (fd < 0)
		return -errno;
	samples->fd = fd;
	samples->bytes = bytes;
	result = add_samples(drive, samples, contents);
	if (samples->has_data && !contents->summary[0])
		WRITE(contents->summary, "data of an unknown kind");
	if (result)
		return result;
	if (contents->summary[0])
		set_digest(samples, contents);
	return 0;
}

static int refuse_unreadable(const struct drive *drive, int result, struct error *error)
{
	return error_set(error, result, "cannot-read", "cannot read %s: %s", drive->node,
			 strerror(-result));
}

int contents_read(const struct drive *drive, struct contents *contents, struct error *error)
{
	int result;

	*contents = (struct contents){ .summary = "" };
	result = read_signatures(drive->node, 0, contents);
	if (result)
		return refuse_unreadable(drive, result, error);
	result = read_partitions(drive, contents);
	if (result)
		return refuse_unreadable(drive, result, error);
	result = read_samples(drive, &(struct samples){ 0 }, contents);
	return result ? refuse_unreadable(drive, result, error) : 0;
}

int contents_check_only_erased(const struct drive *drive, const char *digest, const uint8_t *ends,
			       uint64_t own_bytes, struct error *error)
{
	struct samples samples = { .ends = ends,
				   .drive_bytes = drive->size_bytes,
				   .own_bytes = own_bytes };
	struct contents contents = { .summary = "data" };
	int result = read_samples(drive, &samples, &contents);

	if (result)
		return refuse_unreadable(drive, result, error);
	if (samples.was_written || strcmp(contents.digest, digest) != 0)
		return error_set(error, -ENOTEMPTY, "drive-holds-data",
				 "%s has been written to since its signatures were erased",
				 drive->name);
	return 0;
}

static int find_data(const struct drive *drive, int fd, uint8_t *buffer, uint64_t from,
		     uint64_t bytes, struct error *error)
{
	for (uint64_t offset = from; offset < bytes;) {
		ssize_t count = read_at(fd, buffer, offset,
					bytes - offset < READ_BYTES ? bytes - offset : READ_BYTES);

		if (count < 0)
			return refuse_unreadable(drive, (int)count, error);
		for (size_t at = 0; at < (size_t)count; at += SAMPLE_BYTES) {
			size_t left = (size_t)count - at;

			if (!is_blank(buffer + at, left < SAMPLE_BYTES ? left : SAMPLE_BYTES))
				return error_set(
					error, -ENOTEMPTY, "drive-holds-data",
					"it holds data of an unknown kind, %sB from its start",
					format_bytes((double)(offset + at)).text);
		}
		offset += (uint64_t)count;
	}
	return 0;
}

int contents_check_blank(const struct drive *drive, uint64_t from, uint64_t bytes,
			 struct error *error)
{
	g_autofree uint8_t *buffer = new_buffer(READ_BYTES);
	auto_close int fd = open(drive->node, O_RDONLY | O_DIRECT | O_CLOEXEC);

	if (fd < 0)
		return refuse_unreadable(drive, -errno, error);
	return find_data(drive, fd, buffer, from, bytes, error);
}
