// SPDX-License-Identifier: MIT
#include "sys/smart.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <libnvme.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sys/access.h"
#include "sys/container.h"
#include "sys/sysfs.h"
#include "util/auto_close.h"
#include "util/clock.h"
#include "util/file.h"

#define DATA_UNIT_BYTES 512000
#define OCP_LOG_ID 0xc0
#define OCP_GUID_OFFSET 496

/* Of a counter of 128 bits, this reads the low half. */
static uint64_t little_endian(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, bytes, MIN(size, sizeof(value)));
	return le64toh(value);
}

#define NUMBER(array) little_endian(array, sizeof(array))

struct smart_sample smart_sample_of(const uint8_t log[SMART_LOG_BYTES])
{
	struct nvme_smart_log page;

	memcpy(&page, log, sizeof(page));
	return (struct smart_sample){
		.is_known = true,
		.critical_warning = page.critical_warning,
		.kelvin = (uint32_t)NUMBER(page.temperature),
		.used_percent = page.percent_used,
		.spare_percent = page.avail_spare,
		.spare_threshold_percent = page.spare_thresh,
		.written_bytes = DATA_UNIT_BYTES * NUMBER(page.data_units_written),
		.media_errors = NUMBER(page.media_errors),
		.unsafe_shutdowns = NUMBER(page.unsafe_shutdowns),
		.hot_minutes = (uint64_t)le32toh(page.warning_temp_time) +
			       le32toh(page.critical_comp_time),
		.throttle_events = (uint64_t)le32toh(page.thm_temp1_trans_count) +
				   le32toh(page.thm_temp2_trans_count),
		.throttle_seconds = (uint64_t)le32toh(page.thm_temp1_total_time) +
				    le32toh(page.thm_temp2_total_time),
	};
}

struct ocp_sample ocp_sample_of(const uint8_t log[OCP_LOG_BYTES])
{
	if (little_endian(log + OCP_GUID_OFFSET, 8) != 0xa4f2bfea2810afc5 ||
	    little_endian(log + OCP_GUID_OFFSET + 8, 8) != 0xafd514c97c6f4f9c)
		return (struct ocp_sample){ 0 };
	return (struct ocp_sample){
		.is_known = true,
		.media_written_bytes = little_endian(log, 16),
		.bad_user_blocks = little_endian(log + 32, 6),
		.bad_system_blocks = little_endian(log + 40, 6),
		.xor_recoveries = little_endian(log + 48, 8),
		.uncorrectable_reads = little_endian(log + 56, 8),
		.throttle_events = log[96],
		.throttle_level = log[97],
		.pcie_correctable_errors = little_endian(log + 104, 8),
		.incomplete_shutdowns = (uint32_t)little_endian(log + 112, 4),
		.free_blocks_percent = log[120],
		.capacitor_percent = (uint32_t)little_endian(log + 128, 2),
		.link_retrainings = little_endian(log + 192, 8),
	};
}

static bool attribute_is(const struct disk *disk, const char *name, const char *expected)
{
	char value[sizeof(disk->serial)];

	sysfs_read_label(AT_FDCWD, path_of("/sys/class/nvme/%s/%s", disk->controller, name).text,
			 value, sizeof(value));
	return !strcmp(value, expected);
}

/* A controller's name can pass to another drive at any moment. */
static bool may_send(const struct disk *disk)
{
	return attribute_is(disk, "state", "live") && attribute_is(disk, "serial", disk->serial);
}

static struct smart_answer failure(int result, const char *what, const char *cause)
{
	struct smart_answer answer = { .result = result };

	WRITE(answer.sample.failure, "%s%s%s", what, cause[0] ? ": " : "", cause);
	return answer;
}

static void ask_for_more(int fd, const struct smart_question *question, struct smart_answer *answer)
{
	uint8_t log[OCP_LOG_BYTES] = { 0 };
	struct nvme_id_ctrl identity;
	int status;

	answer->has_limits = question->wants_limits && may_send(question->disk) &&
			     !nvme_identify_ctrl(fd, &identity);
	if (answer->has_limits)
		answer->sample.warning_kelvin = le16toh(identity.wctemp);
	if (!question->wants_ocp || !may_send(question->disk))
		return;
	status = nvme_get_nsid_log(fd, true, (enum nvme_cmd_get_log_lid)OCP_LOG_ID, NVME_NSID_ALL,
				   sizeof(log), log);
	if (!status)
		answer->sample.ocp = ocp_sample_of(log);
	answer->lacks_ocp = status >= 0 && !answer->sample.ocp.is_known;
}

/* A container's node of that name may be another device's, so it is checked before it is opened. */
static int open_node(const struct disk *disk, const char *path)
{
	struct stat status;
	int fd;

	if (stat(path, &status))
		return -errno;
	if (!S_ISCHR(status.st_mode) ||
	    !attribute_is(disk, "dev",
			  path_of("%u:%u", major(status.st_rdev), minor(status.st_rdev)).text))
		return -ENODEV;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* A container's runtime puts the devices that it grants in the container's own /dev. */
static int open_controller(const struct disk *disk)
{
	const struct path path = path_of("/dev/%s", disk->controller);
	const int fd = open_node(disk, host_path(path.text).text);

	return fd == -ENOENT ? open_node(disk, path.text) : fd;
}

struct smart_answer smart_ask(const struct smart_question *question)
{
	auto_close int fd = open_controller(question->disk);
	struct smart_answer answer = { 0 };
	struct nvme_smart_log log;
	int status = fd < 0 ? fd : access_keep_only(CAP_SYS_ADMIN);

	if (!may_send(question->disk))
		return failure(-EAGAIN, "its controller is not live", "");
	if (status)
		return failure(status, "cannot open its controller", strerror(-status));
	/* Retaining the event leaves a warning for whoever else watches the drive. */
	status = nvme_get_log_smart(fd, NVME_NSID_ALL, true, &log);
	if (status < 0 && (errno == EACCES || errno == EPERM))
		return failure(-EPERM, "reading its SMART log needs CAP_SYS_ADMIN", "");
	if (status)
		return failure(-EIO, "cannot read its SMART log",
			       status < 0 ? strerror(errno) : "the command failed");
	answer.sample = smart_sample_of((const uint8_t *)&log);
	answer.sample.unix_s = clock_ns(CLOCK_REALTIME) / NS_PER_S;
	ask_for_more(fd, question, &answer);
	return answer;
}
