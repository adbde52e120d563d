// SPDX-License-Identifier: MIT
#include "array/health_review.h"

#include <errno.h>
#include <string.h>

#include "sys/host.h"
#include "sys/smart.h"
#include "util/blocking_call.h"
#include "util/clock.h"

#define WAIT_NS (2 * NS_PER_S)

static int ask(const void *disk, void *sample)
{
	*(struct smart_sample *)sample =
		smart_ask(&(struct smart_question){ disk, .wants_limits = true }).sample;
	return 0;
}

static void review_drive(const struct disk *disk, struct plan *plan)
{
	struct smart_sample sample = { 0 };
	int result = blocking_call_run(
		&(struct blocking_call){ ask, disk, &sample, sizeof(sample), WAIT_NS });
	const char *name = disk->device;

	if (result || !sample.is_known) {
		plan_note(plan, "health-unknown", SEVERITY_WARNING, name,
			  "Check it with 'nvme smart-log' before you rely on it.",
			  "The health of %s is not known: %s.", name,
			  result == -EINPROGRESS ? "it did not answer within two seconds"
			  : result		 ? strerror(-result)
						 : sample.failure);
		return;
	}
	if (smart_failing_phrase(&sample).text[0])
		plan_note(plan, "drive-failing", smart_failing_severity(&sample), name,
			  "Use another drive.", "%s (serial %s) is failing: %s.", name,
			  disk->serial, smart_failing_phrase(&sample).text);
	if (smart_hot_phrase(&sample).text[0])
		plan_note(plan, "drive-hot", SEVERITY_WARNING, name,
			  "Check its cooling first: a resync or a rebuild will heat it further.",
			  "%s (serial %s) has trouble with its temperature: %s.", name,
			  disk->serial, smart_hot_phrase(&sample).text);
}

/* With native multipath, the controller belongs to the namespace's path. */
static const struct disk *find_pcie_disk(const struct host *host, const char *name)
{
	for (size_t i = 0; i < host->disk_count; i++)
		if (!strcmp(host->disks[i]->device, name) && disk_is_pcie(host->disks[i]))
			return host->disks[i];
	return NULL;
}

void health_review(const struct candidate *drives, size_t count, struct plan *plan)
{
	struct error error;
	struct host host;

	plan_check(plan, host_open(&host, "/", &error), &error);
	for (size_t i = 0; i < count; i++) {
		const struct disk *disk = find_pcie_disk(&host, drives[i].drive.name);

		if (disk)
			review_drive(disk, plan);
	}
	host_close(&host);
}
