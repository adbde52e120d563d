// SPDX-License-Identifier: MIT
#include "record/packed_rows.h"

#include <string.h>

#include "model/source.h"
#include "util/array_size.h"

#define MAX_NUMBER_BYTES 10
#define MAX_COUNT (1ULL << 53)
#define TEXT(member)                                                                    \
	{                                                                               \
		offsetof(struct row_key, member), sizeof(((struct row_key *)0)->member) \
	}

/* The order of these two is part of the format. */
static const struct {
	size_t offset, size;
} key_texts[] = { TEXT(device), TEXT(path),    TEXT(subsystem), TEXT(owner),
		  TEXT(volume), TEXT(process), TEXT(file) };

static const size_t counters[] = {
	offsetof(struct histogram, sum_ns),    offsetof(struct histogram, bytes),
	offsetof(struct histogram, errors),    offsetof(struct histogram, requeues),
	offsetof(struct histogram, failovers), offsetof(struct histogram, remote),
};

/* Seven bits to a byte, the lowest first. */
static char *put_number(char *at, uint64_t number)
{
	for (; number > 0x7f; number >>= 7)
		*at++ = (char)(number | 0x80);
	*at++ = (char)number;
	return at;
}

static char *put_key(char *at, const struct row_key *key)
{
	at = stpcpy(at, stage_table[key->stage].name) + 1;
	for (size_t i = 0; i < ARRAY_SIZE(key_texts); i++)
		at = stpcpy(at, (const char *)key + key_texts[i].offset) + 1;
	at = put_number(at, key->diskseq);
	at = put_number(at, (uint64_t)(key->queue - ANY_QUEUE));
	at = put_number(at, (uint64_t)(key->op - ANY_OP));
	at = put_number(at, key->code);
	at = put_number(at, key->size_class);
	return put_number(at, key->is_background);
}

static char *put_histogram(char *at, const struct histogram *histogram)
{
	uint32_t first = 0, end = BUCKET_COUNT;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		at = put_number(at, *(const __u64 *)((const char *)histogram + counters[i]));
	while (end && !histogram->buckets[end - 1])
		end--;
	while (first < end && !histogram->buckets[first])
		first++;
	at = put_number(put_number(at, first), end - first);
	for (uint32_t i = first; i < end; i++)
		at = put_number(at, histogram->buckets[i]);
	return at;
}

void packed_rows_add(GString *to, const struct snapshot *snapshot)
{
	char bytes[sizeof(struct row_key) + (BUCKET_COUNT + 32) * (size_t)MAX_NUMBER_BYTES];

	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row *row = snapshot->rows[i];

		if (stage_is_timed(row->key.stage))
			g_string_append_len(
				to, bytes,
				put_histogram(put_key(bytes, &row->key), &row->histogram) - bytes);
	}
}

/* After a failure, all further reads give nothing. */
struct cursor {
	const uint8_t *at, *end;
	bool has_failed;
};

static uint64_t take_number(struct cursor *cursor, uint64_t most)
{
	uint64_t number = 0;

	for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		const uint8_t byte = *cursor->at++;

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (number <= most)
			return number;
		break;
	}
	*cursor = (struct cursor){ .has_failed = true };
	return 0;
}

static const char *take_text(struct cursor *cursor)
{
	const uint8_t *text = cursor->at;
	const uint8_t *end = text ? memchr(text, '\0', (size_t)(cursor->end - text)) : NULL;

	if (!end) {
		*cursor = (struct cursor){ .has_failed = true };
		return "";
	}
	cursor->at = end + 1;
	return (const char *)text;
}

/* Its stage is SERIES_COUNT if a later release wrote it. */
static void take_key(struct cursor *cursor, struct row_key *key)
{
	const char *stage = take_text(cursor);

	while (key->stage < SERIES_COUNT &&
	       !(stage_is_timed(key->stage) && !strcmp(stage, stage_table[key->stage].name)))
		key->stage++;
	for (size_t i = 0; i < ARRAY_SIZE(key_texts); i++) {
		const char *text = take_text(cursor);

		if (text[0])
			text_copy_printable((char *)key + key_texts[i].offset, key_texts[i].size,
					    text);
	}
	key->diskseq = take_number(cursor, UINT64_MAX);
	key->queue = (int)take_number(cursor, UINT16_MAX) + ANY_QUEUE;
	key->op = (int)take_number(cursor, OP_COUNT) + ANY_OP;
	key->code = (uint32_t)take_number(cursor, UINT32_MAX);
	key->size_class = (uint8_t)take_number(cursor, 63 - SIZE_CLASS_SHIFT);
	key->is_background = take_number(cursor, 1);
}

static void take_histogram(struct cursor *cursor, struct histogram *histogram)
{
	uint64_t first, count;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		*(__u64 *)((char *)histogram + counters[i]) = take_number(cursor, UINT64_MAX);
	first = take_number(cursor, BUCKET_COUNT);
	count = take_number(cursor, BUCKET_COUNT - first);
	for (uint64_t i = first; i < first + count; i++)
		histogram->buckets[i] = take_number(cursor, MAX_COUNT);
}

bool packed_rows_read(const uint8_t *bytes, size_t size, struct snapshot *snapshot,
		      uint64_t *unknown_rows)
{
	struct cursor cursor = { bytes, bytes + size, false };

	while (cursor.at != cursor.end) {
		struct row row = { 0 };

		take_key(&cursor, &row.key);
		take_histogram(&cursor, &row.histogram);
		if (cursor.has_failed || snapshot->row_count >= SOURCE_MAX_ROWS)
			return false;
		if (row.key.stage == SERIES_COUNT)
			++*unknown_rows;
		else
			snapshot_add(snapshot, &row.key, BY_EVERYTHING, &row.histogram);
	}
	return true;
}
