// SPDX-License-Identifier: MIT
#include "export/exemplars.h"

#include <string.h>

#include "record/print_history.h"

/* For this long, only a slower I/O replaces one, so that a scrape gets the worst of a stall. */
#define HELD_NS (60 * NS_PER_S)
#define FORGOTTEN_NS (600 * NS_PER_S)
#define MAX_EXEMPLARS 4096

static struct exemplar *exemplar_at(const struct exemplars *exemplars, guint index)
{
	return &g_array_index(exemplars->items, struct exemplar, index);
}

/* Where it goes, or NULL if the one that is there stays. */
static struct exemplar *find_place(struct exemplars *exemplars, const struct exemplar *added)
{
	if (!exemplars->items)
		exemplars->items = g_array_new(false, false, sizeof(struct exemplar));
	for (guint i = 0; i < exemplars->items->len; i++) {
		struct exemplar *old = exemplar_at(exemplars, i);

		if (old->stage != added->stage || old->op != added->op ||
		    old->diskseq != added->diskseq || strcmp(old->device, added->device) != 0)
			continue;
		/* Prometheus refuses an exemplar that is older than the series' last one. */
		return added->unix_ns >= old->unix_ns && (added->ns > old->ns ||
							  added->unix_ns - old->unix_ns >= HELD_NS)
			       ? old
			       : NULL;
	}
	if (exemplars->items->len == MAX_EXEMPLARS)
		return NULL;
	g_array_set_size(exemplars->items, exemplars->items->len + 1);
	return exemplar_at(exemplars, exemplars->items->len - 1);
}

/* The range has whole seconds. The history may hold the I/O in the step before its own. */
static void add(struct exemplars *exemplars, struct exemplar added, const char *command,
		uint64_t margin_ns)
{
	struct exemplar *place = find_place(exemplars, &added);

	if (!place)
		return;
	WRITE(added.command, "nvmescope %s --since %s --until %s", command,
	      format_second(added.unix_ns - margin_ns).text,
	      format_second(added.unix_ns + NS_PER_S).text);
	*place = added;
}

void exemplars_add_request(struct exemplars *exemplars, const struct slow_request *request,
			   uint64_t over_ns)
{
	const struct row_key *key = &request->key;
	const uint64_t times[STAGE_COUNT] = { [STAGE_QUEUE] = request->queue_ns,
					      [STAGE_DEVICE] = request->device_ns,
					      [STAGE_COMPLETE] = request->complete_ns };
	char device[2 * DISK_NAME_SIZE], command[sizeof(device) + 16] = "";

	text_quote(device, sizeof(device), key->device);
	WRITE(command, "slow -d %s", device);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (times[stage] > over_ns && times[stage] != UNKNOWN_NS)
			add(exemplars,
			    (struct exemplar){ stage, key->op, key->diskseq, .ns = times[stage],
					       .unix_ns = request->unix_ns },
			    command, 0);
}

static void add_of_operation(struct exemplars *exemplars, const struct operation *operation,
			     enum stage stage, const char *device, uint64_t ns)
{
	struct exemplar added = { stage,
				  operation->kind == KIND_READ	  ? OP_READ
				  : operation->kind == KIND_WRITE ? OP_WRITE
								  : OP_FLUSH,
				  .ns = ns, .unix_ns = operation->unix_ns };

	text_copy(added.device, sizeof(added.device), device);
	add(exemplars, added, "why", NS_PER_S);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the stack of devices
static void add_spans(struct exemplars *exemplars, const struct operation *operation,
		      const struct span *parent)
{
	for (size_t i = 0; i < parent->child_count; i++) {
		const struct span *span = &parent->children[i];

		if (span->layer == LAYER_ARRAY || span->layer == LAYER_VOLUME)
			add_of_operation(exemplars, operation,
					 span->layer == LAYER_ARRAY ? STAGE_ARRAY : STAGE_VOLUME,
					 span->wait.device, span->duration_ns);
		add_spans(exemplars, operation, span);
	}
}

void exemplars_add_operations(struct exemplars *exemplars, const struct operation_totals *finished)
{
	for (size_t i = 0; i < finished->worst_count; i++) {
		const struct operation *operation = &finished->worst[i];

		if (operation->kind == KIND_OTHER)
			continue;
		add_of_operation(exemplars, operation, STAGE_FILE, operation->victim.device,
				 operation->root.duration_ns);
		add_spans(exemplars, operation, &operation->root);
	}
}

/* One from the future was taken before the clock was set back. */
void exemplars_forget_old(struct exemplars *exemplars, uint64_t now_unix_ns)
{
	for (guint i = exemplars->items ? exemplars->items->len : 0; i--;)
		if (now_unix_ns + NS_PER_S - exemplar_at(exemplars, i)->unix_ns > FORGOTTEN_NS)
			g_array_remove_index_fast(exemplars->items, i);
}

static bool is_of_device(const struct exemplar *exemplar, const struct row_key *key)
{
	if (!strcmp(key->device, ANY_DEVICE))
		return true;
	if (exemplar->diskseq)
		return (uint32_t)exemplar->diskseq == (uint32_t)key->diskseq;
	return !strcmp(exemplar->device, key->volume[0] ? key->volume : key->device);
}

const struct exemplar *exemplars_find(const struct exemplars *exemplars, const struct row *row)
{
	const struct exemplar *latest = NULL;

	for (guint i = 0; exemplars && exemplars->items && i < exemplars->items->len; i++) {
		const struct exemplar *exemplar = exemplar_at(exemplars, i);

		/* The bucket tells a background row from a foreground one. */
		if (exemplar->stage == row->key.stage && exemplar->op == row->key.op &&
		    is_of_device(exemplar, &row->key) &&
		    row->histogram.buckets[bucket_of_ns(exemplar->ns)] &&
		    (!latest || exemplar->unix_ns > latest->unix_ns))
			latest = exemplar;
	}
	return latest;
}

void exemplars_free(struct exemplars *exemplars)
{
	g_clear_pointer(&exemplars->items, g_array_unref);
}
