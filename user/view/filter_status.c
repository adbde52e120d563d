// SPDX-License-Identifier: MIT
#include "view/filter_status.h"

#include <inttypes.h>

#include "base/clock.h"
#include "filter/names.h"
#include "view/filter_counts.h"
#include "view/filter_policy.h"

static const char *xdp_mode(const struct link *link)
{
	return link->is_generic ? "generic" : "native";
}

static void print_countdown(FILE *stream, uint64_t left_ns)
{
	fprintf(stream, "in %llu s, unless you run 'nvmescope filter confirm'\n",
		(left_ns + NS_PER_S - 1) / NS_PER_S);
}

static int print_status_json(FILE *stream, const struct filter_status *status, size_t top)
{
	static const char *const trials[] = { "none", "pending", "rolled_back" };
	const struct running *running = &status->running;
	bool failed;
	struct json document = json_begin(&failed), interfaces;

	json_add_bool(document, "attached", running->links.count);
	interfaces = json_add_array(document, "interfaces");
	for (size_t i = 0; i < running->links.count; i++) {
		const struct link *link = &running->links.items[i];
		struct json row = json_add_object(interfaces, NULL);

		json_add_string(row, "name", link->nic.name);
		json_add_string(row, "driver", link->nic.driver);
		json_add_u64(row, "mtu_bytes", link->nic.mtu);
		json_add_string(row, "xdp_mode", xdp_mode(link));
	}
	json_add_strings(document, "unfiltered_interfaces", &status->unfiltered);
	if (running->links.count) {
		json_add_string(document, "mode", mode_names[running->enforce]);
		json_add_string(document, "rollback", trials[running->trial]);
		if (running->trial == TRIAL_PENDING)
			json_add_seconds(document, "rollback_in_s", running->trial_left_ns);
		json_add_string(document, "policy_hash", status->hash.text);
		filter_policy_add(document, &running->policy);
		filter_counts_add(document, &status->counts, top);
	}
	return json_finish(document, stream);
}

int filter_status_print(FILE *stream, const struct filter_status *status, size_t top, bool as_json)
{
	const struct running *running = &status->running;

	if (as_json)
		return print_status_json(stream, status, top);
	if (running->links.count)
		fprintf(stream, "Mode        %s\n",
			running->enforce ? "enforce" : "observe: nothing is dropped");
	else
		fputs("The filter is not attached.\n", stream);
	if (running->trial == TRIAL_PENDING) {
		fputs("Rollback    ", stream);
		print_countdown(stream, running->trial_left_ns);
	} else if (running->trial == TRIAL_ROLLED_BACK) {
		fputs("Rollback    the last change was not confirmed, and was rolled back\n",
		      stream);
	}
	for (size_t i = 0; i < running->links.count; i++) {
		const struct link *link = &running->links.items[i];

		fprintf(stream, "Interface   %s: %s XDP, driver %s, MTU %u\n", link->nic.name,
			xdp_mode(link), link->nic.driver, link->nic.mtu);
	}
	for (size_t i = 0; i < status->unfiltered.count; i++)
		fprintf(stream,
			"Unfiltered  %s: saved for boot or in a filtered member's bond, but not attached\n",
			status->unfiltered.items[i]);
	if (!running->links.count)
		return 0;
	fprintf(stream, "Policy hash %s\n", status->hash.text);
	filter_policy_print(stream, &running->policy);
	fputc('\n', stream);
	return filter_counts_print(stream, &status->counts, top);
}

int filter_replay_print(FILE *stream, const struct replay *replay, size_t top, bool as_json)
{
	uint64_t passed = counts_of_verdict(&replay->counts.totals, VERDICT_PASSED);
	uint64_t dropped = counts_of_verdict(&replay->counts.totals, VERDICT_DROPPED);

	if (as_json) {
		bool failed;
		struct json document = json_begin(&failed);

		filter_counts_add(document, &replay->counts, top);
		json_add_u64(document, "truncated_frames", replay->truncated_frames);
		json_add_bool(document, "complete", !replay->is_cut_short);
		return json_finish(document, stream);
	}
	fprintf(stream,
		"Frames: %" PRIu64 ", of which %" PRIu64 " passed and %" PRIu64 " dropped.\n",
		passed + dropped, passed, dropped);
	if (replay->truncated_frames)
		fprintf(stream, "Judged by the part that was captured: %" PRIu64 ".\n",
			replay->truncated_frames);
	if (!passed && !dropped)
		return 0;
	fputc('\n', stream);
	return filter_counts_print(stream, &replay->counts, top);
}

static bool has_changed(const struct change_outcome *outcome)
{
	return outcome->swapped_policy || outcome->upgraded_program || outcome->attached.count ||
	       outcome->detached.count;
}

static int print_outcome_json(FILE *stream, const struct change_request *request,
			      const struct change_outcome *outcome)
{
	bool failed;
	struct json document = json_begin(&failed);

	json_add_bool(document, "changed", has_changed(outcome));
	json_add_bool(document, "dry_run", request->is_dry_run);
	json_add_bool(document, "program_upgraded", outcome->upgraded_program);
	json_add_strings(document, "interfaces", &outcome->interfaces);
	if (outcome->is_attached && request->kind != CHANGE_DETACH)
		json_add_string(document, "mode", mode_names[outcome->enforce]);
	if (outcome->trial_left_ns)
		json_add_seconds(document, "rollback_in_s", outcome->trial_left_ns);
	return json_finish(document, stream);
}

static void print_sentence(FILE *stream, const char *opening, const struct strings *names)
{
	for (size_t i = 0; i < names->count; i++)
		fprintf(stream, "%s%s%s", i ? ", " : opening, names->items[i],
			i + 1 == names->count ? ".\n" : "");
}

static void print_deeds(FILE *stream, const struct change_request *request,
			const struct change_outcome *outcome)
{
	print_sentence(stream, request->is_dry_run ? "Would attach to " : "Attached to ",
		       &outcome->attached);
	print_sentence(stream, request->is_dry_run ? "Would detach from " : "Detached from ",
		       &outcome->detached);
	if (outcome->upgraded_program)
		fprintf(stream, "%s the program with this release's.\n",
			request->is_dry_run ? "Would replace" : "Replaced");
	if (outcome->swapped_policy && request->kind == CHANGE_CONFIRM)
		fputs("Confirmed.\n", stream);
	else if (outcome->swapped_policy && !outcome->attached.count)
		fputs(request->is_dry_run ? "Would reload.\n" : "Reloaded.\n", stream);
	if (has_changed(outcome))
		return;
	if (request->kind == CHANGE_RELOAD && !request->policy)
		fputs("Nothing changed: no file is read again unless you name it.\n", stream);
	else if (request->kind == CHANGE_RESTORE && !outcome->is_attached)
		fputs("Nothing changed: no filter is saved.\n", stream);
	else
		fputs("Nothing changed.\n", stream);
}

int filter_outcome_print(FILE *stream, const struct change_request *request,
			 const struct change_outcome *outcome, bool as_json)
{
	if (as_json)
		return print_outcome_json(stream, request, outcome);
	print_deeds(stream, request, outcome);
	if (!outcome->is_attached || request->kind == CHANGE_DETACH)
		return 0;
	fprintf(stream, "Mode: %s. Ports: %zu. Prefixes allowed: %zu.\n",
		outcome->enforce ? "enforce" : "observe (nothing is dropped until --enforce)",
		outcome->port_count, outcome->prefix_count);
	if (outcome->trial_left_ns && !request->is_dry_run) {
		fputs("It rolls back ", stream);
		print_countdown(stream, outcome->trial_left_ns);
	}
	return 0;
}
