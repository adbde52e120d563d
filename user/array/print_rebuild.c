// SPDX-License-Identifier: MIT
#include "array/print_rebuild.h"

#include <inttypes.h>

#include "array/status.h"
#include "model/names.h"
#include "util/units.h"

struct error sync_progress(const char *array, const struct array_health *health)
{
	struct error line;

	error_set_text(&line, "%s: %s", array, health->sync_action);
	if (health->is_syncing)
		text_append(line.text, sizeof(line.text), " %" PRIu64 "%%, %s/s",
			    health->sync_done_bytes / (health->sync_total_bytes / 100 + 1),
			    format_bytes((double)health->sync_bytes_per_s).text);
	if (health->sync_bytes_per_s)
		text_append(line.text, sizeof(line.text), ", %s to go",
			    format_wait(array_sync_seconds(health, health->sync_bytes_per_s)).text);
	return line;
}

static uint64_t p99_ns(const struct governor *governor)
{
	return histogram_quantile_ns(&governor->foreground, 99, 100);
}

void rebuild_summary_add_json(struct json document, const struct rebuild_summary *summary)
{
	const struct governor *governor = summary->governor;
	uint64_t count = histogram_count(&governor->foreground);
	struct json part;

	json_add_string(document, "array", summary->array);
	json_add_bool(document, "ended", summary->has_ended);
	json_add_u64(document, "missing_slots", summary->missing_slots);
	json_add_seconds(document, "duration_s", governor->paced_ns);
	json_add_seconds(document, "at_floor_s", governor->at_floor_ns);
	json_add_u64(document, "synced_bytes", summary->synced_bytes);
	json_add_u64(document, "floor_bytes_per_s", governor->bounds.least * 1024);
	json_add_u64(document, "ceiling_bytes_per_s", governor->bounds.most * 1024);
	json_add_u64(document, "target_p99_ns", governor->target_ns);
	part = json_add_object(document, "foreground");
	json_add_u64(part, "count", count);
	json_add_u64(part, "slow", governor_count_slow(&governor->foreground, governor->target_ns));
	if (count)
		json_add_u64(part, "p99_ns", p99_ns(governor));
	part = json_add_object(document, "lost");
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		json_add_u64(part, lost_terms[reason].name, summary->lost[reason]);
}

static void print_foreground(FILE *stream, const struct governor *governor)
{
	uint64_t count = histogram_count(&governor->foreground);

	if (!count) {
		fputs("There was no foreground I/O.\n", stream);
		return;
	}
	fprintf(stream, "Foreground: p99 %s against a target of %s, over %s reads and writes.\n",
		format_ns((double)p99_ns(governor)).text,
		format_ns((double)governor->target_ns).text, format_count(count).text);
	if (p99_ns(governor) > governor->target_ns)
		fputs("The target was missed: either this load exceeds it even at the floor speed, or the run was too short to average out a burst.\n",
		      stream);
}

void rebuild_summary_print(FILE *stream, const struct rebuild_summary *summary)
{
	const struct governor *governor = summary->governor;
	double ns = (double)governor->paced_ns;

	fprintf(stream,
		"%s: %s after %s, with %sB synced on each member; its limits are restored.\n",
		summary->array, summary->has_ended ? "the sync ended" : "stopped pacing",
		format_wait(ns / NS_PER_S).text, format_bytes((double)summary->synced_bytes).text);
	print_foreground(stream, governor);
	if (ns > 0)
		fprintf(stream,
			"Speed: %s/s on each member on average, and at the floor for %.0f%% of the time.\n",
			format_bytes((double)summary->synced_bytes / ns * NS_PER_S).text,
			100 * (double)governor->at_floor_ns / ns);
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		if (summary->lost[reason])
			fprintf(stream, "I/Os not measured: %" PRIu64 " (%s: %s).\n",
				summary->lost[reason], lost_terms[reason].name,
				lost_terms[reason].meaning);
}
