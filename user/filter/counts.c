// SPDX-License-Identifier: MIT
#include "filter/counts.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/array_size.h"

/* The program moves rows at most 64 times in a row, and then pauses for a second. */
#define READ_TRIES 200
#define READ_PAUSE_US 1000

struct entries {
	void *keys, *values;
	__u32 count;
};

/* In one pass over the buckets: walking key by key starts over whenever its key is evicted. */
static int read_entries(int map, size_t key_size, size_t value_size, __u32 most,
			struct entries *entries)
{
	__u64 position;
	int result;

	*entries = (struct entries){ calloc(most, key_size), calloc(most, value_size), most };
	if (!entries->keys || !entries->values)
		return -ENOMEM;
	result = bpf_map_lookup_batch(map, NULL, &position, entries->keys, entries->values,
				      &entries->count, NULL);
	return result == -ENOENT ? 0 : result;
}

static int free_entries(struct entries *entries, int result)
{
	free(entries->keys);
	free(entries->values);
	return result;
}

struct in6_addr counts_address(const union filter_address *address)
{
	struct in6_addr copy;

	memcpy(&copy, address, sizeof(copy));
	return copy;
}

static int compare_sources(const void *left, const void *right)
{
	const struct source_counts *a = left, *b = right;

	if (a->tally.frames != b->tally.frames)
		return a->tally.frames > b->tally.frames ? -1 : 1;
	return address_compare(&a->address, &b->address);
}

static int read_sources(int map, struct filter_counts *counts)
{
	struct entries entries;
	int result = read_entries(map, sizeof(struct in6_addr), sizeof(struct filter_tally),
				  FILTER_SOURCES, &entries);

	if (result || !entries.count)
		return free_entries(&entries, result);
	counts->sources = calloc(entries.count, sizeof(*counts->sources));
	if (!counts->sources)
		return free_entries(&entries, -ENOMEM);
	counts->source_count = entries.count;
	for (size_t i = 0; i < entries.count; i++)
		counts->sources[i] =
			(struct source_counts){ ((struct in6_addr *)entries.keys)[i],
						((struct filter_tally *)entries.values)[i] };
	qsort(counts->sources, entries.count, sizeof(*counts->sources), compare_sources);
	return free_entries(&entries, 0);
}

/* An initiator begins with its address, so either side may be just that. */
static int compare_initiators(const void *a, const void *b)
{
	return address_compare(a, b);
}

static int read_initiators(int map, struct filter_counts *counts)
{
	struct entries entries;
	int result = read_entries(map, sizeof(struct in6_addr), sizeof(struct filter_initiator),
				  FILTER_INITIATORS, &entries);

	if (result || !entries.count)
		return free_entries(&entries, result);
	counts->initiators = calloc(entries.count, sizeof(*counts->initiators));
	if (!counts->initiators)
		return free_entries(&entries, -ENOMEM);
	counts->initiator_count = entries.count;
	for (size_t i = 0; i < entries.count; i++) {
		counts->initiators[i].address = ((struct in6_addr *)entries.keys)[i];
		counts->initiators[i].counts = ((struct filter_initiator *)entries.values)[i];
	}
	qsort(counts->initiators, entries.count, sizeof(*counts->initiators), compare_initiators);
	return free_entries(&entries, 0);
}

static int read_unlisted(int map, struct filter_unlisted *unlisted)
{
	__u32 zero = 0;

	return map < 0 ? 0 : bpf_map_lookup_elem(map, &zero, unlisted);
}

/* -EAGAIN if rows were moved meanwhile, which would count them twice or not at all. */
static int try_read_rows(const int maps[MAPS_OPENED], struct filter_counts *counts)
{
	struct filter_unlisted before = { 0 }, after = { 0 };
	int result = read_unlisted(maps[MAP_UNLISTED], &before);

	free(counts->initiators);
	counts->initiators = NULL;
	counts->initiator_count = 0;
	if (!result)
		result = read_initiators(maps[MAP_INITIATORS], counts);
	if (!result)
		result = read_unlisted(maps[MAP_UNLISTED], &counts->unlisted);
	if (!result)
		result = read_unlisted(maps[MAP_UNLISTED], &after);
	if (result)
		return result;
	return before.sequence % 2 || before.sequence != after.sequence ? -EAGAIN : 0;
}

static int read_rows(const int maps[MAPS_OPENED], struct filter_counts *counts)
{
	int result = try_read_rows(maps, counts);

	for (int i = 0; i < READ_TRIES && result == -EAGAIN; i++) {
		usleep(READ_PAUSE_US);
		result = try_read_rows(maps, counts);
	}
	return result;
}

