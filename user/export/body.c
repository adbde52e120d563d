// SPDX-License-Identifier: MIT
#include "export/body.h"

#include <glib.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

static size_t total_bytes;

struct body *body_open(int fd, bool is_ok)
{
	struct body *body;
	struct stat file;
	void *bytes;

	if (fstat(fd, &file) || file.st_size > UINT_MAX)
		return NULL;
	bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return NULL;
	body = g_new(struct body, 1);
	*body = (struct body){
		.references = 1, .is_ok = is_ok, .bytes = bytes, .size = (size_t)file.st_size
	};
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
	total_bytes -= body->size + body->compressed_size;
	munmap(body->bytes, body->size);
	g_free(body->compressed);
	g_free(body);
}

bool body_compress(struct body *body)
{
	z_stream stream = { .next_in = body->bytes, .avail_in = (uInt)body->size };
	g_autofree Bytef *compressed = NULL;
	uLong bound;
	int status;

	if (body->compressed)
		return true;
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	/* This is room for the worst case. Pages that stay unwritten take no memory. */
	bound = deflateBound(&stream, body->size);
	stream.avail_out = (uInt)MIN(bound, UINT_MAX);
	compressed = g_malloc(stream.avail_out);
	stream.next_out = compressed;
	status = deflate(&stream, Z_FINISH);
	deflateEnd(&stream);
	if (status != Z_STREAM_END)
		return false;
	body->compressed_size = stream.total_out;
	body->compressed = g_memdup2(compressed, body->compressed_size);
	total_bytes += body->compressed_size;
	return true;
}

size_t body_total_bytes(void)
{
	return total_bytes;
}
