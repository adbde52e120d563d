// SPDX-License-Identifier: MIT
#include "array/creation.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "array/wipe.h"
#include "sys/sysfs.h"
#include "util/child.h"

static int check_resumed_drive(const struct set_state *state, const struct candidate *drive,
			       bool *is_untouched, struct error *error)
{
	int result;

	if (!drive->drive.name[0])
		return error_set(error, -ENODEV, "no-such-device",
				 "%s needs the drive %s, which is missing", state->set->name,
				 drive->drive.wwid);
	result = write_check_contents(drive, error);
	if (result)
		return error_set(error, result, error->id,
				 "%s; name it in --wipe, as the interrupted run did", error->text);
	return wipe_check_resumed(drive, state->creation->stored.begun_ms, is_untouched, error);
}

/* The executor checks the drives of a new plan. These are no longer as the token saw them. */
static int check_resumed_drives(const struct step *step, struct error *error)
{
	const struct set_state *state = step->context;
	const struct raid_set *set = state->set;

	for (uint32_t i = 0; i < set->member_count + set->spare_count; i++) {
		bool is_untouched;
		int result;

		if (strcmp(step->subject, set->name) != 0 &&
		    strcmp(step->subject, set->drives[i].drive.name) != 0)
			continue;
		result = check_resumed_drive(state, &set->drives[i], &is_untouched, error);
		if (result)
			return result;
	}
	return 0;
}

static int after_creating(const struct step *step, struct error *error)
{
	struct set_state *state = step->context;
	char name[DISK_NAME_SIZE];

	state->is_new = true;
	if (array_find_running(state->set->uuid, name))
		state->set->empty_mark = array_write_mark(name);
	return set_advance(state, SET_CREATED, error);
}

/* Nothing is left to mdadm's defaults, which change between its versions. */
static void add_array(struct set_state *state, struct plan *plan)
{
	const struct layout_options *options = &state->creation->stored.options;
	const struct raid_set *set = state->set;
	const struct path node = raid_set_node(set);
	uint32_t count = set->member_count + set->spare_count;
	bool sizes_differ = false;

	plan_add_run(
		plan,
		&(struct step){ .id = "array",
				.subject = set->name,
				.effect = EFFECT_DESTROYS_DATA,
				.before = state->creation->is_resumed ? check_resumed_drives : NULL,
				.after = after_creating,
				.context = state },
		WORDS("mdadm", "--create", node.text, "--metadata=1.2", "--level=10",
		      plan_text(plan, "--layout=n%u", options->copies),
		      plan_text(plan, "--chunk=%" PRIu64, options->chunk_kib),
		      options->has_bitmap ? "--bitmap=internal" : "--bitmap=none",
		      plan_text(plan, "--name=%s", set->name),
		      plan_text(plan, "--uuid=%s", mdadm_uuid(plan, set->uuid)),
		      plan_text(plan, "--raid-devices=%u", set->member_count)),
		WORDS("mdadm", "--stop", node.text));
	if (set->spare_count)
		plan_add_words(plan, WORDS(plan_text(plan, "--spare-devices=%u", set->spare_count)),
			       NULL);
	if (options->assumes_clean)
		plan_add_words(plan, WORDS("--assume-clean"), NULL);
	/*
	 * Reading cannot tell new data from the remains of what was wiped. While the array is
	 * read-only, its superblocks prove to a later run that it has taken none.
	 */
	if (options->mount_dir && set_was_wiped(set))
		plan_add_words(plan, WORDS("--readonly"), NULL);
	for (uint32_t i = 0; i < count; i++)
		sizes_differ |= set->drives[i].drive.size_bytes != set->drives[0].drive.size_bytes;
	/*
	 * --run skips all of mdadm's questions. Otherwise leave it out, so that mdadm's own checks
	 * back up ours.
	 */
	if (sizes_differ || state->marked_nodes.count)
		plan_add_words(plan, WORDS("--run"), NULL);
	for (uint32_t i = 0; i < count; i++)
		plan_add_words(plan, WORDS(set->drives[i].drive.node), NULL);
}

