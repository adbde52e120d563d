// SPDX-License-Identifier: MIT
#include "tune/profile.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/array_size.h"
#include "util/file.h"
#include "util/ini.h"
#include "util/parse.h"
#include "util/text.h"

#define KEEP "keep"
#define MAX_POLL_QUEUES 8192
#define MAX_READ_AHEAD_KIB (1 << 20)

struct tunable_kind {
	const char *key, *initial;
	int (*parse)(const char *text, const struct tunable_kind *kind, struct goal *goal,
		     struct error *error);
	const char *choices; /* each with a space after it */
};

static int parse_choice(const char *text, const struct tunable_kind *kind, struct goal *goal,
			struct error *error)
{
	for (const char *at = kind->choices; *at; at += strcspn(at, " ") + 1) {
		if (strlen(text) == strcspn(at, " ") && !strncasecmp(at, text, strlen(text))) {
			text_copy(goal->word, strlen(text) + 1, at);
			goal->number = strtoull(goal->word, NULL, 10); /* for rq_affinity */
			return 0;
		}
	}
	return error_set(error, -EINVAL, "bad-value", "'%.64s' is not one of: %s" KEEP, text,
			 kind->choices);
}

static int parse_count(const char *text, const struct tunable_kind *kind, struct goal *goal,
		       struct error *error)
{
	(void)kind;
	if (parse_u64(text, &goal->number) || goal->number > MAX_POLL_QUEUES)
		return error_set(error, -EINVAL, "bad-value", "'%.64s' is not a count from 0 to %d",
				 text, MAX_POLL_QUEUES);
	text_append(goal->word, sizeof(goal->word), "%" PRIu64, goal->number);
	return 0;
}

static int parse_read_ahead(const char *text, const struct tunable_kind *kind, struct goal *goal,
			    struct error *error)
{
	(void)kind;
	if (parse_kib(text, &goal->number) || goal->number > MAX_READ_AHEAD_KIB || goal->number % 4)
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a multiple of 4K up to 1G: write 128K or 4M",
				 text);
	text_append(goal->word, sizeof(goal->word), "%" PRIu64 "K", goal->number);
	return 0;
}

static int parse_huge_pages(const char *text, const struct tunable_kind *kind, struct goal *goal,
			    struct error *error)
{
	size_t digits = strspn(text, "0123456789");
	const char *times = text + digits + strspn(text + digits, " ");

	(void)kind;
	if ((*times != 'x' && *times != 'X') ||
	    parse_u64(path_of("%.*s", (int)digits, text).text, &goal->number) ||
	    goal->number > INT_MAX ||
	    parse_kib(times + 1 + strspn(times + 1, " "), &goal->page_kib) || goal->page_kib < 64 ||
	    goal->page_kib > INT_MAX)
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not COUNTxSIZE: write 512x2M or 4x1G", text);
	text_append(goal->word, sizeof(goal->word), "%" PRIu64 "x%" PRIu64 "K", goal->number,
		    goal->page_kib);
	return 0;
}

int parse_sync_speed(const char *text, uint64_t *kib_per_s, struct error *error)
{
	double bytes_per_s;

	if (parse_quantity(text, sync_speed_units, &bytes_per_s) || bytes_per_s < 1024 ||
	    bytes_per_s / 1024 > INT_MAX)
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a speed: write KiB/s, as 50000, or 500MB/s", text);
	*kib_per_s = (uint64_t)llround(bytes_per_s / 1024);
	return 0;
}

static int parse_speed(const char *text, const struct tunable_kind *kind, struct goal *goal,
		       struct error *error)
{
	int result = parse_sync_speed(text, &goal->number, error);

	(void)kind;
	text_append(goal->word, sizeof(goal->word), "%" PRIu64, goal->number);
	return result;
}

#define SCHEDULERS "none mq-deadline kyber bfq "

static const struct tunable_kind kinds[TUNABLES] = {
	[TUNE_SCHEDULER] = { "scheduler", "none", parse_choice, SCHEDULERS },
	[TUNE_ROTATING_SCHEDULER] = { "rotating_scheduler", "mq-deadline", parse_choice,
				      SCHEDULERS },
	[TUNE_RQ_AFFINITY] = { "rq_affinity", "2", parse_choice, "0 1 2 " },
	[TUNE_READ_AHEAD] = { "read_ahead", KEEP, parse_read_ahead, NULL },
	[TUNE_ARRAY_READ_AHEAD] = { "array_read_ahead", KEEP, parse_read_ahead, NULL },
	[TUNE_POLL_QUEUES] = { "poll_queues", KEEP, parse_count, NULL },
	[TUNE_HUGE_PAGES] = { "huge_pages", KEEP, parse_huge_pages, NULL },
	[TUNE_NIC_IRQS] = { "nic_irqs", "local", parse_choice, "local " },
	[TUNE_SYNC_SPEED_MIN] = { "sync_speed_min", "50000", parse_speed, NULL },
	[TUNE_SYNC_SPEED_MAX] = { "sync_speed_max", KEEP, parse_speed, NULL },
	[TUNE_MULTIPATH_POLICY] = { "multipath_policy", AUTO_PATH_POLICY, parse_choice,
				    PATH_POLICIES },
};

