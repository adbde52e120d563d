// SPDX-License-Identifier: MIT
/* The findings of `fabric status` about the next boot. */
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "fabric/target_drift.h"
#include "filter/saved.h"
#include "sys/nvmet.h"
#include "sys/sysfs.h"
#include "sys/target_tls.h"

#define NVMETCLI_UNIT "nvmet.service"
#define NVMETCLI_CONFIG "/etc/nvmet/config.json"
#define IMPORT_REMEDY "give the output of 'fabric save' to 'fabric export --config'"

/* Compares the live target with one saved configuration: ours, or nvmetcli's. */
struct comparison {
	const struct target *live, *saved;
	const char *remedy; /* for what that file lacks */
	struct plan *plan;
};

static bool unit_is_enabled(const char *unit)
{
	glob_t found = { 0 };
	int result = glob(path_of("/etc/systemd/system/*.{wants,requires}/%s", unit).text,
			  GLOB_BRACE, NULL, &found);

	globfree(&found);
	return !result;
}

bool unit_is_disabled(const char *state_dir, const char *unit)
{
	return systemd_is_running() && !strcmp(state_dir, DEFAULT_STATE_DIR) &&
	       !unit_is_enabled(unit);
}

static const char *subject_of(const struct part *part)
{
	return part->parent[0] ? part->parent : part->name;
}

static struct path drifted_settings(const struct comparison *comparison, const struct part *live,
				    enum drift drift)
{
	const struct part *saved = target_match(comparison->saved, live);
	struct path names = { "" };

	for (size_t i = 0; i < live->settings.count; i += 2) {
		const char *file = live->settings.items[i];

		if (setting_drift(comparison->live, live, saved, file) == drift)
			WRITE(names.text, "%s%s", names.text[0] ? ", " : "", file);
	}
	/* Saved settings that this kernel lacks. */
	for (size_t i = 0; saved && i < saved->settings.count; i += 2) {
		const char *file = saved->settings.items[i];

		if (!part_has(live, file) &&
		    setting_drift(comparison->live, live, saved, file) == drift)
			WRITE(names.text, "%s%s", names.text[0] ? ", " : "", file);
	}
	return names;
}

static void compare_settings(const struct comparison *comparison, const struct part *live)
{
	const struct path unsaved = drifted_settings(comparison, live, DRIFT_UNSAVED);
	const struct path weaker = drifted_settings(comparison, live, DRIFT_WEAKER);

	if (unsaved.text[0])
		plan_note(comparison->plan, "not-saved", SEVERITY_WARNING, subject_of(live),
			  comparison->remedy, "A reboot would lose these settings of %s: %s.",
			  part_describe(live).text, unsaved.text);
	if (weaker.text[0])
		plan_note(comparison->plan, "protection-off", SEVERITY_CRITICAL, subject_of(live),
			  "Set it again in configfs. If the change is intended, " IMPORT_REMEDY ".",
			  "The live %s has less protection than is saved: %s.",
			  part_describe(live).text, weaker.text);
}

/* Returns whether the part is saved. */
static bool compare_part(const struct comparison *comparison, const struct part *live)
{
	if (!part_is_built_in(live) && !target_match(comparison->saved, live)) {
		plan_note(comparison->plan, "not-saved", SEVERITY_WARNING, subject_of(live),
			  comparison->remedy, "A reboot would lose %s.", part_describe(live).text);
		return false;
	}
	compare_settings(comparison, live);
	return true;
}

static void compare_namespace(const struct comparison *comparison, const struct part *live)
{
	const struct part *saved = target_match(comparison->saved, live);
	const char *path = part_get(live, "device_path");
	struct statfs file_system;
	struct stat status;

	if (!part_is_on(live, "enable") || !compare_part(comparison, live))
		return;
	if (namespace_was_repointed(live, saved))
		plan_note(comparison->plan, "not-saved", SEVERITY_WARNING, live->parent,
			  comparison->remedy, "After a reboot, %s would be %s and not %s.",
			  part_describe(live).text, part_get(saved, "device_path"), path);
	if (!stat(path, &status) && S_ISREG(status.st_mode) && !statfs(path, &file_system) &&
	    (file_system.f_type == TMPFS_MAGIC || file_system.f_type == RAMFS_MAGIC))
		plan_note(comparison->plan, "file-in-memory", SEVERITY_WARNING, live->parent,
			  "Move it to a disk, or create it at each boot before 'fabric restore'.",
			  "A reboot would lose %s, which is in memory, and %s would stay closed.",
			  path, live->parent);
}

