// SPDX-License-Identifier: MIT
#include "trace/print_feature_probe.h"

#include "model/names.h"
#include "util/json_output.h"
#include "util/table.h"

static const char *const xdp_names[BUFFERINGS] = { "multi-buffer", "single-buffer" };
static const char *const extra_names[EXTRAS] = { "slow", "in_flight" };

static struct table begin_table(FILE *stream, const char *heading)
{
	struct table table = { 0 };

	table_left_column(&table, heading);
	table_left_column(&table, "LOADS");
	table_left_column(&table, "DETAIL");
	fputc('\n', stream);
	return table;
}

static void add_row(struct table *table, const char *name, bool available, const char *detail)
{
	table_cell(table, name);
	table_cell(table, available ? "yes" : "no");
	table_cell(table, detail);
}

static void print_table(FILE *stream, const char *heading, const struct feature_probe *probe,
			uint32_t first, uint32_t end)
{
	struct table table = begin_table(stream, heading);

	for (uint32_t feature = first; feature < end; feature++)
		add_row(&table, feature_word(feature), probe->features[feature].available,
			probe->features[feature].detail.text);
	table_finish(&table, stream, SIZE_MAX);
}

static void print_xdp(FILE *stream, const struct xdp_support xdp[BUFFERINGS])
{
	struct table table = begin_table(stream, "XDP MODE");

	for (enum buffering mode = 0; mode < BUFFERINGS; mode++)
		add_row(&table, xdp_names[mode], xdp[mode].available, xdp[mode].detail.text);
	table_finish(&table, stream, SIZE_MAX);
}

static void print_extras(FILE *stream, const struct support extras[EXTRAS])
{
	struct table table = begin_table(stream, "OTHER");

	for (enum extra extra = 0; extra < EXTRAS; extra++)
		add_row(&table, extra_names[extra], extras[extra].available,
			extras[extra].detail.text);
	table_finish(&table, stream, SIZE_MAX);
}

void feature_probe_print_text(FILE *stream, const struct check_report *report)
{
	fprintf(stream, "Linux %s\n", report->host.kernel);
	print_table(stream, "STAGE", &report->probe, 0, STAGE_COUNT);
	print_table(stream, "COLLECTOR", &report->probe, FIRST_COLLECTOR, PROBED_FEATURES);
	print_extras(stream, report->extras);
	print_xdp(stream, report->xdp);
}

static void add_object(struct json list, const char *name, bool available, const char *detail)
{
	struct json object = json_add_object(list, NULL);

	json_add_string(object, "name", name);
	json_add_bool(object, "available", available);
	json_add_string(object, "detail", detail);
}

static void add_features(struct json list, const struct feature_probe *probe, uint32_t first,
			 uint32_t end)
{
	for (uint32_t feature = first; feature < end; feature++)
		add_object(list, feature_word(feature), probe->features[feature].available,
			   probe->features[feature].detail.text);
}

void feature_probe_print_json(FILE *stream, const struct check_report *report)
{
	struct json document = json_begin(), list;

	json_add_string(document, "kernel", report->host.kernel);
	add_features(json_add_array(document, "stages"), &report->probe, 0, STAGE_COUNT);
	add_features(json_add_array(document, "collectors"), &report->probe, FIRST_COLLECTOR,
		     PROBED_FEATURES);
	list = json_add_array(document, "others");
	for (enum extra extra = 0; extra < EXTRAS; extra++)
		add_object(list, extra_names[extra], report->extras[extra].available,
			   report->extras[extra].detail.text);
	list = json_add_array(document, "xdp_modes");
	for (enum buffering mode = 0; mode < BUFFERINGS; mode++)
		add_object(list, xdp_names[mode], report->xdp[mode].available,
			   report->xdp[mode].detail.text);
	json_finish(document, stream);
}
