// SPDX-License-Identifier: MIT
#include "host/access.h"

#include <bpf/libbpf.h>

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