static void compare_link(const struct comparison *comparison, const struct part *live,
			 const char *link)
{
	const struct part *saved = target_match(comparison->saved, live);

	if (saved && !strings_contain(&saved->links, link))
		plan_note(comparison->plan, "not-saved", SEVERITY_WARNING, live->name,
			  comparison->remedy, "A reboot would remove %s from %s.", link,
			  part_describe(live).text);
}

static size_t count_missing(const struct strings *list, const struct strings *from)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += !strings_contain(from, list->items[i]);
	return count;
}

static void compare_tls_keys(const struct comparison *comparison, const struct part *live)
{
	const struct strings *saved = &target_match(comparison->saved, live)->tls_keys;
	size_t lost = count_missing(&live->tls_keys, saved);
	size_t returning = count_missing(saved, &live->tls_keys);

	if (target_serves_over_tls(comparison->live, live->name) && (lost || returning))
		plan_note(
			comparison->plan, "not-saved", SEVERITY_WARNING, live->name,
			comparison->remedy,
			"The live TLS keys of %s differ from the saved keys: a reboot would lose %zu and restore %zu.",
			live->name, lost, returning);
}

static void compare_subsystem(const struct comparison *comparison, const struct part *live)
{
	uint64_t passes_through;

	compare_tls_keys(comparison, live);
	compare_settings(comparison, live);
	for (size_t i = 0; i < live->links.count; i++)
		compare_link(comparison, live, live->links.items[i]);
	FOR_EACH_PART(namespace, comparison->live, PART_NAMESPACE)
		if (part_is_child(namespace, live))
			compare_namespace(comparison, namespace);
	sysfs_read_u64(AT_FDCWD, path_of("%s/passthru/enable", part_dir(live).text).text,
		       &passes_through);
	if (passes_through)
		plan_note(comparison->plan, "not-saved", SEVERITY_WARNING, live->name,
			  "Give the controller a subsystem of its own, and save it with nvmetcli.",
			  "A reboot would lose the controller that %s passes through.", live->name);
}

static void compare_port(const struct comparison *comparison, const struct part *live,
			 const struct strings *nqns)
{
	bool is_used = false;

	for (size_t i = 0; i < nqns->count; i++) {
		if (!strings_contain(&live->links, nqns->items[i]))
			continue;
		is_used = true;
		compare_link(comparison, live, nqns->items[i]);
	}
	if (!is_used || !compare_part(comparison, live))
		return;
	for (size_t i = 0; i < comparison->live->count; i++)
		if (part_is_child(comparison->live->parts[i], live))
			compare_part(comparison, comparison->live->parts[i]);
}

/* Compares those of the `remaining` subsystems that the file has, and takes them off that list. */
static void compare(const struct comparison *comparison, struct strings *remaining)
{
	struct strings nqns = { 0 }, hosts = { 0 };

	FOR_EACH_PART(subsystem, comparison->live, PART_SUBSYSTEM) {
		if (!target_match(comparison->saved, subsystem) ||
		    !strings_remove(remaining, subsystem->name))
			continue;
		compare_subsystem(comparison, subsystem);
		strings_add(&nqns, subsystem->name);
		for (size_t i = 0; i < subsystem->links.count; i++)
			strings_add_unique(&hosts, subsystem->links.items[i]);
	}
	FOR_EACH_PART(host, comparison->live, PART_HOST)
		if (strings_contain(&hosts, host->name) && target_match(comparison->saved, host))
			compare_settings(comparison, host);
	FOR_EACH_PART(port, comparison->live, PART_PORT)
		compare_port(comparison, port, &nqns);
	strings_free(&nqns);
	strings_free(&hosts);
}

static void compare_with_nvmetcli(const struct target *live, struct strings *remaining,
				  struct plan *plan)
{
	struct target config;
	struct error why;

