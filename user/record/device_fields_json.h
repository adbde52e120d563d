/* SPDX-License-Identifier: MIT */
/* The rows of device_fields[] in a recording. */
#pragma once

#include "model/device_fields.h"

/* Adds the fields of each part that is not NULL. */
void device_fields_json_add(struct json object, const struct device_parts *parts);
/* `values` is the struct that holds `part`. */
void device_fields_json_read(const struct field *object, enum device_part part, void *values);
