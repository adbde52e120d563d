// SPDX-License-Identifier: MIT
#include "trace/pathless.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "bpf/pathless.h"
#include "pathless.skel.h"
#include "sys/device.h"
#include "sys/kernel_clock.h"
#include "trace/kernel.h"
#include "util/auto_close.h"
#include "util/file.h"

struct wait_for_path {
	char device[DISK_NAME_SIZE];
	uint64_t first, since_ns;
};

static bool has_programs(struct pathless_watch *watch)
{
	int result;

	if (watch->bpf || watch->failure.text[0] || kernel_check_modules(&watch->failure))
		return watch->bpf;
	watch->bpf = pathless_bpf__open_opts(kernel_open_options(true));
	result = watch->bpf ? pathless_bpf__load(watch->bpf) : -errno;
	if (!result)
		return true;
	g_clear_pointer(&watch->bpf, pathless_bpf__destroy);
	kernel_explain(result, "count the I/O that waits for a path", &watch->failure);
	return false;
}

static void count_in(const struct bpf_program *program, int directory, const struct disk *disk)
{
	const struct pathless_request request = { (__u64)directory, disk->state.diskseq };

	if (directory >= 0)
		kernel_run_program(program, &request, sizeof(request));
}

static void count_bios(struct pathless_bpf *bpf, const struct host *host, const struct disk *head)
{
	auto_close int directory = openat(host->root, path_of("sys/block/%s", head->name).text,
					  O_PATH | O_DIRECTORY | O_CLOEXEC);

	count_in(bpf->progs.count_pathless_bios, directory, head);
}

static void count_requests(struct pathless_bpf *bpf, const struct host *host,
			   const struct disk *disk)
{
	for (uint32_t queue = 0; queue < disk->queues.count; queue++) {
		auto_close int directory = host_open_queue(host, disk, queue);

		count_in(bpf->progs.count_pathless_requests, directory, disk);
	}
}

static struct pathless_io count_waiting(struct pathless_bpf *bpf, const struct host *host,
					const char *device)
{
	bpf->bss->waiting = (struct pathless_io){ 0 };
	for (size_t i = 0; i < host->disk_count; i++) {
		const struct disk *disk = host->disks[i];

		if (strcmp(disk->device, device) != 0)
			continue;
		if (disk->kind == DISK_BLK_MQ)
			count_requests(bpf, host, disk);
		else
			count_bios(bpf, host, disk);
	}
	return bpf->bss->waiting;
}

/* Removes the namespace's wait from the list. All zeros if it had none. */
static struct wait_for_path take_wait(struct pathless_watch *watch, const char *device)
{
	for (guint i = 0; watch->waits && i < watch->waits->len; i++) {
		const struct wait_for_path wait =
			g_array_index(watch->waits, struct wait_for_path, i);

		if (strcmp(wait.device, device) != 0)
			continue;
		g_array_remove_index_fast(watch->waits, i);
		return wait;
	}
	return (struct wait_for_path){ .first = 0 };
}

struct pathless_count pathless_read(struct pathless_watch *watch, const struct host *host,
				    const struct disk *disk)
{
	struct wait_for_path wait = take_wait(watch, disk->device);
	struct pathless_io waiting;
	uint64_t now_ns;

	if (namespace_has_usable_path(host, disk->device) || !has_programs(watch))
		return (struct pathless_count){ 0 };
	waiting = count_waiting(watch->bpf, host, disk->device);
	if (!waiting.count)
		return (struct pathless_count){ 0 };
	now_ns = kernel_clock_ns();
	if (wait.first != waiting.first || !wait.since_ns)
		wait = (struct wait_for_path){ .first = waiting.first, .since_ns = now_ns };
	if (waiting.oldest_ns)
		wait.since_ns = MIN(wait.since_ns, waiting.oldest_ns);
	text_copy(wait.device, sizeof(wait.device), disk->device);
	if (!watch->waits)
		watch->waits = g_array_new(false, false, sizeof(wait));
	g_array_append_val(watch->waits, wait);
	return (struct pathless_count){ (uint32_t)waiting.count, now_ns - wait.since_ns };
}

void pathless_close(struct pathless_watch *watch)
{
	pathless_bpf__destroy(watch->bpf);
	g_clear_pointer(&watch->waits, g_array_unref);
	*watch = (struct pathless_watch){ 0 };
}
