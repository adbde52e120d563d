// SPDX-License-Identifier: MIT
#include "filter/tables.h"

#include <bpf/bpf.h>
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "filter/program.h"
#include "filter/tables_index.h"
#include "sys/kernel_clock.h"
#include "util/array_size.h"
#include "util/clock.h"

/* An address as a number. */
typedef unsigned __int128 wide;

static wide number_of(const struct in6_addr *address)
{
	uint64_t halves[2];

	memcpy(halves, address, sizeof(halves));
	return (wide)be64toh(halves[0]) << 64 | be64toh(halves[1]);
}

static wide last_of(const struct prefix *prefix)
{
	const struct in6_addr last = prefix_last(prefix);

	return number_of(&last);
}

static struct filter_range6 range_of(wide low, wide high)
{
	return (struct filter_range6){ { (__u64)(low >> 64), (__u64)low },
				       { (__u64)(high >> 64), (__u64)high } };
}

static void add_range(struct filter_tables *tables, struct filter_listener *lists, bool is_ipv4,
		      wide low, wide high)
{
	if (is_ipv4)
		tables->ipv4[lists->ipv4.first + lists->ipv4.count++] =
			(struct filter_range4){ (__u32)low, (__u32)high };
	else
		tables->ipv6[lists->ipv6.first + lists->ipv6.count++] = range_of(low, high);
}

/*
 * Adds what the denials for good leave of the prefix. They are sorted as the prefixes are, and
 * `next` is the first of this family that can still overlap one.
 */
static void add_allowed(struct filter_tables *tables, struct filter_listener *lists,
			const struct prefix *prefix, const GArray *denials, guint *next)
{
	const bool is_ipv4 = address_is_ipv4(&prefix->address);
	const wide high = last_of(prefix);
	wide low = number_of(&prefix->address);

	for (; *next < denials->len; ++*next) {
		const struct denial *denial = &g_array_index(denials, struct denial, *next);
		const wide first = number_of(&denial->prefix.address),
			   last = last_of(&denial->prefix);

		if (denial->until_unix_ns || address_is_ipv4(&denial->prefix.address) != is_ipv4 ||
		    last < low)
			continue;
		if (first > high)
			break;
		if (first > low)
			add_range(tables, lists, is_ipv4, low, first - 1);
		if (last >= high)
			return;
		low = last + 1;
	}
	add_range(tables, lists, is_ipv4, low, high);
}

/*
 * Prefixes either nest or are disjoint, and these are sorted with the outer one first. `lists`
 * comes in with the previous listener's ranges, and is updated to this listener's.
 */
static void add_ranges(struct filter_tables *tables, const struct listener *listener,
		       struct filter_listener *lists)
{
	const struct prefix *outer[2] = { NULL, NULL };
	guint next_denial[2] = { 0, 0 };

	lists->ipv4 = (struct filter_list){ .first = lists->ipv4.first + lists->ipv4.count };
	lists->ipv6 = (struct filter_list){ .first = lists->ipv6.first + lists->ipv6.count };
	for (size_t i = 0; i < listener->allowed_count; i++) {
		const struct prefix *prefix = &listener->allowed[i];
		bool is_ipv4 = address_is_ipv4(&prefix->address);

		if (outer[is_ipv4] && prefix_contains(outer[is_ipv4], &prefix->address))
			continue;
		outer[is_ipv4] = prefix;
		add_allowed(tables, lists, prefix, listener->denials, &next_denial[is_ipv4]);
	}
}

static void add_timed_denials(struct filter_tables *tables, const GArray *denials, __u8 allowlist)
{
	const uint64_t now_unix_ns = clock_ns(CLOCK_REALTIME), now_ns = kernel_clock_ns();

	for (guint i = 0; i < denials->len; i++) {
		const struct denial *denial = &g_array_index(denials, struct denial, i);

		if (denial->until_unix_ns <= now_unix_ns)
			continue;
		tables->timed_denials[ARRAY_SIZE(tables->timed_denials) -
				      ++tables->settings.timed_denial_count] =
			(struct filter_timed_denial){
				.range = range_of(number_of(&denial->prefix.address),
						  last_of(&denial->prefix)),
				.until_ns = now_ns + denial->until_unix_ns - now_unix_ns,
				.allowlist = allowlist,
				.is_ipv6 = !address_is_ipv4(&denial->prefix.address),
			};
	}
}

