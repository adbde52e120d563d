// SPDX-License-Identifier: MIT
#include "model/print_findings.h"

#include <string.h>

#define INDENT "   "
#define MAX_COLUMNS 100

void print_wrapped(FILE *stream, const char *first, const char *text, size_t columns)
{
	size_t used = strlen(first);
	bool has_word = false;

	columns = columns < MAX_COLUMNS ? columns : MAX_COLUMNS;
	fputs(first, stream);
	while (*text) {
		size_t length = strcspn(text, " ");

		if (has_word && used + 1 + length >= columns) {
			fputs("\n" INDENT, stream);
			used = strlen(INDENT);
			has_word = false;
		}
		fprintf(stream, "%s%.*s", has_word ? " " : "", (int)length, text);
		used += has_word + length;
		has_word = true;
		text += length + (text[length] != '\0');
	}
	fputc('\n', stream);
}

static void print_finding(FILE *stream, size_t number, const struct finding *finding,
			  size_t columns)
{
	fprintf(stream, "\n%zu. %s: %s %s\n", number, severity_name(finding->severity), finding->id,
		finding_subject_label(finding));
	print_wrapped(stream, INDENT, finding->evidence, columns);
	print_wrapped(stream, INDENT, finding->remedy, columns);
	if (finding->command[0])
		fprintf(stream, INDENT "next: %s\n", finding->command);
}

void findings_print(FILE *stream, const struct findings *findings, size_t columns)
{
	for (size_t i = 0; i < findings->count; i++)
		print_finding(stream, i + 1, &findings->items[i], columns);
}
