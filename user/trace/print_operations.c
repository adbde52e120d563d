// SPDX-License-Identifier: MIT
#include "trace/print_operations.h"

#include <inttypes.h>
#include <string.h>

#include "util/table.h"
#include "util/units.h"

#define MAX_LISTED_CAUSES 12
/* A part under this share of the time gets no line. */
#define LEAST_PART_SHARE 200

struct line victim_label(const struct victim *victim)
{
	struct line label = { "" };

	if (victim->initiator[0])
		WRITE(label.text, "%s", victim->initiator);
	else if (victim->pid)
		WRITE(label.text, "%s[%u]", victim->process, victim->pid);
	else
		WRITE(label.text, "%s", victim->process[0] ? victim->process : "unknown process");
	return label;
}

struct line operation_heading(const struct operation *operation)
{
	const bool has_own_call = operation->kind == KIND_NONE && operation->call[0];
	const bool is_lower_bound = operation->began_earlier || !operation->is_finished;
	const char *place = operation->file[0] ? operation->file : operation->victim.device;
	struct line heading = { "" };

	WRITE(heading.text, "%s %s%s  %s%s%s",
	      has_own_call ? operation->call : operation_kind_name(operation->kind),
	      is_lower_bound ? ">" : "", format_ns((double)operation->root.duration_ns).text,
	      victim_label(&operation->victim).text, place[0] ? " " : "", place);
	return heading;
}

struct line wait_label(const struct wait *wait)
{
	struct line label = { "" };

	if (wait->host[0])
		WRITE(label.text, "%s: ", wait->host);
	WRITE(label.text, "%s%s%s", wait->device, wait->device[0] && wait->name[0] ? " " : "",
	      wait->name);
	return label;
}

struct line culprit_label(const struct wait *wait)
{
	struct line label = { "" };

	WRITE(label.text, "%s",
	      wait->culprit[0] ? wait_culprit_label(wait)
	      : wait->host[0]  ? ""
			       : "-");
	if (wait->host[0])
		WRITE(label.text, "%son %s", label.text[0] ? " " : "", wait->host);
	return label;
}

static void print_circumstances(FILE *stream, const struct operation *operation)
{
	fprintf(stream, "  (%.12s", format_time(operation->unix_ns).text + sizeof("YYYY-MM-DD"));
	if (operation->victim.cgroup[0] && strcmp(operation->victim.cgroup, "/") != 0)
		fprintf(stream, ", cgroup %s",
			name_or_path(operation->victim.cgroup_name, operation->victim.cgroup));
	if (operation->interface != INTERFACE_SYSCALL)
		fprintf(stream, ", %s", interface_name(operation->interface));
	if (operation->error)
		fprintf(stream, ", failed: %s", strerror((int)operation->error));
	if (operation->began_earlier)
		fputs(", began before it was seen", stream);
	fputs(operation->is_finished ? ")\n" : ", still waiting)\n", stream);
}

static bool is_shown(const struct operation *operation, const struct time_part *part)
{
	return part->ns >= operation->root.duration_ns / LEAST_PART_SHARE;
}

void operation_print(FILE *stream, const struct operation *operation)
{
	const struct time_part *end = operation->parts + operation->part_count;
	int cause_width = 0, label_width = 0;

	fputs(operation_heading(operation).text, stream);
	print_circumstances(stream, operation);
	for (const struct time_part *part = operation->parts; part < end; part++) {
		if (!is_shown(operation, part))
			continue;
		cause_width = MAX(cause_width, (int)strlen(cause_name(part->wait.cause)));
		label_width = MAX(label_width, (int)strlen(wait_label(&part->wait).text));
	}
	for (const struct time_part *part = operation->parts; part < end; part++)
		if (is_shown(operation, part))
			fprintf(stream, "  %-*s  %-*s %7s%s%s\n", cause_width,
				cause_name(part->wait.cause), label_width,
				wait_label(&part->wait).text, format_ns((double)part->ns).text,
				part->detail[0] ? "   " : "", part->detail);
}

