// SPDX-License-Identifier: MIT
#include "sys/mdstat.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/member_drives.h"
#include "util/array_size.h"
#include "util/ini.h"
#include "util/parse.h"

/* The state of the parser, and of the array whose lines it is reading. */
struct reader {
	struct md_arrays *arrays;
	struct md_array *array;
	bool has_heading, has_size, has_map;
};

static uint64_t number_in(const char *digits)
{
	uint64_t number;

	return parse_u64(digits, &number) ? 0 : number;
}

/* Parses "sdb1[2](F)". The number in brackets is not the member's slot. */
static void add_member(GArray *members, char *word)
{
	struct array_member member = { .slot = NO_SLOT };

	if (strstr(word, "(F)"))
		member.role = MEMBER_FAULTY;
	else if (strstr(word, "(J)"))
		member.role = MEMBER_JOURNAL;
	else if (strstr(word, "(S)"))
		member.role = MEMBER_SPARE;
	else if (strstr(word, "(R)"))
		member.role = MEMBER_REBUILDING;
	member.flags = (strstr(word, "(R)") ? MEMBER_IS_REPLACEMENT : 0U) |
		       (strstr(word, "(W)") ? MEMBER_WRITE_MOSTLY : 0U) |
		       (strstr(word, "(J)") ? MEMBER_IS_JOURNAL : 0U);
	word[strcspn(word, "[")] = '\0';
	text_escape(member.name, sizeof(member.name), word, ESCAPE_NON_ASCII);
	member_drives_guess(&member);
	g_array_append_val(members, member);
}

/* Parses "active (auto-read-only) raid1 sdb2[0] sdc2[1]". The state gets sysfs's name for it. */
static void read_heading(struct md_array *array, char *rest)
{
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct array_member));
	struct array_health *health = &array->health;

	for (char *word; (word = ini_next_word(&rest));) {
		if (!health->state[0])
			text_escape(health->state, sizeof(health->state), word, ESCAPE_NON_ASCII);
		else if (word[0] == '(')
			text_copy(health->state, sizeof(health->state),
				  strstr(word, "auto") ? "read-auto" : "readonly");
		else if (strchr(word, '[') && members->len > MAX_ARRAY_MEMBERS)
			continue; /* end_array() reports that there are too many */
		else if (strchr(word, '['))
			add_member(members, word);
		else
			text_escape(array->level, sizeof(array->level), word, ESCAPE_NON_ASCII);
	}
	health->members = g_array_steal(members, &health->member_count);
}

/* "1047552 blocks super 1.2 512K chunks 2 near-copies [4/3] [U_UU]" */
static void read_geometry(struct reader *reader, char *rest)
{
	struct md_array *array = reader->array;
	char slots[8], working[8];
	const char *previous = "";

	for (char *word; (word = ini_next_word(&rest)); previous = word) {
		size_t map_length = strspn(word + 1, "U_");

		if (!strcmp(word, "blocks")) {
			array->size_bytes = 1024 * number_in(previous);
		} else if (!strcmp(word, "near-copies")) {
			array->near_copies = (uint8_t)number_in(previous);
		} else if (!strcmp(word, "far-copies") || !strcmp(word, "offset-copies")) {
			array->far_copies = (uint8_t)number_in(previous);
		} else if (g_str_has_prefix(word, "external:")) {
			md_array_set_metadata(array, word);
		} else if (sscanf(word, "[%7[0-9]/%7[0-9]]", slots, working) == 2) {
			/* During a replacement, md can count more working members than slots. */
			array->health.slots = (uint32_t)number_in(slots);
			if (number_in(working) < number_in(slots))
				array->health.missing =
					(uint32_t)(number_in(slots) - number_in(working));
		} else if (word[0] == '[' && map_length && word[1 + map_length] == ']') {
			uint32_t missing = 0;

			for (size_t i = 0; i < map_length && i < MAX_ARRAY_SLOTS; i++) {
				array->is_in_sync[i] = word[1 + i] == 'U';
				missing += !array->is_in_sync[i];
			}
			if (missing > array->health.missing && missing <= array->health.slots)
				array->health.missing = missing;
			reader->has_map = array->health.slots;
		}
	}
	reader->has_size = true;
}

