// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "array/cmd.h"
#include "array/print_rebuild.h"
#include "array/status.h"
#include "array/sync_limits.h"
#include "sys/resolve.h"
#include "sys/sysfs.h"
#include "trace/cmd_session.h"
#include "tune/profile.h"

/* md is idle for a moment between one member's rebuild and the next's. */
#define IDLE_TICKS 10

struct rebuild {
	struct governor governor;
	uint64_t interval_ns;
	bool waits, only_restores;

	const struct disk *array;
	struct journal journal;
	struct watchdog watchdog;
	struct sync_speeds limits;
	struct session session;
	struct rebuild_summary summary;
	struct histogram at_last_line;
	uint64_t next_line_ns, done_bytes, total_bytes;
	uint64_t member_bytes;
	uint32_t idle_ticks;
	bool has_begun;
};

int array_recover_limits(struct invocation *invocation, struct strings *paced)
{
	struct strings restored = { 0 };
	int result = sync_limits_recover(&restored, paced, &invocation->error);

	for (size_t i = 0; i < restored.count; i++)
		say(path_of("restored the sync limits that an earlier run left on %s",
			    restored.items[i])
			    .text);
	strings_free(&restored);
	return result;
}

static bool is_sync(const char *action)
{
	return action[0] && strcmp(action, "idle") != 0;
}

static int choose_array(const struct invocation *invocation, const struct rebuild *rebuild,
			const struct host *host, struct disk **chosen, struct error *error)
{
	struct resolved named = { 0 };
	size_t count = 0;

	if (invocation->operands.count) {
		int result = resolve_device(host, invocation->operands.items[0], &named, error);

		if (result)
			return result;
	}
	for (size_t i = 0; i < host->disk_count; i++) {
		struct disk *disk = host->disks[i];

		if (disk->state.sync_action[0] &&
		    (rebuild->waits || is_sync(disk->state.sync_action)) &&
		    (!named.name[0] || !strcmp(named.name, disk->name))) {
			*chosen = disk;
			count++;
		}
	}
	if (count == 1)
		return 0;
	if (count)
		return error_set(
			error, -EINVAL, "ambiguous-array",
			"%zu arrays could be meant: name one, and run 'array rebuild' separately for each",
			count);
	return error_set(error, -ENODEV, "no-syncing-array", "%s %s redundant array%s",
			 named.name[0] ? named.name : "there", named.name[0] ? "is not a" : "is no",
			 rebuild->waits ? "" : " that is syncing; --wait waits for a rebuild");
}

/* RAID-10's resync and check go over the array's sectors, and every other sync over a member's. */
static bool counts_whole_array(const struct rebuild *rebuild)
{
	return rebuild->member_bytes && rebuild->total_bytes > rebuild->member_bytes;
}

/* `bytes` is md's own count: of the whole array or of one member. */
static void count_synced(struct rebuild *rebuild, uint64_t bytes)
{
	if (counts_whole_array(rebuild))
		bytes = (uint64_t)((double)bytes * (double)rebuild->member_bytes /
				   (double)rebuild->total_bytes);
	rebuild->summary.synced_bytes += bytes;
}

static void say_progress(struct rebuild *rebuild, const struct array_health *health)
{
	struct error line = sync_progress(rebuild->summary.array, health);
	struct histogram since_last_line = rebuild->governor.foreground;

	histogram_subtract(&since_last_line, &rebuild->at_last_line);
	rebuild->at_last_line = rebuild->governor.foreground;
	text_append(
		line.text, sizeof(line.text), "; p99 %s; limit %s/s",
		histogram_count(&since_last_line)
			? format_ns((double)histogram_quantile_ns(&since_last_line, 99, 100)).text
			: "-",
		format_bytes(1024 * (double)rebuild->limits.most).text);
	say(line.text);
}

static void say_beginning(const struct rebuild *rebuild, const struct array_health *health)
{
	say(path_of("pacing the %s of %s, with speeds counted for %s; it takes at most %s if the drives can sustain the floor speed",
		    sync_action_name(health->sync_action), rebuild->summary.array,
		    counts_whole_array(rebuild) ? "the whole array" : "each member",
		    format_wait(array_sync_seconds(health, rebuild->governor.bounds.least * 1024))
			    .text)
		    .text);
}

