// SPDX-License-Identifier: MIT
#include "filter/counts.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/array_size.h"

/*
 * The program moves rows at most 64 times in a row, and then pauses for a second. Each CPU empties
 * its slots at most once in 16 s.
 */
#define READ_TRIES 200
#define READ_PAUSE_US 1000

int counts_read_entries(int map, void *keys, void *values, __u32 capacity)
{
	__u32 count = capacity;
	__u64 position;
	int result = bpf_map_lookup_batch(map, NULL, &position, keys, values, &count, NULL);

	return result && result != -ENOENT ? result : (int)count;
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

/* The address is the first member of both kinds of counts, so a bare address works as a key. */
static int compare_addresses(const void *a, const void *b)
{
	return address_compare(a, b);
}

/* Reads a map of one value, which an older program may lack. */
static int read_if_present(int map, void *value)
{
	__u32 zero = 0;

	return map < 0 ? 0 : bpf_map_lookup_elem(map, &zero, value);
}

static int read_source_rows(int map, struct filter_counts *counts)
{
	g_autofree struct in6_addr *addresses = g_new0(struct in6_addr, FILTER_SOURCES);
	g_autofree struct filter_tally *tallies = g_new0(struct filter_tally, FILTER_SOURCES);
	int count = counts_read_entries(map, addresses, tallies, FILTER_SOURCES);

	g_clear_pointer(&counts->sources, g_free);
	counts->source_count = 0;
	if (count <= 0)
		return count;
	counts->source_count = (size_t)count;
	counts->sources = g_new0(struct source_counts, counts->source_count);
	for (int i = 0; i < count; i++)
		counts->sources[i] = (struct source_counts){ addresses[i], tallies[i] };
	return 0;
}

static void add_slot(struct filter_counts *counts, const struct filter_source_slot *slot)
{
	struct source_counts *source;

	if (!slot->period || !slot->tally.frames)
		return;
	source = bsearch(&slot->address, counts->sources, counts->source_count, sizeof(*source),
			 compare_addresses);
	if (source) {
		source->tally.frames += slot->tally.frames;
		source->tally.bytes += slot->tally.bytes;
	}
}

static int add_slots(int map, struct filter_counts *counts)
{
	const int cpu_count = libbpf_num_possible_cpus();
	g_autofree struct filter_cpu_sources *cpus = NULL;
	int result;

	if (cpu_count <= 0)
		return cpu_count;
	cpus = g_new0(struct filter_cpu_sources, (size_t)cpu_count);
	result = read_if_present(map, cpus);
	qsort(counts->sources, counts->source_count, sizeof(*counts->sources), compare_addresses);
	for (int cpu = 0; cpu < cpu_count; cpu++)
		for (size_t i = 0; i < ARRAY_SIZE(cpus->slots); i++)
			add_slot(counts, &cpus[cpu].slots[i]);
	return result;
}

/* -EAGAIN if a CPU emptied its slots meanwhile, which would count them twice or not at all. */
static int try_read_sources(const int maps[MAPS_OPENED], struct filter_counts *counts)
{
	struct filter_source_moves before = { 0 }, after = { 0 };
	int result = read_if_present(maps[MAP_SOURCE_MOVES], &before);

	if (result)
		return result;
	result = read_source_rows(maps[MAP_SOURCES], counts);
	if (result || !counts->source_count)
		return result;
	result = add_slots(maps[MAP_CPU_SOURCES], counts);
	if (result)
		return result;
	result = read_if_present(maps[MAP_SOURCE_MOVES], &after);
	if (result)
		return result;
	qsort(counts->sources, counts->source_count, sizeof(*counts->sources), compare_sources);
	return after.begun != before.ended ? -EAGAIN : 0;
}

static int read_initiators(int map, struct filter_counts *counts)
{
	g_autofree struct in6_addr *addresses = g_new0(struct in6_addr, FILTER_INITIATORS);
	g_autofree struct filter_initiator *rows =
		g_new0(struct filter_initiator, FILTER_INITIATORS);
	int count = counts_read_entries(map, addresses, rows, FILTER_INITIATORS);

	if (count <= 0)
		return count;
	counts->initiator_count = (size_t)count;
	counts->initiators = g_new0(struct initiator_counts, counts->initiator_count);
	for (int i = 0; i < count; i++) {
		counts->initiators[i].address = addresses[i];
		counts->initiators[i].counts = rows[i];
	}
	qsort(counts->initiators, counts->initiator_count, sizeof(*counts->initiators),
	      compare_addresses);
	return 0;
}

/* -EAGAIN if rows were moved meanwhile, which would count them twice or not at all. */
static int try_read_rows(const int maps[MAPS_OPENED], struct filter_counts *counts)
{
	struct filter_unlisted before = { 0 }, after = { 0 };
	int result = read_if_present(maps[MAP_UNLISTED], &before);

	if (result)
		return result;
	g_clear_pointer(&counts->initiators, g_free);
	counts->initiator_count = 0;
	result = read_initiators(maps[MAP_INITIATORS], counts);
	if (result)
		return result;
	result = read_if_present(maps[MAP_UNLISTED], &counts->unlisted);
	if (result)
		return result;
	result = read_if_present(maps[MAP_UNLISTED], &after);
	if (result)
		return result;
	return before.sequence % 2 || before.sequence != after.sequence ? -EAGAIN : 0;
}

static int read_while_still(int (*try_read)(const int maps[MAPS_OPENED],
					    struct filter_counts *counts),
			    const int maps[MAPS_OPENED], struct filter_counts *counts)
{
	int result = try_read(maps, counts);

	for (int i = 0; i < READ_TRIES && result == -EAGAIN; i++) {
		usleep(READ_PAUSE_US);
		result = try_read(maps, counts);
	}
	return result;
}

static int read_hosts(int map, struct filter_counts *counts)
{
	g_autofree struct filter_host *hosts = g_new0(struct filter_host, FILTER_HOSTS);
	g_autofree __u64 *values = g_new0(__u64, FILTER_HOSTS);
	int count = counts_read_entries(map, hosts, values, FILTER_HOSTS);

	if (count < 0)
		return count;
	for (int i = 0; i < count; i++) {
		struct in6_addr address = counts_address(&hosts[i].address);
		struct initiator_counts *initiator =
			bsearch(&address, counts->initiators, counts->initiator_count,
				sizeof(*initiator), compare_addresses);
		char label[4 * FILTER_NQN_SIZE];

		hosts[i].nqn[FILTER_NQN_SIZE - 1] = '\0';
		text_escape(label, sizeof(label), hosts[i].nqn, ESCAPE_NON_ASCII);
		if (initiator)
			strings_add_unique(&initiator->host_nqns, label);
	}
	for (size_t i = 0; i < counts->initiator_count; i++)
		strings_sort(&counts->initiators[i].host_nqns);
	return 0;
}

static int read_per_address(const int maps[MAPS_OPENED], struct filter_counts *counts)
{
	int result = read_while_still(try_read_sources, maps, counts);

	if (result)
		return result;
	result = read_while_still(try_read_rows, maps, counts);
	if (result || !counts->initiator_count)
		return result;
	return read_hosts(maps[MAP_HOSTS], counts);
}

int counts_read_totals(const int maps[MAPS_OPENED], struct filter_counters *totals,
		       struct error *error)
{
	enum {
		WORDS = sizeof(*totals) / sizeof(__u64),
		CPU_WORDS = sizeof(struct filter_cpu) / sizeof(__u64)
	};
	int cpus = libbpf_num_possible_cpus(), result;
	__u64 sums[WORDS] = { 0 };
	g_autofree __u64 *words = NULL;
	__u32 zero = 0;

	if (cpus <= 0)
		return program_error(cpus, "count the CPUs", error);
	words = g_new0(__u64, (size_t)cpus * CPU_WORDS);
	result = bpf_map_lookup_elem(maps[MAP_TOTALS], &zero, words);
	for (size_t i = 0; i < (size_t)cpus * WORDS; i++)
		sums[i % WORDS] += words[i / WORDS * CPU_WORDS + i % WORDS];
	memcpy(totals, sums, sizeof(*totals));
	return result ? program_error(result, "read the counters", error) : 0;
}

int counts_read(const int maps[MAPS_OPENED], struct filter_counts *counts, struct error *error)
{
	int result;

	*counts = (struct filter_counts){ 0 };
	result = read_per_address(maps, counts);
	if (result)
		return program_error(result, "read the counters", error);
	return counts_read_totals(maps, &counts->totals, error);
}

void counts_free(struct filter_counts *counts)
{
	for (size_t i = 0; i < counts->initiator_count; i++)
		strings_free(&counts->initiators[i].host_nqns);
	g_free(counts->initiators);
	g_free(counts->sources);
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
