// SPDX-License-Identifier: MIT
#include "array/layout.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <uuid.h>

#define MAX_DRIVES_WITHOUT_SPARE 4
#define LEAST_XFS_BYTES (320 << 20)
#define LEAST_MEMBER_BYTES (16 << 20)

/*
 * The default domain is the PCIe root port: the drives below it share a switch, cable or adapter.
 */
void candidate_set_default_domain(struct candidate *candidate)
{
	const char *port = strchr(candidate->drive.route, '/');

	if (!candidate->domain[0] && port)
		text_append(candidate->domain, sizeof(candidate->domain), "%.*s",
			    (int)strcspn(port + 1, "/"), port + 1);
}

static int compare_places(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = strcmp(a->domain, b->domain);

	if (!order)
		order = strcmp(a->drive.route, b->drive.route);
	return order ? order : strcmp(a->drive.wwid, b->drive.wwid);
}

static uint32_t divide_up(uint32_t a, uint32_t b)
{
	return (a + b - 1) / b;
}

/* One spare for each set, plus any drives left over that are too few for a mirror. */
static uint32_t default_spares(const struct layout_options *options, uint32_t count)
{
	uint32_t spares = count <= MAX_DRIVES_WITHOUT_SPARE ? 0 : 1;

	while (spares && divide_up((count - spares) / options->copies,
				   options->set_size / options->copies) > spares)
		spares++;
	return spares + (count - spares) % options->copies;
}

/*
 * Scores how many drives are near this one. A drive in the same domain outweighs all drives on the
 * same socket's bus.
 */
static size_t count_peers(const struct candidate *drives, size_t count,
			  const struct candidate *drive)
{
	size_t bus = strcspn(drive->drive.route, "/"), peers = 0;

	for (size_t i = 0; i < count; i++)
		peers += (strcmp(drives[i].domain, drive->domain) ? 0 : count + 1) +
			 !strncmp(drives[i].drive.route, drive->drive.route, bus);
	return peers;
}

/*
 * Picks the largest drive, so that it can replace any member. Among equals, it picks one from the
 * domain with the most drives.
 */
static void move_spare_to_end(struct candidate *drives, size_t count)
{
	size_t best = 0, best_peers = 0;
	struct candidate spare;

	for (size_t i = 0; i < count; i++) {
		size_t peers = count_peers(drives, count, &drives[i]);

		if (drives[i].drive.size_bytes > drives[best].drive.size_bytes ||
		    (drives[i].drive.size_bytes == drives[best].drive.size_bytes &&
		     peers >= best_peers)) {
			best = i;
			best_peers = peers;
		}
	}
	spare = drives[best];
	memmove(drives + best, drives + best + 1, (count - best - 1) * sizeof(*drives));
	drives[count - 1] = spare;
}

static void make_uuid(char text[40])
{
	uuid_t uuid;

	uuid_generate_random(uuid);
	uuid_unparse_lower(uuid, text);
}

/*
 * In `sorted`, neighbours in the device tree are adjacent. A mirror takes drives that are half (or
 * a third) of the list apart, so it spans domains and sockets wherever possible.
 */
static void assign_drives(struct layout *layout, const struct candidate *sorted, uint32_t mirrors)
{
	uint32_t copies = layout->options->copies, sets = (uint32_t)layout->set_count, mirror = 0;
	const struct candidate *spare = sorted + (size_t)mirrors * copies;
	struct candidate *next = layout->drives;

	for (uint32_t i = 0; i < sets; i++) {
		struct raid_set *set = &layout->sets[i];
		uint32_t own = mirrors / sets + (i < mirrors % sets);
		uint64_t smallest = UINT64_MAX;

		set->drives = next;
		set->member_count = own * copies;
		set->spare_count = layout->spare_count / sets + (i < layout->spare_count % sets);
		for (uint32_t j = 0; j < set->member_count; j++, next++) {
			*next = sorted[mirror + j / copies + j % copies * mirrors];
			if (next->drive.size_bytes < smallest)
				smallest = next->drive.size_bytes;
		}
		mirror += own;
		for (uint32_t j = 0; j < set->spare_count; j++)
			*next++ = *spare++;
		set->usable_bytes = own * smallest;
		text_append(set->name, sizeof(set->name), "%s%u", layout->options->name, i);
		make_uuid(set->uuid);
		make_uuid(set->fs_uuid);
	}
}