/* "[=>...]  recovery =  8.5% (16775552/195310144) finish=17.0min speed=259783K/sec" */
static void read_sync(struct md_array *array, const char *line)
{
	static const char *const actions[] = { "recover", "resync", "check", "repair", "reshape" };
	const char *progress = strchr(line, '('), *speed = strstr(line, "speed=");
	struct array_health *health = &array->health;
	char done[17], total[17], kib_per_s[17];

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (strstr(line, actions[i]))
			text_copy(health->sync_action, sizeof(health->sync_action), actions[i]);
	if (strstr(line, "DELAYED"))
		array->sync_wait = SYNC_DELAYED;
	if (strstr(line, "PENDING"))
		array->sync_wait = SYNC_PENDING;
	if (!progress || sscanf(progress, "(%16[0-9]/%16[0-9])", done, total) != 2 ||
	    !number_in(total))
		return;
	health->is_syncing = true;
	health->sync_done_bytes = 1024 * number_in(done);
	health->sync_total_bytes = 1024 * number_in(total);
	if (speed && sscanf(speed, "speed=%16[0-9]K", kib_per_s) == 1)
		health->sync_bytes_per_s = 1024 * number_in(kib_per_s);
}

static int compare_members(const void *a, const void *b)
{
	return strverscmp(((const struct array_member *)a)->name,
			  ((const struct array_member *)b)->name);
}

static void end_array(struct reader *reader)
{
	struct md_array *array = reader->array;
	struct array_health *health = &array->health;
	bool is_redundant = array_level_is_redundant(array->level);
	uint32_t active = 0;

	for (size_t i = 0; i < health->member_count; i++)
		active += health->members[i].role == MEMBER_ACTIVE;
	if (health->member_count)
		qsort(health->members, health->member_count, sizeof(*health->members),
		      compare_members);
	if (!is_redundant)
		health->slots = active;
	else if (!health->sync_action[0])
		text_copy(health->sync_action, sizeof(health->sync_action), "idle");
	if (!strcmp(array->level, "raid10") && (array->near_copies || array->far_copies))
		md_array_set_layout(array, (array->near_copies + !array->near_copies) |
						   (array->far_copies + !array->far_copies) << 8);
	/* mdstat calls any sync that is waiting a resync. */
	if (array->sync_wait == SYNC_DELAYED && health->missing &&
	    active > health->slots - health->missing)
		text_copy(health->sync_action, sizeof(health->sync_action), "recover");
	array->has_unknown_roles = health->missing && active > health->slots - health->missing;
	/* A truncated copy of mdstat must not look like a healthy array. */
	if (health->member_count > MAX_ARRAY_MEMBERS)
		error_set(&array->failure, -E2BIG, "too-many-entries", "it has over %d members",
			  MAX_ARRAY_MEMBERS);
	else if (strcmp(health->state, "inactive") != 0 &&
		 !(is_redundant ? reader->has_map : reader->has_size))
		error_set(&array->failure, -EINVAL, "wrong-file-type",
			  "its lines in mdstat are incomplete");
	*reader = (struct reader){ .arrays = reader->arrays, .has_heading = true };
}

static int read_line(struct reader *reader, char *line, struct error *error)
{
	char name[DISK_NAME_SIZE];
	int length = 0;

	if (strstr(line, "Personalities") || strstr(line, "unused devices")) {
		reader->has_heading = true;
	} else if (sscanf(line, " %31[^ \t:] : %n", name, &length) == 1 && length &&
		   g_str_has_prefix(name, "md")) {
		if (reader->array)
			end_array(reader);
		if (reader->arrays->count == MAX_ARRAYS)
			return error_set(error, -E2BIG, "too-many-entries", "it has over %d arrays",
					 MAX_ARRAYS);
		reader->array = md_arrays_add(reader->arrays, name);
		read_heading(reader->array, line + length);
	} else if (reader->array && strstr(line, " blocks")) {
		read_geometry(reader, line);
	} else if (reader->array && strchr(line, '=')) {
		read_sync(reader->array, line);
	}
	return 0;
}

int mdstat_parse(char *text, const char *name, struct md_arrays *arrays, struct error *error)
{
	struct reader reader = { .arrays = arrays };
	int result = 0;

	text_blank_invisibles(text);
	for (char *line; !result && (line = strsep(&text, "\r\n"));)
		result = read_line(&reader, line, error);
	if (reader.array)
		end_array(&reader);
	if (!result && !reader.has_heading)
		result = error_set(error, -EINVAL, "wrong-file-type",
				   "it has no array and no line 'Personalities'");
	return result ? error_set(error, result, "wrong-file-type", "%s: %s: is it the right file?",
				  name, error->text)
		      : 0;
}
