// SPDX-License-Identifier: MIT
#include "bench/result_set.h"

#include <glib.h>
#include <string.h>

static bool is_imported(const struct run *run)
{
	return !strcmp(run->kind, "fio");
}

bool result_set_has_run(const struct result_set *set, const struct run *run)
{
	return run == set->run || (is_imported(run) && is_imported(set->run));
}

/* Adds one copy of `like`, whose subject lists all results that failed the same check. */
static void add_finding(struct result_set *set, const struct finding *like)
{
	struct finding finding = *like;
	struct strings names = { 0 };

	for (size_t i = 0; i < set->count; i++)
		if (findings_find(&set->items[i].result->findings, like->id))
			strings_add(&names, set->items[i].label.text);
	strings_summarize(&names, finding.subject, sizeof(finding.subject));
	strings_free(&names);
	findings_add(&set->findings, &finding);
}

/* `said` holds the notes so far, and the reasons that have been counted. */
static void add_unchecked(struct result_set *set, GHashTable *said, const char *reason)
{
	char line[1200] = "";
	size_t count = 0;

	if (!g_hash_table_add(said, g_strdup(reason)))
		return;
	for (size_t i = 0; i < set->count; i++)
		count += strings_contain(&set->items[i].result->unchecked, reason);
	WRITE(line, "Not checked in %zu result%s: %s.", count, count == 1 ? "" : "s", reason);
	strings_add(&set->notes, line);
}

static void add_run(struct result_set *set, GHashTable *said, const struct run *run)
{
	set->run_count++;
	for (size_t i = 0; i < run->findings.count; i++)
		findings_add(&set->findings, &run->findings.items[i]);
	for (size_t i = 0; i < run->notes.count; i++) {
		char line[1700] = "";

		if (is_imported(run))
			WRITE(line, "%s says: ", run->source);
		WRITE(line, "%s", run->notes.items[i]);
		if (g_hash_table_add(said, g_strdup(line)))
			strings_add(&set->notes, line);
	}
}

static void add_result(struct result_set *set, const struct result *result)
{
	const struct run *run = &set->benchmarks->runs.items[result->run];
	struct listed_result *item = &set->items[set->count++];
	const char *slash = strrchr(run->source, '/');

	*item = (struct listed_result){ result, .label = { "" } };
	if (set->run_count > 1)
		WRITE(item->label.text, "%s: ", slash ? slash + 1 : run->source);
	/* All results of a ladder have the same name, so only the heading shows it. */
	if (!strcmp(run->kind, "ladder"))
		WRITE(item->label.text, "%s x%u", result->target, (unsigned int)result->load.jobs);
	else if (result->rung[0])
		WRITE(item->label.text, "%s %s", result->target, result->name);
	else
		WRITE(item->label.text, "%s", result->name);
	set->invalid_count += !result->is_valid;
}

static void fill(struct result_set *set)
{
	g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const struct benchmarks *all = set->benchmarks;

	for (size_t i = 0; i < all->runs.count; i++)
		if (result_set_has_run(set, &all->runs.items[i]))
			add_run(set, said, &all->runs.items[i]);
	for (size_t i = 0; i < all->results.count; i++)
		if (result_set_has_run(set, &all->runs.items[all->results.items[i].run]))
			add_result(set, &all->results.items[i]);
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;

		for (size_t k = 0; k < result->findings.count; k++)
			if (!findings_find(&set->findings, result->findings.items[k].id))
				add_finding(set, &result->findings.items[k]);
		for (size_t k = 0; k < result->unchecked.count; k++)
			add_unchecked(set, said, result->unchecked.items[k]);
	}
}

void result_sets_show(const struct benchmarks *benchmarks,
		      void (*show)(const struct result_set *set, void *context), void *context)
{
	bool has_shown_imported = false;

	for (size_t i = 0; i < benchmarks->runs.count; i++) {
		struct result_set set = { benchmarks, &benchmarks->runs.items[i], .run_count = 0 };

		if (is_imported(set.run) && has_shown_imported)
			continue;
		has_shown_imported |= is_imported(set.run);
		set.items = g_new(struct listed_result, benchmarks->results.count);
		fill(&set);
		show(&set, context);
		g_free(set.items);
		findings_free(&set.findings);
		strings_free(&set.notes);
	}
}
