// SPDX-License-Identifier: MIT
#include "checks/array_words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_NAMED_MEMBERS 4

/* Appends a new sentence to the phrase. */
#define SAY(phrase, ...) \
	(WRITE((phrase).text, "%s", (phrase).text[0] ? " " : ""), WRITE((phrase).text, __VA_ARGS__))

static void add_forecast(struct phrase *phrase, const struct md_array *array)
{
	const struct array_health *health = &array->health;

	if (health->sync_bytes_per_s)
		WRITE(phrase->text, ": %s to go at %s/s",
		      format_wait(array_sync_seconds(health, health->sync_bytes_per_s)).text,
		      format_bytes((double)health->sync_bytes_per_s).text);
	if (array->least_bytes_per_s && array->least_bytes_per_s < health->sync_bytes_per_s)
		WRITE(phrase->text, "; sync_speed_min guarantees %s if the drives keep up",
		      format_wait(array_sync_seconds(health, array->least_bytes_per_s)).text);
}

static const char *end_of_pending(const struct array_health *health)
{
	if (!strcmp(health->state, "read-auto"))
		return "for the array's first write";
	return strcmp(health->state, "readonly") ? "until the array is no longer frozen"
						 : "until the array is writable";
}

struct phrase array_sync_phrase(const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	const struct array_health *health = &array->health;
	struct phrase phrase = { "" };

	if (!strcmp(health->sync_action, "frozen"))
		SAY(phrase, "Rebuilds are frozen: md/sync_action is 'frozen'.");
	if (!redundancy->sync_action)
		return phrase;
	SAY(phrase, "A %s ", sync_action_name(redundancy->sync_action));
	if (array->sync_wait == SYNC_DELAYED)
		WRITE(phrase.text, "waits for %s, which is syncing on the same drives",
		      redundancy->delayed_by[0] ? redundancy->delayed_by : "another array");
	else if (array->sync_wait == SYNC_PENDING)
		WRITE(phrase.text, "waits %s", end_of_pending(health));
	else if (!health->is_syncing)
		WRITE(phrase.text, "is starting");
	else
		WRITE(phrase.text, "is %.1f%% done", floor(1000 * array_sync_share(health)) / 10);
	if (array->sync_wait == SYNC_PAUSED)
		WRITE(phrase.text, ", and has stopped at md/sync_max");
	else
		add_forecast(&phrase, array);
	WRITE(phrase.text, ".");
	return phrase;
}

static struct phrase member_phrase(const struct md_arrays *arrays,
				   const struct array_member *member)
{
	struct phrase phrase = { "" };

	WRITE(phrase.text, "%s", member->name);
	if (!arrays->is_from_mdstat && !member->has_vanished && member->drives.count == 1 &&
	    strcmp(member->drives.items[0], member->disk) != 0)
		WRITE(phrase.text, " (serial %s)", member->drives.items[0]);
	return phrase;
}

static const char *problem_of(const struct array_member *member)
{
	if (member->has_vanished)
		return "has vanished";
	if (member->role == MEMBER_FAULTY)
		return "has failed";
	if (member->is_unreachable)
		return "cannot be reached";
	return member->role == MEMBER_REBUILDING ? "is being rebuilt" : NULL;
}

struct phrase array_members_phrase(const struct md_arrays *arrays, const struct md_array *array)
{
	enum rebuild_state rebuild = array->redundancy.rebuild;
	struct phrase phrase = { "" };
	size_t named = 0;

	for (size_t i = 0; i < array->health.member_count && named < MAX_NAMED_MEMBERS; i++) {
		const struct array_member *member = &array->health.members[i];
		const char *problem = problem_of(member);

		if (!problem)
			continue;
		if (member_works(member) && rebuild != REBUILD_RUNNING)
			problem = "is waiting to be rebuilt";
		SAY(phrase, "%s %s.", member_phrase(arrays, member).text, problem);
		named++;
	}
	return phrase;
}

