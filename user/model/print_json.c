// SPDX-License-Identifier: MIT
#include "model/print_json.h"

#include "model/names.h"
#include "util/clock.h"
#include "util/units.h"

void trace_json_add_disk(struct json object, const struct row_key *key)
{
	json_add_string(object, "device", key->device);
	json_add_unless_empty(object, "path", key->path);
	if (key->diskseq)
		json_add_u64(object, "diskseq", key->diskseq);
}

void trace_json_add_span(struct json object, const struct snapshot *snapshot)
{
	struct json lost;

	json_add_string(object, "time", format_time(snapshot->unix_ns).text);
	json_add_seconds(object, "interval_s", snapshot->span_ns);
	lost = json_add_object(object, "lost");
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		json_add_u64(lost, lost_terms[reason].name, snapshot->lost[reason]);
}
