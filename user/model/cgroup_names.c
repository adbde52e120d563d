// SPDX-License-Identifier: MIT
#include "model/cgroup_names.h"

#define SPARE_NAMES 256

void cgroup_names_set(struct cgroup_names *names, const char *path, const char *name)
{
	if (!name[0] || g_str_equal(cgroup_names_find(names, path), name))
		return;
	if (!names->by_path)
		names->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_hash_table_insert(names->by_path, g_strdup(path), g_strdup(name));
}

const char *cgroup_names_find(const struct cgroup_names *names, const char *path)
{
	const char *name = names->by_path ? g_hash_table_lookup(names->by_path, path) : NULL;

	return name ? name : "";
}

static void set_name(void *path, void *name, void *names)
{
	cgroup_names_set(names, path, name);
}

void cgroup_names_merge(struct cgroup_names *names, const struct cgroup_names *later)
{
	if (later->by_path)
		g_hash_table_foreach(later->by_path, set_name, names);
}

void cgroup_names_limit(struct cgroup_names *names, const struct snapshot *snapshot)
{
	struct cgroup_names kept = { 0 };

	if (!names->by_path ||
	    g_hash_table_size(names->by_path) <= 2 * snapshot->row_count + SPARE_NAMES)
		return;
	for (size_t i = 0; i < snapshot->row_count; i++) {
		const char *path = snapshot->rows[i]->key.owner;

		cgroup_names_set(&kept, path, cgroup_names_find(names, path));
	}
	cgroup_names_free(names);
	*names = kept;
}

void cgroup_names_free(struct cgroup_names *names)
{
	g_clear_pointer(&names->by_path, g_hash_table_unref);
}

const char *row_key_cgroup(const struct row_key *key)
{
	return key->owner[0] && stage_is_timed(key->stage) && stage_groups(key->stage, BY_CGROUP)
		       ? key->owner
		       : NULL;
}
