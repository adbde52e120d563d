// SPDX-License-Identifier: MIT
#include "array/print_layout.h"

#include "util/array_size.h"
#include "util/table.h"

static void add_row(struct table *table, const struct candidate *candidate, const char *place)
{
	const struct drive *drive = &candidate->drive;
	const struct figure size = format_bytes((double)drive->size_bytes);
	const char *const cells[] = { place,
				      drive->name,
				      drive->identity.serial,
				      size.text,
				      drive->identity.bay,
				      candidate->domain,
				      drive->identity.model };

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		table_cell(table, cells[i][0] ? cells[i] : "-");
}

static void print_set(FILE *stream, const struct layout *layout, const struct raid_set *set)
{
	static const char *const headings[] = { "MIRROR", "DRIVE",  "SERIAL", "SIZE",
						"BAY",	  "DOMAIN", "MODEL" };
	const struct layout_options *options = layout->options;
	struct table table = { 0 };

	fprintf(stream, "%s: raid10 of %u drives, near=%u, chunks of %lluK, %s, %s usable",
		set->name, set->member_count, options->copies,
		(unsigned long long)options->chunk_kib,
		options->has_bitmap ? "a bitmap" : "no bitmap",
		format_bytes((double)set->usable_bytes).text);
	if (options->mount_dir)
		fprintf(stream, ", XFS at %s", raid_set_mount(layout, set).text);
	fputc('\n', stream);
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		table_left_column(&table, headings[i]);
	for (uint32_t i = 0; i < set->member_count + set->spare_count; i++)
		add_row(&table, &set->drives[i],
			i < set->member_count ? format_count(i / options->copies).text : "spare");
	table_finish(&table, stream, SIZE_MAX);
	fputc('\n', stream);
}

void layout_print(FILE *stream, const struct layout *layout)
{
	for (size_t i = 0; i < layout->set_count; i++)
		print_set(stream, layout, &layout->sets[i]);
}
