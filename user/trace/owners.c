// SPDX-License-Identifier: MIT
#include "trace/owners.h"

#include <string.h>

#include "sys/cgroup.h"
#include "sys/sysfs.h"
#include "util/file.h"

/* Limits on the rows of departed owners, at 3 KiB each: once they have been read, and in all. */
#define MAX_READ_ROWS 1024
#define MAX_ROWS 4096

#define SUBSYSTEMS "sys/kernel/config/nvmet/subsystems"

static int compare_owners(const void *left, const void *right, void *unused)
{
	const struct owner *a = left, *b = right;

	(void)unused;
	return a->kind == b->kind ? strcmp(a->name, b->name) : (int)a->kind - (int)b->kind;
}

static void free_owner(void *data)
{
	struct owner *owner = data;

	g_free(owner->name);
	g_free(owner);
}

static GTreeNode *first_node(const struct owners *owners)
{
	return owners->tree ? g_tree_node_first(owners->tree) : NULL;
}

struct owner *owners_find(const struct owners *owners, enum owner_kind kind, const char *name)
{
	const struct owner wanted = { .kind = kind, .name = (char *)name };

	return owners->tree ? g_tree_lookup(owners->tree, &wanted) : NULL;
}

struct owner *owners_find_or_add(struct owners *owners, enum owner_kind kind, const char *name)
{
	struct owner *owner = owners_find(owners, kind, name);

	if (owner)
		return owner;
	if (!owners->tree)
		owners->tree = g_tree_new_full(compare_owners, NULL, free_owner, NULL);
	owner = g_new(struct owner, 1);
	*owner = (struct owner){ .kind = kind,
				 .name = g_strdup(name),
				 .serial = ++owners->last_serial };
	g_tree_insert(owners->tree, owner, owner);
	return owner;
}

void owners_reset_kept_rows(struct owners *owners)
{
	for (GTreeNode *node = first_node(owners); node; node = g_tree_node_next(node)) {
		struct owner *owner = g_tree_node_value(node);

		owner->kept_rows = 0;
	}
}

/* An NQN that was escaped no longer matches its directory's name, so its presence is unknown. */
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
	/* The target gives no notice when a host disconnects, and a file must not be looked up. */
	if (owner->kind != OWNER_CGROUP && owner->kind != OWNER_SUBSYSTEM)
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

void owners_mark_expired(struct owners *owners, const struct host *host, struct expiry expiry)
{
	g_autoptr(GPtrArray) departed = g_ptr_array_new();
	size_t rows = 0;

	for (GTreeNode *node = first_node(owners); node; node = g_tree_node_next(node))
		if (has_departed(g_tree_node_value(node), host, expiry.now_ns))
			g_ptr_array_add(departed, g_tree_node_value(node));
	g_ptr_array_sort(departed, latest_first);
	for (size_t i = 0; i < departed->len; i++) {
		struct owner *owner = g_ptr_array_index(departed, i);

		rows += owner->kept_rows;
		owner->has_expired = !owner->kept_rows || is_old(owner, expiry) ||
				     rows > (was_read(owner, expiry) ? MAX_READ_ROWS : MAX_ROWS);
	}
}

bool owner_expired_unread(const struct owner *owner, struct expiry expiry)
{
	return owner->has_expired && !is_old(owner, expiry) && !was_read(owner, expiry);
}

void owners_remove_expired(struct owners *owners)
{
	g_autoptr(GPtrArray) expired = g_ptr_array_new();

	/* The tree must not change while it is walked. */
	for (GTreeNode *node = first_node(owners); node; node = g_tree_node_next(node)) {
		struct owner *owner = g_tree_node_value(node);

		if (owner->has_expired)
			g_ptr_array_add(expired, owner);
	}
	for (size_t i = 0; i < expired->len; i++)
		g_tree_remove(owners->tree, g_ptr_array_index(expired, i));
}

void owners_free(struct owners *owners)
{
	if (owners->tree)
		g_tree_destroy(owners->tree);
	*owners = (struct owners){ 0 };
}
