// SPDX-License-Identifier: MIT
/*
 * Keeps programs of yardsticks.bpf.c attached until it is killed.
 *
 *   yardstick OBJECT PROGRAM...
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct bpf_object *object;

	if (argc < 3)
		errx(2, "usage: yardstick OBJECT PROGRAM...");
	object = bpf_object__open(argv[1]);
	if (!object || bpf_object__load(object))
		err(1, "cannot load %s", argv[1]);
	for (int i = 2; i < argc; i++) {
		const struct bpf_program *program =
			bpf_object__find_program_by_name(object, argv[i]);

		if (!program || !bpf_program__attach(program))
			err(1, "cannot attach %s", argv[i]);
	}
	fputs("tracing\n", stderr);
	return pause();
}
