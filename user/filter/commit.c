// SPDX-License-Identifier: MIT
#include "filter/commit.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "filter/policy_file.h"
#include "filter/tables.h"
#include "sys/kernel_clock.h"
#include "util/clock.h"

/* Returns a descriptor of this release's program. Loads and pins the program if necessary. */
static int get_program(const struct pins *pins, enum program_kind kind, struct error *error)
{
	struct pin_name name = pin_name(PIN_PROGRAM, program_build(kind));
	int fd = pins_get(pins, name.text), result;
	struct program program;

	if (fd >= 0)
		return fd;
	result = program_load(&program, kind, pins->path, error);
	if (!result)
		result = pins_put(pins, name.text, program.fd, error);
	program_close(&program);
	if (result)
		return result;
	fd = pins_get(pins, name.text);
	return fd < 0 ? pins_error(pins, fd, name.text, error) : fd;
}

static int install_new(const struct running *running, enum filter_slot slot,
		       const struct policy *policy, const struct filter_settings *settings,
		       struct error *error)
{
	int tables = tables_create(policy, settings, error), result;

	if (tables < 0)
		return tables;
	result = tables_install(running->maps[MAP_SLOTS], slot, tables, error);
	close(tables);
	return result;
}

/*
 * A trial falls back to the last confirmed policy, which is already in the fallback slot if an
 * earlier trial put it there. A first attach falls back to observing, because detaching may reset
 * the link.
 */
static int prepare_fallback(const struct commit *commit, const struct running *running,
			    uint64_t serial, struct error *error)
{
	if (!running->links.count)
		return install_new(running, FILTER_SLOT_FALLBACK, &commit->policy,
				   &(struct filter_settings){ .serial = serial }, error);
	if (running->trial != TRIAL_NONE)
		return 0;
	return tables_install(running->maps[MAP_SLOTS], FILTER_SLOT_FALLBACK,
			      running->tables[FILTER_SLOT_CURRENT], error);
}

static int swap_policy(const struct commit *commit, const struct running *running,
		       struct error *error)
{
	struct filter_settings settings = { .serial = kernel_clock_ns(),
					    .enforce = commit->enforce };
	g_autofree char *text = policy_to_text(&commit->policy);
	int result = pins_put_text(&running->pins, pin_name(PIN_POLICY, settings.serial).text, text,
				   error);

	if (result)
		return result;
	if (commit->rollback_ns) {
		result = prepare_fallback(commit, running, settings.serial, error);
		if (result)
			return result;
		settings.expires_ns = commit->keeps_deadline
					      ? running->settings[FILTER_SLOT_CURRENT].expires_ns
					      : kernel_clock_ns() + commit->rollback_ns;
	}
	return install_new(running, FILTER_SLOT_CURRENT, &commit->policy, &settings, error);
}

/* Removes unused tables and policy pins, including any that a killed command left behind. */
static void remove_unused_policies(const struct running *running)
{
	struct filter_settings settings[FILTER_SLOTS] = { 0 };
	int slots = running->maps[MAP_SLOTS];
	struct error ignored;

	for (enum filter_slot slot = 0; slot < FILTER_SLOTS; slot++) {
		int tables = tables_open(slots, slot, &settings[slot]);

		if (tables >= 0)
			close(tables);
		else if (tables != -ENOENT)
			return;
	}
	if (!settings[FILTER_SLOT_CURRENT].expires_ns && settings[FILTER_SLOT_FALLBACK].serial &&
	    !tables_install(slots, FILTER_SLOT_FALLBACK, -1, &ignored))
		settings[FILTER_SLOT_FALLBACK].serial = 0;
	pins_remove_except(&running->pins, PIN_POLICY, settings[FILTER_SLOT_CURRENT].serial,
			   settings[FILTER_SLOT_FALLBACK].serial);
}

