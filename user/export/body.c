// SPDX-License-Identifier: MIT
#include "export/body.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8
#define CHUNK_BYTES 65536

static size_t total_bytes;

struct body *body_open(int fd, bool is_ok)
{
	struct body *body = malloc(sizeof(*body));
	void *bytes = MAP_FAILED;
	struct stat file;

	if (body && !fstat(fd, &file) && file.st_size <= UINT_MAX)
		bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED) {
		free(body);
		return NULL;
	}
	*body = (struct body){ 1, is_ok, bytes, (size_t)file.st_size, { 0 } };
	total_bytes += body->size;
	return body;
}

struct body *body_ref(struct body *body)
{
	if (body)
		body->references++;
	return body;
}

void body_unref(struct body *body)
{
	if (!body || --body->references)
		return;
	total_bytes -= body->size + body->packed.size;
	munmap(body->bytes, body->size);
	buffer_free(&body->packed);
	free(body);
}

bool body_pack(struct body *body)
{
	z_stream stream = { .next_in = body->bytes, .avail_in = (uInt)body->size };
	int status;

	if (body->packed.size)
		return true;
	status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
			      Z_DEFAULT_STRATEGY);
	while (status == Z_OK) {
		stream.next_out = buffer_extend(&body->packed, CHUNK_BYTES);
		stream.avail_out = CHUNK_BYTES;
		status = stream.next_out ? deflate(&stream, Z_FINISH) : Z_MEM_ERROR;
		body->packed.size = stream.total_out;
	}
	deflateEnd(&stream);
	if (status != Z_STREAM_END)
		buffer_free(&body->packed);
	total_bytes += body->packed.size;
	return body->packed.size;
}

size_t body_total_bytes(void)
{
	return total_bytes;
}
