// SPDX-License-Identifier: MIT
#include "trace/why_kernel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/hook_object.h"
#include "util/auto_close.h"
#include "why.skel.h"

#define OPERATION_SETS (1U << OPERATION_SET_BITS)
#define BIO_SETS (1U << WHY_BIO_SET_BITS)
#define DIRTIER_SETS (1U << DIRTIER_SET_BITS)
/* A process with less than this to its name gives up its slot. */
#define LEAST_DIRTIER_BYTES 4096

struct mapping {
	void *memory;
	size_t size;
};

struct why_kernel {
	const struct hook *hook;
	struct why_bpf *bpf;
	struct ring_buffer *ring;
	struct mapping operations, bios, limits, dirtiers;
	GHashTable *symbols; /* names by address */
	double recent_bytes[DIRTIER_SETS][SET_WAYS];
};

static bool map_table(const struct bpf_map *map, struct mapping *mapping)
{
	const size_t size = (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
	void *memory = kernel_map_memory(NULL, bpf_map__fd(map), size, PROT_READ | PROT_WRITE);

	if (memory)
		*mapping = (struct mapping){ memory, size };
	return mapping->memory;
}

static void unmap_table(const struct mapping *mapping)
{
	if (mapping->memory)
		munmap(mapping->memory, mapping->size);
}

int why_kernel_open(struct why_kernel **kernel, const struct hook *hook, record_taker *take,
		    void *context, struct error *error)
{
	struct why_kernel *made = g_new0(struct why_kernel, 1);
	struct why_bpf *bpf = hook->object;
	int result;

	made->hook = hook;
	made->bpf = bpf;
	made->symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	made->ring = ring_buffer__new(bpf_map__fd(bpf->maps.why_records), take, context, NULL);
	if (made->ring && map_table(bpf->maps.operations, &made->operations) &&
	    map_table(bpf->maps.why_bios, &made->bios) &&
	    map_table(bpf->maps.why_limits, &made->limits) &&
	    map_table(bpf->maps.dirtiers, &made->dirtiers)) {
		*kernel = made;
		return 0;
	}
	result = kernel_explain(-errno, "map the tables of slow operations", error);
	why_kernel_close(made);
	return result;
}

void why_kernel_close(struct why_kernel *kernel)
{
	if (!kernel)
		return;
	ring_buffer__free(kernel->ring);
	unmap_table(&kernel->operations);
	unmap_table(&kernel->bios);
	unmap_table(&kernel->limits);
	unmap_table(&kernel->dirtiers);
	g_hash_table_destroy(kernel->symbols);
	g_free(kernel);
}

void why_kernel_drain(struct why_kernel *kernel)
{
	/* This fails only if the taker does. */
	ring_buffer__consume(kernel->ring);
}

uint64_t why_kernel_count(const struct why_kernel *kernel, enum why_count what)
{
	const int cpus = libbpf_num_possible_cpus();
	g_autofree uint64_t *counts = g_new0(uint64_t, (size_t)MAX(cpus, 1));
	const uint32_t key = what;
	uint64_t sum = 0;

	if (cpus > 0)
		bpf_map_lookup_elem(bpf_map__fd(kernel->bpf->maps.why_counts), &key, counts);
	for (int cpu = 0; cpu < cpus; cpu++)
		sum += counts[cpu];
	return sum;
}

uint64_t why_kernel_refused_ns(const struct why_kernel *kernel, enum limit_kind kind,
			       uint32_t device)
{
	const volatile struct limit *limits = kernel->limits.memory;

	return limits[limit_index(kind, device)].refused_ns;
}

void why_kernel_watch_device(const struct why_kernel *kernel, uint32_t device, bool is_watched)
{
	const int map = bpf_map__fd(kernel->bpf->maps.watched_devices);

	if (is_watched)
		bpf_map_update_elem(map, &device, &(uint8_t){ 1 }, BPF_ANY);
	else
		bpf_map_delete_elem(map, &device);
}

/* NULL if there is no answer. The result lasts until the next call. */
static const union why_answer *ask(struct why_kernel *kernel, enum why_question question,
				   uint64_t address)
{
	const struct why_request request = { question, address };

	if (!kernel_run_program(kernel->bpf->progs.why_answer, &request, sizeof(request)))
		return NULL;
	return &kernel->bpf->bss->answer;
}

static const char *name_function(struct why_kernel *kernel, uint64_t return_address)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's keys are pointers
	void *key = (void *)(uintptr_t)return_address;
	char *name = g_hash_table_lookup(kernel->symbols, key);
	const union why_answer *answer;

	if (name)
		return name;
	/* A call can be the last instruction of its function. */
	answer = ask(kernel, ASK_SYMBOL, return_address - 1);
	/* " [xfs]" follows the name of a module's function. */
	name = answer ? g_strndup(answer->symbol, strcspn(answer->symbol, " ")) : g_strdup("");
	g_hash_table_insert(kernel->symbols, key, name);
	return name;
}

