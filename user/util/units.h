/* SPDX-License-Identifier: MIT */
/* Numbers for people: three significant digits and a unit. Results are returned by value. */
#pragma once

#include <stdint.h>

struct figure {
	char text[32];
};

struct phrase {
	char text[640];
};

struct figure format_ns(double ns);	    /* 812ns 1.25ms 64.0s */
struct figure format_number(double value);  /* 0.25 17.0 905k 2.00M */
struct figure format_count(uint64_t count); /* exact below 100,000 */
struct figure format_bytes(double bytes);   /* 512 4.00K 1.50G: powers of 1024 */

struct figure format_wait(double seconds); /* 40 s, 17 min, 5.2 h, 43 days */

/* "1 read", "3 reads". */
struct phrase counted(uint64_t count, const char *noun);

/* Rounded down, so that "100%" means all. */
struct figure percent(double share);
/* "99.90%", rounded down so that only the whole is 100%. */
struct figure format_share(double share);

/* RFC 3339 in UTC, to the millisecond. */
struct figure format_time(uint64_t unix_ns);
/* The same to the microsecond. */
struct figure format_time_us(uint64_t unix_ns);
