/* SPDX-License-Identifier: MIT */
/*
 * Plans for the NVMe target. They add to the live target, and change or remove only what the user
 * asked for.
 */
#pragma once

#include "fabric/address.h"
#include "fabric/key_file.h"
#include "filter/policy.h"
#include "sys/target_json.h"

#define FABRIC_UNIT "nvmescope-fabric.service"
#define FABRIC_CLOSE_UNIT "nvmescope-fabric-close.service"
#define FABRIC_LOCK "fabric"
#define FABRIC_POLICY "fabric-policy.ini"
#define UNREAD_SETTINGS "cannot read all of the target's keys and settings: this needs root"

struct targets {
	const char *state_dir;
	struct target live, saved;
	struct target discovery; /* the live ports of fabric/discovery.h, which `live` lacks */
};

/* Reads the live target anew, with its TLS keys. */
int targets_read_live(struct targets *targets, struct error *error);
/* Call targets_free() whatever the result. */
int targets_read(struct targets *targets, const char *state_dir, struct error *error);
void targets_free(struct targets *targets);

struct export_request {
	const char *nqn;
	const char *uuid;	/* of the one namespace; may be NULL */
	struct strings devices; /* absolute paths */
	struct strings listens; /* as fabric_address_parse() takes them */
	struct strings hosts, allowed;
	struct strings filter_interfaces, filter_options; /* for `filter attach` */
	const char *key_paths[KEY_KINDS];		  /* each may be NULL */
	enum discovery_choice discovery;
	bool allows_any_host, is_unfiltered, is_buffered, is_exact;
	bool may_cut, may_rekey;
	uint32_t nsid; /* for unexport */
};

/* Fills `wanted` from the command line. Existing namespaces and ports keep their numbers. */
void export_describe(const struct export_request *request, struct targets *targets,
		     struct target *wanted, struct plan *plan);
/*
 * Plans to set up `wanted`, and to add it to the saved target and the filter's policy. Each
 * subsystem and namespace gets a permanent serial or UUID.
 */
void export_plan(const struct export_request *request, struct targets *targets,
		 struct target *wanted, struct plan *plan);
/*
 * After export_plan() is applied: saves the values that the kernel chose, or changed as a port
 * opened.
 */
void export_plan_resaving(struct targets *targets, const struct target *wanted, struct plan *plan);

/* Plans to restore a saved subsystem with all its namespaces, but links it to no port. */
void restore_plan_subsystem(const struct targets *targets, const struct part *subsystem,
			    struct plan *plan);
/* Opens a saved port once all its subsystems are `ready`; at the last try, with those that are. */
void restore_plan_port(const struct targets *targets, const struct part *port,
		       const struct strings *ready, bool is_last_try, struct target *wanted,
		       struct plan *plan);

/* The rest is shared by the planners above. */

/* Copies a subsystem with its hosts, namespaces and ports. */
void target_take_subsystem(struct target *into, const struct target *from,
			   const struct part *subsystem);
/* A step that creates or removes a part's directory or, if `link` is set, that link. */
struct step part_step(struct plan *plan, const struct part *part, const char *link, bool is_wanted);
/* Plans the steps in configfs that add `wanted` to the live target. */
void target_plan(const struct target *wanted, const struct target *live, struct plan *plan);
/* Its two halves: all but the ports' links, and those links, which open the ports. */
void target_plan_parts(const struct target *wanted, const struct target *live, struct plan *plan);
void target_plan_opening(const struct target *wanted, const struct target *live, struct plan *plan);
/* After target_plan() was applied: warns of each setting that this kernel lacks. */
void target_note_skipped(const struct plan *applied, struct plan *notes);
/*
 * After that plan failed: rewrites the error if the kernel lacks a setting that cannot be skipped.
 */
void target_explain_failure(const struct plan *applied, int result, struct error *error);
/* Whether every user may read the file. */
bool path_is_public(const char *path);
/* Adds a step that lets only the file's owner read it. */
void plan_hide_file(struct plan *plan, const char *subject, const char *path);
/* Whether the file is a live host's key that every user may read. */
bool key_is_public(const struct part *host, const char *file);
bool systemd_is_running(void);
/*
 * Builds a policy with a listener for each port whose subsystems have an --allow, and for its
 * discovery port. Call policy_free().
 */
void target_policy(const struct target *saved, struct policy *policy, struct plan *plan);
/* Adds the steps that write a file that only root may read, or remove it if `text` is NULL. */
void plan_state_file(struct plan *plan, const char *id, const char *path, const char *text);
void target_plan_saving(const struct targets *targets, struct plan *plan);
/* Whether two paths lead to one device or file. */
bool paths_are_same_file(const char *a, const char *b);
/* Refuses a namespace whose device cannot be exported, and otherwise sets its `wwid`. */
void backing_check(struct part *namespace, const struct target *wanted, const struct target *live,
		   struct plan *plan);
/* Has the target read the size of each saved namespace of the subsystem whose size has changed. */
void backing_plan_resizing(struct targets *targets, const char *nqn, struct plan *plan);
/* Fails if a TCP port that was to be opened has no listener. */
int target_confirm_listeners(const struct target *wanted, struct error *error);