static void add_port(struct filter_tables *tables, const struct endpoint *port,
		     const struct filter_listener *lists)
{
	__u8 number = ++tables->settings.listener_count;
	struct filter_listener *entry = &tables->listeners[number];
	__u8 *link;

	*entry = *lists;
	memcpy(&entry->address, &port->address, sizeof(entry->address));
	entry->port = port->port;
	entry->protocol = port->is_udp ? FILTER_UDP : FILTER_TCP;
	entry->any_address = !endpoint_has_address(port);

	link = &tables->ports[entry->protocol][port->port];
	while (entry->any_address && *link)
		link = &tables->listeners[*link].next;
	entry->next = *link;
	*link = number;
}

static void fill(struct filter_tables *tables, const struct policy *policy,
		 const struct filter_settings *settings)
{
	struct filter_listener lists = { 0 };

	tables->settings = (struct filter_settings){ .expires_ns = settings->expires_ns,
						     .serial = settings->serial,
						     .enforce = settings->enforce,
						     .first_bytes = (__u8)policy->first_bytes,
						     .accounting = policy->accounting };
	if (policy->limit.per_second) {
		tables->limit.interval_ns = NS_PER_S / policy->limit.per_second;
		tables->limit.burst_ns = (policy->limit.burst - 1) * tables->limit.interval_ns;
	}
	for (size_t i = 0; i < policy->listener_count; i++) {
		lists.allowlist = (__u8)i;
		add_timed_denials(tables, policy->listeners[i].denials, lists.allowlist);
		add_ranges(tables, &policy->listeners[i], &lists);
		for (size_t j = 0; j < policy->listeners[i].port_count; j++)
			add_port(tables, &policy->listeners[i].ports[j], &lists);
	}
	tables_add_index(tables, lists.ipv4.first + lists.ipv4.count,
			 lists.ipv6.first + lists.ipv6.count);
}

int tables_create(const struct policy *policy, const struct filter_settings *settings,
		  struct error *error)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	struct filter_tables *tables;
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "filter_tables", sizeof(__u32),
				 sizeof(*tables), 1, &options);

	if (map < 0)
		return program_error(map, "create the policy's tables", error);
	tables = mmap(NULL, sizeof(*tables), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	if (tables == MAP_FAILED) {
		int result = program_error(-errno, "fill the policy's tables", error);

		close(map);
		return result;
	}
	fill(tables, policy, settings);
	munmap(tables, sizeof(*tables));
	return map;
}

int tables_open(int slots, enum filter_slot slot, struct filter_settings *settings)
{
	__u32 key = slot, id;
	int map = bpf_map_lookup_elem(slots, &key, &id);
	struct filter_settings *mapped;

	if (!map)
		map = bpf_map_get_fd_by_id(id);
	if (map < 0)
		return map;
	mapped = mmap(NULL, sizeof(*mapped), PROT_READ, MAP_SHARED, map, 0);
	if (mapped == MAP_FAILED) {
		int result = -errno;

		close(map);
		return result;
	}
	*settings = *mapped;
	munmap(mapped, sizeof(*mapped));
	return map;
}

int tables_count_timed_denials(int tables)
{
	struct filter_tables *mapped =
		mmap(NULL, sizeof(*mapped), PROT_READ, MAP_SHARED, tables, 0);
	const uint64_t now_ns = kernel_clock_ns();
	int count = 0;

	if (mapped == MAP_FAILED)
		return -errno;
	for (size_t i = 1; i <= MIN(mapped->settings.timed_denial_count, FILTER_MAX_TIMED_DENIALS);
	     i++)
		count += mapped->timed_denials[ARRAY_SIZE(mapped->timed_denials) - i].until_ns >
			 now_ns;
	munmap(mapped, sizeof(*mapped));
	return count;
}

int tables_install(int slots, enum filter_slot slot, int tables, struct error *error)
{
	__u32 key = slot;
	int result = tables < 0 ? bpf_map_delete_elem(slots, &key)
				: bpf_map_update_elem(slots, &key, &tables, BPF_ANY);

	return result && result != -ENOENT ? program_error(result, "swap the policy", error) : 0;
}
