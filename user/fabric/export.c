// SPDX-License-Identifier: MIT
#include "fabric/export.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <uuid.h>

#include "fabric/discovery.h"
#include "fabric/target_drift.h"
#include "fabric/target_keys.h"
#include "fabric/target_review.h"
#include "filter/saved.h"
#include "sys/nvmet.h"
#include "sys/target_tls.h"
#include "util/child.h"

int targets_read_live(struct targets *targets, struct error *error)
{
	int result;

	target_free(&targets->live);
	target_free(&targets->discovery);
	result = target_read_live(NVMET_CONFIG, &targets->live, error);
	discovery_split(&targets->live, &targets->saved, &targets->discovery);
	target_read_tls_keys(&targets->live);
	return result;
}

int targets_read(struct targets *targets, const char *state_dir, struct error *error)
{
	int result;

	*targets = (struct targets){ .state_dir = state_dir };
	result = target_read_saved(state_dir, &targets->saved, error);
	return result ? result : targets_read_live(targets, error);
}

void targets_free(struct targets *targets)
{
	target_free(&targets->live);
	target_free(&targets->saved);
	target_free(&targets->discovery);
}

void target_take_subsystem(struct target *into, const struct target *from,
			   const struct part *subsystem)
{
	for (size_t i = 0; i < from->count; i++) {
		const struct part *part = from->parts[i], *port = part;
		struct part *copy;

		if (part_types[part->kind].parent == PART_PORT)
			port = target_find(from, PART_PORT, "", part->parent);
		if (part != subsystem &&
		    !(part->kind == PART_HOST && strings_contain(&subsystem->links, part->name)) &&
		    !(part->kind == PART_NAMESPACE && !strcmp(part->parent, subsystem->name)) &&
		    !(port && port->kind == PART_PORT &&
		      strings_contain(&port->links, subsystem->name)))
			continue;
		copy = target_merge(into, part);
		if (copy->kind == PART_PORT) {
			strings_free(&copy->links);
			strings_add(&copy->links, subsystem->name);
		}
	}
}

/*
 * Otherwise the kernel generates a new serial or UUID at each boot, and the initiators refuse the
 * namespace.
 */
static void assign_identity(struct part *part, const char *file, const struct targets *targets)
{
	const char *known = part_get(target_match(&targets->saved, part), file);
	char text[40];
	uuid_t uuid;

	if (part_get(part, file)[0])
		return;
	if (!known[0])
		known = part_get(target_match(&targets->live, part), file);
	if (known[0]) {
		part_set(part, file, known);
		return;
	}
	uuid_generate_random(uuid);
	uuid_unparse_lower(uuid, text);
	part_set(part, file,
		 part->kind == PART_NAMESPACE ? text : path_of("%.8s%s", text, text + 24).text);
}

static void check_saved_namespace(const struct part *part, const struct target *saved,
				  struct plan *plan)
{
	FOR_EACH_PART(other, saved, PART_NAMESPACE) {
		bool is_same_place = other == target_match(saved, part);
		bool is_same_data = part->wwid[0] || other->wwid[0]
					    ? !strcmp(part->wwid, other->wwid)
					    : paths_are_same_file(part_get(part, "device_path"),
								  part_get(other, "device_path"));

		if (is_same_place != is_same_data && part_is_on(other, "enable"))
			plan_refuse(
				plan, -EEXIST, "export-conflict",
				"%.200s is saved as namespace %s of %s, which conflicts with this export: see 'fabric unexport'",
				part_get(other, "device_path"), other->name, other->parent);
	}
}

