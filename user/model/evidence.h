/* SPDX-License-Identifier: MIT */
/* What the layers have reported lately, from which slow operations are explained. */
#pragma once

#include "bpf/why.h"
#include "model/block_stack.h"
#include "model/sleep_sites.h"
#include "model/tcp_tracker.h"

/* The end of what has not ended. */
#define NOT_YET UINT64_MAX

#define KEPT_BIOS 65536
#define KEPT_SLEEPS 16384
#define KEPT_COMMANDS 32768

/* A struct sleep_record, with its stack named. */
struct sleep {
	uint64_t key, file;
	uint32_t pid;
	uint64_t start_ns, woken_ns, end_ns; /* the last two may be NOT_YET */
	struct process_name holder;
	struct sleep_stack stack;
	struct submission submission;
};

struct dirtier {
	struct process_name process;
	uint64_t cgroup;
	uint32_t device;
	double recent_bytes; /* older bytes count less */
};

enum halt_kind {
	HALT_SUSPENDED,
	HALT_FROZEN, /* its file system */
	HALT_NO_PATH,
};

/* A time during which a device was seen to take no I/O. */
struct halt {
	uint32_t device;
	enum halt_kind kind;
	uint64_t from_ns, until_ns; /* the latter is NOT_YET while it lasts */
};

/* The newest items of a stream, in the order of their arrival. All zeros is empty. */
struct recent {
	void *items;
	uint64_t added;
};

/* What is too dear to read before it is needed. */
struct evidence_lookups {
	void (*name_cgroup)(void *context, uint64_t id, char path[CULPRIT_SIZE],
			    char name[CGROUP_NAME_SIZE]);
	void (*name_process)(void *context, uint32_t pid, char *name, size_t size);
	/* When the oldest request that is now in the drive was issued; 0 if it has none. */
	uint64_t (*oldest_issue_ns)(void *context, const struct stacked_device *drive);
	void *context;
};

struct evidence {
	uint64_t begin_ns; /* of the trace */
	uint64_t floor_ns;
	bool sees_request_ends; /* otherwise io_uring is timed until the result is taken */
	struct block_stack stack;
	struct evidence_lookups lookups;
	const struct tcp_tracker *tcp; /* may be NULL */

	struct recent bios, sleeps, commands;
	/* Only while unfinished operations are explained. */
	GArray *unfinished_bios, *unfinished_sleeps, *unfinished_commands;
	GArray *dirtiers, *halts;
};

void evidence_init(struct evidence *evidence);
void evidence_free(struct evidence *evidence);

void evidence_add_bio(struct evidence *evidence, const struct bio_record *bio);
void evidence_add_sleep(struct evidence *evidence, const struct sleep *sleep);
void evidence_add_command(struct evidence *evidence, const struct sent_command *command);
/* Takes the devices that are halted in that way at present. */
void evidence_set_halts(struct evidence *evidence, enum halt_kind kind, const uint32_t *devices,
			size_t count, uint64_t now_ns);

bool evidence_is_halted(const struct evidence *evidence, enum halt_kind kind, uint32_t device);

/* Each adds pointers to those that overlap the time. They last until the evidence changes. */
void evidence_find_bios(const struct evidence *evidence, uint64_t from_ns, uint64_t to_ns,
			GPtrArray *found);
void evidence_find_sleeps(const struct evidence *evidence, uint64_t from_ns, uint64_t to_ns,
			  GPtrArray *found);
void evidence_find_commands(const struct evidence *evidence, uint64_t from_ns, uint64_t to_ns,
			    GPtrArray *found);
/* Whether records that ended after that time have been dropped for lack of room. */
bool evidence_has_dropped(const struct evidence *evidence, uint64_t since_ns);

/* The process that has lately dirtied most on the device, or with 0 anywhere. NULL if none has
 * dirtied much. */
const struct dirtier *evidence_top_dirtier(const struct evidence *evidence, uint32_t device);

static inline uint64_t bio_start_ns(const struct bio_record *bio)
{
	return bio->throttled_ns ? bio->throttled_ns : bio->queued_ns;
}