static void add_sectors(struct phrase *phrase, const struct md_array *array, uint64_t sectors,
			const char *state)
{
	if (sectors)
		SAY(*phrase, "%s%" PRIu64 " %s %s.",
		    array->redundancy.has_uncounted_bad_blocks ? "At least " : "", sectors,
		    sectors == 1 ? "sector has" : "sectors have", state);
}

struct phrase array_bad_blocks_phrase(const struct md_arrays *arrays, const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	struct phrase phrase = { "" };
	size_t named = 0;

	if (!redundancy_has_bad_blocks(redundancy))
		return phrase;
	for (size_t i = 0; i < array->health.member_count && named < MAX_NAMED_MEMBERS; i++) {
		const struct array_member *member = &array->health.members[i];

		if (!member_works(member) ||
		    !(member->bad_block_count || member->has_more_bad_blocks))
			continue;
		SAY(phrase, "%s has %s%s on md's list of bad blocks.",
		    member_phrase(arrays, member).text,
		    member->has_more_bad_blocks ? "at least " : "",
		    counted(member_bad_sectors(member), "sector").text);
		named++;
	}
	add_sectors(&phrase, array, redundancy->sectors_without_copy,
		    "no copy, and cannot be read");
	add_sectors(&phrase, array, redundancy->sectors_with_one_copy,
		    array_level_has_parity(array->level) ? "no redundancy left" : "only one copy");
	if (redundancy->has_uncounted_bad_blocks)
		SAY(phrase,
		    "Not all bad blocks could be listed and located, so every member is treated as a last copy.");
	return phrase;
}

/* Members with bad blocks are left to array_bad_blocks_phrase(). */
static void add_failing_members(struct phrase *phrase, const struct md_array *array)
{
	size_t named = 0;

	for (size_t i = 0; i < array->health.member_count && named < MAX_NAMED_MEMBERS; i++) {
		const struct array_member *member = &array->health.members[i];

		if (!member_is_failing(array, member) ||
		    (member->bad_block_count && redundancy_has_bad_blocks(&array->redundancy)))
			continue;
		SAY(*phrase, "%s %s.", member->name,
		    member->flags & MEMBER_WRITE_ERROR
			    ? "has failed a write"
			    : "is marked for replacement, which has not begun");
		named++;
	}
}

struct phrase array_weakness_phrase(const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	struct phrase phrase = { "" };

	if (redundancy->shared_drives.count)
		SAY(phrase, "Members that should protect each other are on one drive: %s.",
		    listed(&redundancy->shared_drives).text);
	add_failing_members(&phrase, array);
	if (redundancy->has_stale_parity)
		SAY(phrase, "Its parity may not match its data until the resync has ended.");
	if (redundancy->has_lost_journal)
		SAY(phrase, "It has lost its journal, so md fails its writes.");
	return phrase;
}

static void add_last_copies(struct phrase *phrase, const struct md_array *array)
{
	const char *separator = "Data is lost if ";
	size_t named = 0;

	for (size_t i = 0; i < array->health.member_count; i++) {
		if (!member_is_last_copy(array, &array->health.members[i]))
			continue;
		WRITE(phrase->text, "%s%s", separator, array->health.members[i].name);
		separator = " or ";
		named++;
	}
	for (uint32_t slot = 0; !named && slot < array->health.slots; slot++) {
		if (!array->redundancy.is_last_copy[slot])
			continue;
		WRITE(phrase->text, "%sthe member in slot %u", separator, slot);
		separator = " or ";
	}
	if (phrase->text[0])
		WRITE(phrase->text, " fails.");
}

struct phrase array_tolerance_phrase(const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	struct phrase phrase = { "" };

	if (redundancy->is_only_marked_broken)
		SAY(phrase,
		    "md has marked it broken and fails its writes, because its last copy had an error or was failed by a command.");
	else if (redundancy->condition == CONDITION_FAILED)
		SAY(phrase, "Some of its data has no working copy.");
	else if (redundancy->tolerated > 0)
		SAY(phrase, "It survives the loss of any %s.",
		    counted((uint64_t)redundancy->tolerated, "member").text);
	else if (redundancy->needs_all_members)
		SAY(phrase, "Data is lost if any member that is in sync fails.");
	else if (!redundancy->tolerated)
		add_last_copies(&phrase, array);
	return phrase;
}

