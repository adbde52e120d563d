/* SPDX-License-Identifier: MIT */
/* One answer from the collector, shared by every client that waited for it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct body {
	unsigned int references;
	bool is_ok;
	void *bytes;
	size_t size;
	void *compressed; /* NULL until body_compress() */
	size_t compressed_size;
};

/* Maps the file, which the caller still closes. NULL if it is empty or cannot be mapped. */
struct body *body_open(int fd, bool is_ok);
struct body *body_ref(struct body *body);
void body_unref(struct body *body);

/* Compresses the body with gzip, unless that is done already. Returns false if zlib fails. */
bool body_compress(struct body *body);

/* The memory that all bodies hold together. */
size_t body_total_bytes(void);
