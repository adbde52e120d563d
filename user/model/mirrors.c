// SPDX-License-Identifier: MIT
#include "model/mirrors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/vector.h"

static int compare_members(const void *left, const void *right)
{
	const struct row_key *a = ((const struct mirror_member *)left)->key;
	const struct row_key *b = ((const struct mirror_member *)right)->key;
	int order = strverscmp(a->device, b->device);

	if (!order && a->diskseq != b->diskseq)
		order = a->diskseq < b->diskseq ? -1 : 1;
	return order ? order : strverscmp(a->owner, b->owner);
}

static struct mirror_member *find_or_add(struct mirror_member **members, size_t *count,
					 const struct row_key *key)
{
	static const struct histogram never_last;
	const struct mirror_member wanted = { .key = key, .lag = &never_last };
	struct mirror_member *grown;

	for (size_t i = 0; i < *count; i++)
		if (!compare_members(&(*members)[i], &wanted))
			return &(*members)[i];
	grown = vector_grow(*members, *count, sizeof(*grown));
	if (!grown)
		return NULL;
	*members = grown;
	grown[*count] = wanted;
	return &grown[(*count)++];
}

int mirrors_list(const struct snapshot *snapshot, struct mirror_member **members, size_t *count)
{
	*members = NULL;
	*count = 0;
	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row *row = snapshot->rows[i];
		struct mirror_member *member;

		if (row->key.stage < SERIES_MEMBER_READ || row->key.stage > SERIES_MEMBER_LAST)
			continue;
		member = find_or_add(members, count, &row->key);
		if (!member)
			return -ENOMEM;
		if (row->key.stage == SERIES_MEMBER_READ) {
			member->reads = histogram_count(&row->histogram);
			member->read_bytes = row->histogram.bytes;
		} else if (row->key.stage == SERIES_MEMBER_WRITE) {
			member->writes = histogram_count(&row->histogram);
		} else {
			member->lag = &row->histogram;
		}
	}
	for (size_t i = 0; i < *count; i++)
		for (size_t j = 0; j < *count; j++)
			if ((*members)[i].key->diskseq == (*members)[j].key->diskseq)
				(*members)[i].array_reads += (*members)[j].reads;
	if (*count)
		qsort(*members, *count, sizeof(**members), compare_members);
	return 0;
}
