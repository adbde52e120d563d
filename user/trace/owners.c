// SPDX-License-Identifier: MIT
#include "trace/owners.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sys/cgroup.h"
#include "sys/sysfs.h"
#include "util/file.h"
#include "util/vector.h"

/* Rows of departed owners, at 3 KiB each: that have been read, and in all. */
#define MAX_READ_ROWS 1024
#define MAX_ROWS 4096

#define SUBSYSTEMS "sys/kernel/config/nvmet/subsystems"

/* Returns the owner, or NULL with *position at the place where it belongs. */
static struct owner *search(const struct owners *owners, enum owner_kind kind, const char *name,
			    size_t *position)
{
	size_t low = 0, high = owners->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct owner *owner = owners->items[middle];
		int order = kind == owner->kind ? strcmp(name, owner->name)
						: (int)kind - (int)owner->kind;

		if (!order)
			return owner;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*position = low;
	return NULL;
}

struct owner *owners_find(const struct owners *owners, enum owner_kind kind, const char *name)
{
	size_t position;

	return search(owners, kind, name, &position);
}

struct owner *owners_find_or_add(struct owners *owners, enum owner_kind kind, const char *name)
{
	size_t position = 0, size = strlen(name) + 1;
	struct owner *owner = search(owners, kind, name, &position), **items;

	if (owner)
		return owner;
	items = vector_grow(owners->items, owners->count, sizeof(struct owner *));
	if (!items)
		return NULL;
	owners->items = items;
	owner = calloc(1, sizeof(*owner) + size);
	if (!owner)
		return NULL;
	owner->kind = kind;
	owner->serial = ++owners->last_serial;
	memcpy(owner->name, name, size);
	memmove(&items[position + 1], &items[position],
		(owners->count++ - position) * sizeof(struct owner *));
	items[position] = owner;
	return owner;
}

/* A name that was escaped is not its directory's. */
static enum presence subsystem_presence(const struct host *host, const char *nqn)
{
	if (sysfs_exists(host->root, path_of(SUBSYSTEMS "/%s", nqn).text))
		return PRESENCE_THERE;
	return !strchr(nqn, '\\') && sysfs_exists(host->root, SUBSYSTEMS) ? PRESENCE_GONE
									  : PRESENCE_UNKNOWN;
}

enum presence owner_presence(struct owner *owner, const struct host *host, uint64_t id,
			     uint64_t now_ns)
{
	/* The target tells nobody when a host disconnects. */
	if (owner->kind == OWNER_INITIATOR)
		return PRESENCE_UNKNOWN;
	if (owner->kind == OWNER_SUBSYSTEM)
		id = 0;
	if (owner->checked_ns == now_ns && owner->checked_id == id)
		return owner->presence;
	owner->checked_ns = now_ns;
	owner->checked_id = id;
	owner->presence = owner->kind == OWNER_CGROUP ? cgroup_presence(host, id)
						      : subsystem_presence(host, owner->name);
	return owner->presence;
}

static bool has_departed(struct owner *owner, const struct host *host, uint64_t now_ns)
{
	return !owner->kernel_rows && (owner->kind != OWNER_SUBSYSTEM ||
				       owner_presence(owner, host, 0, now_ns) != PRESENCE_THERE);
}

static int latest_first(const void *left, const void *right)
{
	const struct owner *a = *(struct owner *const *)left, *b = *(struct owner *const *)right;

	if (a->changed_ns != b->changed_ns)
		return a->changed_ns > b->changed_ns ? -1 : 1;
	return (a->serial < b->serial) - (a->serial > b->serial);
}

static bool is_old(const struct owner *owner, struct expiry expiry)
{
	return expiry.now_ns - owner->released_ns >= expiry.least_age_ns;
}

static bool was_read(const struct owner *owner, struct expiry expiry)
{
	return owner->changed_ns <= expiry.read_ns;
}

int owners_mark_expired(struct owners *owners, const struct host *host, struct expiry expiry)
{
	struct owner **departed = calloc(owners->count + 1, sizeof(struct owner *));
	size_t count = 0, rows = 0;

	if (!departed)
		return -ENOMEM;
	for (size_t i = 0; i < owners->count; i++)
		if (has_departed(owners->items[i], host, expiry.now_ns))
			departed[count++] = owners->items[i];
	qsort(departed, count, sizeof(struct owner *), latest_first);
	for (size_t i = 0; i < count; i++) {
		struct owner *owner = departed[i];

		rows += owner->kept_rows;
		owner->has_expired = !owner->kept_rows || is_old(owner, expiry) ||
				     rows > (was_read(owner, expiry) ? MAX_READ_ROWS : MAX_ROWS);
	}
	free(departed);
	return 0;
}

bool owner_expired_unread(const struct owner *owner, struct expiry expiry)
{
	return owner->has_expired && !is_old(owner, expiry) && !was_read(owner, expiry);
}

void owners_remove_expired(struct owners *owners)
{
	size_t count = 0;

	for (size_t i = 0; i < owners->count; i++) {
		if (owners->items[i]->has_expired)
			free(owners->items[i]);
		else
			owners->items[count++] = owners->items[i];
	}
	owners->count = count;
}

void owners_free(struct owners *owners)
{
	for (size_t i = 0; i < owners->count; i++)
		free(owners->items[i]);
	free(owners->items);
	*owners = (struct owners){ 0 };
}
