/* SPDX-License-Identifier: MIT */
/*
 * The file that an option such as -o names: what it may be, keeping the earlier one, and following
 * a log rotation. Every call here can hang, so only the process of util/writer.h makes them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "util/error.h"
#include "util/safe_path.h"

struct output_file {
	const char *path;
	struct safe_path place; /* its directory is -1 unless the file is known by a name */
	int fd;			/* with `is_special`, O_PATH until the first write */
	off_t end;		/* of the last write */
	bool is_special;	/* a pipe, a terminal or another character device */
	bool is_draft;		/* it still has a temporary name, beside the earlier file */
	bool was_there;		/* an empty file, which is written in place */
	bool was_rotated;
	bool kept_earlier;  /* as FILE.old */
	bool has_new_entry; /* the directory needs a sync */
};

/* Checks all that can be checked, and takes a lock. An earlier file is not touched yet. */
int output_file_open(struct output_file *file, const char *path, mode_t mode, struct error *error);
/* For a plain file that somebody else has opened, such as standard output. */
void output_file_adopt(struct output_file *file, const char *name, int fd);

/* Whether it was truncated or renamed since the last write, so that the next begins a new file. */
bool output_file_follow_rotation(struct output_file *file);
/* The first call, even with no bytes, replaces the earlier file. */
int output_file_append(struct output_file *file, const void *bytes, size_t size,
		       struct error *error);
/* Replaces all that was written. Does nothing if the file was rotated or has no name. */
int output_file_rewrite(struct output_file *file, const void *bytes, size_t size,
			struct error *error);
int output_file_sync(struct output_file *file, struct error *error);
/* If nothing was written, no file is left behind. */
void output_file_close(struct output_file *file);
