// SPDX-License-Identifier: MIT
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

int error_set(struct error *error, int code, const char *format, ...)
{
	char raw[sizeof(error->text)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	text_escape(error->text, sizeof(error->text), raw, ESCAPE_CONTROL);
	return code;
}

int error_no_memory(struct error *error)
{
	return error_set(error, -ENOMEM, "out of memory");
}
