// SPDX-License-Identifier: MIT
#include "sys/access.h"

#include <bpf/libbpf.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "util/file.h"

struct capability_name {
	char text[32];
};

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

bool access_is_in_namespace(enum namespace_kind kind)
{
	/* The kernel's PROC_PID_INIT_INO and so on. */
	static const struct {
		const char *path;
		ino_t initial;
	} kinds[] = {
		[NAMESPACE_PID] = { "/proc/self/ns/pid", 0xeffffffcU },
		[NAMESPACE_USER] = { "/proc/self/ns/user", 0xeffffffdU },
		[NAMESPACE_UTS] = { "/proc/self/ns/uts", 0xeffffffeU },
	};
	struct stat namespace;

	return !stat(kinds[kind].path, &namespace) && namespace.st_ino != kinds[kind].initial;
}

static struct capability_name name_of(cap_value_t capability)
{
	struct capability_name name = { "" };
	char *lower = cap_to_name(capability);

	for (size_t i = 0; lower && lower[i] && i + 1 < sizeof(name.text); i++)
		name.text[i] = (char)toupper(lower[i]);
	cap_free(lower);
	return name;
}

int access_require(cap_value_t first, cap_value_t second, const char *purpose, struct error *error)
{
	if (access_is_in_namespace(NAMESPACE_USER))
		return error_set(
			error, -EPERM, "needs-root",
			"no privilege to %s: capabilities in a user namespace do not count for BPF; run it as the node's root, or in a container without a user namespace",
			purpose);
	if (access_has(first) && access_has(second))
		return 0;
	if (access_has(first) || access_has(second))
		return error_set(error, -EPERM, "needs-root",
				 "no privilege to %s: run it as root (sudo), or add %s", purpose,
				 name_of(access_has(first) ? second : first).text);
	return error_set(error, -EPERM, "needs-root",
			 "no privilege to %s: run it as root (sudo), or with %s and %s", purpose,
			 name_of(first).text, name_of(second).text);
}

/*
 * kthreadd has PID 2 only in the initial PID namespace, and hidepid hides it from users other than
 * root.
 */
bool access_lists_all_processes(const char *proc)
{
	char name[16];

	sysfs_read(AT_FDCWD, path_of("%s/2/comm", proc).text, name, sizeof(name));
	return !strcmp(name, "kthreadd");
}

bool access_sees_all_processes(void)
{
	return access_lists_all_processes("/proc");
}

/* The kernel shows global network settings only in the initial network namespace. */
bool access_has_node_network(void)
{
	return sysfs_exists(AT_FDCWD, "/proc/sys/net/core/netdev_max_backlog");
}

static int switch_user(const char *user, struct error *error)
{
	const struct passwd *entry;

	/*
	 * The portable build is static, so it has no loader and cannot run the host's NSS modules.
	 */
	if (!getauxval(AT_BASE))
		__nss_configure_lookup("passwd", "files");
	entry = getpwnam(user);
	if (!entry)
		return error_set(error, -ENOENT, "bad-user",
				 "there is no user '%.64s': name one with --user", user);
	if (!entry->pw_uid)
		return error_set(error, -EINVAL, "bad-user",
				 "the user '%.64s' is root: name an unprivileged user", user);
	if (setgroups(0, NULL) || setgid(entry->pw_gid) || setuid(entry->pw_uid))
		return error_set(
			error, -errno, "cannot-drop-privilege",
			"cannot switch to user '%.64s', which needs CAP_SETUID and CAP_SETGID: %s",
			user, strerror(errno));
	return 0;
}

static int drop_capabilities(struct error *error)
{
	cap_t none = cap_init();
	int result = 0;

	if (cap_set_proc(none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
		result = error_set(error, -errno, "cannot-drop-privilege",
				   "cannot give up privilege: %s", strerror(errno));
	cap_free(none);
	return result;
}

int access_drop_all(const char *user, struct error *error)
{
	/*
	 * These fail without CAP_SETPCAP. no_new_privs still keeps exec from granting capabilities.
	 */
	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
		cap_drop_bound(capability);
	if (!getuid() || !geteuid()) {
		int result = switch_user(user, error);

		if (result)
			return result;
	}
	return drop_capabilities(error);
}

int access_keep_only(cap_value_t capability)
{
	cap_t kept = cap_init();
	int result;

	if (access_has(capability)) {
		cap_set_flag(kept, CAP_PERMITTED, 1, &capability, CAP_SET);
		cap_set_flag(kept, CAP_EFFECTIVE, 1, &capability, CAP_SET);
	}
	result = cap_set_proc(kept) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ? -errno : 0;
	cap_free(kept);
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

__attribute__((format(printf, 1, 0))) static void log_to_stderr(const char *format,
								va_list arguments)
{
	vfprintf(stderr, format, arguments);
}

int access_parse_verbose(const struct option_value *value, struct error *error)
{
	(void)value;
	(void)error;
	access_set_bpf_log(log_to_stderr);
	return 0;
}
