// SPDX-License-Identifier: MIT
#include "sys/knobs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"

const struct knob node_knobs[] = {
	{ "kernel command line", "proc/cmdline" },
	{ "clocksource", "sys/devices/system/clocksource/clocksource0/current_clocksource" },
	{ "cpufreq governor", "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor" },
	{ "transparent_hugepage", "sys/kernel/mm/transparent_hugepage/enabled" },
	{ "nvme poll_queues", "sys/module/nvme/parameters/poll_queues" },
	{ "nvme write_queues", "sys/module/nvme/parameters/write_queues" },
	{ 0 },
};

const struct knob disk_knobs[] = {
	{ "scheduler", "queue/scheduler" },
	{ "nr_requests", "queue/nr_requests" },
	{ "nomerges", "queue/nomerges" },
	{ "rq_affinity", "queue/rq_affinity" },
	{ "max_sectors_kb", "queue/max_sectors_kb" },
	{ "wbt_lat_usec", "queue/wbt_lat_usec" },
	{ "write_cache", "queue/write_cache" },
	{ 0 },
};

/* Reduces a list such as "[none] mq-deadline" to the selected value. */
static struct knob_value chosen(struct knob_value value)
{
	char *begin = strchr(value.text, '['), *end = begin ? strchr(begin, ']') : NULL;

	if (end && !strchr(value.text, '=')) {
		*end = '\0';
		memmove(value.text, begin + 1, (size_t)(end - begin));
	}
	return value;
}

struct knob_value knob_of_node(const struct host *host, const struct knob *knob)
{
	struct knob_value value;

	sysfs_read_label(host->root, knob->path, value.text, sizeof(value.text));
	return chosen(value);
}

struct knob_value knob_of_disk(struct host *host, const struct disk *disk, const char *path)
{
	struct guarded guarded = { .guard = &host->guard, .diskseq = disk->state.diskseq };
	char dir[DISK_NAME_SIZE + 16] = "";
	struct knob_value value = { "" };

	WRITE(dir, "sys/block/%s", disk->name);
	guarded.directory = openat(host->root, dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (guarded.directory >= 0) {
		guard_read(&guarded, path, value.text, sizeof(value.text));
		close(guarded.directory);
	}
	return chosen(value);
}
