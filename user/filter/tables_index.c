// SPDX-License-Identifier: MIT
#include "filter/tables_index.h"

#include <stdbool.h>
#include <stddef.h>

/*
 * The two families have FILTER_MAX_PREFIXES ranges between them, and each has room for that many.
 * So the end of one array or the other is unused.
 */
#define MOST_IPV4_BEFORE_INDEX (FILTER_MAX_PREFIXES / 4)
#define MOST_IPV6_BEFORE_INDEX (FILTER_MAX_PREFIXES - MOST_IPV4_BEFORE_INDEX)
#define AMONG_IPV4 offsetof(struct filter_tables, ipv4[MOST_IPV4_BEFORE_INDEX])
#define AMONG_IPV6 offsetof(struct filter_tables, ipv6[MOST_IPV6_BEFORE_INDEX])

_Static_assert(AMONG_IPV4 + sizeof(struct filter_index) <= offsetof(struct filter_tables, ipv6),
	       "the index must end before the IPv6 ranges");
_Static_assert(AMONG_IPV6 + sizeof(struct filter_index) <=
		       sizeof(struct filter_tables) -
			       FILTER_MAX_TIMED_DENIALS * sizeof(struct filter_timed_denial),
	       "the index must end before the timed denials");

static struct filter_range6 range_at(const struct filter_tables *tables, bool is_ipv6, __u32 at)
{
	if (is_ipv6)
		return tables->ipv6[at];
	return (struct filter_range6){ { 0, tables->ipv4[at].low }, { 0, tables->ipv4[at].high } };
}

static __u64 bucket_of(const struct filter_buckets *buckets, const __u64 address[2])
{
	return (address[buckets->has_low_keys] - buckets->lowest_key) >> buckets->shift;
}

/* Returns the next free entry of `starts`. A list takes at most two more than it has ranges. */
static __u32 add_list(const struct filter_tables *tables, struct filter_index *index,
		      const struct filter_listener *listener, bool is_ipv6, __u32 first)
{
	const struct filter_list list = is_ipv6 ? listener->ipv6 : listener->ipv4;
	struct filter_buckets *buckets = &index->lists[listener->allowlist][is_ipv6];
	struct filter_range6 lowest, highest;
	__u32 range = 0;

	/* The ports of one allowlist share its buckets. */
	if (!list.count || buckets->count)
		return first;
	lowest = range_at(tables, is_ipv6, list.first);
	highest = range_at(tables, is_ipv6, list.first + list.count - 1);
	buckets->first = first;
	buckets->has_low_keys = lowest.low[0] == highest.high[0];
	buckets->lowest_key = lowest.low[buckets->has_low_keys];
	while (bucket_of(buckets, highest.high) > list.count)
		buckets->shift++;
	buckets->count = (__u32)bucket_of(buckets, highest.high) + 1;

	for (__u32 bucket = 0; bucket <= buckets->count; bucket++) {
		for (; range < list.count - 1; range++) {
			const struct filter_range6 next =
				range_at(tables, is_ipv6, list.first + range);

			if (bucket_of(buckets, next.high) >= bucket)
				break;
		}
		index->starts[first + bucket] = (__u16)range;
	}
	return first + buckets->count + 1;
}

void tables_add_index(struct filter_tables *tables, __u32 ipv4_count, __u32 ipv6_count)
{
	struct filter_index *index;
	__u32 next = 0;

	if (ipv4_count <= MOST_IPV4_BEFORE_INDEX)
		tables->index_at = AMONG_IPV4;
	else if (ipv6_count <= MOST_IPV6_BEFORE_INDEX)
		tables->index_at = AMONG_IPV6;
	else
		return;
	index = (void *)((char *)tables + tables->index_at);
	for (size_t number = 1; number <= tables->settings.listener_count; number++) {
		next = add_list(tables, index, &tables->listeners[number], false, next);
		next = add_list(tables, index, &tables->listeners[number], true, next);
	}
}
