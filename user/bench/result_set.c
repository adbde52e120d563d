// SPDX-License-Identifier: MIT
#include "bench/result_set.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_foreign(const struct run *run)
{
	return !strcmp(run->kind, "fio");
}

bool result_set_has_run(const struct result_set *set, const struct run *run)
{
	return run == set->run || (is_foreign(run) && is_foreign(set->run));
}

/* `like` stands for all that fail its check. */
static int add_finding(struct result_set *set, const struct finding *like)
{
	struct finding finding = *like;
	struct strings names = { 0 };
	int code = 0;

	for (size_t i = 0; i < set->count && !code; i++)
		if (findings_find(&set->items[i].result->findings, like->id))
			code = strings_add(&names, set->items[i].label.text);
	strings_summarize(&names, finding.subject, sizeof(finding.subject));
	strings_free(&names);
	return code ? code : findings_add(&set->findings, &finding);
}

static int add_unchecked(struct result_set *set, const char *reason)
{
	char line[1200] = "";
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += strings_contain(&set->items[i].result->unchecked, reason);
	WRITE(line, "Not checked in %zu result%s: %s.", count, count == 1 ? "" : "s", reason);
	return strings_add_unique(&set->notes, line);
}

static int add_run(struct result_set *set, const struct run *run)
{
	int code = 0;

	set->run_count++;
	for (size_t i = 0; i < run->findings.count && !code; i++)
		code = findings_add(&set->findings, &run->findings.items[i]);
	for (size_t i = 0; i < run->notes.count && !code; i++) {
		char line[1700] = "";

		if (is_foreign(run))
			WRITE(line, "%s says: ", run->source);
		WRITE(line, "%s", run->notes.items[i]);
		code = strings_add_unique(&set->notes, line);
	}
	return code;
}

static void add_result(struct result_set *set, const struct result *result)
{
	const struct run *run = &set->benchmarks->runs.items[result->run];
	struct listed_result *item = &set->items[set->count++];
	const char *slash = strrchr(run->source, '/');

	item->result = result;
	if (set->run_count > 1)
		WRITE(item->label.text, "%s: ", slash ? slash + 1 : run->source);
	/* `accept` and `ladder` repeat one name on each line, so that is left to the heading. */
	if (!strcmp(run->kind, "ladder"))
		WRITE(item->label.text, "%s x%u", result->target, (unsigned int)result->load.jobs);
	else if (result->rung[0])
		WRITE(item->label.text, "%s %s", result->target, result->name);
	else
		WRITE(item->label.text, "%s", result->name);
	set->invalid_count += !result->is_valid;
}

static int fill(struct result_set *set)
{
	const struct benchmarks *all = set->benchmarks;
	int code = 0;

	for (size_t i = 0; i < all->runs.count && !code; i++)
		if (result_set_has_run(set, &all->runs.items[i]))
			code = add_run(set, &all->runs.items[i]);
	for (size_t i = 0; i < all->results.count; i++)
		if (result_set_has_run(set, &all->runs.items[all->results.items[i].run]))
			add_result(set, &all->results.items[i]);
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = set->items[i].result;

		for (size_t k = 0; k < result->findings.count && !code; k++)
			if (!findings_find(&set->findings, result->findings.items[k].id))
				code = add_finding(set, &result->findings.items[k]);
		for (size_t k = 0; k < result->unchecked.count && !code; k++)
			code = add_unchecked(set, result->unchecked.items[k]);
	}
	return code;
}

int result_sets_show(const struct benchmarks *benchmarks,
		     int (*show)(const struct result_set *set, void *context), void *context)
{
	bool has_shown_foreign = false;
	int code = 0;

	for (size_t i = 0; i < benchmarks->runs.count && !code; i++) {
		struct result_set set = { benchmarks, &benchmarks->runs.items[i], .run_count = 0 };

		if (is_foreign(set.run) && has_shown_foreign)
			continue;
		has_shown_foreign |= is_foreign(set.run);
		set.items = calloc(benchmarks->results.count + 1, sizeof(*set.items));
		code = set.items ? fill(&set) : -ENOMEM;
		if (!code)
			code = show(&set, context);
		free(set.items);
		findings_free(&set.findings);
		strings_free(&set.notes);
	}
	return code;
}
