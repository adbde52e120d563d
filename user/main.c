// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "util/command_help.h"
#include "util/worker.h"

static const struct command *const commands[] = {
	&diagnose_command, &why_command,    &top_command,     &trace_command,
	&slow_command,	   &report_command, &history_command, &export_command,
	&filter_command,   &audit_command,  &tune_command,    &array_command,
	&fabric_command,   &bench_command,  &check_command,   NULL,
};

static const struct command nvmescope = {
	.name = "nvmescope",
	.description =
		"Shows where a storage node's latency goes, and guards its NVMe/TCP ports.\n"
		"'nvmescope --version' prints the version, and nvmescope(8) is the manual.\n",
	.examples = "  sudo nvmescope diagnose\n"
		    "  sudo nvmescope why\n"
		    "  sudo nvmescope trace\n"
		    "  sudo nvmescope trace -d md0 --by queue -- fio job.fio\n",
	.verbs = commands,
};

/* If a standard descriptor were closed, a BPF object could get its number and our output. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			_exit(STATUS_FAILURE);
}

static bool only_observes(char **argv)
{
	const struct command *command = &nvmescope;

	while (command && command->verbs)
		command = command_find_verb(command, *++argv);
	return command && command->only_observes;
}

int main(int argc, char **argv)
{
	fill_standard_descriptors();
	signal(SIGPIPE, SIG_IGN);
	if (argc < 2) {
		command_print_help(stderr, &nvmescope, nvmescope.name);
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("nvmescope " VERSION);
		return finish_stdout();
	}
	if (!strcmp(argv[1], "--list-options")) {
		command_list_options(stdout, &nvmescope);
		return finish_stdout();
	}
	worker_guard_files(only_observes(argv) ? WORKER_NOTICE_NS : 0);
	note_default_files();
	return command_run(&nvmescope, argc, argv);
}
