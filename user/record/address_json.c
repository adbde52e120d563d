// SPDX-License-Identifier: MIT
#include "record/address_json.h"

#include "util/address.h"

void address_json_write(struct json object, const char *key, const void *address)
{
	json_add_string(object, key, address_format(address).text);
}

void address_json_read(const struct field *field, void *address)
{
	struct error error;

	if (address_parse(field_word(*field), address, &error))
		field_fail(field, "is not an IP address");
}
