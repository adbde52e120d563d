// SPDX-License-Identifier: MIT
/* libFuzzer's entry. FUZZ_READER names the reader, and FUZZ_FOLDER an empty directory for it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const char *name = getenv("FUZZ_READER"), *dir = getenv("FUZZ_FOLDER");

	for (const struct reader *reader = readers; name && dir && reader->name; reader++) {
		if (!strcmp(reader->name, name)) {
			reader_feed(reader, dir, bytes, size);
			return 0;
		}
	}
	fputs("use tests/fuzz/run, with the name of a folder in tests/stored\n", stderr);
	exit(2);
}
