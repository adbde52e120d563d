// SPDX-License-Identifier: MIT
#include "sys/interrupts.h"

#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "sys/sysfs.h"
#include "util/parse.h"
#include "util/text.h"

#define MAX_CPUS 8192
#define BLANKS " \t"

/* Offline CPUs have no column. */
static int read_heading(char *line, uint16_t cpus[MAX_CPUS], size_t *count)
{
	char *rest = NULL;
	uint64_t cpu;

	for (char *word = strtok_r(line, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		if (!g_str_has_prefix(word, "CPU") || parse_u64(word + 3, &cpu) ||
		    cpu >= MAX_CPUS || *count == MAX_CPUS)
			return -EINVAL;
		cpus[(*count)++] = (uint16_t)cpu;
	}
	return 0;
}

/* The handlers end the line, after the chip's name. All but the last end in a comma. */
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

static int read_line(char *line, const uint16_t *cpus, size_t cpu_count, GArray *interrupts)
{
	char *rest = NULL, *word = strtok_r(line, BLANKS ":", &rest);
	struct interrupt interrupt = { .busiest_cpu = NO_CPU };
	uint64_t number, most = 0;

	/* The processor's own interrupts, such as NMI, have names instead of numbers. */
	if (!word || parse_u64(word, &number) || number > UINT32_MAX)
		return 0;
	interrupt.number = (uint32_t)number;
	for (size_t i = 0; i < cpu_count; i++) {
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
	g_array_append_val(interrupts, interrupt);
	return 0;
}

int interrupts_parse(char *text, struct interrupts *interrupts, struct error *error)
{
	g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct interrupt));
	uint16_t cpus[MAX_CPUS] = { 0 };
	size_t cpu_count = 0;
	int result = 0;

	*interrupts = (struct interrupts){ 0 };
	text_blank_invisibles(text);
	for (char *line; !result && (line = strsep(&text, "\r\n"));)
		result = cpu_count ? read_line(line, cpus, cpu_count, items)
				   : read_heading(line, cpus, &cpu_count);
	if (result || !cpu_count)
		return error_set(
			error, -EINVAL, "wrong-file-type",
			"the file needs a heading of CPUs, and a count for each CPU on every line");
	interrupts->cpu_count = cpu_count;
	interrupts->items = g_array_steal(items, &interrupts->count);
	return 0;
}

int interrupt_read_cpu(int root, uint64_t irq)
{
	char path[64];
	uint64_t cpu;

	/* If the hardware chooses among several CPUs, the file holds a list and does not parse. */
	snprintf(path, sizeof(path), "proc/irq/%llu/effective_affinity_list",
		 (unsigned long long)irq);
	return sysfs_read_u64(root, path, &cpu) || cpu > INT_MAX ? NO_CPU : (int)cpu;
}