const char *tunable_key(enum tunable tunable)
{
	return kinds[tunable].key;
}

int profile_check(enum tunable tunable, const char *text, struct error *error)
{
	const struct tunable_kind *kind = &kinds[tunable];

	return strcasecmp(text, KEEP) ? kind->parse(text, kind, &(struct goal){ 0 }, error) : 0;
}

int profile_set(struct profile *profile, enum tunable tunable, const char *text,
		struct error *error)
{
	const struct tunable_kind *kind = &kinds[tunable];
	struct goal goal = { .is_set = strcasecmp(text, KEEP) != 0 };
	struct error why;
	int result = goal.is_set ? kind->parse(text, kind, &goal, &why) : 0;

	if (result)
		return error_set(error, result, why.id, "%s: %s", kind->key, why.text);
	profile->goals[tunable] = goal;
	return 0;
}

struct profile profile_default(void)
{
	struct profile profile = { 0 };
	struct error unused;

	for (enum tunable tunable = 0; tunable < TUNABLES; tunable++)
		profile_set(&profile, tunable, kinds[tunable].initial, &unused);
	return profile;
}

struct reading {
	struct profile *profile;
	bool was_seen[TUNABLES];
};

/* Both versions have the same keys. */
static int take_version(struct ini_line *line, struct profile *profile, struct error *error)
{
	struct path copy = path_of("%s", line->value);
	struct ini_line trial = *line;

	trial.value = copy.text;
	profile->is_version_1 = !ini_take_version(&trial, 1, error);
	return profile->is_version_1 ? 0 : ini_take_version(line, PROFILE_VERSION, error);
}

static int take_line(void *context, struct ini_line *line, struct error *error)
{
	struct reading *reading = context;

	if (line->section)
		return strcasecmp(line->section, "tune")
			       ? error_set(error, -EINVAL, "wrong-section",
					   "the only section is [tune]")
			       : 0;
	if (!line->key)
		return error_set(error, -EINVAL, "bad-line", "write KEY = VALUE");
	if (!strcmp(line->key, "version"))
		return take_version(line, reading->profile, error);
	for (enum tunable tunable = 0; tunable < TUNABLES; tunable++) {
		if (strcmp(line->key, kinds[tunable].key) != 0)
			continue;
		if (reading->was_seen[tunable])
			return error_set(error, -EINVAL, "given-twice", "%s is set twice",
					 line->key);
		reading->was_seen[tunable] = true;
		return profile_set(reading->profile, tunable, ini_whole_value(line), error);
	}
	return error_set(error, -EINVAL, "unknown-key",
			 "unknown key '%.64s': 'nvmescope tune --help' lists them", line->key);
}

int profile_read_text(char *text, const char *name, struct profile *profile, struct error *error)
{
	return ini_read(text, name, take_line, &(struct reading){ .profile = profile }, error);
}

int profile_read_file(const char *path, struct profile *profile, struct error *error)
{
	g_autofree char *text = NULL;
	int result = file_read_text(path, &text, error);

	if (result)
		return result;
	return profile_read_text(text, path, profile, error);
}

/* Version 1 saved its defaults too, so they cannot be told from values that the user chose. */
static void replace_old_default(struct profile *profile, enum tunable tunable, const char *old)
{
	if (strcmp(profile->goals[tunable].word, old) != 0)
		return;
	profile->goals[tunable] = profile_default().goals[tunable];
	profile->goals[tunable].old_default = old;
}

int profile_read_saved(const char *path, struct profile *profile, struct error *error)
{
	int result = profile_read_file(path, profile, error);

	if (result || !profile->is_version_1)
		return result;
	replace_old_default(profile, TUNE_READ_AHEAD, "128K");
	replace_old_default(profile, TUNE_MULTIPATH_POLICY, "round-robin");
	return 0;
}

const char *goal_text(const struct goal *goal)
{
	return goal->is_set ? goal->word : KEEP;
}

struct profile_text profile_to_text(const struct profile *profile)
{
	struct profile_text out = { "" };

	text_append(out.text, sizeof(out.text), "version = %d\n", PROFILE_VERSION);
	for (enum tunable tunable = 0; tunable < TUNABLES; tunable++)
		text_append(out.text, sizeof(out.text), "%s = %s\n", kinds[tunable].key,
			    goal_text(&profile->goals[tunable]));
	return out;
}