static int check_drives(const struct candidate *drives, size_t count, struct error *error)
{
	const struct drive *first = &drives[0].drive;

	for (const struct candidate *at = drives; at < drives + count; at++) {
		if (at->drive.sector_bytes != first->sector_bytes)
			return error_set(
				error, -EINVAL, "sector-size-mismatch",
				"%s has sectors of %u bytes and %s of %u: format them with the same sector size first",
				first->name, first->sector_bytes, at->drive.name,
				at->drive.sector_bytes);
		if (at->drive.size_bytes < LEAST_MEMBER_BYTES)
			return error_set(error, -EINVAL, "too-small", "%s has only %s bytes",
					 at->drive.name,
					 format_bytes((double)at->drive.size_bytes).text);
	}
	return 0;
}

static int check_counts(const struct layout *layout, struct error *error)
{
	const struct layout_options *options = layout->options;
	size_t count = layout->drive_count;

	if (options->set_size % options->copies)
		return error_set(error, -EINVAL, "bad-layout",
				 "a set of %u drives cannot be divided into mirrors of %u drives",
				 options->set_size, options->copies);
	if (count < (size_t)layout->spare_count + options->copies)
		return error_set(error, -EINVAL, "bad-layout",
				 "%zu drives are too few for a mirror of %u drives and %u spares",
				 count, options->copies,
				 options->spares == DEFAULT_SPARES ? 0 : options->spares);
	if ((count - layout->spare_count) % options->copies)
		return error_set(
			error, -EINVAL, "bad-layout",
			"%zu drives minus %u spares cannot be divided into mirrors of %u drives: change --spares",
			count, layout->spare_count, options->copies);
	return 0;
}

static void make_sets(struct layout *layout)
{
	const struct layout_options *options = layout->options;
	size_t count = layout->drive_count;
	uint32_t mirrors = ((uint32_t)count - layout->spare_count) / options->copies;
	g_autofree struct candidate *sorted = g_memdup2(layout->drives, count * sizeof(*sorted));

	layout->set_count = divide_up(mirrors, options->set_size / options->copies);
	layout->sets = g_new0(struct raid_set, layout->set_count);
	for (size_t i = 0; i < count; i++)
		candidate_set_default_domain(&sorted[i]);
	qsort(sorted, count, sizeof(*sorted), compare_places);
	for (uint32_t i = 0; i < layout->spare_count; i++)
		move_spare_to_end(sorted, count - i);
	assign_drives(layout, sorted, mirrors);
}

int layout_make(struct layout *layout, const struct layout_options *options,
		struct candidate *drives, size_t count, struct error *error)
{
	int result;

	*layout = (struct layout){ options, drives, count, .spare_count = options->spares };
	if (options->spares == DEFAULT_SPARES)
		layout->spare_count = options->set_size < options->copies
					      ? 0
					      : default_spares(options, (uint32_t)count);
	result = check_counts(layout, error);
	if (result)
		return result;
	result = check_drives(drives, count, error);
	if (result)
		return result;
	make_sets(layout);
	for (size_t i = 0; i < layout->set_count; i++)
		if (options->mount_dir && layout->sets[i].usable_bytes < LEAST_XFS_BYTES)
			return error_set(error, -EINVAL, "too-small",
					 "%s would be too small for XFS: use --no-fs",
					 layout->sets[i].name);
	return 0;
}

void layout_free(struct layout *layout)
{
	g_free(layout->sets);
	*layout = (struct layout){ 0 };
}

struct token layout_token(const struct layout *layout)
{
	const struct layout_options *options = layout->options;

	return token_of(path_of("create %s %zu %u %u %" PRIu64 " %d %d %s", options->name,
				layout->set_count, layout->spare_count, options->copies,
				options->chunk_kib, options->has_bitmap, options->assumes_clean,
				options->mount_dir ? options->mount_dir : "")
				.text,
			layout->drives, layout->drive_count);
}

struct path raid_set_node(const struct raid_set *set)
{
	return path_of("/dev/md/%s", set->name);
}

struct path raid_set_mount(const struct layout *layout, const struct raid_set *set)
{
	const char *dir = layout->options->mount_dir;

	return path_of("%s/%s", strcmp(dir, "/") ? dir : "", set->name);
}
