// SPDX-License-Identifier: MIT
#include "top/terminal_restore.h"

#include <signal.h>
#include <stdbool.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

static struct termios modes;
static char restore_codes[256];
static volatile sig_atomic_t restore_codes_length;
static struct sigaction inherited[NSIG];
static bool is_caught[NSIG];

static void on_signal(int number)
{
	/* A terminal that was stopped with Ctrl-S must not block the exit for ever. */
	signal(SIGALRM, SIG_DFL);
	alarm(1);
	tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
	if (write(STDOUT_FILENO, restore_codes, (size_t)restore_codes_length) > 0)
		restore_codes_length = 0;
	alarm(0);
	if (number == SIGINT)
		_exit(0);
	sigaction(number, &inherited[number], NULL);
	raise(number);
}

static bool ends_process(int number)
{
	switch (number) {
	case SIGCHLD:
	case SIGCONT:
	case SIGTSTP:
	case SIGTTIN:
	case SIGTTOU:
	case SIGURG:
	case SIGWINCH:
		return false;
	default:
		return true;
	}
}

void terminal_restore_arm(void)
{
	struct sigaction action = { .sa_handler = on_signal };

	tcgetattr(STDOUT_FILENO, &modes);
	restore_codes_length = 0;
	/* In the background, changing the modes would stop the process instead. */
	sigemptyset(&action.sa_mask);
	sigaddset(&action.sa_mask, SIGTTOU);
	for (int number = 1; number < NSIG; number++)
		is_caught[number] = ends_process(number) &&
				    !sigaction(number, NULL, &inherited[number]) &&
				    inherited[number].sa_handler != SIG_IGN &&
				    !sigaction(number, &action, NULL);
}

static int add_byte(int byte)
{
	if (restore_codes_length < (sig_atomic_t)sizeof(restore_codes)) {
		restore_codes[restore_codes_length] = (char)byte;
		restore_codes_length++;
	}
	return byte;
}

void terminal_restore_add(const char *capability)
{
	if (capability)
		tputs(capability, 1, add_byte);
}

void terminal_restore_disarm(void)
{
	for (int number = 1; number < NSIG; number++) {
		if (is_caught[number])
			sigaction(number, &inherited[number], NULL);
		is_caught[number] = false;
	}
}
