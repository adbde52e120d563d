// SPDX-License-Identifier: MIT
#include "model/smart.h"

#include "model/wear.h"
#include "util/array_size.h"
#include "util/clock.h"

#define SPARE_IS_LOW 0x1
#define WORN_OUT_PERCENT 100
/* How long a rise of a counter is still reported. */
#define MEDIA_ERRORS_NS (3600 * NS_PER_S)
#define THROTTLED_NS (60 * NS_PER_S)

/* The OCP count has one byte, so any change is a rise. */
static bool has_throttled(const struct smart_sample *sample, const struct smart_sample *earlier)
{
	return sample->throttle_events > earlier->throttle_events ||
	       sample->throttle_seconds > earlier->throttle_seconds ||
	       (sample->ocp.is_known && earlier->ocp.is_known &&
		sample->ocp.throttle_events != earlier->ocp.throttle_events);
}

void smart_compare(struct smart_sample *sample, const struct smart_sample *earlier,
		   struct smart_trend *trend, uint64_t now_ns)
{
	if (now_ns - trend->media_error_ns >= MEDIA_ERRORS_NS)
		trend->new_media_errors = 0;
	if (earlier->is_known && sample->media_errors > earlier->media_errors) {
		trend->new_media_errors += sample->media_errors - earlier->media_errors;
		trend->media_error_ns = now_ns;
	}
	if (earlier->is_known && has_throttled(sample, earlier))
		trend->throttled_ns = now_ns;
	sample->new_media_errors = trend->new_media_errors;
	sample->was_throttled = trend->throttled_ns && now_ns - trend->throttled_ns < THROTTLED_NS;
	trend->answered_ns = now_ns;
}

void smart_age(struct smart_sample *sample, const struct smart_trend *trend, uint64_t now_ns)
{
	if (now_ns - trend->media_error_ns >= MEDIA_ERRORS_NS)
		sample->new_media_errors = 0;
	if (now_ns - trend->throttled_ns >= THROTTLED_NS)
		sample->was_throttled = false;
	if (now_ns - trend->answered_ns >= THROTTLED_NS)
		sample->ocp.throttle_level = 0;
}

static uint32_t failure_bits(const struct smart_sample *sample)
{
	return (sample->critical_warning & ~(uint32_t)WEAR_TOO_HOT) |
	       (sample->spare_percent < sample->spare_threshold_percent ? SPARE_IS_LOW : 0);
}

static const char *separator(const struct phrase *phrase)
{
	return phrase->text[0] ? "; " : "";
}

struct phrase smart_failing_phrase(const struct smart_sample *sample)
{
	static const char *const causes[] = {
		[0] = "its spare blocks are running out",
		[2] = "its reliability is degraded",
		[3] = "it has become read-only",
		[4] = "its power-loss backup has failed",
		[5] = "its persistent memory is unreliable",
	};
	const uint32_t bits = failure_bits(sample);
	struct phrase phrase = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (bits >> i & 1)
			WRITE(phrase.text, "%s%s", separator(&phrase), causes[i]);
	if (bits >> ARRAY_SIZE(causes))
		WRITE(phrase.text, "%sit reports the critical warning 0x%02x", separator(&phrase),
		      sample->critical_warning);
	if (sample->new_media_errors)
		WRITE(phrase.text, "%sit has had %s", separator(&phrase),
		      counted(sample->new_media_errors, "new media error").text);
	if (sample->used_percent >= WORN_OUT_PERCENT)
		WRITE(phrase.text, "%sit has used %u%% of its rated endurance", separator(&phrase),
		      sample->used_percent);
	return phrase;
}

enum severity smart_failing_severity(const struct smart_sample *sample)
{
	return failure_bits(sample) ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

bool smart_is_too_hot(const struct smart_sample *sample)
{
	return (sample->critical_warning & WEAR_TOO_HOT) ||
	       (sample->warning_kelvin && sample->kelvin >= sample->warning_kelvin);
}

bool smart_is_throttled(const struct smart_sample *sample)
{
	return sample->was_throttled || sample->ocp.throttle_level;
}

struct phrase smart_hot_phrase(const struct smart_sample *sample)
{
	struct phrase phrase = { "" };

	if (!smart_is_too_hot(sample) && !smart_is_throttled(sample))
		return phrase;
	if (sample->kelvin)
		WRITE(phrase.text, "it is at %d C", (int)sample->kelvin - ZERO_CELSIUS_KELVIN);
	if (sample->kelvin && sample->warning_kelvin)
		WRITE(phrase.text, ", and is rated for under %d C",
		      (int)sample->warning_kelvin - ZERO_CELSIUS_KELVIN);
	if (sample->critical_warning & WEAR_TOO_HOT)
		WRITE(phrase.text, "%sit warns of a temperature past one of its thresholds",
		      separator(&phrase));
	if (smart_is_throttled(sample))
		WRITE(phrase.text, "%sits counters show thermal throttling", separator(&phrase));
	return phrase;
}
