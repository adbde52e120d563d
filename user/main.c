// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/command.h"
#include "util/file_options.h"
#include "util/vector.h"
#include "util/worker.h"

static const struct command *const commands[] = {
	&diagnose_command, &top_command,    &trace_command, &slow_command, &report_command,
	&export_command,   &filter_command, &audit_command, &tune_command, &array_command,
	&fabric_command,   &bench_command,  &check_command
};

static void print_usage(FILE *stream)
{
	fputs("Usage: nvmescope COMMAND [OPTION]...\n"
	      "       nvmescope --help | --version\n\n"
	      "Shows where a storage node's latency goes, and guards its NVMe/TCP ports.\n\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExamples:\n"
	      "  sudo nvmescope diagnose\n"
	      "  sudo nvmescope trace\n"
	      "  sudo nvmescope trace -d md0 --by queue -- fio job.fio\n\n"
	      "'nvmescope COMMAND --help' and nvmescope(8) say more.\n",
	      stream);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
	return NULL;
}

/* Started with a standard descriptor closed, we would otherwise print into a BPF object. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			_exit(STATUS_FAILURE);
}

/* These are needed most when a drive hangs, and go on without a state file that cannot be read. */
static bool only_observes(const struct command *command, const char *verb)
{
	return command == &diagnose_command || command == &top_command ||
	       command == &export_command || command == &audit_command ||
	       (verb && !strcmp(verb, "status"));
}

int main(int argc, char **argv)
{
	const struct command *command;
	struct error error;

	fill_standard_descriptors();
	signal(SIGPIPE, SIG_IGN);
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}
	command = find_command(argv[1]);
	if (command) {
		worker_guard_files(only_observes(command, argv[2]) ? WORKER_NOTICE_NS : 0);
		note_default_files();
		return command->run(argc - 1, argv + 1);
	}

	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("nvmescope " VERSION);
	} else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") ||
		   !strcmp(argv[1], "help")) {
		command = argc > 2 ? find_command(argv[2]) : NULL;
		if (command)
			fputs(command->help, stdout);
		else
			print_usage(stdout);
	} else {
		error_set(&error, -EINVAL, "unknown-command", "unknown command '%.64s'", argv[1]);
		return fail_usage(NULL, &error);
	}
	return finish_stdout();
}
