// SPDX-License-Identifier: MIT
#include "model/names.h"

#include <libnvme.h>
#include <string.h>

#include "util/array_size.h"
#include "util/text.h"

const char *const cpu_path_names[PATH_COUNT] = { "interrupt", "softirq", "poll", "submit" };

const struct term lost_terms[LOST_COUNT] = {
	[LOST_NO_START] = { "no_start", "the I/O began before it could be traced" },
	[LOST_NO_SLOT] = { "no_slot", "no room for the I/O's start time" },
	[LOST_UNREGISTERED] = { "unregistered", "the disk had just appeared or vanished" },
	[LOST_RECURSION] = { "recursion", "the kernel skipped a probe that was already running" },
	[LOST_NEGATIVE_SPAN] = { "negative_span", "the clock ran backwards" },
	[LOST_NOT_ISSUED] = { "not_issued", "the I/O ended without being issued to the driver" },
	[LOST_NO_COMPLETION] = { "no_completion", "the I/O's completion was not seen" },
	[LOST_NO_QUEUE_STAMP] = { "no_queue_stamp",
				  "queue stage only: the kernel set no timestamp" },
	[LOST_NO_SUBMIT] = { "no_submit", "submit stage only: the call was not seen" },
	[LOST_NO_REAP] = { "no_reap", "complete stage only: the driver's completion was not seen" },
	[LOST_NO_STAMP] = { "no_stamp", "--lean: the kernel set no issue timestamp" },
	[LOST_NO_ROW] = { "no_row", "no room for another histogram row" },
	[LOST_NO_MIRROR] = { "no_mirror", "mirror only: the write's copies could not be matched" },
	[LOST_NO_CPU_TIME] = { "no_cpu_time", "cpu only: the driver call was preempted" },
	[LOST_UNTIMED] = { "untimed",
			   "file stage only: the operation had no room, or no start or end to hook" },
};

const char *op_name(int op)
{
	static const char *const names[OP_COUNT] = { "read", "write", "flush", "discard", "other" };

	return op >= 0 && op < OP_COUNT ? names[op] : "all";
}

const char *feature_word(uint32_t stage_or_collector)
{
	static const char *const collectors[COLLECTOR_COUNT] = { "mirror", "background", "errors",
								 "cpu",	   "tcp",	 "why" };

	return stage_or_collector < STAGE_COUNT ? stage_table[stage_or_collector].name
						: collectors[stage_or_collector - FIRST_COLLECTOR];
}

struct name feature_name(uint32_t stage_or_feature)
{
	struct name name = { "" };

	if (stage_or_feature < FIRST_COLLECTOR + COLLECTOR_COUNT)
		text_append(name.text, sizeof(name.text), "%s %s",
			    stage_or_feature < STAGE_COUNT ? "stage" : "collector",
			    feature_word(stage_or_feature));
	else
		text_copy(name.text, sizeof(name.text),
			  stage_or_feature == FEATURE_LEAN ? "--lean" : "slow requests");
	return name;
}

int feature_failure(uint32_t stage_or_feature, const struct error *failure, int code,
		    struct error *error)
{
	return error_set(error, code, failure->id, "%s: %s", feature_name(stage_or_feature).text,
			 failure->text);
}

struct name nvme_status_name(uint16_t status)
{
	struct name name;

	/* libnvme follows the name with a colon and the specification's sentence. */
	text_copy(name.text, sizeof(name.text), nvme_status_to_string(status, false));
	name.text[strcspn(name.text, ":")] = '\0';
	return name;
}

struct name block_status_name(int32_t status)
{
	/* Higher values of blk_status_t have been renumbered between kernels. */
	static const char *const names[] = {
		"ok",
		"not supported",
		"timeout",
		"no space",
		"transport error",
		"target error",
		"reservation conflict",
		"medium error",
		"protection error",
		"no resource",
		"I/O error",
		"requeue",
		"would block",
	};
	struct name name = { "" };

	if (status < 0)
		text_copy(name.text, sizeof(name.text), strerror(-status));
	else if ((size_t)status < ARRAY_SIZE(names))
		text_copy(name.text, sizeof(name.text), names[status]);
	else
		text_append(name.text, sizeof(name.text), "error %d", status);
	return name;
}
