// SPDX-License-Identifier: MIT
#include "sys/cgroup_namer.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sys/container_files.h"
#include "util/auto_close.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"
#include "util/worker.h"

#define AWAIT_MS 100
/* Between readings. It is longer where they would take over a fiftieth of the time. */
#define LEAST_REST_NS NS_PER_S
#define REST_PER_WORK 50
/* kubelet links a container's log only after starting it, and never links a sandbox's. */
#define MAX_RETRIES 5
/* A container can be renamed. */
#define STALE_NS (60 * NS_PER_S)
#define MAX_CGROUPS 4096

struct known_cgroup {
	struct cgroup_identity identity;
	uint64_t last_use; /* the namer's count of uses */
	unsigned int retries_left;
};

struct manager_state {
	enum container_manager manager;
	int root;
	struct worker reader;
	GHashTable *entries; /* of the last reading, by their keys */
	uint64_t asked_ns, rest_until_ns;
	bool is_wanted; /* a cgroup lacks a name that a new reading may have */
};

struct cgroup_namer {
	struct manager_state managers[MANAGER_COUNT];
	GHashTable *cgroups; /* by path; only those that have a manager */
	uint64_t uses;
};

struct cgroup_namer *cgroup_namer_new(int root)
{
	struct cgroup_namer *namer = g_new0(struct cgroup_namer, 1);

	namer->cgroups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (enum container_manager manager = 0; manager < MANAGER_COUNT; manager++)
		namer->managers[manager] = (struct manager_state){
			manager, root,
			.entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)
		};
	return namer;
}

void cgroup_namer_free(struct cgroup_namer *namer)
{
	if (!namer)
		return;
	for (enum container_manager manager = 0; manager < MANAGER_COUNT; manager++) {
		struct manager_state *state = &namer->managers[manager];

		if (state->reader.pid)
			kill(state->reader.pid, SIGKILL);
		worker_close(&state->reader, false);
		g_hash_table_unref(state->entries);
	}
	g_hash_table_unref(namer->cgroups);
	g_free(namer);
}

/* The message is the CPU time that the reading took, and its descriptor has the entries. */
static void serve_entries(int socket, const void *context)
{
	const struct manager_state *state = context;
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct container_entry));
	auto_close int fd = memfd_create("names", 0);
	uint64_t work_ns;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	container_files_read(state->root, state->manager, entries);
	if (fd < 0 || file_write(fd, entries->data, entries->len * sizeof(struct container_entry)))
		return;
	work_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	message_send(socket, &work_ns, sizeof(work_ns), fd);
}

static void read_entries(struct manager_state *state, int fd)
{
	struct container_entry entry;

	g_hash_table_remove_all(state->entries);
	for (off_t at = 0; pread(fd, &entry, sizeof(entry), at) == sizeof(entry);
	     at += (off_t)sizeof(entry)) {
		struct container_entry *kept = g_memdup2(&entry, sizeof(entry));

		g_hash_table_replace(state->entries, kept->key, kept);
	}
}

/* Returns whether it has all of its names. */
static bool fill_names(const struct manager_state *state, struct cgroup_identity *identity)
{
	char short_id[SHORT_CONTAINER_ID_LENGTH + 1];
	const struct container_entry *entry;

	text_copy(short_id, sizeof(short_id), identity->container_id);
	entry = g_hash_table_lookup(state->entries, short_id);
	if (!entry && !identity->names.pod[0])
		entry = g_hash_table_lookup(state->entries, identity->pod_uid);
	if (entry)
		identity->names = entry->names;
	return short_id[0] ? identity->names.container[0] : identity->names.pod[0];
}

static void fill_all_names(const struct cgroup_namer *namer, struct manager_state *state)
{
	GHashTableIter each;
	void *value;

	state->is_wanted = false;
	g_hash_table_iter_init(&each, namer->cgroups);
	while (g_hash_table_iter_next(&each, NULL, &value)) {
		struct known_cgroup *known = value;

		if (known->identity.manager != state->manager ||
		    fill_names(state, &known->identity) || !known->retries_left)
			continue;
		known->retries_left--;
		state->is_wanted = true;
	}
}

