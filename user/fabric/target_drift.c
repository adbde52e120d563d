// SPDX-License-Identifier: MIT
/* Copies live changes into the saved target. target_boot.c reports the same differences. */
#include "fabric/target_drift.h"

#include <string.h>
#include <sys/stat.h>

#include "sys/target_settings.h"
#include "sys/target_tls.h"

static bool is_weaker(const char *file, const char *now, const char *kept)
{
	if (!strcmp(file, "attr_allow_any_host"))
		return !strcmp(now, "1");
	if (!strcmp(file, "addr_tsas"))
		return !strcmp(kept, "tls1.3");
	if (!strcmp(file, "addr_treq"))
		return !strcmp(kept, "required");
	return setting_is_secret(file) && !now[0];
}

enum drift setting_drift(const struct target *live_target, const struct part *live,
			 const struct part *saved, const char *file)
{
	const char *now = part_get(live, file), *kept = part_get(saved, file);

	if (setting_values_equal(file, now, kept) || !strcmp(file, "device_path"))
		return DRIFT_NONE;
	/* A restore that was interrupted leaves the kernel's defaults in an unused part. */
	if (kept[0] && part_is_unused(live_target, live))
		return DRIFT_NONE;
	if (is_weaker(file, now, kept))
		return DRIFT_WEAKER;
	if (!now[0] || (!kept[0] && setting_is_default(live, file, now)))
		return DRIFT_NONE;
	return DRIFT_UNSAVED;
}

/*
 * The kernel keeps the path as it was given. If the same path now leads elsewhere, the kernel still
 * has the original device open.
 */
bool namespace_was_repointed(const struct part *live, const struct part *saved)
{
	const char *path = part_get(live, "device_path"), *kept = part_get(saved, "device_path");
	struct error ignored;
	struct drive drive;
	struct stat status;

	if (!strcmp(path, kept) || stat(path, &status))
		return false;
	if (!saved->wwid[0])
		return !paths_are_same_file(path, kept);
	return drive_find(path, &drive, &ignored) || strcmp(drive.wwid, saved->wwid) != 0;
}

static void save_settings(struct targets *targets, const struct part *live)
{
	struct target *saved = &targets->saved;

	if (!part_is_built_in(live))
		target_add(saved, live->kind, live->parent, live->name);
	for (size_t i = 0; i + 1 < live->settings.count; i += 2) {
		const char *file = live->settings.items[i];

		if (setting_drift(&targets->live, live, target_match(saved, live), file) ==
		    DRIFT_UNSAVED)
			part_set(target_add(saved, live->kind, live->parent, live->name), file,
				 live->settings.items[i + 1]);
	}
}

/* False if a boot could not find the device again. */
static bool save_device(struct target *saved, const struct part *live)
{
	const char *path = part_get(live, "device_path");
	struct drive drive = { .name = "" };
	struct error ignored;
	struct stat status;
	struct part *part;

	if (path[0] != '/' || stat(path, &status) ||
	    (!S_ISREG(status.st_mode) && (drive_find(path, &drive, &ignored) || !drive.wwid[0])))
		return false;
	part = target_add(saved, live->kind, live->parent, live->name);
	part_set(part, "device_path", path);
	text_copy(part->wwid, sizeof(part->wwid), drive.wwid);
	return true;
}

static void save_namespace(struct targets *targets, const struct part *live)
{
	const struct part *saved = target_match(&targets->saved, live);

	if (part_is_on(live, "enable") && (!saved || namespace_was_repointed(live, saved))) {
		if (save_device(&targets->saved, live))
			save_settings(targets, live);
	} else if (saved) {
		save_settings(targets, live);
	}
}

/* Whether another port has taken the number of a saved port that was not restored. */
static bool is_other_port(const struct part *live, const struct part *saved)
{
	struct endpoint now, kept;

	if (!saved || (port_endpoint(live, &now) == port_endpoint(saved, &kept) &&
		       endpoint_equals(&now, &kept)))
		return false;
	for (size_t i = 0; i < saved->links.count; i++)
		if (!strings_contain(&live->links, saved->links.items[i]))
			return true;
	return false;
}

/* Returns the saved port, or NULL if it only shares its number with the live port. */
static struct part *save_port(struct targets *targets, const struct part *live)
{
	if (is_other_port(live, target_match(&targets->saved, live)))
		return NULL;
	save_settings(targets, live);
	for (size_t i = 0; i < targets->live.count; i++)
		if (part_is_child(targets->live.parts[i], live))
			save_settings(targets, targets->live.parts[i]);
	return target_match(&targets->saved, live);
}

void save_live_part(struct targets *targets, const struct part *part)
{
	const struct part *live = target_match(&targets->live, part);

	if (!live || part_types[live->kind].parent == PART_PORT)
		return;
	if (live->kind == PART_NAMESPACE)
		save_namespace(targets, live);
	else if (live->kind == PART_PORT)
		save_port(targets, live);
	else
		save_settings(targets, live);
}

static void forget_removed_hosts(struct target *target, struct part *saved, const struct part *live,
				 struct plan *plan)
{
	for (size_t i = saved->links.count; i--;) {
		const char *name = plan_copy(plan, saved->links.items[i]);
		struct part *host = target_find(target, PART_HOST, "", name);

		if (strings_contain(&live->links, name))
			continue;
		plan_note(
			plan, "host-removed", SEVERITY_INFO, name,
			"To admit it again, give it with --host.",
			"%s was removed from %s without nvmescope, and is now removed from the saved export too.",
			name, saved->name);
		strings_remove(&saved->links, name);
		tls_keys_forget_host(saved, name);
		if (host && !target_admits(target, name))
			target_remove(target, host);
	}
}

static void save_hosts(struct targets *targets, struct part *saved, const struct part *live,
		       struct plan *plan)
{
	if (target_serves(&targets->live, live->name))
		forget_removed_hosts(&targets->saved, saved, live, plan);
	if (part_is_on(saved, "attr_allow_any_host"))
		return;
	FOR_EACH_PART(host, &targets->live, PART_HOST) {
		if (!strings_contain(&live->links, host->name))
			continue;
		save_settings(targets, host);
		strings_add_unique(&saved->links, host->name);
	}
}

void save_live_subsystem(struct targets *targets, const char *nqn, struct plan *plan)
{
	const struct part *live = target_find(&targets->live, PART_SUBSYSTEM, "", nqn);
	struct part *saved = target_find(&targets->saved, PART_SUBSYSTEM, "", nqn);

	if (!live || !saved)
		return;
	save_settings(targets, live);
	save_hosts(targets, saved, live, plan);
	if (target_serves_over_tls(&targets->live, nqn)) {
		strings_free(&saved->tls_keys);
		for (size_t i = 0; i < live->tls_keys.count; i++)
			strings_add_unique(&saved->tls_keys, live->tls_keys.items[i]);
	}
	FOR_EACH_PART(namespace, &targets->live, PART_NAMESPACE)
		if (part_is_child(namespace, live))
			save_namespace(targets, namespace);
	FOR_EACH_PART(port, &targets->live, PART_PORT) {
		struct part *kept =
			strings_contain(&port->links, nqn) ? save_port(targets, port) : NULL;

		if (kept)
			strings_add_unique(&kept->links, nqn);
	}
}
