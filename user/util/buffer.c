// SPDX-License-Identifier: MIT
#include "util/buffer.h"

#include <stdlib.h>
#include <string.h>

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
	if (!buffer->bytes || size > buffer->capacity - buffer->size) {
		size_t capacity = 2 * buffer->capacity + size + 1;
		uint8_t *bytes = realloc(buffer->bytes, capacity);

		if (!bytes) {
			buffer->failed = true;
			return NULL;
		}
		buffer->bytes = bytes;
		buffer->capacity = capacity;
	}
	buffer->size += size;
	return buffer->bytes + buffer->size - size;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	uint8_t *room = size ? buffer_extend(buffer, size) : NULL;

	if (room)
		memcpy(room, bytes, size);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}
