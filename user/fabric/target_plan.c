// SPDX-License-Identifier: MIT
/* From a wanted target to the steps in configfs. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fabric/export.h"
#include "sys/connections.h"
#include "sys/nvmet.h"
#include "sys/target_settings.h"
#include "sys/target_tls.h"

static const char *subject_of(struct plan *plan, const struct part *part)
{
	const struct part_type *type = &part_types[part->kind];

	return type->max_id ? plan_text(plan, "%s %s", type->id, part->name) : part->name;
}

/* Returns whether the setting has to be written. */
static bool check_setting(struct plan *plan, const struct target *live, const struct part *part,
			  const char *file)
{
	const struct part *present = target_match(live, part);
	const char *now = part_get(present, file), *value = part_get(part, file);
	bool is_device = !strcmp(file, "device_path");
	bool is_secret = setting_is_secret(file);

	if (is_secret && !now[0] && !part->may_change && target_admits(live, part->name))
		plan_refuse(
			plan, -EEXIST, "would-lock-out-host",
			"%s is admitted to the live target without a key, and adding a key would lock it out: give --exact, or the key with --dhchap-key",
			part->name);
	if (!present || !now[0])
		return true;
	if (setting_values_equal(file, now, value) ||
	    (is_device && paths_are_same_file(now, value)))
		return false;
	if (is_device || !strcmp(file, "addr_traddr") ||
	    (!part_is_unused(live, present) &&
	     (!part->may_change || g_str_has_prefix(file, "device_"))))
		plan_refuse(
			plan, -EEXIST, "export-conflict",
			"the live target has %s = %.100s in %s, not %.100s, and was not changed: see --exact and 'fabric unexport'",
			file, is_secret ? "..." : now, subject_of(plan, part),
			is_secret ? "..." : value);
	return true;
}

bool path_is_public(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_mode & S_IROTH;
}

bool key_is_public(const struct part *host, const char *file)
{
	return setting_is_secret(file) && part_get(host, file)[0] &&
	       path_is_public(path_of("%s/%s", part_dir(host).text, file).text);
}

void plan_hide_file(struct plan *plan, const char *subject, const char *path)
{
	plan_add_run(plan, &(struct step){ .id = "hide_keys", .subject = subject },
		     WORDS("chmod", "600", path), NULL);
}

static void add_setting(struct plan *plan, const struct target *live, const struct part *part,
			const char *file)
{
	const char *value = part_get(part, file);
	bool is_identity = !strcmp(file, "device_uuid") || !strcmp(file, "device_nguid");
	const struct path path = path_of("%s/%s", part_dir(part).text, file);
	const struct part *present = target_match(live, part);
	struct step *step;
	char lower[64];

	/* The kernel lets every user read a key. */
	if (value[0] && setting_is_secret(file) &&
	    (!present || access(path.text, F_OK) || path_is_public(path.text)))
		plan_hide_file(plan, part->name, path.text);
	if (!value[0] || !check_setting(plan, live, part, file))
		return;
	text_copy(lower, sizeof(lower), value);
	for (char *at = lower; *at; at++)
		*at = (char)(*at >= 'A' && *at <= 'F' ? *at - 'A' + 'a' : *at);
	step = plan_add(plan, &(struct step){
				      .kind = STEP_SET,
				      .id = part_types[part->kind].list,
				      .subject = subject_of(plan, part),
				      .path = path.text,
				      .value = is_identity ? lower : value,
				      .needs_no_undo = !part_get(present, file)[0],
				      .is_final = present && setting_is_secret(file) &&
						  !part_get(present, file)[0],
				      .may_be_missing = setting_is_optional(file) ||
							setting_is_default(part, file, value),
				      .is_unshown = setting_is_secret(file),
			      });
	if (present && !step->old && step->may_be_missing)
		step->outcome = OUTCOME_UNCHANGED;
}

struct step part_step(struct plan *plan, const struct part *part, const char *link, bool is_wanted)
{
	const struct part_type *type = &part_types[part->kind];
	struct step step = { .kind = link ? STEP_LINK : STEP_DIR,
			     .id = link ? type->links : type->list,
			     .subject = subject_of(plan, part),
			     .path = plan_copy(plan, part_dir(part).text),
			     .value = is_wanted ? "" : NULL,
			     .mode = 0755 };

	if (link)
		step.path = plan_text(plan, "%s/%s/%s", step.path, type->links, link);
	if (link && is_wanted)
		step.value =
			plan_text(plan, NVMET_CONFIG "/%s/%s", part_types[type->linked].list, link);
	return step;
}

static void add_links(struct plan *plan, const struct part *part)
{
	for (size_t i = 0; i < part->links.count; i++) {
		const struct step step = part_step(plan, part, part->links.items[i], true);

		plan_add(plan, &step);
	}
}