static void take_answer(const struct cgroup_namer *namer, struct manager_state *state, int wait_ms)
{
	struct pollfd ready = { .fd = state->reader.socket, .events = POLLIN };
	auto_close int fd = -1;
	uint64_t work_ns = 0;

	if (!state->reader.pid || poll(&ready, 1, wait_ms) <= 0)
		return;
	if (message_receive(ready.fd, &work_ns, sizeof(work_ns), &fd) == sizeof(work_ns) && fd >= 0)
		read_entries(state, fd);
	worker_close(&state->reader, true);
	state->rest_until_ns =
		clock_ns(CLOCK_MONOTONIC) + MAX(LEAST_REST_NS, REST_PER_WORK * work_ns);
	fill_all_names(namer, state);
}

static bool start_reader(struct manager_state *state)
{
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct error unused;

	if (state->reader.pid || now_ns < state->rest_until_ns)
		return false;
	state->asked_ns = now_ns;
	state->rest_until_ns = now_ns + LEAST_REST_NS;
	return !worker_start(&state->reader, serve_entries, state, &state->root, 1, &unused);
}

void cgroup_namer_poll(struct cgroup_namer *namer)
{
	for (enum container_manager manager = 0; namer && manager < MANAGER_COUNT; manager++) {
		struct manager_state *state = &namer->managers[manager];

		take_answer(namer, state, 0);
		if (state->is_wanted)
			start_reader(state);
	}
}

static int compare_uses(const void *left, const void *right)
{
	const struct known_cgroup *a = left, *b = right;

	return (a->last_use > b->last_use) - (a->last_use < b->last_use);
}

static gboolean was_used_before(void *path, void *known, void *limit)
{
	(void)path;
	return compare_uses(known, limit) < 0;
}

static void forget_older_half(struct cgroup_namer *namer)
{
	g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(namer->cgroups), compare_uses);

	g_hash_table_foreach_remove(namer->cgroups, was_used_before,
				    g_list_nth_data(all, MAX_CGROUPS / 2));
}

static struct known_cgroup *add_cgroup(struct cgroup_namer *namer, const char *path,
				       const struct cgroup_identity *identity)
{
	struct manager_state *state = &namer->managers[identity->manager];
	struct known_cgroup *known = g_new(struct known_cgroup, 1);

	if (g_hash_table_size(namer->cgroups) >= MAX_CGROUPS)
		forget_older_half(namer);
	*known = (struct known_cgroup){ *identity, .retries_left = MAX_RETRIES };
	g_hash_table_insert(namer->cgroups, g_strdup(path), known);
	if (fill_names(state, &known->identity))
		return known;
	state->is_wanted = true;
	take_answer(namer, state, start_reader(state) ? AWAIT_MS : 0);
	return known;
}

struct cgroup_identity cgroup_namer_identify(struct cgroup_namer *namer, const char *path)
{
	struct known_cgroup *known = namer ? g_hash_table_lookup(namer->cgroups, path) : NULL;
	struct manager_state *state;

	if (!known) {
		const struct cgroup_identity identity = cgroup_identity_of_path(path);

		if (!namer || identity.manager == MANAGER_COUNT)
			return identity;
		known = add_cgroup(namer, path, &identity);
	}
	known->last_use = ++namer->uses;
	state = &namer->managers[known->identity.manager];
	state->is_wanted |= clock_ns(CLOCK_MONOTONIC) - state->asked_ns >= STALE_NS;
	return known->identity;
}

struct cgroup_name cgroup_namer_name(struct cgroup_namer *namer, const char *path)
{
	const struct cgroup_identity identity = cgroup_namer_identify(namer, path);

	return cgroup_identity_name(&identity);
}
