/* SPDX-License-Identifier: MIT */
/* One slow read, write or fsync: who waited, and where the time went. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/operation.h"
#include "model/cgroup_names.h"

/* Scripts depend on the names of these two: add, never change. */
enum cause {
	CAUSE_DRIVE,
	CAUSE_QUEUE,
	CAUSE_ARRAY,
	CAUSE_VOLUME,
	CAUSE_CGROUP_THROTTLE,
	CAUSE_WRITEBACK,
	CAUSE_JOURNAL,
	CAUSE_LOCK,
	CAUSE_FROZEN,
	CAUSE_CPU,
	CAUSE_NETWORK,
	CAUSE_TARGET,
	CAUSE_UNEXPLAINED,
	CAUSE_COUNT,
};

enum layer {
	LAYER_CALL,  /* the operation itself */
	LAYER_SLEEP, /* its task, asleep */
	LAYER_CPU,   /* its task, waiting for a CPU */
	LAYER_CGROUP,
	LAYER_VOLUME,
	LAYER_ARRAY,
	LAYER_QUEUE,
	LAYER_DRIVE,
	LAYER_NETWORK, /* an NVMe/TCP command, as its initiator sees it */
	LAYER_TARGET,  /* the part of that inside the target */
	LAYER_SOCKET,  /* on the target: before and after the backing device */
	LAYER_COUNT,
};

const char *cause_name(unsigned int cause);
const char *layer_name(unsigned int layer);
/* "read", "write", "fsync" or "other". */
const char *operation_kind_name(unsigned int kind);
const char *interface_name(unsigned int interface);

/* Names of waits that rules look for. Recordings hold them, so they never change. */
#define WAIT_SUSPENDED "suspended"
#define WAIT_DIRTY_THROTTLING "dirty throttling"
#define WAIT_LOG_SPACE "log space"
#define WAIT_TAG "tag"
#define WAIT_FROZEN_QUEUE "frozen queue"
#define WAIT_NO_PATH "no path"
#define WAIT_IN_SOCKET "waiting in the socket"
#define WAIT_RUNNING "running"
#define WAIT_BRIEF "short waits"
#define WAIT_DELIVERY "until the result was taken"

#define CULPRIT_SIZE 512
#define PROCESS_LABEL_SIZE (4 * PROCESS_NAME_BYTES)
#define DEVICE_LABEL_SIZE 136
#define HOST_LABEL_SIZE 72
#define NQN_LABEL_SIZE 256

/* What some time was spent on. All text is printable, and empty where it does not apply. */
struct wait {
	enum cause cause;
	char culprit[CULPRIT_SIZE];
	char culprit_name[CGROUP_NAME_SIZE]; /* if that is a cgroup */
	char name[64];			     /* "log force", "write" */
	char device[DEVICE_LABEL_SIZE];	     /* "nvme2n1" */
	char neighbour[PROCESS_LABEL_SIZE];  /* the process that held the lock, or whose I/O was
						ahead */
	char host[HOST_LABEL_SIZE];	     /* if it is not the victim's */
	bool is_self_inflicted; /* that process, or the one that dirtied most, is the victim */
};

static inline const char *wait_culprit_label(const struct wait *wait)
{
	return name_or_path(wait->culprit_name, wait->culprit);
}

/* What both hosts know of an NVMe/TCP command. See struct command_identity. */
struct command_key {
	char subsystem[NQN_LABEL_SIZE], initiator[NQN_LABEL_SIZE];
	uint32_t controller_id, queue, id, initiator_port;
	uint32_t opcode, namespace_id;
	uint64_t block;
	uint64_t stream_from, stream_to; /* the latter is 0 if the connection had closed */
	uint64_t ns; /* its whole time on this host; its span ends where its parent does */
};

/* Its children lie inside it. The time that none of them covers is its own `wait`. */
struct span {
	enum layer layer;
	struct wait wait;
	char detail[192];		/* for people: "mirror nvme3n1 took 0.1ms" */
	uint64_t start_ns, duration_ns; /* from the start of the operation */
	bool is_unfinished;
	bool has_failed;	     /* of a command: it ended with an error, or was given up */
	bool is_matched_by_time;     /* the kernel has no pointer from it to its parent */
	struct command_key *command; /* NULL unless the span is one */
	struct span *children;
	size_t child_count;
};

/* All of an operation's time that has one cause and culprit. The rest is that of its longest span.
 */
struct time_part {
	struct wait wait;
	char detail[sizeof(((struct span *)0)->detail)];
	uint64_t ns;
};

struct victim {
	uint32_t pid; /* in the node's own PID namespace; 0 if it is not known */
	char process[PROCESS_LABEL_SIZE];
	char cgroup[CULPRIT_SIZE], cgroup_name[CGROUP_NAME_SIZE];
	char initiator[NQN_LABEL_SIZE]; /* on a target, in place of those three */
	char mount[CULPRIT_SIZE];	/* of its file system; empty for a block device */
	char device[DEVICE_LABEL_SIZE];
};

/* Its initiator or its process. */
const char *victim_name(const struct victim *victim);

struct operation {
	size_t origin;	  /* tells apart the files that operations were read from */
	uint64_t unix_ns; /* of its end, or of the moment when it was seen unfinished */
	bool is_finished;
	bool began_earlier; /* than it was noticed, so it took longer than its tree shows */
	enum operation_kind kind;
	enum operation_interface interface;
	char call[24]; /* the system call, if that is its interface */
	struct victim victim;
	uint32_t tid;
	char file[2 * CULPRIT_SIZE];
	uint64_t bytes;
	uint32_t error; /* an errno, or 0 */

	struct span root;
	/* Time in the root that has no spans. The first is 0 for an asynchronous request. */
	uint64_t running_ns, brief_cpu_waits_ns;

	/* From operation_find_parts(): in the order of time, but with `unexplained` last. */
	struct time_part *parts;
	size_t part_count;
};

static inline uint64_t span_end_ns(const struct span *span)
{
	return span->start_ns + span->duration_ns;
}

/*
 * Divides the whole time among the spans. Where several are under way at once, as the copies of a
 * write are, it goes to the one that ends last.
 */
void operation_find_parts(struct operation *operation);
/* It must have parts. */
const struct time_part *operation_main_part(const struct operation *operation);
bool wait_has_same_culprit(const struct wait *a, const struct wait *b);

/* Makes a span that was assigned from another own its children and its command. */
void span_copy_contents(struct span *span);
void span_free_children(struct span *span);
void operation_copy(struct operation *copy, const struct operation *operation);
void operation_free(struct operation *operation);

typedef void operation_taker(void *context, const struct operation *operation);
