// SPDX-License-Identifier: MIT
#include "trace/print_fields.h"

#include "model/device_fields.h"
#include "trace/labels.h"

void device_fields_print(FILE *stream, const struct snapshot *snapshot, const struct node *node,
			 size_t width)
{
	struct table table = { 0 };

	if (!device_field_at(VIEW_TRACE, 0))
		return;
	table_left_column(&table, "DEVICE");
	columns_of_device_fields(&table, VIEW_TRACE);
	FOR_EACH_DEVICE(device, node) {
		struct row_key key = { 0 };

		if (!device_is_selected(device) || device_is_gone(device))
			continue;
		row_key_set_disk(&key, device->disk);
		table_cell(&table, device_label(snapshot, &key).text);
		cells_of_disk_fields(&table, VIEW_TRACE, node, snapshot, device->disk);
	}
	fputc('\n', stream);
	table_finish(&table, stream, width);
}