static void add_cause_row(struct table *table, const struct ranked_cause *cause, uint64_t total_ns)
{
	const struct wait *wait = &cause->largest->wait;
	struct line victims = victim_label(&cause->largest->victim), mostly = { "" };
	struct line culprit = { "" };

	if (wait->neighbour[0] && strcmp(wait->neighbour, wait->culprit) != 0)
		WRITE(mostly.text, "behind %s", wait->neighbour);
	else
		WRITE(mostly.text, "%s", wait->name[0] ? wait->name : "-");
	if (cause->largest->victim.cgroup_name[0])
		WRITE(victims.text, " in %s", cause->largest->victim.cgroup_name);
	if (cause->victim_count > 1)
		WRITE(victims.text, " and %zu more", cause->victim_count - 1);
	if (!wait->is_self_inflicted || wait->cause == CAUSE_DRIVE || wait->cause == CAUSE_QUEUE)
		WRITE(culprit.text, "%s", culprit_label(wait).text);
	if (wait->is_self_inflicted)
		WRITE(culprit.text, "%s(itself)", culprit.text[0] ? " " : "");
	table_cell(table, cause_name(wait->cause));
	table_cell(table, culprit.text);
	table_cell(table, mostly.text);
	table_cell(table, format_ns((double)cause->ns).text);
	table_cell(table, percent((double)cause->ns / (double)MAX(total_ns, cause->ns)).text);
	table_cell(table, format_ns((double)cause->longest_ns).text);
	table_cell(table, victims.text);
}

static void print_causes(FILE *stream, const struct operation_totals *totals)
{
	struct table table = { 0 };
	size_t count;
	g_autofree struct ranked_cause *causes = operation_totals_rank(totals, &count);

	if (!count)
		return;
	table_left_column(&table, "CAUSE");
	table_left_column(&table, "CULPRIT");
	table_left_column(&table, "MOSTLY");
	table_right_columns(&table, (const char *const[]){ "LOST", "SHARE", "LONGEST", NULL });
	table_left_column(&table, "VICTIM");
	for (size_t i = 0; i < count && i < MAX_LISTED_CAUSES; i++)
		add_cause_row(&table, &causes[i], totals->ns);
	table_finish(&table, stream, SIZE_MAX);
	if (count > MAX_LISTED_CAUSES)
		fprintf(stream, "and %s; --json has them all\n",
			counted(count - MAX_LISTED_CAUSES, "smaller cause").text);
}

static void print_unknowns(FILE *stream, const struct operation_log *log,
			   const struct operation_totals *totals)
{
	if (totals->unexamined)
		fprintf(stream,
			"not examined: %s, which took %s in all; too many were slow at once\n",
			counted(totals->unexamined, "more slow operation").text,
			format_ns((double)totals->unexamined_ns).text);
	if (log->unconfirmed)
		fprintf(stream, "not examined: %s with no end seen, but with nothing in flight\n",
			counted(log->unconfirmed, "request").text);
	if (log->untimed)
		fprintf(stream, "not measured: %s that could not be timed\n",
			counted(log->untimed, "operation").text);
	if (log->skipped_probes)
		fprintf(stream, "not measured: the kernel skipped a running probe %s\n",
			counted(log->skipped_probes, "time").text);
}

void operation_log_print(FILE *stream, const struct operation_log *log, uint64_t span_ns)
{
	struct operation_totals totals = operation_log_totals(log);
	const uint64_t count = totals.count + totals.unexamined;
	const uint64_t waiting = log->waiting.count + log->waiting.unexamined;

	fprintf(stream, "%s over %s in %s",
		count ? counted(count, "operation").text
		      : "no read, write or fsync was seen to take",
		format_ns((double)log->over_ns).text, format_ns((double)span_ns).text);
	if (waiting)
		fprintf(stream, ", %" PRIu64 " still waiting", waiting);
	fputc('\n', stream);
	print_causes(stream, &totals);
	for (size_t i = 0; i < log->frozen.count; i++)
		fprintf(stream, "the file system %s is frozen\n", log->frozen.items[i]);
	for (size_t i = 0; i < log->suspended.count; i++)
		fprintf(stream, "%s is suspended\n", log->suspended.items[i]);
	print_unknowns(stream, log, &totals);
	operation_totals_free(&totals);
}
