// SPDX-License-Identifier: MIT
#include "trace/detail_names.h"

#include <stdio.h>
#include <string.h>

#include "model/path_names.h"
#include "sys/block_stack.h"
#include "sys/cgroup.h"

/* Reading the mounts takes at most this share of the time. */
#define MOUNTS_COST_SHARE 50

const struct disk *detail_disk(const struct host *host, const struct traced_disks *traced,
			       uint64_t diskseq)
{
	const struct traced_disk *entry = traced_disks_find(traced, diskseq);

	return entry ? entry->disk : host_find_diskseq(host, diskseq);
}

static void name_disk(const struct disk *disk, uint64_t diskseq, struct row_key *key)
{
	key->diskseq = diskseq;
	if (disk)
		row_key_set_disk(key, disk);
	else
		text_copy(key->device, sizeof(key->device), "gone");
}

static void name_cgroup(const struct host *host, uint64_t id, const struct path_names *names,
			struct row_key *key)
{
	if (id && names->is_whole)
		cgroup_label(path_from_names(names).text, id, key->owner, sizeof(key->owner));
	else
		cgroup_path(host, id, key->owner, sizeof(key->owner));
	/* By the end of the interval, a container and its files may have gone. */
	cgroup_namer_identify(host->cgroup_namer, key->owner);
}

static bool name_target(const struct host *host, const struct traced_disks *traced,
			const struct detail_key *raw, const union detail_name *name,
			struct row_key *key)
{
	const struct disk *disk = raw->diskseq ? detail_disk(host, traced, raw->diskseq) : NULL;

	name_disk(disk, raw->diskseq, key);
	if (!raw->diskseq)
		text_copy(key->device, sizeof(key->device), raw->code ? "file" : "none");
	text_escape(key->subsystem, sizeof(key->subsystem), name->subsystem, ESCAPE_NON_ASCII);
	if (traced->features & BY_INITIATOR)
		text_escape(key->owner, sizeof(key->owner), name->host, ESCAPE_NON_ASCII);
	return disk ? selection_has(traced->selection, host, disk)
		    : !traced->selection->names.count;
}

static bool name_controller(const struct traced_disks *traced, uint32_t instance,
			    struct row_key *key)
{
	snprintf(key->device, sizeof(key->device), "nvme%u", instance);
	key->code = 0;
	for (size_t i = 0; i < traced->count; i++)
		if (traced->entries[i].trace_state != TRACE_STATE_IGNORED &&
		    strcmp(traced->entries[i].disk->controller, key->device) == 0)
			return true;
	return !traced->selection->names.count;
}

/* Keeps the end of a long path, where files differ. */
static void name_file(const struct host *host, struct mount_cache *mounts,
		      const struct file_names *names, struct row_key *key)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	const size_t room = sizeof(key->file) - sizeof("...");
	char path[4 * sizeof(names->path.text) + PATH_MAX];

	if (now_ns >= mounts->due_ns) {
		block_stack_read(host, &mounts->stack);
		mounts->due_ns = now_ns + MOUNTS_COST_SHARE * (clock_ns(CLOCK_MONOTONIC) - now_ns);
	}
	block_stack_name_file(&mounts->stack, names->device, names->is_block_device, &names->path,
			      path, sizeof(path));
	if (strlen(path) < sizeof(key->file))
		WRITE(key->file, "%s", path);
	else
		WRITE(key->file, "...%s",
		      g_utf8_find_next_char(path + strlen(path) - room - 1, NULL));
}

static void name_process(const struct file_names *names, struct row_key *key)
{
	text_copy_printable(key->process, sizeof(key->process), names->process.name);
	/* Or it could not be told from the row of all others. */
	if (!strcmp(key->process, "other"))
		text_copy(key->process, sizeof(key->process), "\\x6fther");
}

bool detail_name_row(const struct host *host, const struct traced_disks *traced,
		     struct mount_cache *mounts, uint32_t row, const struct detail_key *raw,
		     struct row_key *key)
{
	const union detail_name *name = store_detail_name(traced->store, row);
	const struct disk *disk = detail_disk(host, traced, raw->diskseq), *member;

	*key = (struct row_key){
		.stage = raw->stage,
		.queue = raw->queue,
		.op = raw->op,
		.code = raw->code,
		.size_class = raw->size_class,
		.is_background = raw->is_background,
	};
	if (raw->stage == STAGE_TARGET)
		return name_target(host, traced, raw, name, key);
	if (!raw->diskseq)
		return name_controller(traced, raw->code, key);

	name_disk(disk, raw->diskseq, key);
	if (stage_table[raw->stage].scope == SCOPE_ANY_DISK) {
		key->code = 0;
		if (disk)
			disk_read_mapped_name(host, disk, key->volume, sizeof(key->volume));
		if (raw->code & ROW_HAS_PROCESS)
			name_process(store_file_names(traced->store, row), key);
		if (raw->code & ROW_HAS_FILE)
			name_file(host, mounts, store_file_names(traced->store, row), key);
	}
	if (raw->owner == ANY_OWNER)
		return true;
	if (raw->stage < STAGE_COUNT && (traced->features & BY_CGROUP)) {
		name_cgroup(host, raw->owner, &name->cgroup, key);
	} else if (raw->owner) {
		member = detail_disk(host, traced, raw->owner);
		text_copy(key->owner, sizeof(key->owner), member ? member->device : "gone");
	}
	return true;
}
