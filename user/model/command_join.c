// SPDX-License-Identifier: MIT
#include "model/command_join.h"

#include <string.h>

#include "util/text.h"
#include "util/units.h"

/* A target's backing device can be another target's namespace. */
#define MAX_HOPS 3
/* Two clocks can run this far apart while both are being corrected, and files keep microseconds. */
#define DRIFT_SHARE 1000
#define ROUNDING_NS 2000

struct stream {
	const struct command_key *range;
	size_t origin;
};

struct joiner {
	const GArray *hosts;
	GPtrArray *received; /* the targets' operations, by compare_received() */
	GArray *streams;     /* of struct stream, by queue */
	GHashTable *taken;
	struct join_counts counts;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_queues(const struct command_key *a, const struct command_key *b)
{
	int order = ORDER(a->initiator_port, b->initiator_port);

	if (!order)
		order = ORDER(a->controller_id, b->controller_id);
	if (!order)
		order = ORDER(a->queue, b->queue);
	if (!order)
		order = strcmp(a->initiator, b->initiator);
	return order ? order : strcmp(a->subsystem, b->subsystem);
}

static int compare_commands(const struct command_key *a, const struct command_key *b)
{
	int order = compare_queues(a, b);

	if (!order)
		order = ORDER(a->id, b->id);
	if (!order)
		order = ORDER(a->opcode, b->opcode);
	if (!order)
		order = ORDER(a->namespace_id, b->namespace_id);
	return order ? order : ORDER(a->block, b->block);
}

static int compare_places(const struct command_key *a, const struct command_key *b)
{
	const int order = compare_commands(a, b);

	return order ? order : ORDER(a->stream_from, b->stream_from);
}

static int compare_received(const void *left, const void *right)
{
	return compare_places((*(const struct operation *const *)left)->root.command,
			      (*(const struct operation *const *)right)->root.command);
}

static int compare_streams(const void *left, const void *right)
{
	return compare_queues(((const struct stream *)left)->range,
			      ((const struct stream *)right)->range);
}

static const struct joined_host *host_of(const struct joiner *joiner, size_t origin)
{
	return &g_array_index(joiner->hosts, struct joined_host, origin);
}

static guint find_first_at(const struct joiner *joiner, const struct command_key *sent)
{
	guint low = 0, high = joiner->received->len;

	while (low < high) {
		const guint middle = low + (high - low) / 2;
		const struct operation *each = joiner->received->pdata[middle];

		if (compare_places(each->root.command, sent) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint64_t whole_ns(const struct span *sent)
{
	return MAX(sent->command->ns, sent->duration_ns);
}

/* An attempt that the initiator gave up, or had not finished, can go on in the target. */
static bool fits_inside(const struct operation *received, const struct span *sent, bool may_outlast)
{
	const uint64_t ns = whole_ns(sent);

	return may_outlast || received->root.duration_ns <= ns + ns / DRIFT_SHARE + ROUNDING_NS;
}

/* Returns how many records could be this command's, counting no further than 2. */
static int find_received(const struct joiner *joiner, const struct span *span, size_t origin,
			 const struct operation **found)
{
	const struct command_key *sent = span->command;
	int count = 0;

	for (guint i = find_first_at(joiner, sent); i < joiner->received->len && count < 2; i++) {
		const struct operation *each = joiner->received->pdata[i];

		if (compare_commands(each->root.command, sent) ||
		    (sent->stream_to && each->root.command->stream_from > sent->stream_to))
			break;
		if (each->origin == origin)
			continue;
		*found = each;
		count++;
	}
	return count;
}

/* The target read bytes that were sent after the answer, so it saw the command from start to end.
 */
static const struct joined_host *find_watcher(const struct joiner *joiner, const struct span *span,
					      size_t origin)
{
	const struct stream like = { span->command, 0 };
	const struct stream *stream =
		joiner->streams->len ? bsearch(&like, joiner->streams->data, joiner->streams->len,
					       sizeof(like), compare_streams)
				     : NULL;

	if (!stream || stream->origin == origin || span->is_unfinished || span->has_failed ||
	    !span->command->stream_to || span->command->stream_from <= stream->range->stream_from ||
	    span->command->stream_to >= stream->range->stream_to)
		return NULL;
	return host_of(joiner, stream->origin);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void move_into(struct span *span, uint64_t shift_ns, const struct span *parent,
		      const char *host)
{
	const uint64_t end_ns = MIN(span_end_ns(span) + shift_ns, span_end_ns(parent));

	span->start_ns = MIN(span->start_ns + shift_ns, end_ns);
	span->duration_ns = end_ns - span->start_ns;
	if (!span->wait.host[0] && span->wait.cause != CAUSE_NETWORK)
		WRITE(span->wait.host, "%s", host);
	for (size_t i = 0; i < span->child_count; i++)
		move_into(&span->children[i], shift_ns, span, host);
}

/* What is left of the command is the fabric's, unless the initiator saw its own worker wait. */
static struct span *replace_estimate(struct span *span, const char *peer, uint64_t inside_ns)
{
	struct span *target = g_new(struct span, 1);

	span_free_children(span);
	*target = (struct span){ LAYER_TARGET, .wait = { CAUSE_TARGET, .name = "command" },
				 .start_ns = span->start_ns + (span->duration_ns - inside_ns) / 2,
				 .duration_ns = inside_ns };
	WRITE(target->wait.culprit, "%s", peer);
	span->children = target;
	span->child_count = 1;
	return target;
}

/* It is not known at which end a span was cut, so that adds to the error. */
static void note_clocks(struct join_counts *counts, const struct operation *operation,
			const struct span *span, const struct operation *received)
{
	const uint64_t ns = whole_ns(span);
	const uint64_t error_ns = (ns - MIN(ns, received->root.duration_ns)) / 2 +
				  (ns - span->duration_ns) / 2 + ROUNDING_NS;
	const uint64_t middle_ns = operation->unix_ns - operation->root.duration_ns +
				   span->start_ns + span->duration_ns / 2;

	if (counts->clock_error_ns && counts->clock_error_ns <= error_ns)
		return;
	counts->clock_error_ns = error_ns;
	counts->clock_offset_ns =
		(int64_t)(received->unix_ns - received->root.duration_ns / 2 - middle_ns);
}

static void graft(struct joiner *joiner, struct span *span, const struct operation *received)
{
	const char *host = host_of(joiner, received->origin)->name;
	/* Where the target's watch ended first, nobody saw the rest. */
	const uint64_t inside_ns = received->is_finished
					   ? MIN(received->root.duration_ns, span->duration_ns)
					   : span->duration_ns;
	struct span *target = replace_estimate(span, span->wait.culprit, inside_ns);
	struct span copy = received->root;

	span_copy_contents(&copy);
	g_free(copy.command);
	target->children = copy.children;
	target->child_count = copy.child_count;
	target->is_unfinished = !received->is_finished;
	if (!received->is_finished) {
		target->wait = (struct wait){ CAUSE_UNEXPLAINED,
					      .name = "after the target's watch ended" };
	}
	WRITE(target->wait.host, "%s", host);
	WRITE(target->detail, "%s", received->file[0] ? received->file : received->victim.device);
	for (size_t i = 0; i < target->child_count; i++) {
		struct span *child = &target->children[i];

		/* The target blames its own peer, which is the victim's host. */
		if (child->layer == LAYER_SOCKET && child->wait.cause == CAUSE_NETWORK)
			text_copy(child->wait.culprit, sizeof(child->wait.culprit),
				  span->wait.culprit);
		move_into(child, target->start_ns, target, host);
	}
	g_hash_table_add(joiner->taken, (void *)received);
	joiner->counts.matched++;
}

static uint64_t estimated_in_target(const struct span *span)
{
	return span->child_count ? span->children[0].duration_ns : 0;
}

static void bound_by_threshold(struct span *span, const struct joined_host *host)
{
	struct span *target;

	if (estimated_in_target(span) <= host->over_ns)
		return;
	target = replace_estimate(span, span->wait.culprit, host->over_ns);
	WRITE(target->detail, "at most: it was under the threshold of %s", host->name);
}

// NOLINTBEGIN(misc-no-recursion): as deep as the tree
static void join_tree(struct joiner *joiner, const struct operation *operation, struct span *span,
		      size_t origin, int hops);

static void join_command(struct joiner *joiner, const struct operation *operation,
			 struct span *span, size_t origin, int hops)
{
	const bool may_outlast = span->is_unfinished || span->has_failed;
	const struct operation *received = NULL;
	const int count = find_received(joiner, span, origin, &received);
	const struct joined_host *watcher = count ? NULL : find_watcher(joiner, span, origin);

	if (count == 1 && fits_inside(received, span, may_outlast)) {
		if (!hops && !may_outlast && received->is_finished)
			note_clocks(&joiner->counts, operation, span, received);
		graft(joiner, span, received);
		join_tree(joiner, operation, span->children, received->origin, hops + 1);
	} else if (watcher && watcher->over_ns) {
		bound_by_threshold(span, watcher);
		joiner->counts.fast_in_target++;
	} else {
		joiner->counts.unmatched++;
	}
}

static void join_tree(struct joiner *joiner, const struct operation *operation, struct span *span,
		      size_t origin, int hops)
{
	for (size_t i = 0; i < span->child_count && hops < MAX_HOPS; i++) {
		struct span *child = &span->children[i];

		if (!child->command)
			join_tree(joiner, operation, child, origin, hops);
		else if (!child->child_count || !child->children[0].wait.host[0])
			join_command(joiner, operation, child, origin, hops);
	}
}
// NOLINTEND(misc-no-recursion)

static void list_received(GPtrArray *received, const GArray *operations)
{
	for (guint i = 0; i < operations->len; i++)
		if (g_array_index(operations, struct operation, i).root.command)
			g_ptr_array_add(received, &g_array_index(operations, struct operation, i));
}

static void list_streams(GArray *streams, const GArray *hosts)
{
	for (guint origin = 0; origin < hosts->len; origin++) {
		const GArray *own = g_array_index(hosts, struct joined_host, origin).streams;

		for (guint i = 0; own && i < own->len; i++)
			g_array_append_val(
				streams,
				((struct stream){ &g_array_index(own, struct command_key, i),
						  origin }));
	}
	g_array_sort(streams, compare_streams);
}

static void remove_taken(struct joiner *joiner, GArray *operations)
{
	guint kept = 0;

	for (guint i = 0; i < operations->len; i++) {
		struct operation *each = &g_array_index(operations, struct operation, i);

		if (g_hash_table_contains(joiner->taken, each)) {
			operation_free(each);
			continue;
		}
		joiner->counts.only_in_target += each->root.command != NULL;
		g_array_index(operations, struct operation, kept++) = *each;
	}
	g_array_set_size(operations, kept);
}

struct join_counts commands_join(GArray *operations, const GArray *spare, const GArray *hosts)
{
	g_autoptr(GArray) streams = g_array_new(false, false, sizeof(struct stream));
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) received = g_ptr_array_new();
	struct joiner joiner = { hosts, received, streams, taken, { 0 } };

	list_received(received, operations);
	list_received(received, spare);
	g_ptr_array_sort(received, compare_received);
	list_streams(streams, hosts);
	/* A target's own operations come last, so that they are copied as they were recorded. */
	for (int are_commands = 0; are_commands <= 1; are_commands++) {
		for (guint i = 0; i < operations->len; i++) {
			struct operation *each = &g_array_index(operations, struct operation, i);

			if ((each->root.command != NULL) != are_commands ||
			    g_hash_table_contains(taken, each))
				continue;
			join_tree(&joiner, each, &each->root, each->origin, 0);
			operation_find_parts(each);
		}
	}
	remove_taken(&joiner, operations);
	return joiner.counts;
}
