/* SPDX-License-Identifier: MIT */
/* A file of JSON objects, one after another: a line each, or indented. It may be gzipped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

/* Our own messages, which 2>&1 and nohup put into what we print. */
#define OWN_CHATTER "nvmescope: "

struct json_object;
struct json_stream;

/* "-" is standard input. Lines between objects that begin with `skipped_prefix` are skipped. */
int json_stream_open(struct json_stream **stream, const char *path, size_t max_object_mib,
		     const char *skipped_prefix, struct error *error);
void json_stream_close(struct json_stream *stream);

/* Call before the first object. Gives up to the first 64 KiB, without consuming them. */
int json_stream_peek(struct json_stream *stream, const char **text, struct error *error);

/* Takes the text around the objects. */
struct json_text {
	/* In quotes. An object with this first key may begin within a line, as after a prompt. */
	const char *first_key;
	/* Gets each line that is not blank, without its indentation. A failure ends the reading. */
	int (*take)(void *context, const char *line, size_t number, struct error *error);
	void *context;
};

/* From now on, other text is not refused. NULL ends that. */
void json_stream_keep_text(struct json_stream *stream, const struct json_text *text);

/*
 * Declares that every object begins with `opening`, which occurs nowhere else. From now on, a hole
 * of zeros, or a line that another object cuts short, is skipped up to the next object.
 */
void json_stream_resume_at(struct json_stream *stream, const char *opening);

/* The object is valid until the next call. It is NULL at the end, also of a truncated file. */
int json_stream_next(struct json_stream *stream, struct json_object **object, struct error *error);

/* For messages: the path, and the line on which the last object began. */
const char *json_stream_name(const struct json_stream *stream);
size_t json_stream_line(const struct json_stream *stream);
/* How many holes and cut lines have been skipped. */
size_t json_stream_holes(const struct json_stream *stream);
/* Whether the file ended in the middle of that object, or of its compression. */
bool json_stream_is_cut(const struct json_stream *stream);