static int read_hosts(int map, struct filter_counts *counts)
{
	struct entries entries;
	int result = read_entries(map, sizeof(struct filter_host), sizeof(__u64), FILTER_HOSTS,
				  &entries);

	for (size_t i = 0; !result && i < entries.count; i++) {
		struct filter_host *host = (struct filter_host *)entries.keys + i;
		struct in6_addr address = counts_address(&host->address);
		struct initiator_counts *initiator =
			bsearch(&address, counts->initiators, counts->initiator_count,
				sizeof(*initiator), compare_initiators);
		char label[4 * FILTER_NQN_SIZE];

		host->nqn[FILTER_NQN_SIZE - 1] = '\0';
		text_escape(label, sizeof(label), host->nqn, ESCAPE_NON_ASCII);
		if (initiator)
			result = strings_add_unique(&initiator->host_nqns, label);
	}
	for (size_t i = 0; i < counts->initiator_count; i++)
		strings_sort(&counts->initiators[i].host_nqns);
	return free_entries(&entries, result);
}

int counts_read_totals(const int maps[MAPS_OPENED], struct filter_counters *totals,
		       struct error *error)
{
	enum {
		WORDS = sizeof(*totals) / sizeof(__u64),
		CPU_WORDS = sizeof(struct filter_cpu) / sizeof(__u64)
	};
	int cpus = libbpf_num_possible_cpus(), result;
	__u64 sums[WORDS] = { 0 }, *words;
	__u32 zero = 0;

	if (cpus <= 0)
		return program_explain(cpus, "count the CPUs", error);
	words = calloc((size_t)cpus * CPU_WORDS, sizeof(*words));
	if (!words)
		return error_no_memory(error);
	result = bpf_map_lookup_elem(maps[MAP_TOTALS], &zero, words);
	for (size_t i = 0; i < (size_t)cpus * WORDS; i++)
		sums[i % WORDS] += words[i / WORDS * CPU_WORDS + i % WORDS];
	memcpy(totals, sums, sizeof(*totals));
	free(words);
	return result ? program_explain(result, "read the counters", error) : 0;
}

int counts_read(const int maps[MAPS_OPENED], struct filter_counts *counts, struct error *error)
{
	int result;

	*counts = (struct filter_counts){ 0 };
	result = read_sources(maps[MAP_SOURCES], counts);
	if (!result)
		result = read_rows(maps, counts);
	if (!result && counts->initiators)
		result = read_hosts(maps[MAP_HOSTS], counts);
	if (result)
		return program_explain(result, "read the counters", error);
	return counts_read_totals(maps, &counts->totals, error);
}

void counts_free(struct filter_counts *counts)
{
	for (size_t i = 0; i < counts->initiator_count; i++)
		strings_free(&counts->initiators[i].host_nqns);
	free(counts->initiators);
	free(counts->sources);
	*counts = (struct filter_counts){ 0 };
}

struct filter_initiator counts_sum_initiators(const struct filter_counts *counts)
{
	struct filter_initiator sum = counts->unlisted.counts;

	for (size_t i = 0; i < counts->initiator_count; i++) {
		const struct filter_initiator *row = &counts->initiators[i].counts;

		sum.connections += row->connections;
		sum.tls_connections += row->tls_connections;
		sum.lost_step += row->lost_step;
		sum.unfollowed_frames += row->unfollowed_frames;
		for (size_t type = 0; type < FILTER_PDU_TYPES; type++)
			sum.pdus[type] += row->pdus[type];
		for (enum filter_queue_kind kind = 0; kind < QUEUE_KINDS; kind++)
			for (size_t opcode = 0; opcode < ARRAY_SIZE(sum.commands[kind]); opcode++)
				sum.commands[kind][opcode] += row->commands[kind][opcode];
	}
	return sum;
}

bool counts_have_unlisted(const struct filter_counts *counts)
{
	static const struct filter_initiator none;

	return memcmp(&counts->unlisted.counts, &none, sizeof(none)) != 0;
}

uint64_t counts_of_verdict(const struct filter_counters *totals, enum filter_verdict verdict)
{
	uint64_t frames = 0;

	for (enum filter_reason reason = 0; reason < FILTER_REASONS; reason++)
		frames += totals->tallies[reason][verdict].frames;
	return frames;
}

uint64_t counts_refused(const struct filter_counters *totals)
{
	return counts_of_verdict(totals, VERDICT_DROPPED) +
	       counts_of_verdict(totals, VERDICT_WOULD_DROP);
}
