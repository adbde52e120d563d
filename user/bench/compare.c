// SPDX-License-Identifier: MIT
#include "bench/compare.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bench/statistics.h"
#include "util/array_size.h"

#define MAX_VALUES 1000

/*
 * The noise to assume without enough repeats. Runs of one read test on the same array have been
 * seen to differ by 7% and 9%.
 */
static const double assumed_noise[METRICS] = { 0.10, 0.30 };

struct side {
	const struct result *first; /* NULL if this side has no such result */
	bool is_valid;
	size_t repeats, counts[METRICS];
	double values[METRICS][MAX_VALUES];
};

const char *compare_verdict_name(enum compare_verdict verdict)
{
	static const char *const names[] = { "same",	"within-noise", "improvement",
					     "new",	"unmeasured",	"regression",
					     "invalid", "missing",	"different-load" };

	return names[verdict];
}

/*
 * Identifies where a result ran, by serial or rung: drive names change at boot, and a directory may
 * be mounted elsewhere.
 */
static const char *place_of(const struct benchmarks *benchmarks, const struct result *result)
{
	const struct run *run = &benchmarks->runs.items[result->run];

	for (size_t i = 0; i < run->drives.count && !strcmp(result->rung, RUNG_DRIVE); i++)
		if (!strcmp(run->drives.items[i].device, result->target))
			return run->drives.items[i].serial[0] ? run->drives.items[i].serial
							      : result->target;
	return result->rung;
}

/* A sweep may give one name to many loads. */
static bool is_swept(const struct benchmarks sides[2], const struct result *like)
{
	for (size_t side = 0; side < 2; side++) {
		const struct result *first = NULL;

		for (size_t i = 0; i < sides[side].results.count; i++) {
			const struct result *result = &sides[side].results.items[i];

			if (strcmp(result->name, like->name) != 0)
				continue;
			first = first ? first : result;
			if (!loads_are_alike(&first->load, &result->load))
				return true;
		}
	}
	return false;
}

static void add_values(struct side *side, double iops, double p99_ns)
{
	const double values[METRICS] = { iops, p99_ns };

	side->repeats++;
	for (enum metric i = 0; i < METRICS; i++)
		if (values[i] > 0 && side->counts[i] < MAX_VALUES)
			side->values[i][side->counts[i]++] = values[i];
}

static void gather(const struct benchmarks *benchmarks, const struct result *like,
		   const char *place, bool by_load, struct side *side)
{
	*side = (struct side){ .is_valid = true };
	for (size_t i = 0; i < benchmarks->results.count; i++) {
		const struct result *result = &benchmarks->results.items[i];

		if (strcmp(result->name, like->name) != 0 ||
		    strcmp(place_of(benchmarks, result), place) != 0 ||
		    (by_load && !loads_are_alike(&result->load, &like->load)))
			continue;
		side->first = side->first ? side->first : result;
		side->is_valid &= result->is_valid;
		if (!result->repeats.count)
			add_values(side, result->io[IO_TOTAL].iops,
				   result->io[IO_TOTAL].percentiles_ns[P99]);
		for (size_t k = 0; k < result->repeats.count; k++)
			add_values(side, result->repeats.items[k].iops,
				   result->repeats.items[k].p99_ns);
	}
}

/*
 * Returns the relative difference of a side's values. While the noise is assumed, a side has at
 * most two.
 */
static double range_of(const double *values, size_t count)
{
	return count < 2 ? 0 : fmax(values[0], values[1]) / fmin(values[0], values[1]) - 1;
}

static struct change compare_metric(const struct side sides[2], enum metric metric,
				    double threshold)
{
	const double *a = sides[0].values[metric], *b = sides[1].values[metric];
	size_t a_count = sides[0].counts[metric], b_count = sides[1].counts[metric];
	struct change change = { geometric_mean(a, a_count), geometric_mean(b, b_count),
				 .noise_share = noise_between(a, a_count, b, b_count) };

	change.share = change.after / change.before - 1;
	change.is_noise_assumed = isnan(change.noise_share) && !isnan(change.share);
	if (change.is_noise_assumed)
		change.noise_share = fmax(assumed_noise[metric],
					  fmax(range_of(a, a_count), range_of(b, b_count)));
	if (isnan(change.share))
		change.verdict = COMPARE_UNMEASURED;
	else if (fabs(change.share) <= threshold)
		change.verdict = COMPARE_SAME;
	else if (fabs(log1p(change.share)) <= log1p(change.noise_share))
		change.verdict = COMPARE_NOISY;
	else
		change.verdict = (change.share > 0) == (metric == METRIC_IOPS) ? COMPARE_BETTER
									       : COMPARE_WORSE;
	return change;
}

