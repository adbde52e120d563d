/* SPDX-License-Identifier: MIT */
/* An NVMe target's whole configuration, as directories of configfs: live, saved, or wanted. */
#pragma once

#include "util/address.h"
#include "util/file.h"
#include "util/text.h"

#define NQN_SIZE 224

/* In the order in which they can be made. */
enum part_kind {
	PART_HOST,
	PART_SUBSYSTEM,
	PART_NAMESPACE,
	PART_PORT,
	PART_ANA_GROUP,
	PART_REFERRAL,
	PART_KINDS,
};

/* configfs and nvmetcli's JSON use the same words. */
struct part_form {
	const char *noun;      /* "namespace" */
	const char *list;      /* "namespaces" */
	const char *id;	       /* "nsid" */
	uint32_t most_id;      /* 0 if it has a name and not a number */
	enum part_kind parent; /* PART_KINDS at the top */
	const char *links;     /* "allowed_hosts", or NULL */
	enum part_kind linked;
};

extern const struct part_form part_forms[PART_KINDS];

struct part {
	enum part_kind kind;
	char name[NQN_SIZE];
	char parent[NQN_SIZE];	 /* its name; empty at the top */
	struct strings settings; /* file, value, file, value */
	struct strings links;

	/* Ours, and not in configfs. */
	char wwid[256]; /* of a namespace's block device */
	struct strings
		allowed; /* the prefixes that the filter is to admit to a subsystem's ports */
	struct strings tls_keys; /* of a subsystem's hosts, as sys/target_tls.h has them */
};

/* All zeros is an empty one. */
struct target {
	struct part **parts;
	size_t count;
	bool has_unread_settings; /* of a live one, as keys are to all but root */
};

/* The list must not change meanwhile. */
#define FOR_EACH_PART(each, target, wanted_kind)                                 \
	for (struct part * (each), **at_##each = (target)->parts;                \
	     (target)->count && at_##each < (target)->parts + (target)->count && \
	     ((each) = *at_##each);                                              \
	     at_##each++)                                                        \
		if ((each)->kind == (wanted_kind))

/* NULL if there is none. */
struct part *target_find(const struct target *target, enum part_kind kind, const char *parent,
			 const char *name);
/* The counterpart of another target's part, or NULL. */
struct part *target_match(const struct target *target, const struct part *part);
/* Returns the part, which is added if the target lacks it. */
struct part *target_add(struct target *target, enum part_kind kind, const char *parent,
			const char *name);
/* Adds a part of another target, or its settings and links if it is there. */
struct part *target_merge(struct target *target, const struct part *part);
/* With its children. */
void target_remove(struct target *target, struct part *part);
void target_free(struct target *target);

/* "" if it is not set, or if `part` is NULL. */
const char *part_get(const struct part *part, const char *file);
void part_set(struct part *part, const char *file, const char *value);
/* Even if its value is empty. */
bool part_has(const struct part *part, const char *file);
bool part_is_on(const struct part *part, const char *file);
struct path part_dir(const struct part *part);
/* "namespace 1 of nqn.2026-01.com.example:data0" */
struct path part_describe(const struct part *part);
bool part_is_child(const struct part *part, const struct part *parent);
/* The kernel makes and removes it with its parent. */
bool part_is_built_in(const struct part *part);
/* Of a live part: it is there, as a run that was killed may have left it, but no host can use it.
 */
bool part_is_inert(const struct target *live, const struct part *part);

/* False unless it is a TCP port that could listen. */
bool port_endpoint(const struct part *port, struct endpoint *endpoint);
/* Whether any port serves the subsystem. */
bool target_serves(const struct target *target, const char *nqn);

/* Whether any subsystem lists the host. */
bool target_admits(const struct target *target, const char *host);
/* Adds the `allowed` of the port's subsystems. Returns how many of those have none. */
size_t port_allowed(const struct target *target, const struct part *port, struct strings *prefixes);

/* Empty if the target is not loaded. Call target_free() whatever the result. */
int target_read_live(const char *config, struct target *target, struct error *error);
