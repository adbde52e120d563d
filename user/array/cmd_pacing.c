// SPDX-License-Identifier: MIT
#include "array/cmd_pacing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "array/cmd.h"
#include "array/md_attribute.h"
#include "array/status.h"
#include "sys/sysfs.h"
#include "tune/profile.h"

/* md is idle for a moment between one member's rebuild and the next's. */
#define IDLE_TICKS 10

int array_restore_limits(struct invocation *invocation, struct strings *paced, bool *has_restored)
{
	struct strings restored = { 0 };
	int result = sync_limits_recover(&restored, paced, &invocation->error);

	for (size_t i = 0; i < restored.count; i++)
		say(path_of("restored the sync limits that an earlier run left on %s",
			    restored.items[i])
			    .text);
	*has_restored = restored.count;
	strings_free(&restored);
	return result;
}

int array_recover_limits(struct invocation *invocation, struct strings *paced)
{
	return array_restore_limits(invocation, paced, &(bool){ false });
}

bool sync_is_running(const char *action)
{
	return action[0] && strcmp(action, "idle") != 0;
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
	struct histogram since_last_line = rebuild->options.governor.foreground;

	histogram_subtract(&since_last_line, &rebuild->at_last_line);
	rebuild->at_last_line = rebuild->options.governor.foreground;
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
		    format_wait(array_sync_seconds(health,
						   rebuild->options.governor.bounds.least * 1024))
			    .text)
		    .text);
}

static void note_progress(struct rebuild *rebuild, const struct array_health *health)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	/* As a sync ends, md shows a position of 0 again, and may show another total with it. */
	const bool has_position =
		health->is_syncing && (health->sync_done_bytes || !rebuild->has_begun);

	if (has_position)
		rebuild->total_bytes = health->sync_total_bytes;
	if (health->is_syncing && !rebuild->has_begun) {
		say_beginning(rebuild, health);
		rebuild->has_begun = true;
		rebuild->done_bytes = rebuild->was_idle ? 0 : health->sync_done_bytes;
		rebuild->next_line_ns = now + rebuild->options.interval_ns;
	}
	if (has_position) {
		if (health->sync_done_bytes > rebuild->done_bytes)
			count_synced(rebuild, health->sync_done_bytes - rebuild->done_bytes);
		rebuild->done_bytes = health->sync_done_bytes;
	}
	rebuild->idle_ticks = sync_is_running(health->sync_action) ? 0 : rebuild->idle_ticks + 1;
	rebuild->was_idle |= rebuild->idle_ticks > 0;
	rebuild->summary.missing_slots = health->missing;
	rebuild->summary.has_ended =
		(rebuild->has_begun || !rebuild->waits) && rebuild->idle_ticks >= IDLE_TICKS;
	if (rebuild->has_begun && !rebuild->idle_ticks && now >= rebuild->next_line_ns) {
		say_progress(rebuild, health);
		rebuild->next_line_ns = now + rebuild->options.interval_ns;
	}
}

static int set_limits(struct rebuild *rebuild)
{
	const struct sync_speeds wanted = governor_limits(&rebuild->options.governor);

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
	governor_tick(&rebuild->options.governor, &ended, interval->span_ns,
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
	if (rebuild->only_action && sync_is_running(health->sync_action) &&
	    strcmp(health->sync_action, rebuild->only_action) != 0) {
		rebuild->summary.has_ended = true;
		rebuild->summary.missing_slots = health->missing;
		return 0;
	}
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

/* A check that is stopped leaves its position in sync_min. */
static bool was_interrupted(const struct rebuild *rebuild)
{
	uint64_t position;

	return rebuild->only_action &&
	       (sysfs_read_u64(AT_FDCWD, md_attribute_path(rebuild->array, "sync_min").text,
			       &position) ||
		position || !rebuild->done_bytes);
}

static int govern(struct rebuild *rebuild)
{
	struct session *session = &rebuild->session;
	const char *action = rebuild->array->state.sync_action;
	int result = session_begin(session);

	if (result)
		return result;
	/* A sync can begin before the first tick, and all of it then counts. */
	rebuild->was_idle = md_attribute_is(rebuild->array, "sync_action", "idle");
	result = set_limits(rebuild);
	if (result)
		return result;
	result = rebuild->begin ? rebuild->begin(rebuild, &session->error) : 0;
	if (result)
		return result;
	if (!rebuild->begin && (!sync_is_running(action) || !strcmp(action, "frozen")))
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
	if (rebuild->summary.has_ended && !rebuild->summary.missing_slots &&
	    !was_interrupted(rebuild))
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
	if (rebuild->end) {
		struct error why;
		const int ended = rebuild->end(rebuild, result ? &why : &rebuild->session.error);

		result = result ? result : ended;
	}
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

int pacing_run(struct invocation *invocation, struct rebuild *rebuild, const struct disk *array)
{
	rebuild->array = array;
	sysfs_read_u64(AT_FDCWD, path_of("/sys/block/%s/md/component_size", array->name).text,
		       &rebuild->member_bytes);
	rebuild->member_bytes *= 1024;
	rebuild->summary =
		(struct rebuild_summary){ array->name, .governor = &rebuild->options.governor };
	return govern_under_lock(invocation, rebuild);
}

int pacing_check_options(struct invocation *invocation, const struct pacing_options *options)
{
	const struct sync_speeds *bounds = &options->governor.bounds;

	if (bounds->least > bounds->most)
		return command_refuse_usage(invocation, "conflicting-options",
					    "the floor, %llu KiB/s, is above the ceiling",
					    (unsigned long long)bounds->least);
	return 0;
}

int pacing_parse_speed(const struct option_value *value, struct error *error)
{
	return parse_sync_speed(value->text, value->field, error);
}
