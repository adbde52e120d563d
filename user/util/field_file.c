// SPDX-License-Identifier: MIT
#include <errno.h>
#include <json.h>
#include <string.h>

#include "util/field.h"
#include "util/file.h"
#include "util/memory.h"

static int parse(const char *text, struct json_object **node, struct error *error)
{
	struct json_tokener *tokener = json_tokener_new();
	size_t length = strlen(text), end, line = 1;
	enum json_tokener_error failure;

	memory_require(tokener);
	*node = json_tokener_parse_ex(tokener, text, (int)length + 1);
	failure = json_tokener_get_error(tokener);
	end = json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);
	if (*node && end >= length)
		return 0;
	for (size_t i = 0; i < end && i < length; i++)
		line += text[i] == '\n';
	return error_set(error, -EINVAL, "bad-json", "it is not JSON: %s on line %zu",
			 failure ? json_tokener_error_desc(failure)
			 : *node ? "more text after the end"
				 : "only a null",
			 line);
}

int field_read_file(const char *path, void (*take)(const struct field *document, void *context),
		    void *context, struct error *error)
{
	struct field_status status = { 0 };
	struct field document = { .status = &status };
	g_autofree char *text = NULL;
	int result = file_read_text(path, &text, error);

	if (result)
		return result;
	status.result = parse(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0),
			      &document.node, &status.error);
	if (status.result) {
		json_object_put(document.node);
		document.node = NULL;
		text_blank_invisibles(text);
		status.result = parse(text, &document.node, &status.error);
	}
	if (!status.result)
		take(&document, context);
	json_object_put(document.node);
	return status.result ? error_set(error, status.result, status.error.id, "%s: %s", path,
					 status.error.text)
			     : 0;
}

void field_check_version(const struct field *document, unsigned int known)
{
	const struct field version = field_need(document, "version");

	if (field_number(version, UINT64_MAX) != known)
		field_fail_as(&version, "unknown-version",
			      "is unknown to this release, which reads %u", known);
}
