// SPDX-License-Identifier: MIT
#include "model/evidence.h"

#include <string.h>

#include "util/clock.h"

#define KEPT_HALTS 256
/* Pages that are dirtied through a mapping are not counted, so a small writer may be innocent. */
#define LEAST_DIRTIED_BYTES (4 << 20)
/* Records arrive in the order of their ends, except where a CPU was held up after its clock. */
#define DISORDER_NS (50 * NS_PER_MS)

void evidence_init(struct evidence *evidence)
{
	/* The kernel gives memory only to the pages that come to be used. */
	*evidence = (struct evidence){
		.bios.items = g_new(struct bio_record, KEPT_BIOS),
		.sleeps.items = g_new(struct sleep, KEPT_SLEEPS),
		.commands.items = g_new(struct sent_command, KEPT_COMMANDS),
		.unfinished_commands = g_array_new(false, false, sizeof(struct sent_command)),
		.unfinished_bios = g_array_new(false, false, sizeof(struct bio_record)),
		.unfinished_sleeps = g_array_new(false, false, sizeof(struct sleep)),
		.dirtiers = g_array_new(false, false, sizeof(struct dirtier)),
		.halts = g_array_new(false, false, sizeof(struct halt)),
	};
}

void evidence_free(struct evidence *evidence)
{
	block_stack_free(&evidence->stack);
	g_free(evidence->bios.items);
	g_free(evidence->sleeps.items);
	g_free(evidence->commands.items);
	g_array_unref(evidence->unfinished_commands);
	g_array_unref(evidence->unfinished_bios);
	g_array_unref(evidence->unfinished_sleeps);
	g_array_unref(evidence->dirtiers);
	g_array_unref(evidence->halts);
}

static struct bio_record *bio_at(const struct evidence *evidence, uint64_t place)
{
	return (struct bio_record *)evidence->bios.items + place % KEPT_BIOS;
}

static struct sleep *sleep_at(const struct evidence *evidence, uint64_t place)
{
	return (struct sleep *)evidence->sleeps.items + place % KEPT_SLEEPS;
}

static struct sent_command *command_at(const struct evidence *evidence, uint64_t place)
{
	return (struct sent_command *)evidence->commands.items + place % KEPT_COMMANDS;
}

static uint64_t first_kept(const struct recent *recent, uint64_t capacity)
{
	return recent->added > capacity ? recent->added - capacity : 0;
}

void evidence_add_bio(struct evidence *evidence, const struct bio_record *bio)
{
	struct bio_record *kept = bio_at(evidence, evidence->bios.added++);
	const struct stacked_device *path;

	*kept = *bio;
	if (!(bio->flags & BIO_BEGAN_EARLIER))
		return;
	/* It has the number of its request's disk, which may be a path. */
	path = block_stack_find_diskseq(&evidence->stack, bio->diskseq);
	if (path)
		kept->device = path->whole;
}

void evidence_add_sleep(struct evidence *evidence, const struct sleep *sleep)
{
	*sleep_at(evidence, evidence->sleeps.added++) = *sleep;
}

void evidence_add_command(struct evidence *evidence, const struct sent_command *command)
{
	*command_at(evidence, evidence->commands.added++) = *command;
}

static bool lists(const uint32_t *devices, size_t count, uint32_t device)
{
	for (size_t i = 0; i < count; i++)
		if (devices[i] == device)
			return true;
	return false;
}

bool evidence_is_halted(const struct evidence *evidence, enum halt_kind kind, uint32_t device)
{
	const GArray *halts = evidence->halts;

	for (guint i = 0; i < halts->len; i++) {
		const struct halt *halt = &g_array_index(halts, struct halt, i);

		if (halt->device == device && halt->kind == kind && halt->until_ns == NOT_YET)
			return true;
	}
	return false;
}

