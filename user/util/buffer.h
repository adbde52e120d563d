/* SPDX-License-Identifier: MIT */
/* Bytes that grow. Running out of memory is remembered, so a writer checks once, at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty one. */
struct buffer {
	uint8_t *bytes;
	size_t size, capacity;
	bool failed;
};

/* Adds `size` bytes for the caller to fill, or returns NULL. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_free(struct buffer *buffer);
