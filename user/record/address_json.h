/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/json_schema.h"

/* A row for a struct in6_addr, which a file must have. */
#define JSON_ADDRESS(key, member) \
	JSON_CUSTOM(key, member, address_json_write, address_json_read, .presence = JSON_REQUIRED)

void address_json_write(struct json object, const char *key, const void *address);
void address_json_read(const struct field *field, void *address);
