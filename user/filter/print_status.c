// SPDX-License-Identifier: MIT
#include "filter/print_status.h"

#include <inttypes.h>

#include "filter/names.h"
#include "filter/print_counts.h"
#include "filter/print_peers.h"
#include "filter/print_policy.h"
#include "util/clock.h"

static void print_countdown(FILE *stream, uint64_t left_ns)
{
	fprintf(stream, "in %llu s, unless you run 'nvmescope filter confirm'\n",
		(left_ns + NS_PER_S - 1) / NS_PER_S);
}

static void add_bypasses(struct json document, const struct bypasses *bypasses)
{
	struct json names = json_add_array(document, "unfiltered_interfaces");
	struct json rows = json_add_array(document, "unfiltered");

	for (size_t i = 0; i < bypasses->count; i++) {
		struct json row = json_add_object(rows, NULL);

		json_add_string(names, NULL, bypasses->items[i].name);
		json_add_string(row, "name", bypasses->items[i].name);
		json_add_string(row, "reason", bypass_reason_names[bypasses->items[i].reason]);
	}
}

/* These come right below the mode, because they are its exceptions. */
static void print_coverage_warnings(FILE *stream, const struct filter_status *status)
{
	for (size_t i = 0; i < status->unfiltered.count; i++)
		fprintf(stream, "Unfiltered  %s\n",
			bypass_describe(&status->unfiltered.items[i]).text);
	for (size_t i = 0; i < status->open_ports.count; i++)
		fprintf(stream, "Open port   nvmet has %s, which the policy leaves open\n",
			status->open_ports.items[i]);
	for (size_t i = 0; i < status->refused_peers.count; i++)
		fprintf(stream,
			"Connected   %s is not allowed and has a connection: run 'nvmescope filter reload --cut %s'\n",
			status->refused_peers.items[i], status->refused_peers.items[i]);
	if (status->running.has_shifted_denials)
		fputs("Denials     the clock was set, so those with a time are not as listed: run 'nvmescope filter reload'\n",
		      stream);
	if (status->running.links.count)
		fputs("Unchecked   traffic that arrives by IPsec, by a NAT or tc rule, or from this node\n",
		      stream);
}

static void print_status_json(FILE *stream, const struct filter_status *status, size_t top)
{
	static const char *const trials[] = { "none", "pending", "rolled_back" };
	const struct running *running = &status->running;
	struct json document = json_begin(), interfaces;

	json_add_bool(document, "attached", running->links.count);
	interfaces = json_add_array(document, "interfaces");
	for (size_t i = 0; i < running->links.count; i++) {
		const struct link *link = &running->links.items[i];
		struct json row = json_add_object(interfaces, NULL);

		json_add_string(row, "name", link->nic.name);
		json_add_string(row, "driver", link->nic.driver);
		json_add_u64(row, "mtu_bytes", link->nic.mtu);
		json_add_string(row, "xdp_mode", hook_names[link->hook]);
	}
	add_bypasses(document, &status->unfiltered);
	if (running->links.count) {
		json_add_string(document, "mode", mode_names[running->enforce]);
		json_add_string(document, "rollback", trials[running->trial]);
		if (running->trial == TRIAL_PENDING)
			json_add_seconds(document, "rollback_in_s", running->trial_left_ns);
		json_add_bool(document, "denials_shifted", running->has_shifted_denials);
		json_add_strings(document, "open_ports", &status->open_ports);
		json_add_strings(document, "refused_but_connected", &status->refused_peers);
		json_add_string(document, "policy_hash", status->hash.text);
		filter_policy_add(document, &running->policy);
		filter_peers_add(document, &running->policy, &status->peers);
		filter_counts_add(document, &status->counts, top);
	}
	json_finish(document, stream);
}

