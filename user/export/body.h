/* SPDX-License-Identifier: MIT */
/* One answer of the collector's, shared by every client that waited for it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct body {
	unsigned int references;
	bool is_ok;
	void *bytes;
	size_t size;
	void *packed; /* NULL until body_pack() */
	size_t packed_size;
};

/* Maps the file, which the caller still closes. NULL if it is empty or cannot be mapped. */
struct body *body_open(int fd, bool is_ok);
struct body *body_ref(struct body *body);
void body_unref(struct body *body);

/* Makes the gzip form, once. False if zlib fails. */
bool body_pack(struct body *body);

/* Of all bodies that exist. */
size_t body_total_bytes(void);
