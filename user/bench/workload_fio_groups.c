// SPDX-License-Identifier: MIT
/* fio runs a file's jobs at once, up to each stonewall. Each such group becomes a workload. */
#include <errno.h>
#include <string.h>

#include "bench/workload_fio.h"

/* Adds -2, -3 and so on to a name that is taken. `taken` has the next number to try for each. */
static void make_unique(char name[WORKLOAD_NAME_SIZE], GHashTable *taken)
{
	g_autofree char *base = g_strdup(name), *key = g_ascii_strdown(name, -1);
	unsigned int *next = g_hash_table_lookup(taken, key);

	while (next && g_hash_table_contains(taken, key)) {
		name[0] = '\0';
		text_append(name, WORKLOAD_NAME_SIZE, "%.*s-%u",
			    (int)(WORKLOAD_NAME_SIZE - sizeof("-99999")), base, (*next)++);
		g_free(key);
		key = g_ascii_strdown(name, -1);
	}
	g_hash_table_insert(taken, g_steal_pointer(&key),
			    g_memdup2(&(unsigned int){ 2 }, sizeof(unsigned int)));
}

static GHashTable *new_names(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void set_streams(struct workload *workload, const struct file_job *jobs, size_t count,
			struct overrides *overrides)
{
	g_autoptr(GHashTable) taken = new_names();

	*workload = (struct workload){ .category = "custom",
				       .origin = "user",
				       .jobs = jobs[0].stream.jobs,
				       .stream_count = count };
	WRITE(workload->name, "%s", jobs[0].stream.name);
	for (size_t i = 0; i < count; i++) {
		struct stream *stream = &workload->streams[i];

		*stream = jobs[i].stream;
		make_unique(stream->name, taken);
		if (stream->jobs == workload->jobs)
			stream->jobs = 0;
		workload->runtime_ns = MAX(workload->runtime_ns, jobs[i].runtime_ns);
		workload->ramp_ns = MAX(workload->ramp_ns, jobs[i].ramp_ns);
		if (jobs[i].runtime_ns != jobs[0].runtime_ns || jobs[i].ramp_ns != jobs[0].ramp_ns)
			overrides_add(overrides,
				      jobs[i].runtime_ns != jobs[0].runtime_ns ? "runtime"
									       : "ramp_time",
				      "jobs that run at once all take the longest");
	}
	if (count == 1)
		workload->streams[0].name[0] = '\0';
}

static void note_group(const struct workload *workload, const char *path, struct strings *notes)
{
	struct strings names = { 0 };
	char list[280];
	struct error note;

	for (size_t i = 0; i < workload->stream_count; i++)
		strings_add(&names, workload->streams[i].name);
	strings_summarize(&names, list, sizeof(list));
	strings_free(&names);
	error_set_text(&note,
		       "%.80s: as in fio, the jobs %s run at once. They are the workload %s.", path,
		       list, workload->name);
	strings_add(notes, note.text);
}

int workloads_add_jobs(workload_list *workloads, const GArray *all, const char *path,
		       struct overrides *overrides, struct strings *notes, struct error *error)
{
	const struct file_job *jobs = &g_array_index(all, struct file_job, 0);
	g_autoptr(GHashTable) taken = new_names();

	for (size_t i = 0; i < workloads->count; i++)
		make_unique(workloads->items[i].name, taken);
	for (size_t first = 0, end; first < all->len; first = end) {
		struct workload *workload;

		for (end = first + 1; end < all->len && !jobs[end].waits;)
			end++;
		if (end - first > MAX_STREAMS)
			return error_set(
				error, -EINVAL, "bad-workload",
				"%s: %zu jobs run at once from [%s] on, and the limit is %d: see stonewall and numjobs",
				path, end - first, jobs[first].stream.name, MAX_STREAMS);
		workload = workloads_add(workloads);
		set_streams(workload, &jobs[first], end - first, overrides);
		make_unique(workload->name, taken);
		if (workload->stream_count > 1)
			note_group(workload, path, notes);
	}
	return 0;
}
