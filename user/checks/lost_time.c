// SPDX-License-Identifier: MIT
#include "checks/lost_time.h"

#include <string.h>

#define LEAST_SPAN_SHARE 10
#define MAX_REPORTED 5

static int compare_losses(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	return a->major_ns != b->major_ns ? (a->major_ns < b->major_ns ? 1 : -1)
					  : strcmp(a->subject, b->subject);
}

void losses_report(struct rule_context *context, loss_subject *subject_of, loss_reporter *report)
{
	const struct operation_totals *totals = &context->operations;
	const uint64_t least_ns = MAX(context->snapshot->span_ns / LEAST_SPAN_SHARE,
				      2 * context->window->operations.over_ns);
	g_autofree struct loss *losses = g_new0(struct loss, totals->lost_time_count + 1);
	size_t count = 0;

	for (size_t i = 0; i < totals->lost_time_count; i++) {
		const struct lost_time *row = &totals->lost_times[i];
		const char *subject = row->major_ns ? subject_of(context, row) : NULL;
		struct loss *loss = losses;

		if (!subject)
			continue;
		while (loss->subject && strcmp(loss->subject, subject) != 0)
			loss++;
		count += !loss->subject;
		loss->subject = subject;
		if (!loss->largest || row->ns > loss->largest->ns)
			loss->largest = row;
		loss->ns += row->ns;
		loss->major_ns += row->major_ns;
		loss->count += row->count;
		loss->longest_ns = MAX(loss->longest_ns, row->longest_ns);
	}
	qsort(losses, count, sizeof(*losses), compare_losses);
	for (size_t i = 0; i < count && i < MAX_REPORTED && losses[i].major_ns >= least_ns; i++)
		report(context, &losses[i]);
}

const char *lost_time_place(const struct lost_time *row)
{
	return row->victim.mount[0] ? row->victim.mount : row->victim.device;
}

struct phrase loss_phrase(const struct loss *loss)
{
	const struct victim *victim = &loss->largest->victim;
	struct phrase phrase = { "" };

	if (victim->initiator[0])
		WRITE(phrase.text, "The initiator %s", victim->initiator);
	else
		WRITE(phrase.text, "%s",
		      victim->process[0] ? victim->process : "An unknown process");
	if (victim->pid)
		WRITE(phrase.text, " (process %u%s%.256s)", victim->pid,
		      victim->cgroup[0] ? ", cgroup " : "",
		      name_or_path(victim->cgroup_name, victim->cgroup));
	WRITE(phrase.text, " lost %s in %s", format_ns((double)loss->largest->ns).text,
	      counted(MAX(loss->largest->count, 1), "operation").text);
	if (loss->ns - loss->largest->ns > loss->ns / 100)
		WRITE(phrase.text, ", of %s lost in all", format_ns((double)loss->ns).text);
	WRITE(phrase.text, "; the longest wait was %s.", format_ns((double)loss->longest_ns).text);
	return phrase;
}

struct finding finding_of_loss(const char *id, const struct loss *loss)
{
	const struct victim *victim = &loss->largest->victim;
	struct finding finding = { id, SEVERITY_WARNING, .lost_ns = loss->major_ns };

	WRITE(finding.subject, "%s", loss->subject);
	if (!strcmp(loss->subject, loss->largest->wait.culprit))
		WRITE(finding.subject_name, "%s", loss->largest->wait.culprit_name);
	WRITE(finding.command, "nvmescope why");
	/* Not by the mount point: looking that up could wait too. */
	if (victim->cgroup[0] == '/' && victim->cgroup[1] && !strchr(victim->cgroup, '\\'))
		WRITE(finding.command, " --cgroup %s", shell_word(victim->cgroup).text);
	return finding;
}
