// SPDX-License-Identifier: MIT
#include "model/finding.h"

#include <glib.h>
#include <string.h>

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "info", "warning", "critical" };

	return names[severity];
}

static bool outranks(const struct finding *a, const struct finding *b)
{
	if (a->severity != b->severity)
		return a->severity > b->severity;
	if (a->lost_ns && b->lost_ns)
		return a->lost_ns > b->lost_ns;
	return strcmp(a->id, b->id) == 0 && a->weight > b->weight;
}

void findings_add(struct findings *findings, const struct finding *finding)
{
	struct finding *items = g_renew(struct finding, findings->items, findings->count + 1);
	size_t place = 0;

	findings->items = items;
	while (place < findings->count && !outranks(finding, &items[place]))
		place++;
	memmove(&items[place + 1], &items[place], (findings->count - place) * sizeof(*items));
	items[place] = *finding;
	findings->count++;
}

bool findings_have_problem(const struct findings *findings)
{
	return findings->count && findings->items[0].severity >= SEVERITY_WARNING;
}

const struct finding *findings_find(const struct findings *findings, const char *id)
{
	for (size_t i = 0; i < findings->count; i++)
		if (strcmp(findings->items[i].id, id) == 0)
			return &findings->items[i];
	return NULL;
}

static void add_finding(struct json object, const struct finding *finding)
{
	json_add_string(object, "id", finding->id);
	json_add_string(object, "severity", severity_name(finding->severity));
	json_add_string(object, "subject", finding->subject);
	json_add_unless_empty(object, "subject_name", finding->subject_name);
	json_add_unless_empty(object, "path", finding->path);
	json_add_string(object, "evidence", finding->evidence);
	json_add_string(object, "remedy", finding->remedy);
	json_add_string(object, "command", finding->command);
}

void findings_add_json(struct json document, const struct findings *findings)
{
	struct json list = json_add_array(document, "findings");

	for (size_t i = 0; i < findings->count; i++)
		add_finding(json_add_object(list, NULL), &findings->items[i]);
}

void findings_free(struct findings *findings)
{
	g_free(findings->items);
	*findings = (struct findings){ 0 };
}

const struct finding *findings_find_about(const struct findings *findings, const char *id,
					  const char *subject)
{
	for (size_t i = 0; i < findings->count; i++)
		if (!strcmp(findings->items[i].id, id) &&
		    !strcmp(findings->items[i].subject, subject))
			return &findings->items[i];
	return NULL;
}