static enum compare_verdict overall_verdict(const struct side sides[2],
					    const struct result_pair *pair)
{
	enum compare_verdict iops = pair->changes[METRIC_IOPS].verdict;
	enum compare_verdict p99 = pair->changes[METRIC_P99].verdict;

	if (!sides[0].first || !sides[1].first)
		return sides[0].first ? COMPARE_MISSING : COMPARE_NEW;
	if (!sides[0].is_valid || !sides[1].is_valid)
		return COMPARE_INVALID;
	/* Terse output does not say what the load was. */
	if (sides[0].first->load.rw[0] && sides[1].first->load.rw[0] &&
	    !loads_are_alike(&sides[0].first->load, &sides[1].first->load))
		return COMPARE_DIFFERENT_LOAD;
	return p99 == COMPARE_UNMEASURED || iops > p99 ? iops : p99;
}

/* Adds the comparison of `like`, unless an earlier result of the same name has added it. */
static void add_pair(const struct benchmarks all[2], size_t own, const struct result *like,
		     const double thresholds[METRICS], GArray *pairs)
{
	bool by_load = is_swept(all, like);
	struct result_pair pair;
	struct side sides[2];

	for (size_t i = 0; i < 2; i++)
		gather(&all[i], like, place_of(&all[own], like), by_load, &sides[i]);
	if (sides[own].first != like || (own && sides[0].first))
		return;
	pair = (struct result_pair){ result_label(like),
				     .repeats = { sides[0].repeats, sides[1].repeats } };
	if (by_load && !like->rung[0])
		WRITE(pair.label.text, " (%s %s depth %" PRIu64 " x%" PRIu64 ")", like->load.rw,
		      like->load.bs, like->load.depth, like->load.jobs);
	for (enum metric i = 0; i < METRICS; i++)
		pair.changes[i] = compare_metric(sides, i, thresholds[i]);
	pair.verdict = overall_verdict(sides, &pair);
	g_array_append_val(pairs, pair);
}

static void note_difference(struct comparison *comparison, const char *what, const char *before,
			    const char *after)
{
	char line[1200] = "";

	WRITE(line, "%s: %s before, %s after", what, before[0] ? before : "none",
	      after[0] ? after : "none");
	if (strcmp(before, after) != 0)
		strings_add_unique(&comparison->differences, line);
}

static void list_differences(const struct benchmarks sides[2], struct comparison *comparison)
{
	const struct run *a = sides[0].runs.items, *b = sides[1].runs.items;
	const struct result *first = sides[0].results.items, *second = sides[1].results.items;
	const char *const facts[][3] = {
		{ "host", a->hostname, b->hostname },
		{ "kernel", a->kernel, b->kernel },
		{ "fio", a->fio_version, b->fio_version },
		{ "file system", a->filesystem.type, b->filesystem.type },
		{ "mount options", a->filesystem.options, b->filesystem.options },
		{ "traced stages", a->stages, b->stages },
		{ "engine", first->load.engine, second->load.engine },
		{ "polling", first->load.is_polled ? "on" : "off",
		  second->load.is_polled ? "on" : "off" },
		{ "latency of the percentiles", first->percentiles_of, second->percentiles_of },
	};

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		note_difference(comparison, facts[i][0], facts[i][1], facts[i][2]);
	for (size_t i = 0; i < a->tuning.count; i++)
		for (size_t k = 0; k < b->tuning.count; k++)
			if (!strcmp(a->tuning.items[i].name, b->tuning.items[k].name))
				note_difference(comparison, a->tuning.items[i].name,
						a->tuning.items[i].value, b->tuning.items[k].value);
	for (size_t i = 0; i < a->drives.count; i++)
		for (size_t k = 0; k < b->drives.count; k++)
			if (!strcmp(a->drives.items[i].serial, b->drives.items[k].serial))
				note_difference(comparison, "firmware", a->drives.items[i].firmware,
						b->drives.items[k].firmware);
}

void compare_benchmarks(const struct benchmarks sides[2], struct comparison *comparison)
{
	g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct result_pair));

	for (size_t own = 0; own < 2; own++)
		for (size_t i = 0; i < sides[own].results.count; i++)
			add_pair(sides, own, &sides[own].results.items[i], comparison->thresholds,
				 pairs);
	comparison->pairs.items = g_array_steal(pairs, &comparison->pairs.count);
	if (sides[0].results.count && sides[1].results.count)
		list_differences(sides, comparison);
}

size_t comparison_count_failures(const struct comparison *comparison)
{
	size_t count = 0;

	for (size_t i = 0; i < comparison->pairs.count; i++)
		count += comparison->pairs.items[i].verdict >= COMPARE_WORSE;
	return count;
}

void comparison_free(struct comparison *comparison)
{
	g_free(comparison->pairs.items);
	strings_free(&comparison->differences);
}
