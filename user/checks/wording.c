// SPDX-License-Identifier: MIT
#include "checks/wording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "model/names.h"
#include "model/snapshot.h"
#include "sys/wear.h"
#include "util/parse.h"

struct finding finding_about(const char *id, enum severity severity, const struct disk *disk)
{
	struct finding finding = { .id = id, .severity = severity };

	WRITE(finding.subject, "%s", disk->device);
	if (disk->is_path)
		WRITE(finding.path, "%s", disk->name);
	return finding;
}

struct phrase disk_phrase(const struct disk *disk)
{
	struct phrase phrase = { "" };

	if (disk->is_path)
		WRITE(phrase.text, "path %s of ", disk->name);
	WRITE(phrase.text, "%s", disk->device);
	if (disk->is_path && disk->address[0])
		WRITE(phrase.text, " (%.*s)", (int)strcspn(disk->address, ","), disk->address);
	else if (disk->serial[0])
		WRITE(phrase.text, " (serial %s)", disk->serial);
	return phrase;
}

struct phrase subject_with_name(const struct finding *finding)
{
	struct phrase phrase = { "" };

	WRITE(phrase.text, "%s", finding_subject_label(finding));
	if (finding->subject_name[0] &&
	    strlen(phrase.text) + strlen(finding->subject) + strlen(" ()") < sizeof(phrase.text))
		WRITE(phrase.text, " (%s)", finding->subject);
	return phrase;
}

struct phrase io_phrase(int op, uint8_t size_class)
{
	uint64_t bytes = size_class ? size_class_bytes(size_class) : 0;
	struct phrase phrase = { "" };

	if (bytes >> 20)
		WRITE(phrase.text, "%" PRIu64 "M ", bytes >> 20);
	else if (bytes >> 10)
		WRITE(phrase.text, "%" PRIu64 "K ", bytes >> 10);
	else if (bytes)
		WRITE(phrase.text, "%" PRIu64 "-byte ", bytes);
	WRITE(phrase.text, "%s%s", op_name(op), op == OP_FLUSH ? "es" : "s");
	return phrase;
}

struct phrase cpus_phrase(const char *list)
{
	const char *end = strlen(list) > MAX_QUOTED_CPU_LIST ? memrchr(list, ',', 24) : NULL;
	struct phrase phrase = { "" };

	if (end)
		WRITE(phrase.text, "%" PRIu64 " CPUs %.*s and so on", parse_list_count(list),
		      (int)(end - list), list);
	else
		WRITE(phrase.text, "CPU%s %s", strpbrk(list, ",-") ? "s" : "", list);
	return phrase;
}

struct phrase listed(const struct strings *names)
{
	struct phrase phrase;

	strings_summarize(names, phrase.text, sizeof(phrase.text));
	return phrase;
}

struct phrase shell_word(const char *text)
{
	struct phrase word;

	text_quote(word.text, sizeof(word.text), text);
	return word;
}

void suggest_kernel_log(struct finding *finding, const struct disk *disk)
{
	WRITE(finding->command, "dmesg | grep -Fw -e %s", shell_word(disk->name).text);
	if (disk->controller[0])
		WRITE(finding->command, " -e %s", shell_word(disk->controller).text);
}

void suggest_health_log(struct finding *finding, const struct disk *disk)
{
	if (disk->controller[0])
		WRITE(finding->command, SMART_LOG_COMMAND " /dev/%s",
		      shell_word(disk->controller).text);
	else
		suggest_kernel_log(finding, disk);
}

void suggest_trace(struct finding *finding, const struct disk *disk, const char *options)
{
	WRITE(finding->command, "nvmescope trace -d %s %s", shell_word(disk->device).text, options);
}
