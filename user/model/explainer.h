/* SPDX-License-Identifier: MIT */
/* What the files explain*.c share while they build one operation's tree. */
#pragma once

#include "model/evidence.h"

struct explainer {
	const struct evidence *evidence;
	const struct operation_record *record;
	struct operation *operation;
	const struct stacked_device *disk; /* the whole disk of its file; NULL if unknown */
	uint32_t log_disk;		   /* the same, or that of an external journal */
	GPtrArray *bios;		   /* that overlap it; the newest first */
	GPtrArray *commands;		   /* likewise */
	GPtrArray *sleeps;		   /* likewise */
	GHashTable *placed;		   /* the bios that have a span */
	size_t span_count;
};

/*
 * Adds the part of a time that lies inside the parent. Returns NULL if there is none, or the tree
 * is full. The parent's earlier children may move.
 */
struct span *add_span(struct explainer *explainer, struct span *parent, enum layer layer,
		      enum cause cause, uint64_t from_ns, uint64_t to_ns);
/* By the kernel's clock. */
uint64_t span_from_ns(const struct explainer *explainer, const struct span *span);
uint64_t span_to_ns(const struct explainer *explainer, const struct span *span);
void blame_device(struct wait *wait, const struct stacked_device *device);
void blame_cgroup(const struct explainer *explainer, struct span *span, uint64_t cgroup);

/* explain_bios.c */

struct bio_query {
	bool (*accepts)(const struct explainer *explainer, const struct bio_record *bio,
			const struct bio_query *query);
	/* For `accepts`. */
	const struct stacked_device *device;
	const struct bio_record *parent;
	/* A bio must end in this time. NOT_YET also takes those that have not ended. */
	uint64_t after_ns, by_ns;
	bool is_by_time;
};

/*
 * Adds the bio that ended last, the one that was the last before that began, and so on, each with
 * all that is below it. Returns whether there was one.
 */
bool add_last_bios(struct explainer *explainer, struct span *parent, const struct bio_query *query);
bool is_own_bio(const struct explainer *explainer, const struct bio_record *bio,
		const struct bio_query *query);
/* A flush, or md's write of its superblock or bitmap, on a member of the query's device. */
bool is_members_flush(const struct explainer *explainer, const struct bio_record *bio,
		      const struct bio_query *query);
/* NULL unless the device was seen halted in that way during that time. */
const struct halt *find_halt(const struct evidence *evidence, uint32_t device, enum halt_kind kind,
			     uint64_t from_ns, uint64_t to_ns);

/* explain_sent.c */

/*
 * For a bio at a namespace on another host: adds its commands, and its waits for a path. Returns
 * when the first of those began, or 0 if it has none.
 */
uint64_t add_fabric_spans(struct explainer *explainer, struct span *span,
			  const struct bio_record *bio, const struct stacked_device *namespace);
void blame_missing_path(struct wait *wait, const struct stacked_device *namespace);

/* explain_received.c */

/* For an operation with INTERFACE_NVME_TCP: adds what is not the backing device's. */
void add_socket_spans(struct explainer *explainer);
/* Free the result. */
struct command_key *command_key_of(const struct command_identity *identity, const char *subsystem,
				   const char *initiator);

/* explain_neighbours.c */

/* If the span waited behind others' I/O in the drive, says whose. `bio` may be NULL. */
void blame_neighbours(const struct explainer *explainer, struct span *span,
		      const struct stacked_device *drive, const struct bio_record *bio);
void blame_dirtier(const struct explainer *explainer, struct span *span);

/* explain_threads.c */

/* Below a bio's wait in a drive's queue: the throttling of the kernel thread that submitted it. */
void add_submitters_throttling(struct explainer *explainer, struct span *queue,
			       const struct bio_record *bio);
/* Below a bio in an array or a volume: what kept the device's own thread from passing bios on. */
void add_threads_waits(struct explainer *explainer, struct span *span,
		       const struct stacked_device *device, uint64_t until_ns);

/* explain_sleeps.c */

/* Adds the part of the sleep before `limit_ns`, and then its wait for a CPU. */
void add_sleep(struct explainer *explainer, const struct sleep *sleep, uint64_t limit_ns);
