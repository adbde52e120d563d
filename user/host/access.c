// SPDX-License-Identifier: MIT
#include "host/access.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

static void (*log_line)(const char *format, va_list arguments);

bool access_has(cap_value_t capability)
{
	cap_flag_value_t value = CAP_CLEAR;
	cap_t own = cap_get_proc();

	if (own)
		cap_get_flag(own, capability, CAP_EFFECTIVE, &value);
	cap_free(own);
	return value == CAP_SET;
}

static int become(const char *user, struct error *error)
{
	const struct passwd *entry;

	/* With no loader we are the portable build, in which the host's NSS modules cannot run. */
	if (!getauxval(AT_BASE))
		__nss_configure_lookup("passwd", "files");
	entry = getpwnam(user);
	if (!entry)
		return error_set(error, -ENOENT, "there is no user '%.64s': name one with --user",
				 user);
	if (!entry->pw_uid)
		return error_set(error, -EINVAL, "the user '%.64s' is root: name another", user);
	if (setgroups(0, NULL) || setgid(entry->pw_gid) || setuid(entry->pw_uid))
		return error_set(error, -errno,
				 "cannot become '%.64s', which needs CAP_SETUID and CAP_SETGID: %s",
				 user, strerror(errno));
	return 0;
}

int access_drop_all(const char *user, struct error *error)
{
	cap_t none = cap_init();
	int result;

	/* Without CAP_SETPCAP these fail, and no_new_privs alone keeps exec from granting any. */
	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
		cap_drop_bound(capability);
	result = !getuid() || !geteuid() ? become(user, error) : 0;
	if (!result && (cap_set_proc(none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
			prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)))
		result = error_set(error, -errno, "cannot give up privilege: %s", strerror(errno));
	cap_free(none);
	return result;
}

static int forward_log(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (log_line && level != LIBBPF_DEBUG)
		log_line(format, arguments);
	return 0;
}

void access_set_bpf_log(void (*log)(const char *format, va_list arguments))
{
	log_line = log;
}

void access_route_bpf_log(void)
{
	libbpf_set_print(forward_log);
}