static void close_programs(const int programs[PROGRAM_KINDS])
{
	for (enum program_kind kind = 0; kind < PROGRAM_KINDS; kind++)
		if (programs[kind] >= 0)
			close(programs[kind]);
}

bool commit_is_program_outdated(const struct running *running)
{
	int pinned[PROGRAM_KINDS];
	bool is_outdated;

	for (enum program_kind kind = 0; kind < PROGRAM_KINDS; kind++)
		pinned[kind] =
			pins_get(&running->pins, pin_name(PIN_PROGRAM, program_build(kind)).text);
	is_outdated = !links_all_have(&running->links, pinned);
	close_programs(pinned);
	return is_outdated;
}

/* A new link gets the program that its kind of link runs now, even that of another release. */
static bool needs_own_program(const struct commit *commit, const struct running *running,
			      enum program_kind kind)
{
	return links_find_kind(&running->links, kind)
		       ? commit->swaps_program
		       : links_find_kind(&commit->new_links, kind) != NULL;
}

static int open_programs(const struct commit *commit, const struct running *running,
			 int programs[PROGRAM_KINDS], struct error *error)
{
	for (enum program_kind kind = 0; kind < PROGRAM_KINDS; kind++) {
		const struct link *link = links_find_kind(&running->links, kind);

		if (needs_own_program(commit, running, kind))
			programs[kind] = get_program(&running->pins, kind, error);
		else if (link)
			programs[kind] = link_get_program(link, error);
		else
			continue;
		if (programs[kind] < 0)
			return programs[kind];
	}
	return 0;
}

/* Opens the programs for new links, and upgrades the running links. */
static int prepare_programs(const struct commit *commit, struct running *running,
			    int programs[PROGRAM_KINDS], struct error *error)
{
	int result = running->links.count ? 0 : pins_reset(&running->pins, error);

	if (!result)
		result = open_programs(commit, running, programs, error);
	if (result)
		return result;
	if (!running->links.count)
		return running_open_maps(running, error);
	if (commit->swaps_program) {
		result = links_upgrade(&running->links, programs, error);
		if (result)
			return result;
		pins_remove_except(&running->pins, PIN_PROGRAM, program_build(PROGRAM_XDP),
				   program_build(PROGRAM_TC));
	}
	return commit->moves_first ? links_put_first(&running->links, &running->pins, error) : 0;
}

/* The policy goes first: only the new policy was checked against the new interfaces. */
static int swap_and_attach(struct commit *commit, const struct running *running,
			   const int programs[PROGRAM_KINDS], struct error *error)
{
	if (commit->swaps_policy) {
		int result = swap_policy(commit, running, error);

		if (result)
			return result;
	}
	if (!commit->refusals)
		return links_attach(&commit->new_links, &running->pins, programs, error);
	links_attach_each(&commit->new_links, &running->pins, programs, commit->refusals);
	return 0;
}

int commit_apply(struct commit *commit, struct running *running, struct error *error)
{
	int programs[PROGRAM_KINDS] = { -1, -1 };
	int result = prepare_programs(commit, running, programs, error);
	struct error ignored;

	if (result)
		goto out;
	result = swap_and_attach(commit, running, programs, error);
	/* After a failure, put the previous policy back. */
	if (result && commit->swaps_policy)
		tables_install(running->maps[MAP_SLOTS], FILTER_SLOT_CURRENT,
			       running->tables[FILTER_SLOT_CURRENT], &ignored);
	remove_unused_policies(running);
out:
	close_programs(programs);
	return result;
}

int commit_dry_run(const struct commit *commit, const struct running *running, struct error *error)
{
	int result = pins_check_bpffs(running->pins.path, error);

	for (enum program_kind kind = 0; kind < PROGRAM_KINDS && !result; kind++) {
		struct program program;

		if (!needs_own_program(commit, running, kind))
			continue;
		result = program_load(&program, kind, NULL, error);
		program_close(&program);
	}
	return result;
}