void creation_add_line(struct plan *plan, const char *id, const char *subject, const char *path,
		       const char *line)
{
	plan_add(plan, &(struct step){ .kind = STEP_LINE,
				       .effect = EFFECT_NEXT_BOOT,
				       .id = id,
				       .subject = subject,
				       .path = path,
				       .value = line,
				       .mode = 0644 });
}

bool creation_shares_spares(const struct layout *layout)
{
	return layout->set_count > 1 && layout->spare_count;
}

/*
 * mdadm's monitor exits at once without a MAILADDR or PROGRAM, and reads its configuration only
 * when it starts.
 */
static void add_monitor(struct plan *plan, const char *configuration)
{
	struct error listed;

	if (!precondition_check(
		    &(struct precondition){ PRECONDITION_UNLISTED, configuration, "MAILADDR" },
		    &listed) &&
	    !precondition_check(
		    &(struct precondition){ PRECONDITION_UNLISTED, configuration, "PROGRAM" },
		    &listed))
		creation_add_line(plan, "mdadm_conf", "monitor", configuration, "MAILADDR root");
	if (!access("/run/systemd/system", F_OK))
		plan_add_run(
			plan,
			&(struct step){ .id = "monitor", .subject = "monitor", .is_extra = true },
			WORDS("systemctl", "restart", "mdmonitor.service"), NULL);
}

/*
 * From 6.19, md stores the logical block size in a field that earlier kernels require to be zero.
 */
void creation_note_kernel(const char *release, const char *name, struct plan *plan)
{
	if (strverscmp(release, "6.19") < 0)
		return;
	plan_note(
		plan, "needs-new-kernel", SEVERITY_WARNING, name,
		"If the node may have to boot an older kernel, build the arrays under that kernel.",
		"Arrays that are made under Linux %s do not assemble under 6.18 or earlier.",
		release);
}

static void note_boot(const char *name, const char *configuration, struct plan *plan)
{
	struct utsname system;

	if (!uname(&system))
		creation_note_kernel(system.release, name, plan);
	if (child_is_installed("/usr/sbin/update-initramfs"))
		plan_note(
			plan, "initramfs", SEVERITY_INFO, name,
			"Otherwise a boot may assemble the arrays under other names.",
			"The initramfs has its own copy of %s: run 'update-initramfs -u' afterwards.",
			configuration);
}

static void add_wipes(struct set_state *state, struct plan *plan)
{
	const struct creation *creation = state->creation;
	const struct raid_set *set = state->set;

	for (uint32_t i = 0; i < set->member_count + set->spare_count; i++) {
		const struct candidate *drive = &set->drives[i];
		bool is_untouched = !drive->own_bytes;
		struct error why;

		/* A drive that an inactive array holds is checked once that has been stopped. */
		if (creation->is_resumed && !(drive->own_bytes && state->inactive[0]) &&
		    plan_check(plan, check_resumed_drive(state, drive, &is_untouched, &why), &why))
			return;
		if (!drive->contents.summary[0] || drive->own_bytes)
			continue;
		if (is_untouched)
			plan_wipe(plan, drive, creation->stored.begun_ms);
		else
			plan_wipe_again(plan, drive);
		if (creation->is_resumed) {
			plan->steps[plan->count - 1].before = check_resumed_drives;
			plan->steps[plan->count - 1].context = state;
		}
	}
}

/* Frees the array's name, and the drives that udev has claimed for it. */
static void make_room(const struct set_state *state, struct plan *plan)
{
	const struct path node = raid_set_node(state->set);
	const char *name = state->set->name;

	if (state->inactive[0])
		plan_add_run(plan, &(struct step){ .id = "stop", .subject = name },
			     WORDS("mdadm", "--stop", plan_text(plan, "/dev/%s", state->inactive)),
			     NULL);
	else if (state->creation->is_resumed && array_link_is_stale(node.text))
		plan_add(plan, &(struct step){ .kind = STEP_LINK,
					       .id = "link",
					       .subject = name,
					       .path = node.text });
	else
		plan_require(plan, (struct precondition){ PRECONDITION_ABSENT, .path = node.text });
}

