// SPDX-License-Identifier: MIT
#include "bench/cmd_write_check.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "plan/cmd_full_read.h"

#define MOST_READINGS 5

struct error bench_claim_offer(const char *path)
{
	struct candidate candidate = { .may_hold_data = true };
	const struct drive *drive = &candidate.drive;
	struct error offer;

	if (drive_find(path, &candidate.drive, &offer) || write_check_drive(&candidate, &offer))
		return offer;
	error_set_text(&offer, "to overwrite %s (%s, %s), add %s--token %s", drive->name,
		       drive->identity.serial[0] ? drive->identity.serial : drive->wwid,
		       candidate.contents.summary[0] ? candidate.contents.summary : "blank",
		       candidate.contents.summary[0] ? "--wipe " : "",
		       token_of(TOKEN_PURPOSE, &candidate, 1).text);
	return offer;
}

int bench_write_check(struct bench_claim *claim, bool wipes, struct error *error)
{
	struct bench_target *target = &claim->plan->target;
	int result = drive_find(target->path, &claim->candidate.drive, error);

	/* Any data on the device may have been written by an earlier attempt at this run. */
	claim->candidate.may_hold_data = true;
	claim->wipes = wipes;
	if (result)
		return result;
	result = write_check_drive(&claim->candidate, error);
	target->may_write = !result;
	return result;
}

/*
 * Returns the path of the mark: an empty file whose name is a digest of the plan, the token that
 * began the run, the device and its contents.
 */
static struct path mark_of(const struct bench_claim *claim, const struct candidate *candidate)
{
	struct path purpose =
		path_of("resume %s %.64s", bench_plan_run(claim->plan)->plan, claim->token);

	for (char *at = purpose.text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return path_of("%s/raw/left-%s", claim->plan->dir.text,
		       token_of(purpose.text, candidate, 1).text);
}

int bench_check_contents_and_token(const struct candidate *candidate, const struct token *token,
				   const char *given, struct error *error)
{
	int result = write_check_contents(candidate, error);

	if (result) {
		WRITE(error->text, "; to overwrite it and lose that data, add --wipe");
		return result;
	}
	return token_check(token, given, error);
}

int bench_claim_check_token(struct bench_claim *claim, struct error *error)
{
	const struct token token = token_of(TOKEN_PURPOSE, &claim->candidate, 1);

	claim->resumes = !access(mark_of(claim, &claim->candidate).text, F_OK);
	/* Blank samples do not show that this run wrote the device, so it is read in full again. */
	if (!claim->resumes || !claim->candidate.contents.summary[0])
		claim->candidate.may_hold_data = claim->wipes;
	return claim->resumes ? 0
			      : bench_check_contents_and_token(&claim->candidate, &token,
							       claim->token, error);
}

int bench_claim_take(struct bench_claim *claim, struct error *error)
{
	struct bench_target *target = &claim->plan->target;
	int result = read_in_full(&claim->candidate, 1, target->region_bytes, error);

	if (result)
		return result;
	result = write_check_again(&claim->candidate, error);
	if (result)
		return result;
	text_copy(target->path, sizeof(target->path), claim->candidate.drive.node);
	return bench_target_open(target, error);
}

/*
 * Runs in the watchdog, which still holds the device open. A killed fio's last writes may be in
 * flight, so it reads until two readings agree.
 */
static bool leave_mark(const void *context)
{
	const struct bench_claim *claim = context;
	struct candidate left = claim->candidate;
	struct path before = { "" };
	struct error ignored;

	for (int i = 0; i < MOST_READINGS && !contents_read(&left.drive, &left.contents, &ignored);
	     i++) {
		const struct path mark = mark_of(claim, &left);

		if (!strcmp(mark.text, before.text))
			return !file_put(mark.text, "", 0644, &ignored);
		before = mark;
	}
	return false;
}

int bench_claim_watch(const struct bench_claim *claim, struct watchdog *watchdog,
		      struct error *error)
{
	int result;

	if (!claim->token)
		return 0;
	result = watchdog_start(watchdog, WATCHDOG_NEVER, leave_mark, claim, error);
	if (result)
		return result;
	/* fio inherits the socket, so that the watchdog waits for it too. */
	fcntl(watchdog->socket, F_SETFD, 0);
	return 0;
}
