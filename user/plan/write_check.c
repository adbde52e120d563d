// SPDX-License-Identifier: MIT
#include "plan/write_check.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uuid.h>

#include "sys/target_json.h"
#include "sys/usage.h"
#include "util/child.h"
#include "util/file.h"
#include "util/paths.h"

#define READER_POLL_US 20000

/* A child process that reads one drive. The struct is in memory shared with that child. */
struct reader {
	struct child child;
	int result;
	struct error why;
};

static const char *why_unfit(const struct drive *drive)
{
	if (!drive->size_bytes)
		return "it has no capacity";
	if (!drive->wwid[0])
		return "it has no WWID, so it cannot be told apart from other drives";
	if (!drive_state_is_usable(drive->state))
		return "its controller is not live";
	if (drive->is_read_only)
		return "it is read-only";
	return drive->is_zoned ? "it is zoned" : NULL;
}

/*
 * A saved export is not live while the boot waits for an address, and the data that a host has
 * written to it may have no signature.
 */
int write_check_saved_export(const struct candidate *candidate, struct error *why)
{
	struct target saved;
	int result = target_read_saved(
		candidate->state_dir ? candidate->state_dir : DEFAULT_STATE_DIR, &saved, why);

	FOR_EACH_PART(part, &saved, PART_NAMESPACE)
		if (!result && !strcmp(part->wwid, candidate->drive.wwid))
			result = error_set(why, -EBUSY, "device-exported",
					   "it is a saved export, in %s", part->parent);
	target_free(&saved);
	return result;
}

static int find_refusal_reason(struct candidate *candidate, struct error *why)
{
	const struct contents *contents = &candidate->contents;
	const char *unfit = why_unfit(&candidate->drive);
	int result;

	if (geteuid())
		return error_set(why, -EPERM, "needs-root",
				 "only root can check that it is unused and blank");
	if (unfit)
		return error_set(why, -EINVAL, "unfit-drive", "%s", unfit);
	result = usage_of_drive(&candidate->drive, USED_ANYHOW, why);
	if (result == USAGE_UNSEEN && candidate->is_only_planned) {
		candidate->unseen = *why;
		result = 0;
	}
	if (result)
		return result;
	result = write_check_saved_export(candidate, why);
	if (result)
		return result;
	result = usage_at_boot(&candidate->drive, why);
	if (result)
		return result;
	result = contents_read(&candidate->drive, &candidate->contents, why);
	if (result)
		return result;
	if (contents->old_member[0])
		return error_set(
			why, -EBUSY, "drive-holds-data",
			"its partition %s has an array's superblock: see 'mdadm --examine'",
			contents->old_member);
	return 0;
}

static int refuse(const struct drive *drive, int code, const char *id, const char *why,
		  struct error *error)
{
	const char *serial = drive->identity.serial;

	return error_set(error, code, id, "%s%s%s%s is refused: %s", drive->name,
			 serial[0] ? " (serial " : "", serial, serial[0] ? ")" : "", why);
}

int write_check_contents(const struct candidate *candidate, struct error *error)
{
	if (!candidate->contents.summary[0] || candidate->may_hold_data)
		return 0;
	return refuse(&candidate->drive, -ENOTEMPTY, "drive-holds-data",
		      path_of("it holds %s", candidate->contents.summary).text, error);
}

int write_check_drive(struct candidate *candidate, struct error *error)
{
	struct error why;
	int result = find_refusal_reason(candidate, &why);

	if (result)
		return refuse(&candidate->drive, result, why.id, why.text, error);
	return write_check_contents(candidate, error);
}

int write_check_again(const struct candidate *candidate, struct error *error)
{
	struct candidate now = { .may_hold_data = candidate->may_hold_data,
				 .state_dir = candidate->state_dir };
	int result = drive_read(candidate->drive.name, &now.drive, error);

	if (result)
		return result;
	result = write_check_drive(&now, error);
	if (result)
		return result;
	if (now.drive.diskseq != candidate->drive.diskseq ||
	    strcmp(token_of("", &now, 1).text, token_of("", candidate, 1).text) != 0)
		return refuse(&candidate->drive, -ESTALE, "changed-since-plan",
			      "the drive or its contents have changed since the plan was made",
			      error);
	return 0;
}

