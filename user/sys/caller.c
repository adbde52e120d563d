// SPDX-License-Identifier: MIT
#include "sys/caller.h"

#include <fcntl.h>
#include <glib.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/parse.h"
#include "util/text.h"

#define NO_LOGIN UINT32_MAX

static void name_local_user(uint64_t uid, char *name, size_t size)
{
	FILE *users = fopen("/etc/passwd", "re");
	const struct passwd *user = NULL;

	while (users && (user = fgetpwent(users)) && user->pw_uid != uid)
		continue;
	if (user)
		text_copy_printable(name, size, user->pw_name);
	else
		snprintf(name, size, "uid %u", (unsigned int)uid);
	if (users)
		fclose(users);
}

void caller_name(char *name, size_t size)
{
	const char *sudo_user = getenv("SUDO_USER"), *sudo_uid = getenv("SUDO_UID");
	uint64_t login, uid;

	if (sysfs_read_u64(AT_FDCWD, "/proc/self/loginuid", &login))
		login = NO_LOGIN;
	if (sudo_user && sudo_uid && !parse_u64(sudo_uid, &uid) &&
	    (login == NO_LOGIN || login == uid))
		text_copy_printable(name, size, sudo_user);
	else
		name_local_user(login == NO_LOGIN ? getuid() : login, name, size);
}

void caller_command(char *command, size_t size)
{
	g_autofree char *words = NULL;
	gsize length = 0;

	g_file_get_contents("/proc/self/cmdline", &words, &length, NULL);
	text_copy(command, size, "nvmescope");
	for (gsize at = length ? strlen(words) + 1 : 0; at < length; at += strlen(words + at) + 1) {
		char printable[1024], quoted[1024];

		text_copy_printable(printable, sizeof(printable), words + at);
		text_quote(quoted, sizeof(quoted), printable);
		text_append(command, size, " %s", quoted);
	}
}
