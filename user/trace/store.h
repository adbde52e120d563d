/* SPDX-License-Identifier: MIT */
/* User space's side of the shared maps, whose layout bpf/store.h describes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/disk.h"
#include "trace/pages.h"
#include "util/error.h"

struct bpf_object;
struct store;

/* The pages and the detail rows together will take no more than `budget_bytes`. */
int store_open(struct store **store, uint32_t features, uint64_t budget_bytes, struct error *error);
void store_close(struct store *store);

struct store_layout store_layout(const struct store *store);
/* The memory that the pages and the detail rows take. */
uint64_t store_bytes(const struct store *store);
/* The object that owns the shared maps. */
const struct bpf_object *store_object(const struct store *store);
/* The detail rows, in place. */
const volatile union detail_row *store_details(const struct store *store, uint32_t *count);
/* As live_histogram_drain() does. */
bool store_drain_detail(const struct store *store, uint32_t row, struct histogram *taken);
/* NULL unless rows are split by cgroup or the target is traced. */
const union detail_name *store_detail_name(const struct store *store, uint32_t row);
/* Only for a row that has a process or a file. */
const struct file_names *store_file_names(const struct store *store, uint32_t row);
/* Whether over half of the rows that sizes, cgroups and initiators may take are in use. */
bool store_is_short_of_details(const struct store *store);
/* Whether the index leads from the row's key to the row. If so, its key and names are complete. */
bool store_detail_is_indexed(const struct store *store, uint32_t row);
/*
 * Removes the row from the index, so that later samples with its key get another row. Returns false
 * if the kernel refuses: the row is then still in use.
 */
bool store_close_detail(const struct store *store, uint32_t row);
/* Returns when no program has a closed row, and none can find one. */
int store_wait_for_closed_details(const struct store *store);
/*
 * Marks the rows, below `count`, that calls into the NVMe driver will write when they return. A
 * task can sleep in such a call for any time, and the function above does not wait for it.
 */
int store_find_held_details(const struct store *store, bool *is_held, uint32_t count);
/* Frees a row that has been closed, and that no program is still writing to. */
int store_free_detail(const struct store *store, uint32_t row);
int store_set_background_ends(const struct store *store, const struct background_ends *ends);

/* Makes pages for the disk and points the programs at them, instead of any that it had. */
int store_trace_disk(struct store *store, const struct disk *disk, struct pages **pages,
		     struct error *error);
void store_publish_pages(struct store *store, const struct disk *disk, const struct pages *pages);
/*
 * For a disk that is not selected, but may join an array or device-mapper device that is. The
 * programs ignore the disk until bpf/holder.bpf.c sees it join. `reserved` may be NULL.
 */
void store_ignore_until_joined(struct store *store, const struct disk *disk,
			       const struct pages *reserved);
/* Whether a disk that was ignored has joined a selected device. */
bool store_has_joined(const struct store *store, uint64_t diskseq);
/* Pages to reserve, or NULL if they would take memory that selected disks may need. */
struct pages *store_reserve_pages(struct store *store, const struct disk *disk);
/*
 * Makes the programs skip the disk. If the directory has no room for it, its I/O is counted as I/O
 * on an unknown disk.
 */
void store_ignore_disk(struct store *store, uint64_t diskseq);
void store_forget_disk(struct store *store, uint64_t diskseq);

bool store_has_unknown_disk_io(const struct store *store);
/* Reports and clears the I/O seen on unknown disks. After a race, `diskseq` can be 0. */
void store_take_unknown_disk_io(struct store *store,
				void (*take)(void *context, uint64_t diskseq, uint64_t count),
				void *context);

int store_read_lost(const struct store *store, enum lost reason, uint64_t *count);
