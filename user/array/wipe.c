// SPDX-License-Identifier: MIT
#include "array/wipe.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "util/auto_close.h"
#include "util/file.h"

static struct path copy_of_end(const struct candidate *candidate, uint64_t begun_ms, bool is_tail)
{
	const struct drive *drive = &candidate->drive;
	char word[65];

	text_copy(word, sizeof(word),
		  drive->identity.serial[0] ? drive->identity.serial : drive->name);
	for (char *at = word; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '_';
	return path_of("%s/wiped/%s-%" PRIu64 ".%s", candidate->state_dir, word, begun_ms,
		       is_tail ? "tail" : "head");
}

void plan_wipe_again(struct plan *plan, const struct candidate *candidate)
{
	const struct drive *drive = &candidate->drive;

	plan_add_run(plan,
		     &(struct step){
			     .id = "wipe", .subject = drive->name, .effect = EFFECT_DESTROYS_DATA },
		     WORDS("wipefs", "--all", "--quiet", drive->node), NULL);
	plan_note(plan, "data-given-up", SEVERITY_WARNING, drive->name,
		  "To keep the data, do not name this drive in --wipe.",
		  "%s holds %s, which will be lost.", drive->name, candidate->contents.summary);
}

void plan_wipe(struct plan *plan, const struct candidate *candidate, uint64_t begun_ms)
{
	const struct drive *drive = &candidate->drive;
	struct step step = { .id = "save_ends", .subject = drive->name, .mode = 0700 };

	if (!candidate->contents.summary[0])
		return;
	step.path = candidate->state_dir;
	plan_add_dirs(plan, &step);
	step.path = plan_text(plan, "%s/wiped", candidate->state_dir);
	plan_add_dirs(plan, &step);
	for (int is_tail = 0; is_tail <= 1; is_tail++) {
		const struct path copy = copy_of_end(candidate, begun_ms, is_tail);

		/* A copy that exists is an interrupted run's, of the same bytes. */
		plan_add_run(plan, &step,
			     WORDS("dd", plan_text(plan, "if=%s", drive->node),
				   plan_text(plan, "of=%s", copy.text),
				   plan_text(plan, "bs=%d", END_BYTES), "count=1",
				   plan_text(plan, "skip=%" PRIu64,
					     is_tail ? drive->size_bytes - END_BYTES : 0),
				   "iflag=skip_bytes,fullblock",
				   access(copy.text, F_OK) ? "conv=excl,fsync" : "conv=fsync",
				   "status=none"),
			     NULL);
	}
	plan_wipe_again(plan, candidate);
}

static bool read_copy(const struct candidate *candidate, uint64_t begun_ms, bool is_tail,
		      uint8_t *to)
{
	auto_close int fd =
		open(copy_of_end(candidate, begun_ms, is_tail).text, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read(fd, to, END_BYTES) == END_BYTES;
}

int wipe_check_resumed(const struct candidate *agreed, uint64_t begun_ms, bool *is_untouched,
		       struct error *error)
{
	struct candidate now = { .may_hold_data = true,
				 .state_dir = agreed->state_dir,
				 .is_only_planned = agreed->is_only_planned };
	g_autofree uint8_t *ends = g_malloc((size_t)2 * END_BYTES);
	int result = drive_read(agreed->drive.name, &now.drive, error);

	if (result)
		return result;
	result = write_check_drive(&now, error);
	if (result)
		return result;
	*is_untouched = !strcmp(token_of("", &now, 1).text, token_of("", agreed, 1).text);
	if (*is_untouched)
		return 0;
	if (!strcmp(now.drive.wwid, agreed->drive.wwid) &&
	    now.drive.size_bytes == agreed->drive.size_bytes) {
		/* The caller reads the rest of such a drive in full. */
		if (!agreed->contents.summary[0] && agreed->own_bytes)
			return 0;
		if (agreed->contents.summary[0] && read_copy(agreed, begun_ms, false, ends) &&
		    read_copy(agreed, begun_ms, true, ends + END_BYTES))
			return contents_check_only_erased(&now.drive, agreed->contents.digest, ends,
							  agreed->own_bytes, error);
	}
	return error_set(error, -ENOTEMPTY, "drive-holds-data",
			 "%s has changed since the plan was made, and now holds %.300s",
			 now.drive.name,
			 now.contents.summary[0] ? now.contents.summary : "no signature");
}
