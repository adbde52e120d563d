// SPDX-License-Identifier: MIT
#include "base/finding.h"

#include <errno.h>
#include <string.h>

#include "base/vector.h"

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "info", "warning", "critical" };

	return names[severity];
}

static bool outranks(const struct finding *a, const struct finding *b)
{
	if (a->severity != b->severity)
		return a->severity > b->severity;
	return strcmp(a->id, b->id) == 0 && a->weight > b->weight;
}

int findings_add(struct findings *findings, const struct finding *finding)
{
	struct finding *items = vector_grow(findings->items, findings->count, sizeof(*items));
	size_t place = 0;

	if (!items)
		return -ENOMEM;
	findings->items = items;
	while (place < findings->count && !outranks(finding, &items[place]))
		place++;
	memmove(&items[place + 1], &items[place], (findings->count - place) * sizeof(*items));
	items[place] = *finding;
	findings->count++;
	return 0;
}

bool findings_have_problem(const struct findings *findings)
{
	return findings->count && findings->items[0].severity >= SEVERITY_WARNING;
}

void findings_free(struct findings *findings)
{
	free(findings->items);
	*findings = (struct findings){ 0 };
}
