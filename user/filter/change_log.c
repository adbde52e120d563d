// SPDX-License-Identifier: MIT
#include "filter/change_log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "filter/names.h"
#include "filter/policy_file.h"
#include "sys/caller.h"
#include "sys/kernel_clock.h"
#include "util/clock.h"
#include "util/units.h"

#define PLANNED_NAME "planned.json"
#define SYSLOG_DIFFERENCES 8

struct change_log change_log_of(const char *state_dir, void (*warn)(const char *line))
{
	return (struct change_log){ .dir = path_of("%s/" FILTER_LOG_DIR, state_dir), .warn = warn };
}

static void warn_once(struct change_log *log, const struct error *why)
{
	struct error line;

	error_set_text(&line, "warning: the filter's log is incomplete: %s", why->text);
	if (!log->has_warned)
		log->warn(line.text);
	log->has_warned = true;
}

static struct path planned_path(const struct change_log *log)
{
	return path_of("%s/" PLANNED_NAME, log->dir.text);
}

/* A damaged record keeps its number, and counts as an empty filter. */
static void read_last(struct change_log *log)
{
	g_autoptr(GArray) numbers = log_list(log->dir.text);
	const uint64_t number =
		numbers->len ? g_array_index(numbers, uint64_t, numbers->len - 1) : 0;
	struct error why;

	log_record_free(&log->last);
	if (!number || !log_read(log->dir.text, number, &log->last, &why))
		return;
	warn_once(log, &why);
	log_record_free(&log->last);
	log->last.number = number;
}

static void read_policy(const struct log_record *record, struct policy *policy)
{
	g_autofree char *text = g_strdup(record->policy);
	struct error unused;

	if (text && policy_read_text(text, "", policy, &unused))
		policy_free(policy);
}

/* Of struct difference. Free the result. */
static GArray *compare(const struct log_record *earlier, const struct log_record *later)
{
	struct policy before = { 0 }, after = { 0 };
	GArray *differences = differences_new();

	read_policy(earlier, &before);
	read_policy(later, &after);
	differences_add_interfaces(differences, &earlier->interfaces, &later->interfaces);
	differences_add_mode(differences, earlier->enforce, later->enforce);
	differences_add_policy(differences, &before, &after);
	policy_free(&before);
	policy_free(&after);
	return differences;
}

static bool is_same_filter(const struct log_record *a, const struct log_record *b)
{
	g_autoptr(GArray) differences = compare(a, b);

	return !differences->len;
}

static void list_differences(const struct change_log *log, struct log_record *record)
{
	g_autoptr(GArray) differences = compare(&log->last, record);

	for (guint i = 0; i < differences->len && i < MAX_LOGGED_DIFFERENCES; i++)
		strings_add(&record->differences,
			    difference_describe(&g_array_index(differences, struct difference, i))
				    .text);
	record->more_differences = differences->len - record->differences.count;
}

static void add_syslog_line(struct change_log *log, const struct log_record *record)
{
	const size_t shown = MIN(record->differences.count, SYSLOG_DIFFERENCES);
	const uint64_t rest = record->differences.count - shown + record->more_differences;
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "filter %s %" G_GUINT64_FORMAT " at %s",
			log_event_name(record->event), record->number,
			format_time(record->unix_ns).text);
	if (record->event == EVENT_CHANGE)
		g_string_append_printf(line, " by %s: %s", record->user, record->command);
	for (size_t i = 0; i < shown; i++)
		g_string_append_printf(line, "; %s", record->differences.items[i]);
	if (rest)
		g_string_append_printf(line, "; and %s", counted(rest, "more difference").text);
	if (record->rollback_unix_ns)
		g_string_append_printf(line, "; rolls back at %s unless it is confirmed",
				       format_time(record->rollback_unix_ns).text);
	strings_add(&log->syslog_lines, line->str);
}

static void write_planned(struct change_log *log)
{
	struct error why;

	list_differences(log, &log->planned);
	if (log_record_write(log->dir.text, PLANNED_NAME, &log->planned, &why))
		warn_once(log, &why);
}

