// SPDX-License-Identifier: MIT
#include "sys/interrupts.h"

#include <errno.h>
#include <string.h>

#include "util/parse.h"
#include "util/text.h"
#include "util/vector.h"

#define MAX_CPUS 8192
#define BLANKS " \t"

/* Offline CPUs have no column. */
static int read_heading(char *line, uint16_t cpus[MAX_CPUS], size_t *count)
{
	char *rest = NULL;
	uint64_t cpu;

	for (char *word = strtok_r(line, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		if (!text_starts_with(word, "CPU") || parse_u64(word + 3, &cpu) ||
		    cpu >= MAX_CPUS || *count == MAX_CPUS)
			return -EINVAL;
		cpus[(*count)++] = (uint16_t)cpu;
	}
	return 0;
}

/* They end the line, after the chip's words, and all but the last end in a comma. */
static void read_handlers(char *rest, struct interrupt *interrupt)
{
	char handlers[sizeof(interrupt->handlers)] = "";
	bool continues = false;

	for (char *word; (word = strtok_r(NULL, BLANKS, &rest));) {
		if (!continues)
			handlers[0] = '\0';
		text_append(handlers, sizeof(handlers), "%s", word);
		continues = word[strlen(word) - 1] == ',';
	}
	text_escape(interrupt->handlers, sizeof(interrupt->handlers), handlers, ESCAPE_NON_ASCII);
}

static int read_line(char *line, const uint16_t *cpus, struct interrupts *interrupts)
{
	char *rest = NULL, *word = strtok_r(line, BLANKS ":", &rest);
	struct interrupt interrupt = { .busiest_cpu = NO_CPU }, *items;
	uint64_t number, most = 0;

	/* The processor's own have names instead. */
	if (!word || parse_u64(word, &number) || number > UINT32_MAX)
		return 0;
	interrupt.number = (uint32_t)number;
	for (size_t i = 0; i < interrupts->cpu_count; i++) {
		word = strtok_r(NULL, BLANKS, &rest);
		if (!word || parse_u64(word, &number))
			return -EINVAL;
		interrupt.count += number;
		if (number > most) {
			most = number;
			interrupt.busiest_cpu = cpus[i];
		}
	}
	read_handlers(rest, &interrupt);
	items = vector_grow(interrupts->items, interrupts->count, sizeof(*items));
	if (!items)
		return -ENOMEM;
	interrupts->items = items;
	items[interrupts->count++] = interrupt;
	return 0;
}

int interrupts_parse(char *text, struct interrupts *interrupts, struct error *error)
{
	uint16_t cpus[MAX_CPUS] = { 0 };
	int result = 0;

	*interrupts = (struct interrupts){ 0 };
	text_blank_invisibles(text);
	for (char *line; !result && (line = strsep(&text, "\r\n"));)
		result = interrupts->cpu_count ? read_line(line, cpus, interrupts)
					       : read_heading(line, cpus, &interrupts->cpu_count);
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result || !interrupts->cpu_count)
		return error_set(error, -EINVAL, "wrong-file-type",
				 "it needs a heading of CPUs, and a count for each on every line");
	return 0;
}

void interrupts_free(struct interrupts *interrupts)
{
	free(interrupts->items);
	*interrupts = (struct interrupts){ 0 };
}

const struct interrupt *interrupts_find(const struct interrupts *interrupts, uint64_t number)
{
	for (size_t i = 0; i < interrupts->count; i++)
		if (interrupts->items[i].number == number)
			return &interrupts->items[i];
	return NULL;
}