static void check_port(const struct export_request *request, const struct targets *targets,
		       const struct target *wanted, const struct part *port, struct plan *plan)
{
	const struct part *known = target_match(&targets->saved, port),
			  *live = target_match(&targets->live, port);
	struct endpoint endpoint, old;

	if (!port_endpoint(port, &endpoint))
		return;
	if (known && !(port_endpoint(known, &old) && endpoint_equals(&old, &endpoint)))
		plan_refuse(plan, -EEXIST, "export-conflict",
			    "port %s is saved with another address", port->name);
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM)
		if (strings_contain(&port->links, subsystem->name) && !subsystem->allowed.count &&
		    !target_match(&targets->saved, subsystem) && !request->is_unfiltered)
			plan_refuse(
				plan, -EINVAL, "empty-allowlist",
				"the filter's policy for %s would be empty: give --allow CIDR, or --no-filter",
				endpoint_format(&endpoint).text);
	for (size_t i = 0; live && request->allowed.count && i < live->links.count; i++) {
		const char *other = live->links.items[i];

		if (!strings_contain(&port->links, other) &&
		    !target_find(&targets->saved, PART_SUBSYSTEM, "", other))
			plan_note(
				plan, "shared-port", SEVERITY_WARNING, other,
				"Give its hosts with --allow too, before you enforce the policy.",
				"%s was set up on %s without nvmescope, so its hosts are not in the filter's policy.",
				other, endpoint_format(&endpoint).text);
	}
}

/* A host that is waiting for the subsystem takes a missing namespace as deleted. */
static void check_all_namespaces_live(const struct targets *targets, const struct target *wanted,
				      const struct part *subsystem, struct plan *plan)
{
	if (target_serves(&targets->live, subsystem->name))
		return;
	FOR_EACH_PART(saved, &targets->saved, PART_NAMESPACE)
		if (part_is_child(saved, subsystem) && part_is_on(saved, "enable") &&
		    !target_match(wanted, saved) &&
		    !part_is_on(target_match(&targets->live, saved), "enable"))
			plan_refuse(
				plan, -EBUSY, "export-not-live",
				"the saved %s is not live: run 'fabric restore' first, or 'fabric unexport --nsid'",
				part_describe(saved).text);
}

static void check_and_complete(const struct export_request *request, const struct targets *targets,
			       struct target *wanted, struct plan *plan)
{
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM) {
		if (part_is_on(subsystem, "attr_allow_any_host") && !request->allows_any_host &&
		    !part_is_on(target_match(&targets->saved, subsystem), "attr_allow_any_host"))
			plan_refuse(
				plan, -EINVAL, "missing-option",
				"%s would admit any host: give --allow-any-host to confirm that",
				subsystem->name);
		check_all_namespaces_live(targets, wanted, subsystem, plan);
		assign_identity(subsystem, "attr_serial", targets);
		if (request->discovery)
			subsystem->discovery = request->discovery;
		if (!subsystem->discovery)
			subsystem->discovery = DISCOVERY_ON;
		for (size_t i = 0; i < request->allowed.count; i++)
			strings_add_unique(&subsystem->allowed, request->allowed.items[i]);
	}
	FOR_EACH_PART(namespace, wanted, PART_NAMESPACE) {
		backing_check(namespace, wanted, &targets->live, plan);
		check_saved_namespace(namespace, &targets->saved, plan);
		assign_identity(namespace, "device_uuid", targets);
	}
	FOR_EACH_PART(port, wanted, PART_PORT)
		check_port(request, targets, wanted, port, plan);
}

static void inherit_settings(struct target *wanted, const struct part *saved)
{
	struct part *part = target_add(wanted, saved->kind, saved->parent, saved->name);

	if (!part->discovery)
		part->discovery = saved->discovery;
	if (!part->tls_keys.count)
		for (size_t i = 0; i < saved->tls_keys.count; i++)
			strings_add(&part->tls_keys, saved->tls_keys.items[i]);
	for (size_t i = 0; i + 1 < saved->settings.count; i += 2)
		if (!part_get(part, saved->settings.items[i])[0])
			part_set(part, saved->settings.items[i], saved->settings.items[i + 1]);
}

/* A saved host keeps its keys and a saved port its TLS, even if neither is live now. */
static void inherit_saved(struct targets *targets, struct target *wanted, struct plan *plan)
{
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM)
		save_live_subsystem(targets, subsystem->name, plan);
	for (size_t i = 0; i < wanted->count; i++)
		if (target_match(&targets->saved, wanted->parts[i]))
			save_live_part(targets, wanted->parts[i]);
	for (size_t i = 0; i < targets->saved.count; i++) {
		const struct part *saved = targets->saved.parts[i];

		if (target_match(wanted, saved) ||
		    (part_types[saved->kind].parent == PART_PORT &&
		     target_find(wanted, PART_PORT, "", saved->parent)))
			inherit_settings(wanted, saved);
	}
}