static void add_part(struct plan *plan, const struct target *live, const struct part *part)
{
	const struct step dir = part_step(plan, part, NULL, true);
	struct strings files;

	/*
	 * The target may not be loaded yet. If the keyring's module cannot be loaded, the plan
	 * fails at this step.
	 */
	if (part->kind == PART_PORT && port_has_tls(part) && tls_is_missing())
		plan_add_run(plan, &(struct step){ .id = "tls_module", .subject = dir.subject },
			     WORDS("modprobe", "nvme-keyring"), NULL);
	plan_add(plan, &dir);
	settings_in_order(part, &files);
	for (size_t i = 0; i < files.count; i++)
		add_setting(plan, live, part, files.items[i]);
	strings_free(&files);
	if (part->kind == PART_SUBSYSTEM)
		add_links(plan, part);
}

static bool removes_port(const struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].kind == STEP_DIR && plan->steps[i].is_final &&
		    !strcmp(plan->steps[i].id, part_types[PART_PORT].list))
			return true;
	return false;
}

static void check_port(struct plan *plan, const struct target *live, const struct part *port)
{
	const struct part *present = target_match(live, port);
	struct endpoint endpoint;
	enum port_state state;

	if (!port->links.count || (present && present->links.count) ||
	    !port_endpoint(port, &endpoint))
		return;
	state = port_probe(port);
	/* If the listener is not the one that the plan removes, the kernel refuses the port. */
	if (state == PORT_NO_ADDRESS || (state == PORT_LISTENING && !removes_port(plan)))
		plan_refuse(plan, -EADDRNOTAVAIL, "cannot-listen", "cannot listen on %s: %s",
			    endpoint_format(&endpoint).text,
			    state == PORT_LISTENING ? "something else is listening there"
						    : "this node does not have the address");
}

void target_plan_parts(const struct target *wanted, const struct target *live, struct plan *plan)
{
	if (access(NVMET_CONFIG, F_OK) && !plan_has(plan, "module"))
		plan_add_run(plan, &(struct step){ .id = "module", .subject = "nvmet" },
			     WORDS("modprobe", "nvmet"), NULL);
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
		FOR_EACH_PART(part, wanted, kind)
			add_part(plan, live, part);
}

void target_plan_opening(const struct target *wanted, const struct target *live, struct plan *plan)
{
	FOR_EACH_PART(port, wanted, PART_PORT) {
		check_port(plan, live, port);
		add_links(plan, port);
	}
}

/* A port opens with its first link, so those come last: no host sees half a subsystem. */
void target_plan(const struct target *wanted, const struct target *live, struct plan *plan)
{
	target_plan_parts(wanted, live, plan);
	target_plan_opening(wanted, live, plan);
}

int target_confirm_listeners(const struct target *wanted, struct error *error)
{
	struct endpoint endpoint;

	FOR_EACH_PART(port, wanted, PART_PORT)
		if (port->links.count && port_endpoint(port, &endpoint) &&
		    port_probe(port) == PORT_FREE)
			return error_set(
				error, -ENOTCONN, "cannot-listen",
				"the target is set up, but nothing listens on %s: is this the initial network namespace?",
				endpoint_format(&endpoint).text);
	return 0;
}

void target_note_skipped(const struct plan *applied, struct plan *notes)
{
	for (size_t i = 0; i < applied->count; i++) {
		const struct step *step = &applied->steps[i];

		if (step->may_be_missing && step->outcome == OUTCOME_UNCHANGED &&
		    access(step->path, F_OK))
			plan_note(
				notes, "setting-skipped", SEVERITY_WARNING, step->subject,
				"No action is needed: the setting stays saved for a kernel that has it.",
				"This kernel's target has no %s, so '%s' was not set for %s.",
				strrchr(step->path, '/') + 1, step->value, step->subject);
	}
}

/* If the step failed because this kernel lacks a setting, returns its name and sets `*lack`. */
static const char *missing_setting(const struct step *step, int result, const char **lack)
{
	if (!strcmp(step->id, "tls_module")) {
		*lack = "has no TLS";
		return "addr_tsas";
	}
	if (!strcmp(step->id, "hide_keys") &&
	    g_str_has_prefix(step->command.items[2], NVMET_CONFIG)) {
		*lack = "needs CONFIG_NVME_TARGET_AUTH";
		return strrchr(step->command.items[2], '/') + 1;
	}
	*lack = "has no such attribute";
	return step->kind == STEP_SET && result == -ENOENT && !step->old
		       ? strrchr(step->path, '/') + 1
		       : NULL;
}

void target_explain_failure(const struct plan *applied, int result, struct error *error)
{
	for (size_t i = 0; i < applied->count; i++) {
		const struct step *step = &applied->steps[i];
		const char *lack,
			*file = step->failure ? missing_setting(step, result, &lack) : NULL;

		if (file)
			error_set(
				error, result, "kernel-feature-missing",
				"cannot set %s for %s, and cannot continue without it: this kernel's target %s",
				file, step->subject, lack);
	}
}