void change_log_finish(struct change_log *log, bool is_done)
{
	const uint64_t number = log->last.number + 1;
	struct error why;

	if (!is_done) {
		unlink(planned_path(log).text);
		log_record_free(&log->planned);
		return;
	}
	if (rename(planned_path(log).text,
		   path_of("%s/%s", log->dir.text, log_name_of(number).text).text)) {
		error_set_text(&why, "cannot write to %s: %s", log->dir.text, strerror(errno));
		warn_once(log, &why);
	}
	log_record_free(&log->last);
	log->last = log->planned;
	log->last.number = number;
	log->planned = (struct log_record){ 0 };
	add_syslog_line(log, &log->last);
	log_prune(log->dir.text);
}

static void add_interface(struct log_record *record, const char *name)
{
	char label[4 * IF_NAMESIZE];

	text_copy_printable(label, sizeof(label), name);
	strings_add(&record->interfaces, label);
	strings_sort(&record->interfaces);
}

static struct log_record record_of_running(const struct running *running)
{
	const uint64_t expires_ns = running->settings[FILTER_SLOT_CURRENT].expires_ns;
	struct log_record record = { .unix_ns = clock_ns(CLOCK_REALTIME),
				     .event = EVENT_FOUND,
				     .enforce = running->enforce,
				     .policy = policy_to_text(&running->policy) };

	if (running->trial == TRIAL_ROLLED_BACK) {
		record.event = EVENT_ROLLBACK;
		record.unix_ns -= kernel_clock_ns() - expires_ns;
	}
	for (size_t i = 0; i < running->links.count; i++)
		add_interface(&record, running->links.items[i].nic.name);
	return record;
}

/* A trial that its killed command had begun may have been rolled back since. */
static bool was_done(const struct log_record *planned, const struct log_record *now)
{
	return is_same_filter(planned, now) ||
	       (now->event == EVENT_ROLLBACK && planned->rollback_unix_ns &&
		now->unix_ns + NS_PER_S > planned->rollback_unix_ns &&
		now->unix_ns < planned->rollback_unix_ns + 10 * NS_PER_S);
}

void change_log_catch_up(struct change_log *log, const struct running *running)
{
	struct log_record now;
	struct error unused;

	read_last(log);
	if (!running->links.count)
		return;
	now = record_of_running(running);
	change_log_finish(log, !log_record_read(planned_path(log).text, &log->planned, &unused) &&
				       was_done(&log->planned, &now));
	if (is_same_filter(&log->last, &now)) {
		log_record_free(&now);
		return;
	}
	/* The rollback has been logged already. */
	if (now.event == EVENT_ROLLBACK && log->last.unix_ns + NS_PER_MS >= now.unix_ns &&
	    !log->last.rollback_unix_ns) {
		now.event = EVENT_FOUND;
		now.unix_ns = clock_ns(CLOCK_REALTIME);
	}
	log->planned = now;
	write_planned(log);
	change_log_finish(log, true);
}

void change_log_plan(struct change_log *log, const struct policy *policy, bool enforce,
		     const struct strings *interfaces, uint64_t trial_ns)
{
	struct log_record *record = &log->planned;

	if (!log->last.number)
		read_last(log);
	*record = (struct log_record){
		.unix_ns = clock_ns(CLOCK_REALTIME),
		.enforce = policy ? enforce : log->last.enforce,
		.policy = policy ? policy_to_text(policy)
				 : g_strdup(log->last.policy ? log->last.policy : ""),
	};
	record->rollback_unix_ns = trial_ns ? record->unix_ns + trial_ns : 0;
	caller_name(record->user, sizeof(record->user));
	caller_command(record->command, sizeof(record->command));
	for (size_t i = 0; i < interfaces->count; i++)
		add_interface(record, interfaces->items[i]);
	write_planned(log);
}

void change_log_close(struct change_log *log)
{
	openlog("nvmescope", LOG_PID, LOG_DAEMON);
	for (size_t i = 0; i < log->syslog_lines.count; i++)
		syslog(LOG_NOTICE, "%s", log->syslog_lines.items[i]);
	closelog();
	strings_free(&log->syslog_lines);
	log_record_free(&log->last);
	log_record_free(&log->planned);
}