/* What the request does not name keeps its live value. */
static void add_to_saved(struct targets *targets, const struct target *wanted, struct plan *plan)
{
	for (size_t i = 0; i < wanted->count; i++)
		save_live_part(targets, wanted->parts[i]);
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM)
		save_live_subsystem(targets, subsystem->name, plan);
	for (size_t i = 0; i < wanted->count; i++)
		target_merge(&targets->saved, wanted->parts[i]);
	FOR_EACH_PART(live, &targets->live, PART_NAMESPACE)
		if (part_is_on(live, "enable") && !target_match(&targets->saved, live) &&
		    target_find(wanted, PART_SUBSYSTEM, "", live->parent))
			plan_note(plan, "not-saved", SEVERITY_WARNING, live->parent,
				  "Export a file, or a whole device that has a WWID or UUID.",
				  "A reboot would lose %s, because %s could not be found again.",
				  part_describe(live).text, part_get(live, "device_path"));
}

/* Covers the keys that were set by hand and are only being saved, which no other step writes. */
static void hide_live_keys(const struct targets *targets, const struct target *wanted,
			   struct plan *plan)
{
	FOR_EACH_PART(host, &targets->live, PART_HOST) {
		for (size_t i = 0; i < host->settings.count; i += 2) {
			const char *file = host->settings.items[i];

			if (key_is_public(host, file) && target_match(&targets->saved, host) &&
			    !part_get(target_match(wanted, host), file)[0])
				plan_hide_file(plan, host->name,
					       path_of("%s/%s", part_dir(host).text, file).text);
		}
	}
}

bool systemd_is_running(void)
{
	return !access("/run/systemd/system", F_OK);
}

static bool unit_is_active(const char *unit)
{
	struct error ignored;

	return !child_run((char *const *)WORDS("systemctl", "is-active", "--quiet", unit), NULL,
			  &ignored);
}

/* That unit does nothing until the node shuts down. */
static void start_close_unit(struct plan *plan)
{
	if (unit_is_installed(FABRIC_CLOSE_UNIT) && !unit_is_active(FABRIC_CLOSE_UNIT))
		plan_add_run(plan,
			     &(struct step){
				     .id = "unit", .subject = FABRIC_CLOSE_UNIT, .is_extra = true },
			     WORDS("systemctl", "start", "--no-block", FABRIC_CLOSE_UNIT), NULL);
}

void export_plan_resaving(struct targets *targets, const struct target *wanted, struct plan *plan)
{
	struct error why;

	if (plan_check(plan, targets_read_live(targets, &why), &why))
		return;
	if (targets->live.has_unread_settings)
		plan_refuse(plan, -EACCES, "needs-root", UNREAD_SETTINGS);
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM)
		save_live_subsystem(targets, subsystem->name, plan);
	target_plan_saving(targets, plan);
}

void export_plan(const struct export_request *request, struct targets *targets,
		 struct target *wanted, struct plan *plan)
{
	if (targets->live.has_unread_settings)
		plan_refuse(plan, -EACCES, "needs-root", UNREAD_SETTINGS);
	inherit_saved(targets, wanted, plan);
	check_and_complete(request, targets, wanted, plan);
	target_plan_parts(wanted, &targets->live, plan);
	keys_plan_loading(wanted, wanted, &targets->live, TLS_KEYS_REPLACE, plan);
	target_plan_opening(wanted, &targets->live, plan);
	add_to_saved(targets, wanted, plan);
	FOR_EACH_PART(subsystem, wanted, PART_SUBSYSTEM)
		backing_plan_resizing(targets, subsystem->name, plan);
	hide_live_keys(targets, wanted, plan);
	target_plan_saving(targets, plan);
	target_review(wanted, plan);
	target_review_tlshd(wanted, plan);
	if (strcmp(targets->state_dir, DEFAULT_STATE_DIR) != 0 ||
	    !plan_enable_unit(plan, FABRIC_UNIT))
		plan_note(
			plan, "not-at-boot", SEVERITY_WARNING, "node",
			"Run 'make install' and export again, or run 'nvmescope fabric restore' at each boot.",
			"The exports will not be restored at boot: that needs the unit " FABRIC_UNIT
			" and the default --state-dir.");
	else if (systemd_is_running())
		start_close_unit(plan);
}