struct phrase array_no_rebuild_phrase(const struct md_array *array)
{
	static const char *const reasons[] = {
		[REBUILD_AFTER_SYNC] = "the rebuild begins when the current sync has ended",
		[REBUILD_NO_SPARE] = "it has no spare",
		[REBUILD_UNREACHABLE] =
			"md is waiting for an unreachable member that it has not marked as failed",
		[REBUILD_UNNOTICED] =
			"md notices a vanished member only at its next I/O to that member",
		[REBUILD_BLOCKED] = "the failed member keeps its slot until its I/O has ended",
		[REBUILD_READ_ONLY] = "it is read-only",
		[REBUILD_STALLED] = "md has not started to use the spare",
	};
	const char *reason = reasons[array->redundancy.rebuild];
	struct phrase phrase = { "" };

	if (reason)
		SAY(phrase, "Nothing is rebuilding: %s.", reason);
	return phrase;
}

/* A RAID-6 that lacks one member survives another failure. */
static const char *danger_of(const struct md_array *array)
{
	return array->redundancy.tolerated > 0 ? "the array has reduced redundancy"
					       : "another failure may lose data";
}

static void add_rebuild_remedy(struct phrase *phrase, const struct md_array *array)
{
	const struct phrase name = shell_word(array->name);

	switch (array->redundancy.rebuild) {
	case REBUILD_NOT_NEEDED:
	case REBUILD_NO_SPARE:
		break;
	case REBUILD_RUNNING:
	case REBUILD_STARTING:
		SAY(*phrase, "Let the rebuild finish: until then %s.", danger_of(array));
		break;
	case REBUILD_DELAYED:
	case REBUILD_AFTER_SYNC:
		SAY(*phrase, "The rebuild starts by itself: until it has ended, %s.",
		    danger_of(array));
		break;
	case REBUILD_UNREACHABLE:
		SAY(*phrase,
		    "Bring back the member's path or controller: I/O to it waits or fails.");
		break;
	case REBUILD_UNNOTICED:
		SAY(*phrase, "Let the spare take over with 'mdadm /dev/%s --fail detached'.",
		    name.text);
		break;
	case REBUILD_BLOCKED:
		SAY(*phrase,
		    "The spare takes over when the failed member's I/O has ended or timed out.");
		break;
	case REBUILD_FROZEN:
		SAY(*phrase,
		    "Unless mdadm is working on the array, write 'idle' to /sys/block/%s/md/sync_action.",
		    name.text);
		break;
	case REBUILD_READ_ONLY:
		SAY(*phrase,
		    "If it is safe to write to the array, 'mdadm --readwrite /dev/%s' starts the rebuild.",
		    name.text);
		break;
	case REBUILD_PAUSED:
		SAY(*phrase,
		    "Unless mdadm is working on the array, write 'max' to /sys/block/%s/md/sync_max.",
		    name.text);
		break;
	case REBUILD_STALLED:
		SAY(*phrase, "%s",
		    array->container[0]
			    ? "Check that mdmon is running. The container's spare may be the failed drive; if 'mdadm --examine' shows that it is, add another drive."
			    : "Read the kernel's log: md gives up a rebuild when it cannot read the remaining copy.");
		break;
	}
}

static const struct md_array *find_other_with_spare(const struct md_arrays *arrays,
						    const struct md_array *array)
{
	for (const struct md_array *other = arrays->items; other < arrays->items + arrays->count;
	     other++)
		if (other != array && other->redundancy.spares && !other->container[0] &&
		    other->redundancy.condition == CONDITION_WHOLE)
			return other;
	return NULL;
}

struct phrase array_degraded_remedy(const struct md_arrays *arrays, const struct md_array *array)
{
	const struct md_array *other = find_other_with_spare(arrays, array);
	const struct redundancy *redundancy = &array->redundancy;
	uint32_t needed = redundancy->drives_needed;
	struct phrase phrase = { "" };