static int after_assembling(const struct step *step, struct error *error)
{
	return set_advance(step->context, SET_CREATED, error);
}

/* Without --run, mdadm does not start an array that lacks a member that it last had. */
static void add_assembly(struct set_state *state, struct plan *plan)
{
	const struct path node = raid_set_node(state->set);

	plan_add_run(plan,
		     &(struct step){ .id = "assemble",
				     .subject = state->set->name,
				     .after = after_assembling,
				     .context = state },
		     WORDS("mdadm", "--assemble", node.text,
			   plan_text(plan, "--uuid=%s", mdadm_uuid(plan, state->set->uuid))),
		     NULL);
	for (size_t i = 0; i < state->marked_nodes.count; i++)
		plan_add_words(plan, WORDS(state->marked_nodes.items[i]), NULL);
}

static void review_running(const struct set_state *state, struct plan *plan)
{
	const char *name = state->set->name;
	uint64_t missing;

	sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/md/degraded", state->running).text,
		       &missing);
	if (missing)
		plan_note(plan, "array-degraded", SEVERITY_WARNING, name,
			  "See 'nvmescope array status', and replace the drive.",
			  "%s lacks %" PRIu64 " of its members.", name, missing);
	plan_append(plan, &(struct step){
				  .kind = STEP_SET,
				  .id = "array",
				  .subject = name,
				  .outcome = OUTCOME_UNCHANGED,
				  .path = plan_text(plan, "/sys/block/%s/md/uuid", state->running),
				  .old = state->set->uuid,
				  .value = state->set->uuid });
}

/* An entry with the array's UUID is in place, however it has been edited. */
static void add_configuration(const struct set_state *state, struct plan *plan)
{
	const struct raid_set *set = state->set;
	const struct path node = raid_set_node(set);
	struct strings entries = { 0 };
	struct error why;

	plan_check(plan, mdadm_conf_find(set->uuid, &entries, &why), &why);
	if (!entries.count)
		plan_require(plan, (struct precondition){ PRECONDITION_UNLISTED, mdadm_conf_path(),
							  node.text });
	creation_add_line(plan, "mdadm_conf", set->name, mdadm_conf_path(),
			  entries.count
				  ? entries.items[0]
				  : plan_text(plan, "ARRAY %s metadata=1.2 UUID=%s spare-group=%s",
					      node.text, mdadm_uuid(plan, set->uuid),
					      state->creation->stored.name));
	strings_free(&entries);
}

static void add_set(struct set_state *state, struct plan *plan)
{
	const struct stored_creation *stored = &state->creation->stored;

	if (state->running[0]) {
		review_running(state, plan);
	} else if (set_needs_creating(state)) {
		make_room(state, plan);
		add_wipes(state, plan);
		add_array(state, plan);
	} else if (state->marked_nodes.count && state->set->stage != SET_DESTROYED) {
		make_room(state, plan);
		add_assembly(state, plan);
	} else {
		plan_refuse(
			plan, -ENODEV, "array-missing",
			"%s was built, but none of its drives has it now: build the free drives under another --name, or run 'array destroy %s' first",
			state->set->name, stored->name);
		return;
	}
	add_configuration(state, plan);
	if (stored->options.mount_dir)
		creation_plan_file_system(state, plan);
}

void creation_plan(struct creation *creation, struct plan *plan)
{
	const struct stored_creation *stored = &creation->stored;
	const struct layout *layout = &stored->layout;

	if (!creation->is_resumed) {
		plan->drives = layout->drives;
		plan->drive_count = layout->drive_count;
		layout_review(layout, plan);
	}
	if (!stored->is_finished)
		note_boot(stored->name, mdadm_conf_path(), plan);
	for (size_t i = 0; i < layout->set_count; i++)
		add_set(&creation->sets[i], plan);
	if (creation_shares_spares(layout) && !stored->is_finished)
		add_monitor(plan, mdadm_conf_path());
}