struct sleep why_kernel_name_sleep(struct why_kernel *kernel, const struct sleep_record *record)
{
	const size_t count = MIN(record->frame_count, STACK_FRAMES);
	const char *functions[STACK_FRAMES];

	for (size_t i = 0; i < count; i++)
		functions[i] = name_function(kernel, record->frames[i]);
	return (struct sleep){ record->key,	  record->file,
			       record->pid,	  record->start_ns,
			       record->woken_ns,  record->end_ns,
			       record->holder,	  sleep_stack_of(functions, count),
			       record->submission };
}

void why_kernel_forget_symbols(struct why_kernel *kernel)
{
	g_hash_table_remove_all(kernel->symbols);
}

/* `sleeps` is NULL to adopt. */
static void visit_tasks(struct why_kernel *kernel, GArray *sleeps)
{
	const struct bpf_link *link =
		programs_link(&kernel->hook->programs, kernel->bpf->progs.visit_task);
	auto_close int list = bpf_iter_create(bpf_link__fd(link));
	struct sleep_record record;

	kernel->bpf->bss->lists_sleeps = sleeps != NULL;
	for (;;) {
		const ssize_t size = read(list, &record, sizeof(record));
		struct sleep sleep;

		/* The kernel pauses after a million tasks without output. */
		if (size < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		if (size != sizeof(record) || !sleeps)
			return;
		sleep = why_kernel_name_sleep(kernel, &record);
		if (sleep.start_ns < sleep.end_ns) {
			sleep.woken_ns = sleep.woken_ns == sleep.end_ns ? NOT_YET : sleep.woken_ns;
			sleep.end_ns = NOT_YET;
		}
		g_array_append_val(sleeps, sleep);
	}
}

void why_kernel_adopt_blocked_tasks(struct why_kernel *kernel)
{
	visit_tasks(kernel, NULL);
}

void why_kernel_list_sleeps(struct why_kernel *kernel, GArray *sleeps)
{
	visit_tasks(kernel, sleeps);
}

static uint64_t read_key(const __u64 *key)
{
	return __atomic_load_n(key, __ATOMIC_ACQUIRE);
}

void why_kernel_list_bios(const struct why_kernel *kernel, uint64_t before_ns, GArray *bios)
{
	const struct why_bio_set *sets = kernel->bios.memory;

	for (const struct why_bio_set *set = sets; set < sets + BIO_SETS; set++) {
		for (int way = 0; way < SET_WAYS; way++) {
			const uint64_t key = read_key(&set->keys[way]);
			struct bio_record bio;

			if (!key)
				continue;
			bio = set->slots[way];
			bio.end_ns = NOT_YET;
			__atomic_thread_fence(__ATOMIC_ACQUIRE);
			/* The slot may have been used again while it was being copied. */
			if (bio_start_ns(&bio) && bio_start_ns(&bio) < before_ns &&
			    bio_start_ns(&set->slots[way]) == bio_start_ns(&bio))
				g_array_append_val(bios, bio);
		}
	}
}

void why_kernel_list_operations(const struct why_kernel *kernel, uint64_t before_ns,
				GArray *operations)
{
	const struct operation_set *sets = kernel->operations.memory;

	for (const struct operation_set *set = sets; set < sets + OPERATION_SETS; set++) {
		for (int way = 0; way < SET_WAYS; way++) {
			const struct operation_slot *slot = &set->slots[way];
			struct listed_operation listed = { .key = read_key(&set->keys[way]) };

			if (!listed.key || slot->kind >= KIND_WORKER)
				continue;
			listed.start_ns = slot->start_ns;
			listed.pid = slot->pid;
			listed.is_command = slot->interface == INTERFACE_NVME_TCP;
			if (listed.start_ns && listed.start_ns < before_ns)
				g_array_append_val(operations, listed);
		}
	}
}

bool why_kernel_read_operation(struct why_kernel *kernel, const struct listed_operation *listed,
			       struct operation_record *record)
{
	const union why_answer *answer = ask(kernel, ASK_OPERATION, listed->key);

	if (!answer || answer->operation.start_ns != listed->start_ns)
		return false;
	*record = answer->operation;
	return true;
}

void why_kernel_free_stale(struct why_kernel *kernel, uint64_t before_ns)
{
	struct operation_set *operations = kernel->operations.memory;
	struct why_bio_set *bios = kernel->bios.memory;

	for (struct operation_set *set = operations; set < operations + OPERATION_SETS; set++)
		for (int way = 0; way < SET_WAYS; way++)
			if (read_key(&set->keys[way]) && set->slots[way].start_ns &&
			    set->slots[way].start_ns < before_ns && !set->slots[way].off_cpu.task)
				__atomic_store_n(&set->keys[way], 0, __ATOMIC_RELEASE);
	for (struct why_bio_set *set = bios; set < bios + BIO_SETS; set++) {
		for (int way = 0; way < SET_WAYS; way++) {
			if (!read_key(&set->keys[way]) || !bio_start_ns(&set->slots[way]) ||
			    bio_start_ns(&set->slots[way]) >= before_ns)
				continue;
			set->slots[way] = (struct bio_record){ 0 };
			__atomic_store_n(&set->keys[way], 0, __ATOMIC_RELEASE);
		}
	}
}

size_t why_kernel_list_frozen(struct why_kernel *kernel, uint32_t devices[MAX_FROZEN])
{
	const union why_answer *answer = ask(kernel, ASK_FROZEN, 0);
	const size_t count = answer ? MIN(answer->frozen_count, MAX_FROZEN) : 0;

	for (size_t i = 0; i < count; i++)
		devices[i] = answer->frozen[i];
	return count;
}

/* Adds up the shards. `places` has the index of each key so far. */
static void add_dirtier(GArray *dirtiers, GHashTable *places, uint64_t key,
			const struct dirtier_slot *slot, double bytes)
{
	// NOLINTBEGIN(performance-no-int-to-ptr): GLib's keys and values are pointers
	void *whole = GSIZE_TO_POINTER(key & ((1ULL << DIRTIER_SHARD_SHIFT) - 1)), *place;

	if (g_hash_table_lookup_extended(places, whole, NULL, &place)) {
		g_array_index(dirtiers, struct dirtier, GPOINTER_TO_UINT(place)).recent_bytes +=
			bytes;
		return;
	}
	g_hash_table_insert(places, whole, GUINT_TO_POINTER(dirtiers->len));
	// NOLINTEND(performance-no-int-to-ptr)
	g_array_append_val(dirtiers,
			   ((struct dirtier){ slot->process, slot->cgroup, slot->device, bytes }));
}

void why_kernel_update_dirtiers(struct why_kernel *kernel, double decay, GArray *dirtiers)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	struct dirtier_set *sets = kernel->dirtiers.memory;

	g_array_set_size(dirtiers, 0);
	for (size_t i = 0; i < (size_t)DIRTIER_SETS * SET_WAYS; i++) {
		struct dirtier_slot *slot = &sets[i / SET_WAYS].slots[i % SET_WAYS];
		double *recent = &kernel->recent_bytes[i / SET_WAYS][i % SET_WAYS];
		__u64 *key = &sets[i / SET_WAYS].keys[i % SET_WAYS];
		uint64_t bytes;

		if (!read_key(key))
			continue;
		bytes = __atomic_exchange_n(&slot->bytes, 0, __ATOMIC_ACQ_REL);
		*recent = *recent * decay + (double)bytes;
		if (bytes || *recent >= LEAST_DIRTIER_BYTES) {
			add_dirtier(dirtiers, places, *key, slot, *recent);
			continue;
		}
		*recent = 0;
		*slot = (struct dirtier_slot){ 0 };
		__atomic_store_n(key, 0, __ATOMIC_RELEASE);
	}
}
