/* SPDX-License-Identifier: MIT */
/* Loading the filter's programs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define PROGRAM_NAME "nvmescope_xdp"
#define TC_PROGRAM_NAME "nvmescope_tc"
#define PROGRAM_NAME_SIZE 16 /* the kernel's BPF_OBJ_NAME_LEN */

/* The maps that user space opens. */
enum filter_map {
	MAP_SLOTS,
	MAP_TOTALS,
	MAP_SOURCES,
	MAP_INITIATORS,
	MAP_HOSTS,
	MAP_WATCH,
	MAP_EVENTS,
	/* These four are absent until this release's program has replaced an older one. */
	MAP_UNLISTED,
	MAP_PEERS,
	MAP_CPU_SOURCES,
	MAP_SOURCE_MOVES,
	MAPS_OPENED,
	MAP_HANDSHAKES = MAPS_OPENED,
	MAP_FLOWS,
	MAP_BUDGETS,
	FILTER_MAPS
};

/* In the BPF object and among the pins. */
extern const char *const filter_map_names[FILTER_MAPS];

enum buffering {
	MULTI_BUFFER, /* xdp.frags: frames of any size */
	SINGLE_BUFFER,
	BUFFERINGS
};

enum program_kind {
	PROGRAM_XDP,
	PROGRAM_TC,
	PROGRAM_KINDS
};

struct program {
	struct filter_bpf *object; /* one of these two */
	struct filter_tc_bpf *tc_object;
	int fd;
	int maps[MAPS_OPENED]; /* the object's */
};

/* Call this before any other function here or in pins.h. */
int program_check_privilege(struct error *error);

/* MULTI_BUFFER if this kernel supports it. */
enum buffering program_buffering(void);

/* A hash of the BPF object, which tells one release's program from another's. */
uint64_t program_build(enum program_kind kind);

/*
 * Reuses the maps that are pinned in `pin_dir`, and pins the rest. If `pin_dir` is NULL, the
 * program gets private maps. Call program_close() whatever the result.
 */
int program_load(struct program *program, enum program_kind kind, const char *pin_dir,
		 struct error *error);
int program_load_xdp(struct program *program, enum buffering buffering, const char *pin_dir,
		     struct error *error);
void program_close(struct program *program);

bool program_uses_map(int program, int map);

/* Works for any loaded program. It needs CAP_SYS_ADMIN, and leaves the name empty if it fails. */
int program_read_name(uint32_t id, char name[PROGRAM_NAME_SIZE]);
/*
 * Whether this program is a filter, and whether a filter is loaded in any namespace. Both also
 * return true if the kernel refuses to say.
 */
bool program_may_be_filter(uint32_t id);
bool program_may_be_loaded(void);

/* Says why `what` failed with this negative errno, and what to do. Returns the errno. */
int program_error(int code, const char *what, struct error *error);

struct xdp_support {
	bool available;
	struct error detail;
};

/* Loads each kind for a moment, and attaches none. */
void program_probe_xdp(struct xdp_support support[BUFFERINGS]);
