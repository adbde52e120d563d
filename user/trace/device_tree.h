/* SPDX-License-Identifier: MIT */
/* The disks of a trace in the order in which they are shown: each array, then its members. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/finding.h"
#include "model/window.h"
#include "trace/labels.h"

/* A line of the tree. A drive that is in several arrays has a place under each. */
struct place {
	struct disk *disk;
	struct disk *array; /* the array that it is listed under, or NULL */
	enum trace_state trace_state;
	struct label label;
};

/* It holds references to the disks. All zeros is an empty one. */
struct device_tree {
	struct place *places;
	size_t count;
	size_t drive_count, array_count;
	size_t label_width; /* the widest, with a member's indent */
};

#define MEMBER_INDENT 2

void device_tree_make(const struct node *node, struct device_tree *tree);
void device_tree_free(struct device_tree *tree);

/* Whether this is the disk's first place in the tree. */
bool device_tree_is_first(const struct device_tree *tree, const struct place *place);

/* `array` or `device`. */
enum stage place_stage(const struct place *place);

/* A word or two on what is unusual about a disk: "degraded", "rebuild 12%". Empty if nothing is. */
struct condition {
	enum severity severity;
	char text[64];
};

struct condition place_condition(const struct place *place, const struct node *node);
/* The most important finding about the disk, or NULL. */
const struct finding *place_finding(const struct place *place, const struct findings *findings);
