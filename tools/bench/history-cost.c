// SPDX-License-Identifier: MIT
/*
 * What the rules and the history cost on a full node. docs/performance.md has the method. It leaves
 * a week of that node in DIR/week, and exits with 3 if it misses a target.
 *
 *   history-cost DIR
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "export/monitor.h"
#include "full-node.h"
#include "record/history.h"
#include "record/history_store.h"
#include "sys/sysfs.h"
#include "trace/cmd_session.h"

#define DRIVES 24
#define IOS_PER_QUEUE 326 /* reads, and as many writes: 2M IOPS */
#define IN_FLIGHT 4
#define MEASURED_S 60
#define TARGET_PERCENT 2.0

#define BLOCK_S 600
#define DAY_S 86400
#define WEEK_BLOCKS (7 * DAY_S / BLOCK_S)
#define BLOCKS_PER_INCIDENT 12
#define LAST_BLOCKS 6 /* are written in batches of two seconds, as the exporter does */

static void report(const struct error *error)
{
	errx(1, "%s", error->text);
}

static void do_io(struct full_node *node)
{
	const struct traced_disks *traced = tracer_topology(node->tracer).traced;

	full_node_do_io(node, IOS_PER_QUEUE);
	for (size_t i = 0; i < traced->count; i++) {
		const volatile __u64 *slots;

		for (uint32_t queue = 0; pages_slots(traced->entries[i].pages, queue, &slots);
		     queue++)
			for (size_t tag = 0; tag < IN_FLIGHT; tag++)
				((volatile __u64 *)slots)[tag * SLOTS_PER_PAGE] =
					clock_ns(CLOCK_MONOTONIC) + NS_PER_S;
	}
}

static uint64_t cpu_of(pid_t pid)
{
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock))
		errx(1, "the writer has ended");
	return clock_ns(clock);
}

/* The exporter follows the disks whether or not it records, so that is left out. */
static bool measure_cpu(struct full_node *node, struct monitor *monitor)
{
	struct session session = { .tracer = node->tracer };
	uint64_t reading_ns = 0, adding_ns = 0, writer_ns = 0;
	double percents[3];

	if (monitor_begin(monitor, node->tracer, &session.error) ||
	    tracer_read(node->tracer, &session.last, &session.error))
		report(&session.error);
	/* The first seconds create the file, and fill the rules' span. */
	for (int second = -10; second < MEASURED_S; second++) {
		struct window window;
		uint64_t times[3];

		if (!second) {
			reading_ns = adding_ns = 0;
			writer_ns = cpu_of(monitor->writer.worker.pid);
		}
		do_io(node);
		usleep((useconds_t)((NS_PER_S - clock_ns(CLOCK_REALTIME) % NS_PER_S) / NS_PER_US));
		tracer_follow(node->tracer, &session.error);
		times[0] = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (session_window(&session, DETAIL_ARRAYS, &window))
			report(&session.error);
		times[1] = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		monitor_add(monitor, &window);
		monitor_poll(monitor);
		times[2] = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		reading_ns += times[1] - times[0];
		adding_ns += times[2] - times[1];
	}
	snapshot_free(&session.last);
	percents[0] = 100.0 * (double)reading_ns / NS_PER_S / MEASURED_S;
	percents[1] = 100.0 * (double)adding_ns / NS_PER_S / MEASURED_S;
	percents[2] = 100.0 * (double)(cpu_of(monitor->writer.worker.pid) - writer_ns) / NS_PER_S /
		      MEASURED_S;
	printf("share of a core: reading %.2f%%, rules and records %.2f%%, the writer %.2f%%; in all %.2f%% (target: under %.0f%%)\n",
	       percents[0], percents[1], percents[2], percents[0] + percents[1] + percents[2],
	       TARGET_PERCENT);
	return percents[0] + percents[1] + percents[2] < TARGET_PERCENT;
}

static bool append_record(void *batch, const struct history_record *record, const char *contents)
{
	g_string_append_len(batch, (const char *)record, sizeof(*record));
	g_string_append_len(batch, contents, (gssize)record->size);
	return true;
}

/* The records of ten minutes from `begin_ns` on, made of the seconds that were measured last. */
static void make_block(GString *block, const struct monitor *monitor, uint64_t begin_ns)
{
	struct history_recorder recorder = { .sink = { append_record, block } };
	const GPtrArray *windows = monitor->incidents.windows;
	const struct incident incident = { begin_ns, begin_ns + 5 * NS_PER_S,
					   .finding = { "stuck-io", SEVERITY_CRITICAL,
							.subject = "nvme2n1" } };

	for (unsigned int second = 0; second < BLOCK_S; second++) {
		struct window *window = windows->pdata[second % windows->len];

		window->snapshot.span_ns = NS_PER_S;
		window->snapshot.unix_ns = begin_ns + (second + 1) * NS_PER_S;
		history_recorder_add(&recorder, window,
				     &(struct slow_log){ .over_ns = DEFAULT_SLOW_OVER_NS },
				     &monitor->activity);
	}
	history_recorder_add_incident(&recorder, 0, &incident);
	history_recorder_finish(&recorder, &monitor->activity);
}

