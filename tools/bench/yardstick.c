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
	struct bpf_program *program;
	struct bpf_object *object;

	if (argc < 3)
		errx(2, "usage: yardstick OBJECT PROGRAM...");
	object = bpf_object__open(argv[1]);
	if (!object)
		err(1, "cannot open %s", argv[1]);
	bpf_object__for_each_program(program, object) bpf_program__set_autoload(program, false);
	for (int i = 2; i < argc; i++) {
		program = bpf_object__find_program_by_name(object, argv[i]);
		if (!program)
			errx(1, "%s has no program %s", argv[1], argv[i]);
		bpf_program__set_autoload(program, true);
	}
	if (bpf_object__load(object))
		err(1, "cannot load %s", argv[1]);
	bpf_object__for_each_program(program, object) if (bpf_program__autoload(program) &&
							  !bpf_program__attach(program))
		err(1, "cannot attach %s", bpf_program__name(program));
	fputs("tracing\n", stderr);
	return pause();
}
