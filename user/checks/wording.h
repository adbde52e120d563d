/* SPDX-License-Identifier: MIT */
/* The pieces from which rules build a finding's sentences and its command. */
#pragma once

#include <stdint.h>

#include "model/finding.h"
#include "sys/disk.h"
#include "util/text.h"
#include "util/units.h"

struct finding finding_about(const char *id, enum severity severity, const struct disk *disk);

/* "md0", "nvme2n1 (serial LAB2)", "path nvme4c5n1 of nvme4n1 (traddr=10.0.2.1)". */
struct phrase disk_phrase(const struct disk *disk);
/* "prod/db-0:postgres (/kubepods/...)": a cgroup's limits are set by its path. */
struct phrase subject_with_name(const struct finding *finding);
/* "4K writes", "flushes", or "reads" where the size class is 0. */
struct phrase io_phrase(int op, uint8_t size_class);
/* "CPU 3" or "CPUs 0-3,8", but "96 CPUs 0,2,4 and so on" for a list over this many characters. */
#define MAX_QUOTED_CPU_LIST 200
struct phrase cpus_phrase(const char *list);
/* "a, b, c and 21 more" */
struct phrase listed(const struct strings *names);

/* Quoted if need be. Names come from users and from recordings, and commands get pasted. */
struct phrase shell_word(const char *text);
/* Sets the command that shows the kernel's log, which cannot hang as a command to the drive can. */
void suggest_kernel_log(struct finding *finding, const struct disk *disk);
/* Sets the command that shows the drive's own health log. */
void suggest_health_log(struct finding *finding, const struct disk *disk);
/* Sets the command to "nvmescope trace -d DEVICE OPTIONS". */
void suggest_trace(struct finding *finding, const struct disk *disk, const char *options);
