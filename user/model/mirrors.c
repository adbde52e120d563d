// SPDX-License-Identifier: MIT
#include "model/mirrors.h"

#include <glib.h>
#include <string.h>

static int compare_members(const void *left, const void *right)
{
	const struct row_key *a = ((const struct mirror_member *)left)->key;
	const struct row_key *b = ((const struct mirror_member *)right)->key;
	int order = strverscmp(a->device, b->device);

	if (!order && a->diskseq != b->diskseq)
		order = a->diskseq < b->diskseq ? -1 : 1;
	return order ? order : strverscmp(a->owner, b->owner);
}

static struct mirror_member *find_or_add(GArray *members, const struct row_key *key)
{
	static const struct histogram never_last;
	const struct mirror_member wanted = { .key = key, .lag = &never_last };

	for (unsigned int i = 0; i < members->len; i++) {
		struct mirror_member *member = &g_array_index(members, struct mirror_member, i);

		if (!compare_members(member, &wanted))
			return member;
	}
	g_array_append_val(members, wanted);
	return &g_array_index(members, struct mirror_member, members->len - 1);
}

void mirrors_list(const struct snapshot *snapshot, struct mirror_member **members, size_t *count)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct mirror_member));

	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row *row = snapshot->rows[i];
		struct mirror_member *member;

		if (row->key.stage < SERIES_MEMBER_READ || row->key.stage > SERIES_MEMBER_LAST)
			continue;
		member = find_or_add(found, &row->key);
		if (row->key.stage == SERIES_MEMBER_READ) {
			member->reads = histogram_count(&row->histogram);
			member->read_bytes = row->histogram.bytes;
		} else if (row->key.stage == SERIES_MEMBER_WRITE) {
			member->writes = histogram_count(&row->histogram);
		} else {
			member->lag = &row->histogram;
		}
	}
	g_array_sort(found, compare_members);
	*count = found->len;
	*members = (struct mirror_member *)g_array_free(found, FALSE);
	for (size_t i = 0; i < *count; i++)
		for (size_t j = 0; j < *count; j++)
			if ((*members)[i].key->diskseq == (*members)[j].key->diskseq)
				(*members)[i].array_reads += (*members)[j].reads;
}
