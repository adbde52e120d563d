/* SPDX-License-Identifier: MIT */
/* What a request's headers ask for. Each value may be NULL. */
#pragma once

#include <stdbool.h>

/* Reads the Accept header. The text format is used on a tie, and for unknown types. */
bool headers_prefer_protobuf(const char *accept);
bool headers_prefer_openmetrics(const char *accept);
bool headers_accept_gzip(const char *accept_encoding);
/* The time that this takes does not depend on the token's bytes. */
bool headers_have_token(const char *authorization, const char *token);
