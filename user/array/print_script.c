// SPDX-License-Identifier: MIT
#include "array/print_script.h"

#include <inttypes.h>
#include <string.h>

#include "plan/print.h"

__asm__(".pushsection .rodata\n"
	"script_checks: .incbin \"user/array/script_checks.sh\"\n"
	".byte 0\n"
	".popsection");
extern const char script_checks[] __attribute__((visibility("hidden")));

static void print_words(FILE *stream, const char *first, const char *const *words)
{
	char quoted[QUOTED_SIZE];

	fputs(first, stream);
	for (; *words; words++) {
		text_quote(quoted, sizeof(quoted), *words);
		fprintf(stream, " %s", quoted);
	}
}

static void print_line(FILE *stream, const char *first, const char *const *words)
{
	print_words(stream, first, words);
	fputc('\n', stream);
}

static void print_drives(FILE *stream, const struct plan *plan)
{
	fputs("usual_starts=(", stream);
	for (const uint64_t *start = usual_starts; *start; start++)
		fprintf(stream, "%" PRIu64 "%s", *start, start[1] ? " " : ")\n");
	fputs("# drive NUMBER WWID_FILE WWID SERIAL BYTES SECTOR_BYTES [WHAT_IT_MAY_HOLD DIGEST_OF_SAMPLES]\n",
	      stream);
	for (size_t i = 0; i < plan->drive_count; i++) {
		const struct drive *drive = &plan->drives[i].drive;
		const char *holds = plan->drives[i].contents.summary;

		fprintf(stream, "drive %zu", i);
		print_words(stream, "",
			    WORDS(drive->wwid_file, drive->wwid, drive->identity.serial));
		fprintf(stream, " %" PRIu64 " %u", drive->size_bytes, drive->sector_bytes);
		print_line(stream, "",
			   WORDS(holds[0] ? holds : NULL, plan->drives[i].contents.digest));
	}
}

static void print_full_read(FILE *stream, const struct plan *plan)
{
	fputs("check_in_full", stream);
	for (size_t i = 0; i < plan->drive_count; i++)
		if (!plan->drives[i].may_hold_data)
			fprintf(stream, " %zu", i);
	fputs("\n\n", stream);
}

static void print_preconditions(FILE *stream, const struct plan *plan)
{
	static const char *const names[] = { "need_absent", "need_empty", "need_unlisted" };
	struct strings programs = { 0 };

	for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
		if (step->kind != STEP_RUN || strings_contain(&programs, step->command.items[0]))
			continue;
		strings_add(&programs, step->command.items[0]);
		print_line(stream, "need_programs", WORDS(step->command.items[0]));
	}
	strings_free(&programs);
	for (size_t i = 0; i < plan->precondition_count; i++)
		print_line(stream, names[plan->preconditions[i].kind],
			   WORDS(plan->preconditions[i].path, plan->preconditions[i].word));
}

static void print_word(FILE *stream, const struct plan *plan, const char *word)
{
	for (size_t i = 0; i < plan->drive_count; i++) {
		const char *node = word_find_node(word, &plan->drives[i]);

		if (node) {
			fprintf(stream, " %.*s\"${node[%zu]}\"", (int)(node - word), word, i);
			return;
		}
	}
	print_words(stream, "", WORDS(word));
}

static void print_run(FILE *stream, const struct plan *plan, const struct step *step)
{
	const char *before = "check_again";

	for (size_t i = 0; i < plan->drive_count; i++) {
		if (plan_first_use(plan, &plan->drives[i]) != step)
			continue;
		fprintf(stream, "%s %zu", before, i);
		before = "";
	}
	fprintf(stream, "%s%s", before[0] ? "" : "\n", step->is_extra ? "try" : "run");
	for (size_t i = 0; i < step->command.count; i++)
		print_word(stream, plan, step->command.items[i]);
	fputc('\n', stream);
}

/* The files are JSON, so none of their lines can be END_OF_FILE. */
static void print_document(FILE *stream, const char *text)
{
	size_t length = strlen(text);

	fprintf(stream, " <<'END_OF_FILE'\n%s%sEND_OF_FILE\n", text,
		length && text[length - 1] != '\n' ? "\n" : "");
}

static void print_file(FILE *stream, const struct step *step)
{
	print_words(stream, "need_unchanged", WORDS(step->path));
	print_document(stream, step->old ? step->old : "");
	fprintf(stream, "put_file %o", step->mode);
	print_words(stream, "", WORDS(step->path));
	print_document(stream, step->value);
}

static void print_step(FILE *stream, const struct plan *plan, const struct step *step)
{
	if (step->kind == STEP_RUN) {
		print_run(stream, plan, step);
	} else if (step->kind == STEP_FILE) {
		print_file(stream, step);
	} else if (step->kind == STEP_LINE) {
		print_line(stream, "add_line", WORDS(step->path, step->value));
	} else {
		fprintf(stream, "make_folder %o", step->mode);
		print_line(stream, "", WORDS(step->path));
	}
}

void script_print(FILE *stream, const struct plan *plan, const struct token *token)
{
	fprintf(stream,
		"#!/usr/bin/env bash\n"
		"# Written by nvmescope " VERSION
		". The drives and the steps follow the functions.\n"
		"# Without an argument it only checks. With the token %s it writes to the drives.\n",
		token->text);
	for (size_t i = 0; i < plan->notes.count; i++)
		fprintf(stream, "# %s: %s\n", severity_name(plan->notes.items[i].severity),
			plan->notes.items[i].evidence);
	/* Skip the first line, which is only for shellcheck. */
	fprintf(stream, "%s\n", strchr(script_checks, '\n') + 1);
	print_preconditions(stream, plan);
	fputc('\n', stream);
	print_drives(stream, plan);
	fprintf(stream, "\nneed_certainty\nneed_token %s \"$@\"\n", token->text);
	print_full_read(stream, plan);
	for (size_t i = 0; i < plan->count; i++)
		print_step(stream, plan, &plan->steps[i]);
	fputs("finish\n", stream);
}
