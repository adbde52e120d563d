/* SPDX-License-Identifier: MIT */
/* An NVMe target's whole configuration, as directories of configfs: live, saved, or wanted. */
#pragma once

#include "sys/connections.h"
#include "util/file.h"
#include "util/text.h"

#define NQN_SIZE 224

/* A part is one directory in configfs. The kinds are in the order in which they can be created. */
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
struct part_type {
	const char *noun;      /* "namespace" */
	const char *list;      /* "namespaces" */
	const char *id;	       /* "nsid" */
	uint32_t max_id;       /* 0 if it has a name and not a number */
	enum part_kind parent; /* PART_KINDS at the top */
	const char *links;     /* "allowed_hosts", or NULL */
	enum part_kind linked;
};

extern const struct part_type part_types[PART_KINDS];

/* Whether a subsystem can be found through port 8009. Files from before that choice have none. */
enum discovery_choice {
	DISCOVERY_UNSET,
	DISCOVERY_ON,
	DISCOVERY_OFF,
};

struct part {
	enum part_kind kind;
	char name[NQN_SIZE];
	char parent[NQN_SIZE];	 /* its name; empty at the top */
	struct strings settings; /* file, value, file, value */
	struct strings links;

	/* The rest is saved by nvmescope, and is not in configfs. */
	char wwid[256];		 /* of a namespace's block device */
	struct strings allowed;	 /* a subsystem's --allow prefixes, for the filter */
	struct strings tls_keys; /* of a subsystem's hosts, as sys/target_tls.h has them */
	uint64_t size_bytes;	 /* of a namespace, when the target last read it; 0 if unknown */
	enum discovery_choice discovery;

	bool may_change; /* of a wanted part: its settings replace those that are in use */
};

/* All zeros is an empty target. */
struct target {
	struct part **parts;
	size_t count;
	struct strings keyring;	  /* of a live target: every TLS key that it accepts */
	bool lacks_tls;		  /* of a live target: the kernel ignores its ports' TLS settings */
	bool has_unread_settings; /* some live settings were unreadable: keys need root */
};

/* The list must not change during the loop. */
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
/* Removes the part and its children. */
void target_remove(struct target *target, struct part *part);
void target_free(struct target *target);

/* "" if it is not set, or if `part` is NULL. */
const char *part_get(const struct part *part, const char *file);
void part_set(struct part *part, const char *file, const char *value);
/* True even if the setting's value is empty. */
bool part_has(const struct part *part, const char *file);
bool part_is_on(const struct part *part, const char *file);
struct path part_dir(const struct part *part);
/* "namespace 1 of nqn.2026-01.com.example:data0" */
struct path part_describe(const struct part *part);
bool part_is_child(const struct part *part, const struct part *parent);
/* Whether the kernel creates and removes the part with its parent. */
bool part_is_built_in(const struct part *part);
/* Whether no host can use this live part, as when a killed run left it half set up. */
bool part_is_unused(const struct target *live, const struct part *part);

/* False unless it is a TCP port that could listen. */
bool port_endpoint(const struct part *port, struct endpoint *endpoint);
/* The interface in a link-local address such as fe80::1%eth2; otherwise "". */
const char *address_zone(const char *address);
/* The index of an interface that is given by its name or number; 0 if there is none. */
uint32_t zone_index(const char *zone);
/* For a port that has an endpoint. */
enum port_state port_probe(const struct part *port);
/* Whether any port serves the subsystem. */
bool target_serves(const struct target *target, const char *nqn);

/* Whether any subsystem lists the host. */
bool target_admits(const struct target *target, const char *host);
/* Adds the `allowed` prefixes of the port's subsystems. Returns how many subsystems have none. */
size_t port_allowed(const struct target *target, const struct part *port, struct strings *prefixes);

/* Empty if the target is not loaded. Call target_free() whatever the result. */
int target_read_live(const char *config, struct target *target, struct error *error);
