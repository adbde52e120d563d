// SPDX-License-Identifier: MIT
#include "bench/workload.h"

#include <errno.h>
#include <fnmatch.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "util/parse.h"

const char *const pattern_names[PATTERNS] = { "read",	  "write",     "rw",
					      "randread", "randwrite", "randrw" };

struct workload *workloads_add(workload_list *workloads)
{
	workloads->items = g_renew(struct workload, workloads->items, workloads->count + 1);
	workloads->items[workloads->count] = (struct workload){ 0 };
	return &workloads->items[workloads->count++];
}

static bool has_name(const struct workload *workload, const char *pattern)
{
	return !fnmatch(pattern, workload->name, FNM_CASEFOLD);
}

static bool has_category(const struct workload *workload, const char *category)
{
	return !strcasecmp(category, workload->category);
}

typedef bool workload_test(const struct workload *workload, const char *word);

static bool passes_any(const struct workload *workload, workload_test *test,
		       const struct strings *words)
{
	for (size_t i = 0; i < words->count; i++)
		if (test(workload, words->items[i]))
			return true;
	return false;
}

static int check_words(const workload_list *all, workload_test *test, const struct strings *words,
		       const char *noun, struct error *error)
{
	for (size_t i = 0; i < words->count; i++) {
		size_t k = 0;

		while (k < all->count && !test(&all->items[k], words->items[i]))
			k++;
		if (k == all->count)
			return error_set(
				error, -EINVAL, "unknown-workload",
				"there is no %s '%.64s': choose from 'nvmescope bench list'", noun,
				words->items[i]);
	}
	return 0;
}

static void add_to_category(workload_list *chosen, const struct workload *workload)
{
	size_t place = chosen->count;

	while (place && !has_category(&chosen->items[place - 1], workload->category))
		place--;
	place = place ? place : chosen->count;
	workloads_add(chosen);
	memmove(&chosen->items[place + 1], &chosen->items[place],
		(chosen->count - 1 - place) * sizeof(*workload));
	chosen->items[place] = *workload;
}

int workloads_choose(const workload_list *all, const struct strings *patterns,
		     const struct strings *categories, workload_list *chosen, struct error *error)
{
	int code = check_words(all, has_name, patterns, "workload", error);

	if (code)
		return code;
	code = check_words(all, has_category, categories, "category", error);
	if (code)
		return code;
	for (size_t i = 0; i < all->count; i++) {
		const struct workload *workload = &all->items[i];

		if (!(patterns->count + categories->count) ||
		    passes_any(workload, has_name, patterns) ||
		    passes_any(workload, has_category, categories))
			add_to_category(chosen, workload);
	}
	return 0;
}

bool pattern_is_mixed(enum pattern pattern)
{
	return pattern == PATTERN_RW || pattern == PATTERN_RANDRW;
}

bool workload_writes(const struct workload *workload)
{
	for (size_t i = 0; i < workload->stream_count; i++)
		if (workload->streams[i].pattern != PATTERN_READ &&
		    workload->streams[i].pattern != PATTERN_RANDREAD)
			return true;
	return false;
}

struct size_word size_word(uint64_t bytes)
{
	struct size_word word = { "" };
	const char *unit = " km";

	for (; bytes && bytes % 1024 == 0 && unit[1]; unit++)
		bytes /= 1024;
	WRITE(word.text, "%" PRIu64 "%.*s", bytes, *unit != ' ', unit);
	return word;
}

int parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	  { "B", 1 },	     { "K", 0x1p10 },
		{ "KB", 0x1p10 }, { "KiB", 0x1p10 }, { "M", 0x1p20 },
		{ "MB", 0x1p20 }, { "MiB", 0x1p20 }, { "G", 0x1p30 },
		{ "GB", 0x1p30 }, { "GiB", 0x1p30 }, { "T", 0x1p40 },
		{ "TB", 0x1p40 }, { "TiB", 0x1p40 }, { 0 },
	};
	double value;
	int code = parse_quantity(text, units, &value);

	if (!code && value >= 0x1p60)
		code = -ERANGE;
	*bytes = code ? 0 : (uint64_t)value;
	return code;
}
