// SPDX-License-Identifier: MIT
#include "sys/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/auto_close.h"
#include "util/parse.h"

#define SECTOR_BYTES 512

/* "[none] mq-deadline", or just "none". */
static const char *chosen_scheduler(char *choices)
{
	char *chosen = strchr(choices, '[');

	chosen = chosen ? chosen + 1 : choices;
	chosen[strcspn(chosen, "]")] = '\0';
	return chosen;
}

static void read_settings(struct guarded *source, struct disk_state *state)
{
	enum {
		IOSTATS,
		REQUESTS,
		SCHEDULER,
		COUNT
	};
	static const char *const paths[COUNT] = { [IOSTATS] = "queue/iostats",
						  [REQUESTS] = "queue/nr_requests",
						  [SCHEDULER] = "queue/scheduler" };
	struct guarded_value values[COUNT];
	uint64_t number;

	guard_read_all(source, paths, COUNT, values);
	state->iostats = !parse_u64(values[IOSTATS].label, &number) && number;
	state->requests = parse_u64(values[REQUESTS].label, &number) ? 0 : (uint32_t)number;
	text_copy(state->scheduler, sizeof(state->scheduler),
		  chosen_scheduler(values[SCHEDULER].label));
}

static int read_state(struct guarded *source, const struct strings *slaves,
		      struct disk_state *state)
{
	int directory = source->directory;
	int result = sysfs_read_u64(directory, "diskseq", &state->diskseq);

	if (result == -ENOENT && sysfs_exists(directory, "size"))
		return -EOPNOTSUPP;
	if (result)
		return result;
	source->diskseq = state->diskseq;
	sysfs_read_u64(directory, "size", &state->size_bytes);
	state->size_bytes *= SECTOR_BYTES;
	read_settings(source, state);
	sysfs_read_label(directory, "md/level", state->level, sizeof(state->level));
	if (state->level[0] < 'a') /* a bare number, while it is being assembled */
		state->level[0] = '\0';
	sysfs_read_label(directory, "md/sync_action", state->sync_action,
			 sizeof(state->sync_action));
	sysfs_read_u64(directory, "md/chunk_size", &state->chunk_bytes);
	state->signature = queues_signature(source);
	for (size_t i = 0; i < slaves->count; i++)
		state->signature = text_hash(state->signature, slaves->items[i]);
	return 0;
}

static bool same_state(const struct disk_state *a, const struct disk_state *b)
{
	return a->diskseq == b->diskseq && a->size_bytes == b->size_bytes &&
	       a->chunk_bytes == b->chunk_bytes && a->signature == b->signature &&
	       a->requests == b->requests && a->iostats == b->iostats &&
	       strcmp(a->scheduler, b->scheduler) == 0 && strcmp(a->level, b->level) == 0 &&
	       strcmp(a->sync_action, b->sync_action) == 0;
}

/* nvme<subsystem>c<controller>n<namespace> is a path to nvme<subsystem>n<namespace>. */
static void read_names(int directory, const char *name, struct disk *disk)
{
	char subsystem[11], space[11], extra;
	uint64_t hidden;

	text_copy(disk->name, sizeof(disk->name), name);
	sysfs_read_u64(directory, "hidden", &hidden);
	disk->is_path = hidden && sscanf(name, "nvme%10[0-9]c%*[0-9]n%10[0-9]%c", subsystem, space,
					 &extra) == 2;
	if (disk->is_path)
		snprintf(disk->device, sizeof(disk->device), "nvme%sn%s", subsystem, space);
	else
		text_escape(disk->device, sizeof(disk->device), name, ESCAPE_NON_ASCII);
}

