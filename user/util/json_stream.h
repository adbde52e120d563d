/* SPDX-License-Identifier: MIT */
/* A file of JSON objects, one after another: a line each, or indented. It may be gzipped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

/* Our own messages, which 2>&1 and nohup put into what we print. */
#define OWN_CHATTER "nvmescope: "

struct strings;
struct json_object;
struct json_stream;

/* "-" is standard input. Lines between objects that begin with `chatter` are passed over. */
int json_stream_open(struct json_stream **stream, const char *path, size_t max_object_mib,
		     const char *chatter, struct error *error);
void json_stream_close(struct json_stream *stream);

/* Before the first object: up to 64 KiB of the beginning, which stay unread. */
int json_stream_peek(struct json_stream *stream, const char **text, struct error *error);
/* From here on, any text around the objects is passed over. Its first lines go to `lines`. */
void json_stream_keep_text(struct json_stream *stream, struct strings *lines);

/*
 * Every object begins with `opening`, which occurs nowhere else. From here on, a hole of zeros, and
 * a line that another object cuts short, are passed over up to the next one.
 */
void json_stream_resume_at(struct json_stream *stream, const char *opening);

/* The object lasts until the next call. It is NULL at the end, and at a cut. */
int json_stream_next(struct json_stream *stream, struct json_object **object, struct error *error);

/* For messages: the path, and the line on which the last object began. */
const char *json_stream_name(const struct json_stream *stream);
size_t json_stream_line(const struct json_stream *stream);
/* How many such places have been passed over. */
size_t json_stream_holes(const struct json_stream *stream);
/* Whether the file ended in the middle of that object, or of its compression. */
bool json_stream_is_cut(const struct json_stream *stream);
