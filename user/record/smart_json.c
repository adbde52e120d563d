// SPDX-License-Identifier: MIT
#include "record/smart_json.h"

#include "util/json_schema.h"

/* clang-format off */
#define JSON_OWNER struct ocp_sample
static const struct json_schema ocp_schema = JSON_SCHEMA_OF(
	JSON_U64("media_written_bytes", media_written_bytes, JSON_ALWAYS),
	JSON_U64("bad_user_blocks", bad_user_blocks, JSON_IF_SET),
	JSON_U64("bad_system_blocks", bad_system_blocks, JSON_IF_SET),
	JSON_U64("xor_recoveries", xor_recoveries, JSON_IF_SET),
	JSON_U64("uncorrectable_reads", uncorrectable_reads, JSON_IF_SET),
	JSON_U64("pcie_correctable_errors", pcie_correctable_errors, JSON_IF_SET),
	JSON_U64("link_retrainings", link_retrainings, JSON_IF_SET),
	JSON_U32("incomplete_shutdowns", incomplete_shutdowns, JSON_IF_SET),
	JSON_U32("capacitor_percent", capacitor_percent, JSON_ALWAYS),
	JSON_U32("free_blocks_percent", free_blocks_percent, JSON_ALWAYS),
	JSON_U32("throttle_events", throttle_events, JSON_IF_SET),
	JSON_U32("throttle_level", throttle_level, JSON_IF_SET));
#undef JSON_OWNER

#define JSON_OWNER struct smart_sample
static const struct json_schema smart_schema = JSON_SCHEMA_OF(
	JSON_U64("unix_s", unix_s, JSON_IF_SET),
	JSON_U32("critical_warning", critical_warning, JSON_REQUIRED, .most = UINT8_MAX),
	JSON_U32("kelvin", kelvin, JSON_IF_SET, .most = UINT16_MAX),
	JSON_U32("warning_kelvin", warning_kelvin, JSON_IF_SET, .most = UINT16_MAX),
	JSON_U32("used_percent", used_percent, JSON_ALWAYS),
	JSON_U32("spare_percent", spare_percent, JSON_ALWAYS),
	JSON_U32("spare_threshold_percent", spare_threshold_percent, JSON_ALWAYS),
	JSON_U64("written_bytes", written_bytes, JSON_ALWAYS),
	JSON_U64("media_errors", media_errors, JSON_ALWAYS),
	JSON_U64("new_media_errors", new_media_errors, JSON_IF_SET),
	JSON_U64("unsafe_shutdowns", unsafe_shutdowns, JSON_IF_SET),
	JSON_U64("hot_minutes", hot_minutes, JSON_IF_SET),
	JSON_U64("throttle_events", throttle_events, JSON_IF_SET),
	JSON_U64("throttle_seconds", throttle_seconds, JSON_IF_SET),
	JSON_BOOL("throttled", was_throttled, JSON_IF_SET));
#undef JSON_OWNER
/* clang-format on */

void smart_json_add(struct json drive, const struct smart_sample *sample)
{
	struct json object;

	json_add_unless_empty(drive, "smart_error", sample->failure);
	if (!sample->is_known)
		return;
	object = json_add_object(drive, "smart");
	json_schema_write(&smart_schema, sample, object);
	if (sample->ocp.is_known)
		json_schema_write(&ocp_schema, &sample->ocp, json_add_object(object, "ocp"));
}

void smart_json_read(const struct field *drive, struct smart_sample *sample)
{
	const struct field object = field_get(drive, "smart"), ocp = field_get(&object, "ocp");

	FIELD_TEXT(field_get(drive, "smart_error"), sample->failure);
	sample->is_known = object.node;
	if (object.node)
		json_schema_read(&smart_schema, sample, &object);
	sample->ocp.is_known = ocp.node;
	if (ocp.node)
		json_schema_read(&ocp_schema, &sample->ocp, &ocp);
}
