// SPDX-License-Identifier: MIT
#include "array/md_attribute.h"

#include <fcntl.h>
#include <string.h>

#include "sys/sysfs.h"

struct path md_attribute_path(const struct disk *array, const char *name)
{
	return path_of("/sys/block/%s/md/%s", array->name, name);
}

struct path md_attribute_read(const struct disk *array, const char *name)
{
	struct path value;

	sysfs_read(AT_FDCWD, md_attribute_path(array, name).text, value.text, sizeof(value.text));
	return value;
}

bool md_attribute_is(const struct disk *array, const char *name, const char *value)
{
	return !strcmp(md_attribute_read(array, name).text, value);
}