static void start_reader(struct reader *reader, const struct candidate *candidate, uint64_t bytes)
{
	const struct drive *drive = &candidate->drive;
	pid_t parent = getpid(), pid;

	reader->result = error_set(&reader->why, -ECHILD, "not-read-to-end",
				   "it could not be read to its end");
	pid = fork();
	if (pid) {
		reader->child.pid = pid < 0 ? 0 : pid;
		return;
	}
	closefrom(0);
	setpriority(PRIO_PROCESS, 0, PRIO_MAX);
	if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent)
		reader->result = contents_check_blank(drive, candidate->own_bytes,
						      MIN(bytes, drive->size_bytes), &reader->why);
	_exit(0);
}

/* Returns the index of the first reader to fail, or `count` once all have succeeded. */
static size_t await_readers(struct reader *readers, size_t count)
{
	for (bool is_any_running = true; is_any_running;) {
		usleep(READER_POLL_US);
		is_any_running = false;
		for (size_t i = 0; i < count; i++) {
			if (child_is_running(&readers[i].child))
				is_any_running = true;
			else if (readers[i].result)
				return i;
		}
	}
	return count;
}

int write_check_in_full(const struct candidate *candidates, size_t count, uint64_t bytes,
			struct error *error)
{
	struct reader *readers = mmap(NULL, count * sizeof(*readers), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	size_t failed;
	int result = 0;

	if (readers == MAP_FAILED)
		return error_set(error, -ENOMEM, "out-of-memory",
				 "cannot map memory to read the drives: %s", strerror(errno));
	for (size_t i = 0; i < count; i++)
		if (!candidates[i].may_hold_data)
			start_reader(&readers[i], &candidates[i], bytes);
	failed = await_readers(readers, count);
	if (failed < count)
		result = refuse(&candidates[failed].drive, readers[failed].result,
				readers[failed].why.id, readers[failed].why.text, error);
	for (size_t i = 0; i < count; i++)
		if (readers[i].child.pid)
			kill(readers[i].child.pid, SIGKILL);
	munmap(readers, count * sizeof(*readers));
	return result;
}

int write_check_distinct(const struct drive *a, const struct drive *b, struct error *error)
{
	if (a->number == b->number)
		return error_set(error, -EINVAL, "given-twice", "%s is given twice", a->name);
	if (a->wwid[0] && !strcmp(a->wwid, b->wwid))
		return error_set(error, -EINVAL, "same-drive",
				 "%s and %s are two paths to the same drive, %s", a->name, b->name,
				 a->wwid);
	if (a->identity.serial[0] && !strcmp(a->identity.serial, b->identity.serial) &&
	    !strcmp(a->identity.model, b->identity.model))
		return error_set(
			error, -EINVAL, "same-drive",
			"%s and %s are on the same drive, serial %s, and would fail together",
			a->name, b->name, a->identity.serial);
	return 0;
}

/* Uses libuuid for its SHA-1. */
static void digest_add(uuid_t digest, const char *text)
{
	uuid_t before;

	uuid_copy(before, digest);
	uuid_generate_sha1(digest, before, text, strlen(text));
}

struct token token_of(const char *purpose, const struct candidate *candidates, size_t count)
{
	struct token token = { "" };
	uuid_t digest = { 0 };

	digest_add(digest, purpose);
	for (const struct candidate *at = candidates; at < candidates + count; at++) {
		digest_add(digest, at->drive.identity.serial);
		digest_add(digest, at->drive.wwid);
		digest_add(digest, path_of("%llu", (unsigned long long)at->drive.size_bytes).text);
		digest_add(digest, at->contents.summary);
		if (at->contents.digest[0])
			digest_add(digest, at->contents.digest);
	}
	for (size_t i = 0; i < sizeof(token.text) / 2; i++)
		text_append(token.text, sizeof(token.text), "%02x", digest[i]);
	return token;
}

int token_check(const struct token *token, const char *given, struct error *error)
{
	if (!strcasecmp(token->text, given))
		return 0;
	return error_set(
		error, -EKEYREJECTED, "wrong-token",
		"'%.32s' is not this plan's token: a drive, its contents or an option differs, so review the plan again; nothing was changed",
		given);
}
