// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>

#include "filter/change_log.h"
#include "filter/cmd_options.h"
#include "filter/print_log.h"

/* The log can be read even if the running filter cannot. */
static void catch_up(const struct filter_places *places)
{
	struct change_log log = change_log_of(places->state_dir, say);
	struct running running;
	struct error why;

	if (running_open(&running, places->pin_dir, PINS_CHANGE, &why)) {
		error_set_text(&why, "warning: a rollback may be missing from the log: %s",
			       why.text);
		say(why.text);
	} else {
		change_log_catch_up(&log, &running);
	}
	running_close(&running);
	change_log_close(&log);
}

static int show_policy(struct invocation *invocation, const char *dir, uint64_t number)
{
	struct error *error = &invocation->error;
	struct log_record record;
	int result = log_read(dir, number, &record, error);

	if (result == -ENOENT)
		error_set(error, result, "no-such-record",
			  "the log has no record %" PRIu64 ": 'nvmescope filter log' lists them",
			  number);
	if (!result)
		result = output_open_whole(&invocation->output, invocation->output_path, 0666,
					   error);
	if (!result) {
		filter_log_print_policy(invocation->output.stream, &record, invocation->as_json);
		result = command_flush(invocation);
	}
	log_record_free(&record);
	return result;
}

static int list_records(struct invocation *invocation, const char *dir, uint64_t last)
{
	g_autoptr(GArray) numbers = log_list(dir);
	int result = command_open_output(invocation, NULL);

	if (result)
		return result;
	if (!numbers->len && !invocation->as_json)
		fputs("No change has been logged.\n", invocation->output.stream);
	for (guint i = numbers->len - (guint)MIN(last, numbers->len); i < numbers->len; i++) {
		struct log_record record;
		struct error why;

		if (log_read(dir, g_array_index(numbers, uint64_t, i), &record, &why))
			result = error_set(&invocation->error, -EINVAL, "damaged-state", "%s",
					   why.text);
		else
			filter_log_print(invocation->output.stream, &record, invocation->as_json);
		log_record_free(&record);
	}
	return command_flush(invocation) ? -EIO : result;
}

int filter_run_log(struct invocation *invocation, void *own)
{
	const struct filter_options *options = own;
	const struct path dir = change_log_of(options->request.places.state_dir, say).dir;
	const int result = program_check_privilege(&invocation->error);

	if (result)
		return result;
	catch_up(&options->request.places);
	return options->shown_record ? show_policy(invocation, dir.text, options->shown_record)
				     : list_records(invocation, dir.text, options->last_records);
}
