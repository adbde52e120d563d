// SPDX-License-Identifier: MIT
#include "util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/text.h"

/* The arguments may point into `error`. */
__attribute__((format(printf, 3, 0))) static void fill(struct error *error, const char *id,
						       const char *format, va_list arguments)
{
	struct error raw;

	text_copy(raw.id, sizeof(raw.id), id);
	vsnprintf(raw.text, sizeof(raw.text), format, arguments);
	text_copy(error->id, sizeof(error->id), raw.id);
	text_escape(error->text, sizeof(error->text), raw.text, ESCAPE_CONTROL);
}

int error_set(struct error *error, int code, const char *id, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fill(error, id, format, arguments);
	va_end(arguments);
	return code;
}

void error_set_text(struct error *line, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fill(line, "", format, arguments);
	va_end(arguments);
}

int error_no_memory(struct error *error)
{
	return error_set(error, -ENOMEM, "out-of-memory", "out of memory");
}
