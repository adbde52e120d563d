/* SPDX-License-Identifier: MIT */
/* Strict parsers: the whole text is the value, or it is refused. No sign, no locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

/* Return -EINVAL or -ERANGE. */
int parse_u64(const char *text, uint64_t *value);
/* Decimal seconds, or a decimal number with ns, us, ms, s, m or h. */
int parse_duration(const char *text, uint64_t *ns);
/* RFC 3339, after 1970 and before 2262: 2025-01-31T23:59:59.5Z, or with a space or +01:00. */
int parse_time(const char *text, uint64_t *unix_ns);

/* Whether a list such as "0-3,8" has the number. */
bool parse_list_has(const char *list, uint64_t number);
uint64_t parse_list_count(const char *list);

struct unit {
	const char *name; /* may be empty; NULL ends a list */
	double factor;
};

/* A decimal number, perhaps with an exponent, and then one of the units. */
int parse_quantity(const char *text, const struct unit *units, double *value);

/* Bytes a second. A bare number is KiB/s, as md has it. */
extern const struct unit sync_speed_units[];
/* A whole number of KiB: 128, 128K, 4M or 1GiB. */
int parse_kib(const char *text, uint64_t *kib);

/* Sets bit i for each names[i] in a list split by commas or spaces, in any letter case. */
int parse_name_list(const char *text, const char *const *names, size_t name_count, uint32_t *bits,
		    struct error *error);