static void note_progress(struct rebuild *rebuild, const struct array_health *health)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (health->is_syncing)
		rebuild->total_bytes = health->sync_total_bytes;
	if (health->is_syncing && !rebuild->has_begun) {
		say_beginning(rebuild, health);
		rebuild->has_begun = true;
		rebuild->done_bytes = rebuild->idle_ticks ? 0 : health->sync_done_bytes;
		rebuild->next_line_ns = now + rebuild->interval_ns;
	}
	if (health->is_syncing) {
		if (health->sync_done_bytes > rebuild->done_bytes)
			count_synced(rebuild, health->sync_done_bytes - rebuild->done_bytes);
		rebuild->done_bytes = health->sync_done_bytes;
	}
	rebuild->idle_ticks = is_sync(health->sync_action) ? 0 : rebuild->idle_ticks + 1;
	rebuild->summary.missing_slots = health->missing;
	rebuild->summary.has_ended =
		(rebuild->has_begun || !rebuild->waits) && rebuild->idle_ticks >= IDLE_TICKS;
	if (rebuild->has_begun && !rebuild->idle_ticks && now >= rebuild->next_line_ns) {
		say_progress(rebuild, health);
		rebuild->next_line_ns = now + rebuild->interval_ns;
	}
}

static int set_limits(struct rebuild *rebuild)
{
	const struct sync_speeds wanted = governor_limits(&rebuild->governor);

	if (wanted.least == rebuild->limits.least && wanted.most == rebuild->limits.most)
		return 0;
	rebuild->limits = wanted;
	return sync_limits_set(&rebuild->journal, rebuild->array, wanted, &rebuild->session.error);
}

static int feed_watchdog(struct rebuild *rebuild)
{
	int result = watchdog_feed(&rebuild->watchdog);

	if (result < 0)
		return error_set(
			&rebuild->session.error, result, "process-killed",
			"the watchdog has been killed, so the sync of %s is no longer paced",
			rebuild->summary.array);
	if (!result)
		return 0;
	say("the watchdog restored the limits while this process was stopped; pacing again");
	rebuild->limits = (struct sync_speeds){ 0 };
	return set_limits(rebuild);
}

static int adjust_speed(struct rebuild *rebuild, const struct snapshot *interval,
			const struct array_health *health)
{
	struct histogram ended = { 0 };

	for (size_t i = 0; i < interval->row_count; i++) {
		const struct row *row = interval->rows[i];

		if (row->key.diskseq == rebuild->array->state.diskseq &&
		    row->key.stage == STAGE_ARRAY &&
		    (row->key.op == OP_READ || row->key.op == OP_WRITE))
			histogram_merge(&ended, &row->histogram);
	}
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		rebuild->summary.lost[reason] += interval->lost[reason];
	governor_tick(&rebuild->governor, &ended, interval->span_ns,
		      health->sync_bytes_per_s / 1024);
	return set_limits(rebuild);
}

static int follow_sync(struct rebuild *rebuild, const struct snapshot *interval,
		       const struct array_health *health)
{
	struct session *session = &rebuild->session;

	/* Without measurements the array would look idle, and the sync would get full speed. */
	if (!(tracer_health(session->tracer).attached & BIT(STAGE_ARRAY)))
		return error_set(&session->error, -ENODATA, "latency-not-measured",
				 "the latency of %s can no longer be measured",
				 rebuild->summary.array);
	note_progress(rebuild, health);
	if (!rebuild->has_begun || rebuild->idle_ticks)
		return 0;
	return adjust_speed(rebuild, interval, health);
}

static int tick(struct rebuild *rebuild)
{
	struct session *session = &rebuild->session;
	struct array_health health;
	struct snapshot interval;
	int result = session_interval(session, &interval);

	if (array_health_read(&session->host, rebuild->array, &health) || !health.sync_action[0])
		result = error_set(&session->error, -ENODEV, "array-stopped", "%s has been stopped",
				   rebuild->summary.array);
	else if (!result)
		result = follow_sync(rebuild, &interval, &health);
	array_health_free(&health);
	snapshot_free(&interval);
	return result;
}

static int govern(struct rebuild *rebuild)
{
	struct session *session = &rebuild->session;
	const char *action = rebuild->array->state.sync_action;
	int result = session_begin(session);

	if (result)
		return result;
	result = set_limits(rebuild);
	if (result)
		return result;
	if (!is_sync(action) || !strcmp(action, "frozen"))
		say(path_of("%s is %s: waiting for a sync to begin", rebuild->array->name, action)
			    .text);
	while (!rebuild->summary.has_ended && !session_is_over(session)) {
		result = session_wait(session, clock_ns(CLOCK_MONOTONIC) + GOVERNOR_TICK_NS);
		if (result)
			return result;
		result = feed_watchdog(rebuild);
		if (result)
			return result;
		result = tick(rebuild);
		if (result)
			return result;
	}
	/* md's last progress report comes before the end, so count the remainder. */
	if (rebuild->summary.has_ended && !rebuild->summary.missing_slots)
		count_synced(rebuild, rebuild->total_bytes - rebuild->done_bytes);
	return 0;
}

