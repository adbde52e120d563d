// SPDX-License-Identifier: MIT
#include "view/survey.h"

#include "trace/names.h"
#include "view/json.h"
#include "view/table.h"

static const char *const xdp_names[BUFFERINGS] = { "multi-buffer", "single-buffer" };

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

static int print_table(FILE *stream, const char *heading, const struct survey *survey,
		       uint32_t first, uint32_t end)
{
	struct table table = begin_table(stream, heading);

	for (uint32_t feature = first; feature < end; feature++)
		add_row(&table, feature_word(feature), survey->features[feature].available,
			survey->features[feature].detail.text);
	return table_finish(&table, stream, SIZE_MAX);
}

static int print_xdp(FILE *stream, const struct xdp_support xdp[BUFFERINGS])
{
	struct table table = begin_table(stream, "XDP MODE");

	for (enum buffering mode = 0; mode < BUFFERINGS; mode++)
		add_row(&table, xdp_names[mode], xdp[mode].available, xdp[mode].detail.text);
	return table_finish(&table, stream, SIZE_MAX);
}

int survey_print_text(FILE *stream, const struct host *host, const struct survey *survey,
		      const struct xdp_support xdp[BUFFERINGS])
{
	int result;

	fprintf(stream, "Linux %s\n", host->kernel);
	result = print_table(stream, "STAGE", survey, 0, STAGE_COUNT);
	if (!result)
		result = print_table(stream, "COLLECTOR", survey, FIRST_COLLECTOR,
				     SURVEYED_FEATURES);
	return result ? result : print_xdp(stream, xdp);
}

static void add_object(struct json list, const char *name, bool available, const char *detail)
{
	struct json object = json_add_object(list, NULL);

	json_add_string(object, "name", name);
	json_add_bool(object, "available", available);
	json_add_string(object, "detail", detail);
}

static void add_features(struct json list, const struct survey *survey, uint32_t first,
			 uint32_t end)
{
	for (uint32_t feature = first; feature < end; feature++)
		add_object(list, feature_word(feature), survey->features[feature].available,
			   survey->features[feature].detail.text);
}

int survey_print_json(FILE *stream, const struct host *host, const struct survey *survey,
		      const struct xdp_support xdp[BUFFERINGS])
{
	bool failed;
	struct json document = json_begin(&failed), modes;

	json_add_string(document, "kernel", host->kernel);
	add_features(json_add_array(document, "stages"), survey, 0, STAGE_COUNT);
	add_features(json_add_array(document, "collectors"), survey, FIRST_COLLECTOR,
		     SURVEYED_FEATURES);
	modes = json_add_array(document, "xdp_modes");
	for (enum buffering mode = 0; mode < BUFFERINGS; mode++)
		add_object(modes, xdp_names[mode], xdp[mode].available, xdp[mode].detail.text);
	return json_finish(document, stream);
}