static void print_status_text(FILE *stream, const struct filter_status *status, size_t top)
{
	const struct running *running = &status->running;

	if (running->links.count)
		fprintf(stream, "Mode        %s\n",
			running->enforce ? "enforce" : "observe: nothing is dropped");
	else
		fputs("The filter is not attached.\n", stream);
	print_coverage_warnings(stream, status);
	if (running->trial == TRIAL_PENDING) {
		fputs("Rollback    ", stream);
		print_countdown(stream, running->trial_left_ns);
	} else if (running->trial == TRIAL_ROLLED_BACK) {
		fputs("Rollback    the last change was not confirmed, and was rolled back\n",
		      stream);
	}
	for (size_t i = 0; i < running->links.count; i++) {
		const struct link *link = &running->links.items[i];

		fprintf(stream, "Interface   %s: %s %s, driver %s, MTU %u\n", link->nic.name,
			hook_names[link->hook], link->hook == HOOK_TC ? "ingress" : "XDP",
			link->nic.driver, link->nic.mtu);
	}
	if (!running->links.count)
		return;
	fprintf(stream, "Policy hash %s\n", status->hash.text);
	filter_policy_print(stream, &running->policy);
	filter_peers_print(stream, &running->policy, &status->peers, top);
	fputc('\n', stream);
	filter_counts_print(stream, &status->counts, top);
}

void filter_status_print(FILE *stream, const struct filter_status *status, size_t top, bool as_json)
{
	if (as_json)
		print_status_json(stream, status, top);
	else
		print_status_text(stream, status, top);
}

void filter_replay_print(FILE *stream, const struct replay *replay, size_t top, bool as_json)
{
	uint64_t passed = counts_of_verdict(&replay->counts.totals, VERDICT_PASSED);
	uint64_t dropped = counts_of_verdict(&replay->counts.totals, VERDICT_DROPPED);

	if (as_json) {
		struct json document = json_begin();

		filter_counts_add(document, &replay->counts, top);
		json_add_u64(document, "truncated_frames", replay->truncated_frames);
		json_add_bool(document, "complete", !replay->is_cut_short);
		json_finish(document, stream);
		return;
	}
	fprintf(stream,
		"Frames: %" PRIu64 ", of which %" PRIu64 " passed and %" PRIu64 " dropped.\n",
		passed + dropped, passed, dropped);
	if (replay->truncated_frames)
		fprintf(stream,
			"Truncated frames, checked only as far as they were captured: %" PRIu64
			".\n",
			replay->truncated_frames);
	if (!passed && !dropped)
		return;
	fputc('\n', stream);
	filter_counts_print(stream, &replay->counts, top);
}

static void add_differences(struct json document, const GArray *differences)
{
	struct json rows = json_add_array(document, "differences");

	for (size_t i = 0; i < differences->len; i++) {
		const struct difference *difference =
			&g_array_index(differences, struct difference, i);
		struct json row = json_add_object(rows, NULL);

		json_add_string(row, "key", difference->key);
		json_add_unless_empty(row, "listener", difference->listener);
		json_add_unless_empty(row, "before", difference->before);
		json_add_unless_empty(row, "after", difference->after);
	}
}

static void print_outcome_json(FILE *stream, const struct change_request *request,
			       const struct change_outcome *outcome)
{
	struct json document = json_begin();

	json_add_bool(document, "changed", change_outcome_has_changed(outcome));
	json_add_bool(document, "dry_run", request->is_dry_run);
	json_add_bool(document, "program_upgraded", outcome->upgraded_program);
	json_add_strings(document, "interfaces", &outcome->interfaces);
	if (outcome->is_attached && request->kind != CHANGE_DETACH) {
		json_add_string(document, "mode", mode_names[outcome->enforce]);
		json_add_bool(document, "program_outdated", outcome->is_program_outdated);
		json_add_u64(document, "closed_connections", outcome->closed_connections);
		add_differences(document, outcome->differences);
		if (!outcome->is_unfiltered_unknown)
			add_bypasses(document, &outcome->unfiltered);
	}
	if (outcome->trial_left_ns)
		json_add_seconds(document, "rollback_in_s", outcome->trial_left_ns);
	json_finish(document, stream);
}

static void print_sentence(FILE *stream, const char *opening, const struct strings *names)
{
	for (size_t i = 0; i < names->count; i++)
		fprintf(stream, "%s%s%s", i ? ", " : opening, names->items[i],
			i + 1 == names->count ? ".\n" : "");
}

