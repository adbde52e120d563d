/* SPDX-License-Identifier: MIT */
/* A machine's block devices and arrays, whether read live, from a capture or from a recording. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/arrays.h"
#include "model/disk.h"
#include "model/facts.h"
#include "model/smart.h"

enum trace_state {
	TRACE_STATE_IGNORED, /* not selected, or in no stage that is on */
	TRACE_STATE_EMPTY,   /* has no medium and has done no I/O, so it has no pages yet */
	TRACE_STATE_TRACED,
	TRACE_STATE_REFUSED, /* selected, but it cannot be traced */
	TRACE_STATE_GONE,    /* was traced */
};

#define NO_NUMA_NODE (-1)

/* A number that a device may not report. All zeros means unknown. See model/device_fields.h. */
struct gauge_value {
	uint64_t value;
	bool is_known;
};

/* Text is empty where it does not apply, and all of it for a disk that is not NVMe. */
struct controller_health {
	char state[24];	    /* "live", "resetting", "connecting", "deleting", "dead" */
	char ana_state[24]; /* of a path: "optimized", "non-optimized", "inaccessible" */
	int numa_node;
	struct smart_sample smart;
};

#define MAX_RATES 32

/* The I/O of about one second, or of one longer interval. */
struct rate {
	double ios, bytes, seconds;
};

/* How a device was used during the window that holds its node. window_add() keeps it. */
struct device_activity {
	char sync_action[16];		 /* the last sync that was seen running, or empty */
	double depth_sum, depth_squares; /* of the requests in flight, over the window's looks */
	struct rate rates[MAX_RATES];	 /* the latest, in no order */
	uint64_t rate_count;		 /* so far; it may be over MAX_RATES */
	struct rate next_rate;		 /* adds up intervals that are shorter than a rate's */
};

/* A drive, a multipath path, an array or another block device. */
struct device {
	struct disk *disk;
	enum trace_state trace_state;
	struct controller_health controller; /* as last seen; an empty state is unknown */
	struct device_activity activity;
	struct drive_facts *facts; /* NULL unless it is a drive and the facts were asked for */
};

/* All zeros is an empty node. */
struct node {
	char hostname[128], kernel[128];
	struct device *devices; /* also those that have vanished */
	size_t device_count, device_capacity;
	bool knows_health;	 /* the controllers' states and `arrays` were read */
	struct md_arrays arrays; /* all of them: a traced drive may be another array's last copy */
	struct node_facts facts;
};

#define FOR_EACH_DEVICE(each, node)                    \
	for (struct device * (each) = (node)->devices; \
	     (each) && (each) < (node)->devices + (node)->device_count; (each)++)

/* The devices that have facts: disks with a medium and hardware behind them, and NVMe paths. */
#define FOR_EACH_DRIVE(each, node)                                         \
	for (struct device * (each) = node_next_drive(node, NULL); (each); \
	     (each) = node_next_drive(node, each))

/* The first drive after `device`, or the first of all if `device` is NULL. NULL at the end. */
struct device *node_next_drive(const struct node *node, const struct device *device);
size_t node_count_drives(const struct node *node);
/* Finds a drive, or its first path, by the name in /dev. NULL for a loop device and the like. */
struct device *node_find_drive(const struct node *node, const char *name);

/* NULL if there is none. The low half of `diskseq` is enough: the BPF programs keep no more. */
struct device *node_find(const struct node *node, uint64_t diskseq);
/* Appends a device for the disk. Pointers to the other devices become invalid. */
struct device *node_add(struct node *node, struct disk *disk);
/* Adds a device for the disk, or gives its device this newer reading. */
struct device *node_put(struct node *node, struct disk *disk);
/* Takes what `later` knows, and keeps the selected devices that it lacks. Copies no facts. */
void node_update(struct node *node, const struct node *later);
void node_free(struct node *node);

/* Whether the device is traced, could not be traced, or was traced until it vanished. */
bool device_is_selected(const struct device *device);
bool device_is_gone(const struct device *device);
/* NULL if it has vanished, is not NVMe, or its state is not known. */
const struct controller_health *device_controller(const struct device *device);
/* By the kernel's rule for choosing a path. */
bool path_is_usable(const struct controller_health *path);
/* Whether the device is a path of a namespace that has no usable path. */
bool device_has_no_usable_path(const struct node *node, const struct device *device);