	if (!remaining->count || !unit_is_enabled(NVMETCLI_UNIT))
		return;
	if (target_read_json(NVMETCLI_CONFIG, &config, &why)) {
		plan_note(plan, "not-read", SEVERITY_WARNING, "node",
			  "Compare it with the output of 'fabric save' yourself.",
			  "What " NVMETCLI_UNIT " restores was not checked: %s.", why.text);
		strings_free(remaining);
	} else {
		compare(&(struct comparison){ live, &config,
					      "Run 'nvmetcli save', or " IMPORT_REMEDY ".", plan },
			remaining);
	}
	target_free(&config);
}

static void review_unsaved(const struct targets *targets, struct plan *plan)
{
	const struct comparison own = {
		&targets->live, &targets->saved,
		"Run 'nvmescope fabric export --nqn NQN' for its subsystem, which saves what is live.",
		plan
	};
	struct strings remaining = { 0 };

	FOR_EACH_PART(subsystem, &targets->live, PART_SUBSYSTEM)
		strings_add(&remaining, subsystem->name);
	compare(&own, &remaining);
	compare_with_nvmetcli(&targets->live, &remaining, plan);
	for (size_t i = 0; i < remaining.count; i++)
		plan_note(
			plan, "not-saved", SEVERITY_WARNING, remaining.items[i],
			"To have nvmescope restore it, " IMPORT_REMEDY ".",
			"%s was set up without nvmescope and is not saved, so a reboot would lose it.",
			remaining.items[i]);
	strings_free(&remaining);
}

static bool is_restored(const struct part *saved, const struct part *live)
{
	for (size_t i = 0; live && i < saved->links.count; i++)
		if (!strings_contain(&live->links, saved->links.items[i]))
			return false;
	return live && (!part_is_on(saved, "enable") || part_is_on(live, "enable"));
}

static void review_removed_hosts(const struct part *saved, const struct part *live,
				 struct plan *plan)
{
	for (size_t i = 0; i < saved->links.count; i++)
		if (!strings_contain(&live->links, saved->links.items[i]))
			plan_note(
				plan, "not-restored", SEVERITY_WARNING, saved->name,
				"To remove the host permanently, run 'nvmescope fabric unexport NQN --host HOST'. To admit it now, run 'fabric restore'.",
				"%s does not admit %s now, but would after a reboot.", saved->name,
				saved->links.items[i]);
}

static void review_unrestored(const struct targets *targets, const struct part *saved,
			      struct plan *plan)
{
	const struct part *live = target_match(&targets->live, saved);
	enum part_kind above = part_types[saved->kind].parent;

	if (saved->kind == PART_HOST || is_restored(saved, live) ||
	    (above != PART_KINDS && !target_find(&targets->live, above, "", saved->parent)))
		return;
	if (saved->kind == PART_SUBSYSTEM && live && !part_is_unused(&targets->live, live))
		review_removed_hosts(saved, live, plan);
	else
		plan_note(plan, "not-restored", SEVERITY_WARNING, subject_of(saved),
			  "Run 'nvmescope fabric restore', which reports what is missing.",
			  "The saved %s is not live, or only partly.", part_describe(saved).text);
}

static void review_discovery_nqn(struct plan *plan)
{
	char nqn[SYSFS_VALUE_SIZE];

	if (!sysfs_read(AT_FDCWD, NVMET_CONFIG "/discovery_nqn", nqn, sizeof(nqn)) &&
	    strcmp(nqn, STANDARD_DISCOVERY_NQN) != 0)
		plan_note(plan, "not-saved", SEVERITY_INFO, nqn,
			  "At each boot, write it to " NVMET_CONFIG "/discovery_nqn.",
			  "The discovery NQN %s is not saved. The standard one always works.", nqn);
}

void target_review_boot(const struct targets *targets, struct plan *plan)
{
	review_unsaved(targets, plan);
	for (size_t i = 0; i < targets->saved.count; i++)
		review_unrestored(targets, targets->saved.parts[i], plan);
	if (!targets->saved.count)
		return;
	review_discovery_nqn(plan);
	if (unit_is_disabled(targets->state_dir, FABRIC_UNIT))
		plan_note(
			plan, "not-at-boot", SEVERITY_WARNING, "node",
			"Install the unit if it is missing, and run 'systemctl enable " FABRIC_UNIT
			"'.",
			"A reboot would lose every export: " FABRIC_UNIT " is not enabled.");
}
