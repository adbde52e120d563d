// SPDX-License-Identifier: MIT
#include "host/wear.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <libnvme.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"

#define WAIT_MS 2000
#define DATA_UNIT_BYTES 512000.0

_Static_assert(sizeof(struct nvme_smart_log) == SMART_LOG_BYTES, "not the whole page");

struct reply {
	int result;
	struct nvme_smart_log log;
};

/* It keeps none of our descriptors, so that no reader of our output waits for it. */
static _Noreturn void ask(const char *controller, int socket)
{
	struct reply reply = { 0 };
	char path[64];
	int fd, status;

	dup2(socket, 0);
	closefrom(1);
	snprintf(path, sizeof(path), "/dev/%s", controller);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	/* Retaining the event leaves a warning for whoever else watches the drive. */
	status = fd < 0 ? -1 : nvme_get_log_smart(fd, NVME_NSID_ALL, true, &reply.log);
	if (status)
		reply.result = status < 0 ? -errno : -EIO;
	message_send(0, &reply, sizeof(reply), -1);
	_exit(0);
}

static int await_reply(pid_t child, int socket, uint8_t log[SMART_LOG_BYTES])
{
	struct reply reply;

	if (poll(&(struct pollfd){ socket, POLLIN, 0 }, 1, WAIT_MS) <= 0)
		return -ETIMEDOUT;
	if (message_receive(socket, &reply, sizeof(reply), NULL) != sizeof(reply))
		reply = (struct reply){ .result = -EIO };
	waitpid(child, NULL, 0);
	memcpy(log, &reply.log, SMART_LOG_BYTES);
	return reply.result;
}

int smart_log_ask(const char *controller, uint8_t log[SMART_LOG_BYTES], struct error *error)
{
	int ends[2], result = message_pair(ends);
	pid_t child;

	if (!result) {
		child = fork();
		if (!child)
			ask(controller, ends[1]);
		result = child < 0 ? -errno : 0;
		close(ends[1]);
		if (!result)
			result = await_reply(child, ends[0], log);
		close(ends[0]);
	}
	if (result == -EACCES || result == -EPERM)
		return error_set(error, result, "asking a drive needs root");
	if (result == -ETIMEDOUT)
		return error_set(error, result, "the drive did not answer within two seconds");
	return result ? error_set(error, result, "cannot ask the drive: %s", strerror(-result)) : 0;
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
	return size == SMART_LOG_BYTES ? 0 : error_set(error, -ENOENT, "its log was not captured");
}

/* The counters have 128 bits, of which the high half is beyond any drive. */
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
	};
}