	if (redundancy->is_only_marked_broken)
		SAY(phrase,
		    "Read the kernel's log, and copy the data off if the member with the last copy is failing. The broken state stays until the array is stopped and assembled again. Do not pull any drive, and do not re-create the array.");
	else if (redundancy->condition == CONDITION_FAILED)
		SAY(phrase,
		    "Stop writing to the array, and bring the lost members back. Do not pull any drive, and do not re-create the array.");
	if (redundancy->condition == CONDITION_INACTIVE)
		SAY(phrase,
		    "Use 'mdadm --examine' to see which members are missing. Do not pull any drive, and do not re-create the array.");
	if (redundancy->condition == CONDITION_UNREADABLE)
		SAY(phrase, "Do not pull any drive until you know the array's state.");
	if (redundancy->condition != CONDITION_DEGRADED)
		return phrase;
	add_rebuild_remedy(&phrase, array);
	if (needed == 1)
		SAY(phrase, "Add a replacement now: %s.", danger_of(array));
	else if (needed)
		SAY(phrase, "Add %u replacements now: %s.", needed, danger_of(array));
	if (needed && other && !array->container[0])
		SAY(phrase,
		    "%s has a spare, which moves to this array automatically only if both are in one spare-group and 'mdadm --monitor' is running.",
		    other->name);
	return phrase;
}

/* md starts a replacement by itself after a failed write, if it has a spare. */
static void add_replacement_remedy(struct phrase *phrase, const struct md_array *array,
				   const char *which)
{
	for (size_t i = 0; i < array->health.member_count; i++) {
		const struct array_member *member = &array->health.members[i];

		if (member->flags & MEMBER_IS_REPLACEMENT && member->role == MEMBER_REBUILDING &&
		    member_works(member)) {
			SAY(*phrase, "Let md finish copying to the replacement, %s.", member->name);
			return;
		}
	}
	SAY(*phrase,
	    "Replace the %s with 'nvmescope array replace', which copies its data before removing it.",
	    which);
}

struct phrase array_bad_blocks_remedy(const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	struct phrase phrase = { "" };

	if (!redundancy_has_bad_blocks(redundancy) || !condition_is_running(redundancy->condition))
		return phrase;
	if (redundancy->sectors_without_copy) {
		SAY(phrase,
		    "Restore the lost sectors from a backup: a rebuild only marks them bad on the new drive too. Keep any failed member, which may still have them.");
		return phrase;
	}
	add_replacement_remedy(&phrase, array, "member");
	SAY(phrase, "Do not fail or pull a member that has the last copy of any data.");
	return phrase;
}

static void add_resync_remedy(struct phrase *phrase, const struct md_array *array)
{
	const struct phrase name = shell_word(array->name);

	SAY(*phrase, "Let the resync run, and do not pull any drive until it has ended.");
	if (array->sync_wait != SYNC_PENDING)
		return;
	if (g_str_has_prefix(array->health.state, "read"))
		SAY(*phrase,
		    "If it is safe to write to the array, 'mdadm --readwrite /dev/%s' starts the resync.",
		    name.text);
	else
		SAY(*phrase,
		    "Unless mdadm is working on the array, write 'idle' to /sys/block/%s/md/sync_action.",
		    name.text);
}

struct phrase array_weakness_remedy(const struct md_array *array)
{
	const struct redundancy *redundancy = &array->redundancy;
	struct phrase phrase = { "" }, failing = { "" };

	if (!condition_is_running(redundancy->condition))
		return phrase;
	add_failing_members(&failing, array);
	if (redundancy->shared_drives.count)
		SAY(phrase,
		    "Move one of those members to another drive with 'nvmescope array replace'.");
	if (failing.text[0])
		add_replacement_remedy(&phrase, array, "failing member");
	if (redundancy->has_stale_parity)
		add_resync_remedy(&phrase, array);
	if (redundancy->has_lost_journal)
		SAY(phrase,
		    "Remove any failed journal with 'mdadm --remove', make the array read-only with 'mdadm --readonly', and add a new journal with 'mdadm --add-journal'.");
	return phrase;
}