static void store_batch(struct history_store *store, GString *batch)
{
	const struct store_outcome outcome = history_store_add(store, batch->str, batch->len);

	if (outcome.result)
		report(&outcome.error);
	if (outcome.bytes > store->most_bytes)
		errx(1, "the history is over its size");
	g_string_truncate(batch, 0);
}

static void store_block(struct history_store *store, const GString *block, uint64_t number)
{
	g_autoptr(GString) batch = g_string_new(NULL);

	for (const char *at = block->str; at < block->str + block->len;) {
		const char *contents = at + sizeof(struct history_record);
		struct history_record record;

		memcpy(&record, at, sizeof(record));
		at = contents + record.size;
		if ((record.kind == HISTORY_TOPOLOGY && number) ||
		    (record.kind == HISTORY_INCIDENT && number % BLOCKS_PER_INCIDENT))
			continue;
		record.key = number;
		record.first += number * BLOCK_S;
		record.last += number * BLOCK_S;
		record.begin_unix_ns += number * BLOCK_S * NS_PER_S;
		record.end_unix_ns += number * BLOCK_S * NS_PER_S;
		append_record(batch, &record, contents);
		if (number >= WEEK_BLOCKS - LAST_BLOCKS && history_record_ns(&record) &&
		    record.last % 2)
			store_batch(store, batch);
	}
	store_batch(store, batch);
}

static uint64_t written_bytes(void)
{
	char text[SYSFS_VALUE_SIZE];
	const char *line;

	sysfs_read(AT_FDCWD, "/proc/self/io", text, sizeof(text));
	line = strstr(text, "wchar:");
	if (!line)
		errx(1, "the kernel does not count a process's writes");
	return strtoull(line + strlen("wchar:"), NULL, 10);
}

static bool holds_all(const char *dir, uint64_t begin_ns)
{
	struct history history;
	struct error error;
	bool is_whole;

	if (history_open(&history, dir, &error) || history_select(&history, ALL_TIME, 0, &error))
		report(&error);
	is_whole = !history.gaps->len ||
		   (history.gaps->len == 1 &&
		    g_array_index(history.gaps, struct history_gap, 0).reason == GAP_NOT_RECORDED);
	is_whole &= history_range_of(&history, 0, history.steps->len).since_ns == begin_ns;
	history_close(&history);
	return is_whole;
}

static bool fill_week(const char *dir, const struct monitor *monitor)
{
	const uint64_t block_ns = BLOCK_S * NS_PER_S;
	const uint64_t begin_ns = (clock_ns(CLOCK_REALTIME) / block_ns - WEEK_BLOCKS) * block_ns;
	g_autoptr(GString) block = g_string_new(NULL);
	struct history_store store;
	uint64_t written = 0;
	bool is_whole;

	make_block(block, monitor, begin_ns);
	history_store_init(&store, dir, DEFAULT_HISTORY_BYTES);
	for (uint64_t number = 0; number < WEEK_BLOCKS; number++) {
		if (number == WEEK_BLOCKS - LAST_BLOCKS)
			written = written_bytes();
		store_block(&store, block, number);
	}
	written = (written_bytes() - written) * (DAY_S / BLOCK_S) / LAST_BLOCKS;
	history_store_free(&store);
	is_whole = holds_all(dir, begin_ns);
	printf("a day: %.0f MB of records, for which %.0f MB are written to the files\n",
	       (double)block->len * DAY_S / BLOCK_S / 1e6, (double)written / 1e6);
	printf("the default size holds a week without a gap: %s\n", is_whole ? "yes" : "no");
	return is_whole;
}

int main(int argc, char **argv)
{
	static const struct filter_places places = { "/nonexistent", "/nonexistent" };
	struct tracer_options tracing = { .features = DEFAULT_STAGES };
	struct monitor monitor = { &places, DEFAULT_SLOW_OVER_NS, .tracer = NULL };
	struct path live, week;
	struct full_node node;
	bool is_met;

	if (argc != 2)
		errx(2, "usage: history-cost DIR");
	live = path_of("%s/live", argv[1]);
	week = path_of("%s/week", argv[1]);
	monitor.writer =
		(struct history_writer){ live.text, DEFAULT_HISTORY_BYTES, .report = report };
	monitor_prepare(&monitor, &tracing);
	full_node_open(&node, DRIVES, tracing.features);
	is_met = measure_cpu(&node, &monitor);
	is_met &= fill_week(week.text, &monitor);
	monitor_close(&monitor);
	full_node_close(&node);
	return is_met ? 0 : 3;
}
