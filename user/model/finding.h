/* SPDX-License-Identifier: MIT */
/* What is wrong, how we know, and what to do about it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/cgroup_names.h"
#include "util/json_build.h"

enum severity {
	SEVERITY_INFO,
	SEVERITY_WARNING,
	SEVERITY_CRITICAL,
};

/* The texts hold no control characters, but may hold markup: they quote users' names. */
struct finding {
	const char *id; /* a literal. Scripts depend on these: add, never change. */
	enum severity severity;
	double weight;	  /* among findings with one id and severity, the heavier comes first */
	uint64_t lost_ns; /* by applications, if measured; it orders findings of any id */
	char subject[512];
	char subject_name[CGROUP_NAME_SIZE]; /* if that is a cgroup */
	char path[32];			     /* empty unless it is about one NVMe multipath path */
	char evidence[1536];		     /* sentences, of which the first names the subject */
	char remedy[512];
	char command[1024]; /* the command to run next, quoted for a shell; it changes nothing */
};

/* All zeros is an empty list. */
struct findings {
	struct finding *items; /* the most important first */
	size_t count;
};

static inline const char *finding_subject_label(const struct finding *finding)
{
	return name_or_path(finding->subject_name, finding->subject);
}

const char *severity_name(enum severity severity);

/* Puts a copy after those that are at least as severe, so add causes before their symptoms. */
void findings_add(struct findings *findings, const struct finding *finding);
/* Whether any finding is a warning or worse. */
bool findings_have_problem(const struct findings *findings);
/* The first with this id, or NULL. */
const struct finding *findings_find(const struct findings *findings, const char *id);
const struct finding *findings_find_about(const struct findings *findings, const char *id,
					  const char *subject);
void findings_add_json(struct json document, const struct findings *findings);
void findings_free(struct findings *findings);