static void print_differences(FILE *stream, const GArray *differences)
{
	for (size_t i = 0; i < differences->len; i++) {
		const struct difference *difference =
			&g_array_index(differences, struct difference, i);

		fprintf(stream, "  %s\n", difference_describe(difference).text);
	}
}

static void print_policy_change(FILE *stream, const struct change_request *request,
				const struct change_outcome *outcome)
{
	if (outcome->swapped_policy && request->kind == CHANGE_CONFIRM)
		fputs(request->is_dry_run ? "Would confirm.\n" : "Confirmed.\n", stream);
	else if (outcome->swapped_policy && request->kind == CHANGE_ENTRIES)
		fputs(request->is_dry_run ? "Would change:\n" : "Changed:\n", stream);
	else if (outcome->swapped_policy && !outcome->attached.count)
		fputs(request->is_dry_run ? "Would reload.\n" : "Reloaded.\n", stream);
	else if (outcome->saved_state && !outcome->attached.count && !outcome->detached.count)
		fprintf(stream, "%s what the next boot restores.\n",
			request->is_dry_run ? "Would update" : "Updated");
}

static void print_changes(FILE *stream, const struct change_request *request,
			  const struct change_outcome *outcome)
{
	print_sentence(stream, request->is_dry_run ? "Would attach to " : "Attached to ",
		       &outcome->attached);
	print_sentence(stream, request->is_dry_run ? "Would detach from " : "Detached from ",
		       &outcome->detached);
	if (outcome->upgraded_program)
		fprintf(stream, "%s the program with this release's version.\n",
			request->is_dry_run ? "Would replace" : "Replaced");
	if (outcome->moved_first)
		fprintf(stream, "%s the filter in front of the other tc programs.\n",
			request->is_dry_run ? "Would move" : "Moved");
	print_policy_change(stream, request, outcome);
	print_differences(stream, outcome->differences);
	if (outcome->closed_connections)
		fprintf(stream, "%s %zu connection%s.\n",
			request->is_dry_run ? "Would close" : "Closed", outcome->closed_connections,
			outcome->closed_connections == 1 ? "" : "s");
}

static void print_no_change(FILE *stream, const struct change_request *request,
			    const struct change_outcome *outcome)
{
	if (request->kind == CHANGE_RELOAD && !request->policy && !request->cut_count)
		fputs("Nothing changed. To read a file again, name it with --policy or --allow-file.\n",
		      stream);
	else if (request->kind == CHANGE_RESTORE && !outcome->is_attached)
		fputs("Nothing changed: no filter is saved.\n", stream);
	else
		fputs("Nothing changed.\n", stream);
}

static void print_mode(FILE *stream, const struct change_outcome *outcome)
{
	char names[256];

	fputs(outcome->enforce ? "Mode: enforce"
			       : "Mode: observe (nothing is dropped until --enforce)",
	      stream);
	bypasses_summarize(&outcome->unfiltered, names, sizeof(names));
	if (outcome->enforce && names[0])
		fprintf(stream, ", but NOT on %s", names);
	fprintf(stream, ". Ports: %zu. Prefixes allowed: %zu.\n", outcome->port_count,
		outcome->prefix_count);
}

void filter_outcome_print(FILE *stream, const struct change_request *request,
			  const struct change_outcome *outcome, bool as_json)
{
	if (as_json) {
		print_outcome_json(stream, request, outcome);
		return;
	}
	print_changes(stream, request, outcome);
	if (!change_outcome_has_changed(outcome))
		print_no_change(stream, request, outcome);
	if (!outcome->is_attached || request->kind == CHANGE_DETACH)
		return;
	print_mode(stream, outcome);
	if (outcome->is_program_outdated)
		fputs("The running program is from another release. To replace it, run 'nvmescope filter reload' without changing the policy.\n",
		      stream);
	if (outcome->trial_left_ns && !request->is_dry_run) {
		fputs("The change will be rolled back ", stream);
		print_countdown(stream, outcome->trial_left_ns);
	}
}
