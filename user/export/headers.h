/* SPDX-License-Identifier: MIT */
/* What a request's headers ask for. Each value may be NULL. */
#pragma once

#include <stdbool.h>

/* By Accept. Text wins a tie, and is the answer to anything unknown. */
bool headers_prefer_protobuf(const char *accept);
bool headers_accept_gzip(const char *accept_encoding);
/* Its time tells nothing of the token's bytes. */
bool headers_bear_token(const char *authorization, const char *token);