static int trace_and_govern(struct invocation *invocation, struct rebuild *rebuild)
{
	const struct tracer_options tracing = { .features = BIT(STAGE_ARRAY),
						.required = BIT(STAGE_ARRAY) };
	char *name = (char *)rebuild->summary.array;
	const struct session_options options = { .devices = { &name, 1 } };
	int result = session_open(&rebuild->session, &options, tracing), restored;

	if (!result)
		result = govern(rebuild);
	restored = journal_revert(&rebuild->journal, &invocation->error);
	if (result && !restored)
		invocation->error = rebuild->session.error;
	session_close(&rebuild->session, 0);
	return restored ? restored : result;
}

static int govern_under_lock(struct invocation *invocation, struct rebuild *rebuild)
{
	int result = sync_limits_open(&rebuild->journal, rebuild->array->name, &invocation->error);

	if (result)
		goto out;
	result = command_open_output(invocation, NULL);
	if (result)
		goto out;
	result = sync_limits_watch(&rebuild->watchdog, &rebuild->journal, &invocation->error);
	if (result)
		goto out;
	result = trace_and_govern(invocation, rebuild);
out:
	watchdog_stop(&rebuild->watchdog);
	journal_close(&rebuild->journal);
	return result;
}

static int run_on(struct invocation *invocation, struct rebuild *rebuild, const struct disk *array)
{
	struct rebuild_summary *summary = &rebuild->summary;
	int result;

	rebuild->array = array;
	sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/md/component_size", array->name).text,
		       &rebuild->member_bytes);
	rebuild->member_bytes *= 1024;
	*summary = (struct rebuild_summary){ array->name, .governor = &rebuild->governor };
	result = govern_under_lock(invocation, rebuild);
	if (result)
		return result;
	rebuild_summary_print(invocation->output.stream, summary, invocation->as_json);
	result = command_flush(invocation);
	if (result)
		return result;
	if (summary->has_ended && summary->missing_slots)
		return error_set(
			&invocation->error, -EIO, "still-degraded",
			"the sync has ended, but %s is still degraded: see 'nvmescope array status'",
			array->name);
	return 0;
}

static int run(struct invocation *invocation, void *own)
{
	struct rebuild *rebuild = own;
	struct strings paced = { 0 };
	struct disk *array = NULL;
	struct host host;
	int result;

	if (!rebuild->only_restores && !rebuild->governor.target_ns)
		return command_refuse_usage(invocation, "missing-option",
					    "rebuild needs --p99, such as --p99 2ms");
	if (rebuild->governor.bounds.least > rebuild->governor.bounds.most)
		return command_refuse_usage(invocation, "conflicting-options",
					    "the floor, %llu KiB/s, is above the ceiling",
					    (unsigned long long)rebuild->governor.bounds.least);
	result = array_recover_limits(invocation, &paced);
	strings_free(&paced);
	if (result || rebuild->only_restores)
		return result;
	result = host_open(&host, "/", &invocation->error);
	if (result)
		goto out;
	result = choose_array(invocation, rebuild, &host, &array, &invocation->error);
	if (result || !array)
		goto out;
	result = run_on(invocation, rebuild, array);
out:
	host_close(&host);
	return result;
}

static int parse_speed(const struct option_value *value, struct error *error)
{
	return parse_sync_speed(value->text, value->field, error);
}

static void set_defaults(void *rebuild)
{
	*(struct rebuild *)rebuild = (struct rebuild){ .governor.bounds = { 20000, 5000000 },
						       .interval_ns = 10 * NS_PER_S };
}

#define OPTIONS_TYPE struct rebuild
static const struct option_row option_rows[] = {
	OPT_LATENCY("p99", governor.target_ns, 1000,
		    "the array's latency target, such as 2ms; required"),
	OPT_CUSTOM("floor", governor.bounds.least, "KIB_PER_S", parse_speed,
		   "the lowest speed, whatever the latency (default: 20000)"),
	OPT_CUSTOM("ceiling", governor.bounds.most, "KIB_PER_S", parse_speed,
		   "the highest speed (default: 5000000)"),
	OPT_FLAG("wait", waits, "wait for a rebuild to begin"),
	OPT_TIME("interval", interval_ns, GOVERNOR_TICK_NS,
		 "time between progress lines (default: 10s)"),
	OPT_FLAG("restore", only_restores, "only restore the limits that a killed run has left"),
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command array_rebuild_verb = {
	.name = "rebuild",
	.summary = "limit the speed of a rebuild to keep a latency target",
	.description =
		"Adjusts md's sync speed limits during a rebuild, so that the array's p99 latency\n"
		"stays under the target. It restores the limits when it ends.\n",
	.examples = "  nvmescope array rebuild md0 --p99 2ms\n",
	.options = option_rows,
	.operands = "[ARRAY]",
	.most = 1,
	.size = sizeof(struct rebuild),
	.set_defaults = set_defaults,
	.run = run,
};
