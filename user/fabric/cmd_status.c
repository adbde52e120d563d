// SPDX-License-Identifier: MIT
/* `fabric status` and `fabric save`, which change nothing. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "fabric/cmd.h"
#include "fabric/discovery.h"
#include "fabric/print.h"
#include "fabric/saved_paths.h"
#include "fabric/target_drift.h"
#include "fabric/target_filter.h"
#include "fabric/target_hosts.h"
#include "fabric/target_review.h"
#include "trace/tcp_reader.h"
#include "util/auto_close.h"

struct request {
	const char *config;
	bool checks, with_queues;
};

struct fabric_state {
	struct targets targets;
	struct connections connections;
	struct fabric_paths paths;
	struct tcp_state tcp;
	struct plan review;
};

static void read_tcp(struct fabric_state *state, bool with_queues)
{
	auto_close int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct tcp_reader reader = { 0 };
	struct strings warnings = { 0 };

	tcp_reader_settle(&reader, root);
	tcp_reader_read(&reader, with_queues, &state->tcp);
	tcp_reader_describe(&reader, "The TCP state was not read in full", &warnings);
	for (size_t i = 0; i < warnings.count; i++)
		plan_note(&state->review, "not-read", SEVERITY_INFO, "node", "Run it as root.",
			  "%s.", warnings.items[i]);
	strings_free(&warnings);
	tcp_reader_close(&reader);
}

static int read_fabric_status(const char *state_dir, struct fabric_state *state,
			      struct error *error)
{
	struct targets *targets = &state->targets;
	struct error why;
	const int unread = target_read_saved(state_dir, &targets->saved, &why);
	int result = targets_read_live(targets, error);

	targets->state_dir = state_dir;
	if (result)
		return result;
	result = connections_read(&state->connections, error);
	if (result)
		return result;
	result = fabric_paths_read(&state->paths, error);
	if (result)
		return result;
	if (unread) {
		target_free(&targets->saved);
		plan_note(&state->review, "not-read", SEVERITY_WARNING, "node",
			  "Run it as root, or repair the file.",
			  "The saved exports were not checked: %s.", why.text);
	} else if (targets->live.has_unread_settings) {
		plan_note(
			&state->review, "not-read", SEVERITY_WARNING, "node", "Run it as root.",
			"The live target was not compared with the saved exports: some settings cannot be read.");
	} else {
		target_review_boot(targets, &state->review);
		discovery_review(targets, &state->review);
	}
	target_review_live(targets, &state->review);
	target_review_hosts(targets, &state->review);
	target_review_filter(&targets->live, targets, DEFAULT_PIN_DIR, &state->review);
	target_review_sources(DEFAULT_PIN_DIR, &state->review);
	paths_review(&state->paths, &state->review);
	saved_paths_review(state_dir, &state->paths, &state->review);
	return 0;
}

static int report(struct invocation *invocation, void *own)
{
	const struct request *request = own;
	struct error *error = &invocation->error;
	struct fabric_state state = { 0 };
	const struct fabric_status status = { &state.targets.live,
					      &state.targets.discovery,
					      request->config ? NULL : &state.connections,
					      &state.paths,
					      &state.review.notes,
					      request->config ? NULL : &state.tcp,
					      request->with_queues };
	int result = request->config
			     ? target_read_json(request->config, &state.targets.live, error)
			     : read_fabric_status(invocation->state_dir.text, &state, error);
	size_t columns = 0;

	if (request->config)
		discovery_split(&state.targets.live, &state.targets.saved,
				&state.targets.discovery);
	target_review(status.target, &state.review);
	if (result)
		goto out;
	if (status.tcp)
		read_tcp(&state, request->with_queues || invocation->as_json);
	result = plan_finish(&state.review, error);
	if (result)
		goto out;
	result = command_open_output(invocation, &columns);
	if (result)
		goto out;
	fabric_status_print(invocation->output.stream, &status, invocation->as_json, columns);
	result = command_flush(invocation);
out:
	invocation->has_problem = request->checks && findings_have_problem(status.findings);
	targets_free(&state.targets);
	connections_free(&state.connections);
	g_free(state.paths.items);
	tcp_state_free(&state.tcp);
	plan_free(&state.review);
	return result;
}

#define OPTIONS_TYPE struct request
static const struct option_row status_rows[] = {
	OPT_TEXT("config", config, "FILE",
		 "check this nvmetcli JSON file instead of the live target",
		 .file = OPTION_INPUT_FILE),
	OPT_FLAG("check", checks, "exit with 3 on a warning"),
	OPT_FLAG("queues", with_queues, "list the TCP connection of each NVMe queue"),
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command fabric_status_verb = {
	.name = "status",
	.summary = "show the exports and connections, and any problems",
	.description = "Shows this node's exports and connections, and any problems with them.\n",
	.options = status_rows,
	.only_observes = true,
	.size = sizeof(struct request),
	.run = report,
};

static bool has_keys(const struct target *target)
{
	FOR_EACH_PART(host, target, PART_HOST)
		if (part_get(host, "dhchap_key")[0] || part_get(host, "dhchap_ctrl_key")[0])
			return true;
	FOR_EACH_PART(subsystem, target, PART_SUBSYSTEM)
		if (subsystem->tls_keys.count)
			return true;
	return false;
}

static int write_target(struct invocation *invocation, const struct target *live)
{
	struct error *error = &invocation->error;
	struct stat status;
	FILE *stream;
	g_autofree char *text = NULL;
	int result;

	if (live->has_unread_settings)
		return error_set(error, -EACCES, "needs-root", UNREAD_SETTINGS);
	umask(077);
	result = command_open_output(invocation, NULL);
	if (result)
		return result;
	stream = invocation->output.stream;
	/* The umask does not cover a file that already existed, or that the shell created. */
	if ((stream != stdout || has_keys(live)) && !fstat(fileno(stream), &status) &&
	    S_ISREG(status.st_mode) && fchmod(fileno(stream), 0600) && has_keys(live))
		return error_set(error, -errno, "cannot-write",
				 "cannot keep other users from reading the keys: %s",
				 strerror(errno));
	text = target_to_json(live);
	fputs(text, stream);
	return command_flush(invocation);
}

static int save(struct invocation *invocation, void *own)
{
	struct targets targets = { 0 };
	int result = targets_read_live(&targets, &invocation->error);

	(void)own;
	if (!result)
		result = write_target(invocation, &targets.live);
	targets_free(&targets);
	return result;
}

static const struct option_row save_rows[] = {
	OPT_JSON(NULL),
	OPT_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command fabric_save_verb = {
	.name = "save",
	.summary = "print the live target as nvmetcli's JSON",
	.description = "Prints the live target as nvmetcli's JSON, with its keys.\n",
	.options = save_rows,
	.run = save,
};
