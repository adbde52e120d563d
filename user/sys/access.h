/* SPDX-License-Identifier: MIT */
/* What loading BPF needs first: privilege, and a place for libbpf's messages. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <sys/capability.h>

#include "util/error.h"
#include "util/options.h"

bool access_has(cap_value_t capability);

/*
 * Fails unless this process has both capabilities on the node itself, and not only in a user
 * namespace. `purpose` continues "no privilege to ".
 */
int access_require(cap_value_t first, cap_value_t second, const char *purpose, struct error *error);

enum namespace_kind {
	NAMESPACE_PID,
	NAMESPACE_USER,
	NAMESPACE_UTS,
};

/* False in the initial one, and if /proc does not say. */
bool access_is_in_namespace(enum namespace_kind kind);
/* False in a PID namespace, and where /proc hides other users' processes. */
bool access_sees_all_processes(void);
/* The same for the procfs that is mounted on `proc`. */
bool access_lists_all_processes(const char *proc);
/* False in any network namespace but the initial one. */
bool access_has_node_network(void);

/* Drops every capability permanently. If the process runs as root, it switches to `user`. */
int access_drop_all(const char *user, struct error *error);
/* Drops every other capability permanently, and keeps the user. Returns a negative errno. */
int access_keep_only(cap_value_t capability);

/* libbpf's messages, the verifier's log among them, go here. They are dropped by default. */
void access_set_bpf_log(void (*log)(const char *format, va_list arguments));

/* Call before using libbpf, which otherwise prints. */
void access_route_bpf_log(void);

option_parser access_parse_verbose;
#define OPT_VERBOSE                                                                               \
	OPT_WHOLE("verbose", NULL, access_parse_verbose, "show libbpf's and the verifier's logs", \
		  .letter = 'v')
