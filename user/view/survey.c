// SPDX-License-Identifier: MIT
#include "view/survey.h"

#include "trace/names.h"
#include "view/json.h"
#include "view/table.h"

int survey_print_text(FILE *stream, const struct host *host, const struct survey *survey)
{
	struct table table = { 0 };

	fprintf(stream, "Linux %s\n", host->kernel);
	table_left_column(&table, "STAGE");
	table_left_column(&table, "LOADS");
	table_left_column(&table, "DETAIL");
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		table_cell(&table, stage_terms[stage].name);
		table_cell(&table, survey->stages[stage].available ? "yes" : "no");
		table_cell(&table, survey->stages[stage].detail.text);
	}
	return table_finish(&table, stream, SIZE_MAX);
}

int survey_print_json(FILE *stream, const struct host *host, const struct survey *survey)
{
	bool failed;
	struct json document = json_begin(&failed), stages;

	json_add_string(document, "kernel", host->kernel);
	stages = json_add_array(document, "stages");
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		struct json object = json_add_object(stages, NULL);

		json_add_string(object, "name", stage_terms[stage].name);
		json_add_bool(object, "available", survey->stages[stage].available);
		json_add_string(object, "detail", survey->stages[stage].detail.text);
	}
	return json_finish(document, stream);
}
