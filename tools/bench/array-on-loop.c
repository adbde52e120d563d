// SPDX-License-Identifier: MIT
/*
 * Runs the `array` stage on a loop device until SIGTERM, for a machine that has no md. It fails if
 * it has recorded nothing by then.
 *
 *   array-on-loop OBJECT DISKSEQ
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trace/kernel.h"
#include "trace/store.h"
#include "util/parse.h"

/* The layout is the first of the constants. */
static int set_layout(struct bpf_map *constants, struct store_layout layout)
{
	size_t size = 0;
	const void *old = constants ? bpf_map__initial_value(constants, &size) : NULL;
	char *value = size >= sizeof(layout) ? malloc(size) : NULL;
	int result;

	if (!value)
		return -1;
	memcpy(value, old, size);
	memcpy(value, &layout, sizeof(layout));
	result = bpf_map__set_initial_value(constants, value, size);
	free(value);
	return result;
}

static bool attach(const struct bpf_object *object, const char *name)
{
	return bpf_program__attach(bpf_object__find_program_by_name(object, name));
}

int main(int argc, char **argv)
{
	struct disk disk = { .kind = DISK_MD };
	struct snapshot recorded = { 0 };
	struct store_layout layout;
	struct bpf_object *object;
	struct store *store;
	struct pages *pages;
	struct error error;
	sigset_t stop;

	if (argc != 3 || parse_u64(argv[2], &disk.state.diskseq))
		errx(2, "usage: array-on-loop OBJECT DISKSEQ");
	if (store_open(&store, BIT(STAGE_ARRAY), UINT64_MAX, &error) ||
	    store_trace_disk(store, &disk, &pages, &error))
		errx(1, "%s", error.text);
	layout = store_layout(store);
	layout.number_type = 0; /* the object is opened as it is */
	object = bpf_object__open(argv[1]);
	if (!object || kernel_share_maps(store_object(store), object) ||
	    set_layout(bpf_object__find_map_by_name(object, ".rodata"), layout) ||
	    bpf_object__load(object) || !attach(object, "request_complete") ||
	    !attach(object, "bio_queue"))
		err(1, "cannot attach %s", argv[1]);

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	fputs("tracing\n", stderr);
	sigwaitinfo(&stop, NULL);
	pages_read(pages, 0, &recorded);
	if (!recorded.row_count)
		errx(1, "no bio was recorded");
	return 0;
}
