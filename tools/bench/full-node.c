// SPDX-License-Identifier: MIT
#include "full-node.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "tests/unit/support.h"
#include "util/file.h"

#define ARRAY_DRIVES 12U
#define MEDIAN_NS 80000.0
#define SLOW_FACTOR 20
#define FIRST_DISKSEQ 1000000 /* above this machine's own */

__attribute__((format(printf, 4, 5))) static void set(const char *root, const char *disk,
						      const char *attribute, const char *format,
						      ...)
{
	char path[128], value[64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	snprintf(path, sizeof(path), "sys/block/%s/%s", disk, attribute);
	tree_write(root, path, value);
}

static void add_drive(const char *root, unsigned int number, const char *model)
{
	char name[24], path[96], target[64];

	snprintf(name, sizeof(name), "nvme%un1", number);
	snprintf(path, sizeof(path), "sys/devices/nvme%u/state", number);
	tree_write(root, path, "live");
	snprintf(path, sizeof(path), "sys/block/%s/device", name);
	snprintf(target, sizeof(target), "../../devices/nvme%u", number);
	tree_link(root, path, target);
	set(root, name, "diskseq", "%u", FIRST_DISKSEQ + 2 * number);
	set(root, name, "size", "7500000000");
	set(root, name, "nsid", "1");
	set(root, name, "device/transport", "pcie");
	set(root, name, "device/model", "%s", model);
	set(root, name, "device/serial", "SIM%04u", number);
	for (unsigned int queue = 0; queue < FULL_NODE_QUEUES; queue++) {
		snprintf(path, sizeof(path), "mq/%u/cpu_list", queue);
		set(root, name, path, "%u", queue);
		snprintf(path, sizeof(path), "mq/%u/nr_tags", queue);
		set(root, name, path, "1023");
	}
}

static void add_member(const char *root, unsigned int number, unsigned int slots)
{
	char name[24], array[24], path[96], target[64];

	snprintf(name, sizeof(name), "nvme%un1", number);
	snprintf(array, sizeof(array), "md%u", number / ARRAY_DRIVES);
	set(root, array, "diskseq", "%u", FIRST_DISKSEQ + 2 * (number / ARRAY_DRIVES) + 1);
	set(root, array, "size", "45000000000");
	set(root, array, "md/level", "raid10");
	set(root, array, "md/array_state", "active");
	set(root, array, "md/sync_action", "idle");
	set(root, array, "md/raid_disks", "%u", slots);
	set(root, array, "md/layout", "258"); /* two near copies */
	snprintf(path, sizeof(path), "md/dev-%s/state", name);
	set(root, array, path, "in_sync");
	snprintf(path, sizeof(path), "md/dev-%s/slot", name);
	set(root, array, path, "%u", number % ARRAY_DRIVES);
	snprintf(path, sizeof(path), "sys/block/%s/slaves/%s", array, name);
	snprintf(target, sizeof(target), "../../%s", name);
	tree_link(root, path, target);
}

static void ignore_coverage_warning(const char *gap)
{
	(void)gap;
}

/* Their I/O would otherwise look like a new disk's, and cause a rescan. */
static void ignore_real_disks(struct store *store)
{
	struct error error;
	struct host real;

	if (host_open(&real, "/", &error))
		errx(1, "%s", error.text);
	for (size_t i = 0; i < real.disk_count; i++)
		store_ignore_disk(store, real.disks[i]->state.diskseq);
	host_close(&real);
}

void full_node_make(struct full_node *node, unsigned int drives)
{
	*node = (struct full_node){ .seed = 1 };
	if (tree_setup(&node->root))
		err(1, "cannot make a directory");
	for (unsigned int i = 0; i < drives; i++) {
		add_drive(node->root, i, "Simulated drive");
		add_member(node->root, i, MIN(drives, ARRAY_DRIVES));
	}
}

void full_node_add_boot_disk(struct full_node *node, unsigned int number)
{
	const struct path name = path_of("nvme%un1", number),
			  target = path_of("../../block/%s", name.text);
	struct stat root;

	if (stat("/", &root))
		err(1, "/");
	add_drive(node->root, number, "Simulated boot disk");
	/* Otherwise the rules would find it too slow for flash. */
	set(node->root, name.text, "queue/rotational", "1");
	tree_link(node->root,
		  path_of("sys/dev/block/%u:%u", major(root.st_dev), minor(root.st_dev)).text,
		  target.text);
	tree_link(node->root, path_of("sys/class/block/%s", name.text).text, target.text);
	strings_add(&node->slow_disks, name.text);
}

void full_node_trace(struct full_node *node, uint32_t features)
{
	const struct tracer_options options = { &node->host, &node->selection, features,
						.report_coverage_warning =
							ignore_coverage_warning };
	const struct traced_disks *traced;
	struct error error;

	if (host_open(&node->host, node->root, &error) ||
	    tracer_open(&node->tracer, &options, &error))
		errx(1, "%s", error.text);
	traced = tracer_topology(node->tracer).traced;
	ignore_real_disks(traced->store);
	for (size_t i = 0; i < traced->count; i++) {
		if (traced->entries[i].trace_state == TRACE_STATE_REFUSED)
			errx(1, "%s", traced->entries[i].refusal.text);
		/* The kernel cannot be asked about these queues. On a real node it is asked once.
		 */
		traced->entries[i].scan.is_finished = true;
	}
}

void full_node_open(struct full_node *node, unsigned int drives, uint32_t features)
{
	full_node_make(node, drives);
	full_node_trace(node, features);
}

/* Log-normal around the median, and one in 200 has a tail of up to 20 times that. */
static void add_samples(struct live_histogram *histogram, unsigned int count, double median_ns,
			uint64_t *seed)
{
	for (unsigned int i = 0; i < count; i++) {
		uint64_t bits = random_next(seed);
		double spread = (double)((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255));
		double tail = (bits >> 24) % 200 ? 1 : (double)(1 + (bits >> 40) % 20);
		uint64_t ns = (uint64_t)(median_ns * exp2((spread - 382) / 256) * tail);

		histogram->buckets[bucket_of_ns(ns)]++;
		histogram->sum_ns += ns;
		histogram->bytes += 4096;
	}
}

static void fill_lane(struct full_node *node, union store_page *lane, uint32_t histograms,
		      unsigned int count, double median_ns)
{
	for (uint32_t i = 0; i < histograms; i++)
		if (i % OP_COUNT <= OP_WRITE)
			add_samples(&lane[i].histogram, count, median_ns, &node->seed);
}

void full_node_do_io(struct full_node *node, unsigned int count)
{
	const struct traced_disks *traced = tracer_topology(node->tracer).traced;

	for (size_t i = 0; i < traced->count; i++) {
		const struct traced_disk *entry = &traced->entries[i];
		uint32_t histograms = entry->disk->kind == DISK_MD
					      ? OP_COUNT
					      : store_layout(traced->store).histogram_pages;
		const bool is_slow = strings_contain(&node->slow_disks, entry->disk->name);

		for (uint32_t lane = 0; entry->pages && pages_lane(entry->pages, lane); lane++)
			fill_lane(node, pages_lane(entry->pages, lane), histograms, count,
				  MEDIAN_NS * (is_slow ? SLOW_FACTOR : 1));
	}
}

void full_node_close(struct full_node *node)
{
	tracer_close(node->tracer);
	host_close(&node->host);
	strings_free(&node->slow_disks);
	tree_teardown(&node->root);
}
