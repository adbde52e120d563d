/* SPDX-License-Identifier: MIT */
/* From the TLS key that a user has, to the pre-shared key of one host and subsystem. */
#pragma once

#include "fabric/key_file.h"
#include "util/file.h"

enum psk_labels {
	PSK_STANDARD,
	/* As nvme-cli 2.13 encodes them: no lengths, and the size in little-endian order. */
	PSK_UNPREFIXED,
};

/* `configured` has passed key_decode(). The result is a key as sys/target_tls.h has them. */
struct path psk_derive(const char *configured, const char *host, const char *subsystem,
		       enum psk_labels labels);
