/* SPDX-License-Identifier: MIT */
/* What every command's JSON begins with. */
#pragma once

#include "util/json_build.h"

#define JSON_SCHEMA 1

/* A document that already holds "schema". */
static inline struct json json_begin(void)
{
	struct json document = json_new_object();

	json_add_u64(document, "schema", JSON_SCHEMA);
	return document;
}
