// SPDX-License-Identifier: MIT
/* Waits inside a file system: for its journal, for a lock, and for dirty pages to be written. */
#include <string.h>

#include "checks/lost_time.h"
#include "checks/rules.h"

static const char *journal_mount(const struct rule_context *context, const struct lost_time *row)
{
	(void)context;
	return row->wait.cause == CAUSE_JOURNAL ? row->wait.culprit : NULL;
}

static void report_journal(struct rule_context *context, const struct loss *loss)
{
	const bool lacks_space = !strcmp(loss->largest->wait.name, WAIT_LOG_SPACE);
	struct finding finding = finding_of_loss("journal-wait", loss);

	WRITE(finding.evidence, "Operations on %s wait for its journal (%s)%s. %s",
	      loss->subject[0] ? loss->subject : "a file system", loss->largest->wait.name,
	      lacks_space ? "" : ", and not for the drives to write it", loss_phrase(loss).text);
	WRITE(finding.remedy, "%s",
	      lacks_space
		      ? "The journal is full until older metadata has been written back. Make fewer metadata changes, or give the file system a larger journal."
		      : "Check that the journal's kernel threads get a CPU, and look for a process that makes very large transactions.");
	rule_context_report(context, &finding);
}

static const char *place_if(const struct lost_time *row, bool is_of_rule, bool is_self_inflicted)
{
	return is_of_rule && row->wait.is_self_inflicted == is_self_inflicted ? lost_time_place(row)
									      : NULL;
}

static const char *lock_of_others(const struct rule_context *context, const struct lost_time *row)
{
	(void)context;
	return place_if(row, row->wait.cause == CAUSE_LOCK, false);
}

static const char *own_lock(const struct rule_context *context, const struct lost_time *row)
{
	(void)context;
	return place_if(row, row->wait.cause == CAUSE_LOCK, true);
}

/* What a process does to itself is a note: it may be just what it is meant to do. */
static struct finding finding_in_place(const char *id, const struct loss *loss)
{
	struct finding finding = finding_of_loss(id, loss);

	if (loss->largest->wait.is_self_inflicted)
		finding.severity = SEVERITY_INFO;
	WRITE(finding.evidence, "Operations on %s ",
	      loss->subject[0] ? loss->subject : "a file system");
	return finding;
}

static bool is_repeated(const struct rule_context *context, const struct finding *finding)
{
	return findings_find_about(&context->diagnosis->findings, finding->id, finding->subject);
}

static void report_lock(struct rule_context *context, const struct loss *loss)
{
	const struct wait *wait = &loss->largest->wait;
	struct finding finding = finding_in_place("lock-wait", loss);

	if (is_repeated(context, &finding))
		return;
	WRITE(finding.evidence, "wait for a lock (%s)", wait->name);
	if (wait->is_self_inflicted)
		WRITE(finding.evidence, " that another thread of the same process holds");
	else if (wait->neighbour[0])
		WRITE(finding.evidence, " that %s holds", wait->neighbour);
	WRITE(finding.evidence, ". %s", loss_phrase(loss).text);
	WRITE(finding.remedy,
	      "Buffered writes, and direct writes that extend a file or are not aligned, lock the whole file. Use smaller writes, separate files, or aligned direct I/O to allocated space.");
	rule_context_report(context, &finding);
}

static bool is_dirty_throttling(const struct lost_time *row)
{
	return row->wait.cause == CAUSE_WRITEBACK && !strcmp(row->wait.name, WAIT_DIRTY_THROTTLING);
}

static const char *dirty_by_others(const struct rule_context *context, const struct lost_time *row)
{
	(void)context;
	/* Also writeback that is ahead in a drive, if nobody is known to have caused it. */
	return place_if(row,
			is_dirty_throttling(row) ||
				(row->wait.cause == CAUSE_WRITEBACK && !row->wait.culprit[0]),
			false);
}

static const char *own_dirty(const struct rule_context *context, const struct lost_time *row)
{
	(void)context;
	return place_if(row, is_dirty_throttling(row), true);
}

static void report_writeback(struct rule_context *context, const struct loss *loss)
{
	const struct wait *wait = &loss->largest->wait;
	struct finding finding = finding_in_place("writeback-wait", loss);

	if (is_repeated(context, &finding))
		return;
	WRITE(finding.evidence, "wait for dirty pages to be written");
	if (wait->is_self_inflicted)
		WRITE(finding.evidence, ", most of which are the waiting process's own");
	else if (wait->culprit[0])
		WRITE(finding.evidence, ", most of which %s%s dirtied",
		      wait->neighbour[0] ? "" : "the cgroup ", wait_culprit_label(wait));
	WRITE(finding.evidence, ". %s", loss_phrase(loss).text);
	WRITE(finding.remedy,
	      "Pages are dirtied faster than the drives write them. Slow the heavy writer, make it use direct I/O, or give it a cgroup with memory.high and io.max.");
	rule_context_report(context, &finding);
}

void check_file_system_waits(struct rule_context *context)
{
	losses_report(context, dirty_by_others, report_writeback);
	losses_report(context, journal_mount, report_journal);
	losses_report(context, lock_of_others, report_lock);
	losses_report(context, own_dirty, report_writeback);
	losses_report(context, own_lock, report_lock);
}