void evidence_set_halts(struct evidence *evidence, enum halt_kind kind, const uint32_t *devices,
			size_t count, uint64_t now_ns)
{
	GArray *halts = evidence->halts;

	for (guint i = 0; i < halts->len; i++) {
		struct halt *halt = &g_array_index(halts, struct halt, i);

		if (halt->until_ns != NOT_YET && halts->len > KEPT_HALTS)
			g_array_remove_index(halts, i--);
		else if (halt->until_ns == NOT_YET && halt->kind == kind &&
			 !lists(devices, count, halt->device))
			halt->until_ns = now_ns;
	}
	for (size_t i = 0; i < count; i++)
		if (!evidence_is_halted(evidence, kind, devices[i]))
			g_array_append_val(halts,
					   ((struct halt){ devices[i], kind, now_ns, NOT_YET }));
}

void evidence_find_bios(const struct evidence *evidence, uint64_t from_ns, uint64_t to_ns,
			GPtrArray *found)
{
	const uint64_t first = first_kept(&evidence->bios, KEPT_BIOS);

	for (guint i = 0; i < evidence->unfinished_bios->len; i++)
		g_ptr_array_add(found,
				&g_array_index(evidence->unfinished_bios, struct bio_record, i));
	for (uint64_t place = evidence->bios.added; place-- > first;) {
		struct bio_record *bio = bio_at(evidence, place);

		if (bio->end_ns + DISORDER_NS < from_ns)
			break;
		if (bio->end_ns > from_ns && bio_start_ns(bio) < to_ns)
			g_ptr_array_add(found, bio);
	}
}

void evidence_find_sleeps(const struct evidence *evidence, uint64_t from_ns, uint64_t to_ns,
			  GPtrArray *found)
{
	const uint64_t first = first_kept(&evidence->sleeps, KEPT_SLEEPS);

	for (guint i = 0; i < evidence->unfinished_sleeps->len; i++)
		g_ptr_array_add(found,
				&g_array_index(evidence->unfinished_sleeps, struct sleep, i));
	for (uint64_t place = evidence->sleeps.added; place-- > first;) {
		struct sleep *sleep = sleep_at(evidence, place);

		if (sleep->end_ns + DISORDER_NS < from_ns)
			break;
		if (sleep->end_ns > from_ns && sleep->start_ns < to_ns)
			g_ptr_array_add(found, sleep);
	}
}

void evidence_find_commands(const struct evidence *evidence, uint64_t from_ns, uint64_t to_ns,
			    GPtrArray *found)
{
	const uint64_t first = first_kept(&evidence->commands, KEPT_COMMANDS);

	for (guint i = 0; i < evidence->unfinished_commands->len; i++)
		g_ptr_array_add(found, &g_array_index(evidence->unfinished_commands,
						      struct sent_command, i));
	for (uint64_t place = evidence->commands.added; place-- > first;) {
		struct sent_command *command = command_at(evidence, place);

		if (command->end_ns + DISORDER_NS < from_ns)
			break;
		if (command->end_ns > from_ns && command->start_ns < to_ns)
			g_ptr_array_add(found, command);
	}
}

bool evidence_has_dropped(const struct evidence *evidence, uint64_t since_ns)
{
	const uint64_t bios = first_kept(&evidence->bios, KEPT_BIOS);
	const uint64_t sleeps = first_kept(&evidence->sleeps, KEPT_SLEEPS);

	return (bios && bio_at(evidence, bios)->end_ns > since_ns) ||
	       (sleeps && sleep_at(evidence, sleeps)->end_ns > since_ns);
}

const struct dirtier *evidence_top_dirtier(const struct evidence *evidence, uint32_t device)
{
	const struct dirtier *top = NULL;

	for (guint i = 0; i < evidence->dirtiers->len; i++) {
		const struct dirtier *each = &g_array_index(evidence->dirtiers, struct dirtier, i);
		const struct stacked_device *disk =
			device ? block_stack_whole(&evidence->stack, each->device) : NULL;

		if (each->recent_bytes < (top ? top->recent_bytes : LEAST_DIRTIED_BYTES))
			continue;
		if (!device || each->device == device ||
		    (disk && block_stack_reaches(&evidence->stack, disk->number, device)))
			top = each;
	}
	return top;
}