/* The disk's own `serial` file is avoided: virtio asks the device for it on every read. */
static void read_identity(struct guarded *source, struct disk *disk)
{
	int directory = source->directory;
	uint64_t rotational;
	char uuid[40];

	guard_read_u64(source, "queue/rotational", &rotational);
	disk->rotational = rotational;
	guard_read(source, "queue/zoned", disk->zone_model, sizeof(disk->zone_model));
	sysfs_read_label(directory, "device/model", disk->model, sizeof(disk->model));
	sysfs_read_label(directory, "device/serial", disk->serial, sizeof(disk->serial));
	if (sysfs_read_label(directory, "device/firmware_rev", disk->firmware,
			     sizeof(disk->firmware)))
		sysfs_read_label(directory, "device/rev", disk->firmware, sizeof(disk->firmware));
	if (sysfs_read_label(directory, "wwid", disk->wwid, sizeof(disk->wwid)))
		sysfs_read_label(directory, "device/wwid", disk->wwid, sizeof(disk->wwid));

	/* Arrays with a vendor's metadata all have zeros here. */
	if (!sysfs_read_label(directory, "md/uuid", uuid, sizeof(uuid)) && uuid[strspn(uuid, "0-")])
		WRITE(disk->wwid, "md-uuid-%s", uuid);

	if (!g_str_has_prefix(disk->name, "nvme") ||
	    sysfs_read_label(directory, "device/transport", disk->transport,
			     sizeof(disk->transport)))
		return;
	sysfs_link_part(directory, "device", 0, disk->controller, sizeof(disk->controller));
	guard_read(source, "device/address", disk->address, sizeof(disk->address));
}

static void read_members(int directory, const struct strings *slaves, struct disk *disk)
{
	for (size_t i = 0; i < slaves->count; i++) {
		char link[NAME_MAX + 32], name[DISK_NAME_SIZE], device[DISK_NAME_SIZE];
		bool is_partition;

		snprintf(link, sizeof(link), "slaves/%s/partition", slaves->items[i]);
		is_partition = sysfs_exists(directory, link);
		snprintf(link, sizeof(link), "slaves/%s", slaves->items[i]);
		if (!is_partition || sysfs_link_part(directory, link, 1, name, sizeof(name)))
			text_copy(name, sizeof(name), slaves->items[i]);
		text_escape(device, sizeof(device), name, ESCAPE_NON_ASCII);
		strings_add_unique(&disk->members, device);
	}
}

static int read_details(int root, struct guarded *source, const char *name,
			const struct strings *slaves, struct disk *disk)
{
	const int directory = source->directory;
	int result = queues_read(root, source, &disk->queues);

	if (result)
		return result;
	/* dm-multipath has queues, but only passes each request on to a path, where it is timed. */
	if (disk->queues.count && !sysfs_exists(directory, "dm"))
		disk->kind = DISK_BLK_MQ;
	else
		disk->kind = sysfs_exists(directory, "md") ? DISK_MD : DISK_BIO_BASED;
	read_names(directory, name, disk);
	read_identity(source, disk);
	disk->is_partial = source->is_locked;
	read_members(directory, slaves, disk);
	return 0;
}

static bool is_unchanged(const struct disk *previous, const struct disk_state *state,
			 bool is_locked)
{
	if (!previous || previous->state.diskseq != state->diskseq)
		return false;
	return is_locked || (!previous->is_partial && same_state(&previous->state, state));
}

static int read_or_reuse(int root, struct guarded *source, const char *name,
			 const struct strings *slaves, struct disk *previous, struct disk **disk)
{
	struct disk_state state = { 0 };
	int result = read_state(source, slaves, &state);

	if (result)
		return result;
	if (is_unchanged(previous, &state, source->is_locked)) {
		*disk = disk_ref(previous);
		return 0;
	}
	*disk = g_new(struct disk, 1);
	**disk = (struct disk){ .references = 1, .state = state };
	result = read_details(root, source, name, slaves, *disk);
	if (result)
		g_clear_pointer(disk, disk_unref);
	return result;
}

int disk_read(int root, struct guard *guard, const char *name, struct disk *previous,
	      struct disk **disk)
{
	struct guarded source = { .guard = guard };
	auto_close int directory = -1;
	char path[NAME_MAX + 16];
	struct strings slaves;
	int result;

	*disk = NULL;
	snprintf(path, sizeof(path), "sys/block/%s", name);
	/* One descriptor for all reads: the name may pass to another disk at any moment. */
	directory = openat(root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return -errno;
	source.directory = directory;
	result = sysfs_list(directory, "slaves", &slaves);
	if (result && !sysfs_is_absent(result))
		return result;
	result = read_or_reuse(root, &source, name, &slaves, previous, disk);
	strings_free(&slaves);
	return result;
}
