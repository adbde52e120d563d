// SPDX-License-Identifier: MIT
#include "model/operation.h"

#include <glib.h>
#include <string.h>

#include "util/text.h"
#include "util/units.h"

const char *cause_name(unsigned int cause)
{
	static const char *const names[CAUSE_COUNT] = {
		"drive", "queue",  "array", "volume",  "cgroup-throttle", "writeback",	 "journal",
		"lock",	 "frozen", "cpu",   "network", "target",	  "unexplained",
	};

	return names[cause];
}

const char *layer_name(unsigned int layer)
{
	static const char *const names[LAYER_COUNT] = { "call",	   "sleep",  "cpu",   "cgroup",
							"volume",  "array",  "queue", "drive",
							"network", "target", "socket" };

	return names[layer];
}

const char *operation_kind_name(unsigned int kind)
{
	static const char *const names[] = { "other", "read", "write", "fsync" };

	return names[kind < KIND_OTHER ? kind : KIND_NONE];
}

const char *interface_name(unsigned int interface)
{
	static const char *const names[] = { "syscall", "libaio", "io_uring", "nvme-tcp" };

	return names[interface];
}

bool wait_has_same_culprit(const struct wait *a, const struct wait *b)
{
	return a->cause == b->cause && !strcmp(a->culprit, b->culprit) && !strcmp(a->host, b->host);
}

const char *victim_name(const struct victim *victim)
{
	return victim->initiator[0] ? victim->initiator : victim->process;
}

struct tally {
	struct time_part part;
	uint64_t longest_ns; /* the stretch that its name comes from */
};

static struct tally *find_tally(GArray *tallies, const struct wait *wait)
{
	for (guint i = 0; i < tallies->len; i++) {
		struct tally *tally = &g_array_index(tallies, struct tally, i);

		if (wait_has_same_culprit(&tally->part.wait, wait) &&
		    tally->part.wait.is_self_inflicted == wait->is_self_inflicted)
			return tally;
	}
	g_array_append_val(tallies, ((struct tally){ .part.wait = *wait }));
	return &g_array_index(tallies, struct tally, tallies->len - 1);
}

static void add_time(GArray *tallies, const struct span *span, uint64_t ns)
{
	struct tally *tally = find_tally(tallies, &span->wait);

	tally->part.ns += ns;
	if (ns <= tally->longest_ns)
		return;
	tally->longest_ns = ns;
	tally->part.wait = span->wait;
	text_copy(tally->part.detail, sizeof(tally->part.detail), span->detail);
}

/*
 * An asynchronous request does not wait for its submitter to run while its bio is in flight. But if
 * the submitter sleeps, the rest of the request has not been sent.
 */
static int rank_of(const struct span *span)
{
	return span->layer == LAYER_SLEEP ? 2 : span->layer != LAYER_CPU;
}

static bool matters_more(const struct span *span, const struct span *other)
{
	if (!other || rank_of(span) != rank_of(other))
		return !other || rank_of(span) > rank_of(other);
	return span_end_ns(span) > span_end_ns(other);
}

/* The child that counts at that time, or NULL. It lowers `until_ns` to where that may change. */
static const struct span *child_at(const struct span *span, uint64_t at_ns, uint64_t *until_ns)
{
	const struct span *chosen = NULL, *end = span->children + span->child_count;

	for (const struct span *child = span->children; child != end; child++)
		if (child->start_ns <= at_ns && span_end_ns(child) > at_ns &&
		    matters_more(child, chosen))
			chosen = child;
	if (chosen)
		*until_ns = MIN(*until_ns, span_end_ns(chosen));
	for (const struct span *child = span->children; child != end; child++)
		if (child->start_ns > at_ns && matters_more(child, chosen))
			*until_ns = MIN(*until_ns, child->start_ns);
	return chosen;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void divide(GArray *tallies, const struct span *span, uint64_t from_ns, uint64_t to_ns)
{
	while (from_ns < to_ns) {
		uint64_t until_ns = to_ns;
		const struct span *child =
			span->child_count ? child_at(span, from_ns, &until_ns) : NULL;

		if (child)
			divide(tallies, child, from_ns, until_ns);
		else
			add_time(tallies, span, until_ns - from_ns);
		from_ns = until_ns;
	}
}

/* Moves the brief waits for a CPU out of the rest, and says how much of that was not a wait. */
static void settle_rest(GArray *tallies, const struct operation *operation)
{
	const struct span cpu = { .wait = { CAUSE_CPU, .name = "run queue" } };
	const struct wait unexplained = { .cause = CAUSE_UNEXPLAINED };
	struct time_part *rest = &find_tally(tallies, &unexplained)->part;
	const uint64_t brief_ns = MIN(operation->brief_cpu_waits_ns, rest->ns);

	rest->ns -= brief_ns;
	if (operation->running_ns && operation->running_ns >= rest->ns / 2) {
		rest->wait = unexplained;
		rest->detail[0] = '\0';
		WRITE(rest->detail, "running on a CPU for %s",
		      format_ns((double)MIN(operation->running_ns, rest->ns)).text);
	}
	if (brief_ns)
		add_time(tallies, &cpu, brief_ns);
}

static void take_parts(struct operation *operation, const GArray *tallies, bool is_unexplained)
{
	for (guint i = 0; i < tallies->len; i++) {
		const struct time_part *part = &g_array_index(tallies, struct tally, i).part;

		if (part->ns && (part->wait.cause == CAUSE_UNEXPLAINED) == is_unexplained)
			operation->parts[operation->part_count++] = *part;
	}
}

void operation_find_parts(struct operation *operation)
{
	g_autoptr(GArray) tallies = g_array_new(false, false, sizeof(struct tally));

	divide(tallies, &operation->root, 0, operation->root.duration_ns);
	settle_rest(tallies, operation);
	g_free(operation->parts);
	operation->parts = g_new(struct time_part, tallies->len);
	operation->part_count = 0;
	take_parts(operation, tallies, false);
	take_parts(operation, tallies, true);
}

const struct time_part *operation_main_part(const struct operation *operation)
{
	const struct time_part *largest = operation->parts;

	for (size_t i = 1; i < operation->part_count; i++)
		if (operation->parts[i].ns > largest->ns)
			largest = &operation->parts[i];
	return largest;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
void span_copy_contents(struct span *span)
{
	span->command = g_memdup2(span->command, sizeof(*span->command));
	span->children = g_memdup2(span->children, span->child_count * sizeof(struct span));
	for (size_t i = 0; i < span->child_count; i++)
		span_copy_contents(&span->children[i]);
}

void operation_copy(struct operation *copy, const struct operation *operation)
{
	*copy = *operation;
	span_copy_contents(&copy->root);
	copy->parts = g_memdup2(operation->parts, operation->part_count * sizeof(struct time_part));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
void span_free_children(struct span *span)
{
	for (size_t i = 0; i < span->child_count; i++) {
		span_free_children(&span->children[i]);
		g_free(span->children[i].command);
	}
	g_clear_pointer(&span->children, g_free);
	span->child_count = 0;
}

void operation_free(struct operation *operation)
{
	span_free_children(&operation->root);
	g_free(operation->root.command);
	g_free(operation->parts);
	*operation = (struct operation){ 0 };
}
