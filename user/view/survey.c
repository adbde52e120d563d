// SPDX-License-Identifier: MIT
#include "view/survey.h"

#include "trace/names.h"
#include "view/json.h"
#include "view/table.h"

static int print_table(FILE *stream, const char *heading, const struct survey *survey,
		       uint32_t first, uint32_t end)
{
	struct table table = { 0 };

	table_left_column(&table, heading);
	table_left_column(&table, "LOADS");
	table_left_column(&table, "DETAIL");
	for (uint32_t feature = first; feature < end; feature++) {
		table_cell(&table, feature_word(feature));
		table_cell(&table, survey->features[feature].available ? "yes" : "no");
		table_cell(&table, survey->features[feature].detail.text);
	}
	fputc('\n', stream);
	return table_finish(&table, stream, SIZE_MAX);
}

int survey_print_text(FILE *stream, const struct host *host, const struct survey *survey)
{
	int result;

	fprintf(stream, "Linux %s\n", host->kernel);
	result = print_table(stream, "STAGE", survey, 0, STAGE_COUNT);
	return result ? result
		      : print_table(stream, "COLLECTOR", survey, FIRST_COLLECTOR,
				    SURVEYED_FEATURES);
}

static void add_features(struct json list, const struct survey *survey, uint32_t first,
			 uint32_t end)
{
	for (uint32_t feature = first; feature < end; feature++) {
		struct json object = json_add_object(list, NULL);

		json_add_string(object, "name", feature_word(feature));
		json_add_bool(object, "available", survey->features[feature].available);
		json_add_string(object, "detail", survey->features[feature].detail.text);
	}
}

int survey_print_json(FILE *stream, const struct host *host, const struct survey *survey)
{
	bool failed;
	struct json document = json_begin(&failed);

	json_add_string(document, "kernel", host->kernel);
	add_features(json_add_array(document, "stages"), survey, 0, STAGE_COUNT);
	add_features(json_add_array(document, "collectors"), survey, FIRST_COLLECTOR,
		     SURVEYED_FEATURES);
	return json_finish(document, stream);
}
