// SPDX-License-Identifier: MIT
#include "sys/wear.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <libnvme.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/blocking_call.h"
#include "util/clock.h"
#include "util/file.h"

#define WAIT_NS (2 * NS_PER_S)
#define DATA_UNIT_BYTES 512000.0

_Static_assert(sizeof(struct nvme_smart_log) == SMART_LOG_BYTES, "not the whole page");

struct question {
	const char *controller;
	bool asks_about_throttling;
};

struct reply {
	struct nvme_smart_log log;
	bool counts_throttling;
};

/* The log's counters follow only host-controlled thermal management, with a threshold set. */
static bool counts_throttling(int fd)
{
	struct nvme_id_ctrl identity;
	__u32 thresholds = 0;

	return !nvme_identify_ctrl(fd, &identity) &&
	       (le16toh(identity.hctma) & NVME_CTRL_HCTMA_HCTM) &&
	       !nvme_get_features_hctm(fd, NVME_GET_FEATURES_SEL_CURRENT, &thresholds) &&
	       thresholds;
}

/* Only this file and sys/smart.c send commands to a drive. */
static int send_commands(const void *argument, void *answer)
{
	const struct question *question = argument;
	struct reply *reply = answer;
	int fd = open(path_of("/dev/%s", question->controller).text, O_RDONLY | O_CLOEXEC);
	/* Retaining the event leaves a warning for whoever else watches the drive. */
	int status = fd < 0 ? -1 : nvme_get_log_smart(fd, NVME_NSID_ALL, true, &reply->log);

	if (status)
		return status < 0 ? -errno : -EIO;
	reply->counts_throttling = question->asks_about_throttling && counts_throttling(fd);
	return 0;
}

static int ask(struct question question, struct reply *reply, struct error *error)
{
	int result = blocking_call_run(&(struct blocking_call){ send_commands, &question, reply,
								sizeof(*reply), WAIT_NS });

	if (result == -EACCES || result == -EPERM)
		return error_set(error, result, "needs-root",
				 "reading a drive's SMART log needs root");
	if (result == -EINPROGRESS)
		return error_set(error, -ETIMEDOUT, "drive-not-responding",
				 "the drive did not answer within two seconds");
	return result ? error_set(error, result, "drive-not-responding",
				  "cannot read the drive's SMART log: %s", strerror(-result))
		      : 0;
}

int smart_log_ask(const char *controller, uint8_t log[SMART_LOG_BYTES], struct error *error)
{
	struct reply reply = { 0 };
	int result = ask((struct question){ controller, false }, &reply, error);

	memcpy(log, &reply.log, SMART_LOG_BYTES);
	return result;
}

int wear_ask(const char *controller, struct wear *wear, struct error *error)
{
	struct reply reply = { 0 };
	int result = ask((struct question){ controller, true }, &reply, error);

	*wear = wear_of((const uint8_t *)&reply.log);
	wear->counts_throttling = reply.counts_throttling;
	return result;
}

int smart_log_read_captured(int root, const char *controller, uint8_t log[SMART_LOG_BYTES],
			    struct error *error)
{
	char path[64];
	ssize_t size = -1;
	int fd;

	snprintf(path, sizeof(path), SMART_LOG_PATH, controller);
	fd = openat(root, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0) {
		size = read(fd, log, SMART_LOG_BYTES);
		close(fd);
	}
	return size == SMART_LOG_BYTES
		       ? 0
		       : error_set(error, -ENOENT, "not-captured", "its log was not captured");
}

/* The counters have 128 bits, and no drive reaches the high half. */
static uint64_t low_half(const uint8_t counter[16])
{
	uint64_t value;

	memcpy(&value, counter, sizeof(value));
	return le64toh(value);
}

struct wear wear_of(const uint8_t log[SMART_LOG_BYTES])
{
	struct nvme_smart_log page;

	memcpy(&page, log, sizeof(page));
	return (struct wear){
		.critical_warning = page.critical_warning,
		.used_percent = page.percent_used,
		.spare_percent = page.avail_spare,
		.written_bytes = DATA_UNIT_BYTES * (double)low_half(page.data_units_written),
		.media_errors = low_half(page.media_errors),
		.throttling = (uint64_t)le32toh(page.thm_temp1_trans_count) +
			      le32toh(page.thm_temp2_trans_count) +
			      le32toh(page.thm_temp1_total_time) +
			      le32toh(page.thm_temp2_total_time),
		.hot_minutes = (uint64_t)le32toh(page.warning_temp_time) +
			       le32toh(page.critical_comp_time),
	};
}
