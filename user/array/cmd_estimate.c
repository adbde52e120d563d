// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>

#include "array/cmd.h"
#include "array/print_estimate.h"
#include "util/command.h"
#include "util/output.h"
#include "util/parse.h"

#define DAY_S (24 * 3600.0)

enum input {
	INPUT_DRIVES,
	INPUT_SIZE,
	INPUT_AFR,
	INPUT_PRICE,
	INPUT_HOT_SPARES,
	INPUT_SPEED,
	INPUT_RESPONSE,
	INPUT_RESTOCK,
	INPUT_BIT_ERRORS,
	INPUT_COUNT,
};

#define OPTION_JSON (FIRST_LONG_OPTION + INPUT_COUNT)

/* Where a bare number could mean two things, it needs its unit. */
static const struct unit plain[] = { { "", 1 }, { 0 } }, percent[] = { { "%", 0.01 }, { 0 } };
static const struct unit sizes[] = {
	{ "GB", 1e9 }, { "TB", 1e12 }, { "GiB", 0x1p30 }, { "TiB", 0x1p40 }, { 0 }
};
static const struct unit times[] = { { "s", 1 },    { "m", 60 },    { "min", 60 },
				     { "h", 3600 }, { "d", DAY_S }, { 0 } };

static const struct form {
	const char *name;
	const struct unit *units;
	double least, most, usual; /* NAN if it must be given */
	bool is_whole;
	const char *advice;
} forms[INPUT_COUNT] = {
	{ "drives", plain, 2, 1e8, NAN, true, "a whole number from 2, such as 3381" },
	{ "size", sizes, 1e6, 1e16, NAN, false,
	  "a drive's size with GB, TB, GiB or TiB, such as 3.84TB" },
	{ "afr", percent, 0, 1, NAN, false, "up to 100%, with the sign, such as 0.44%" },
	{ "price", plain, 0, 1e12, 0, false, "a number with no currency, such as 399.50" },
	{ "hot-spares", plain, 0, 1e8, 0, true, "a whole number" },
	{ "speed", sync_speed_units, 1024, 1e12, 200000 * 1024, false,
	  "KiB/s, such as 200000, or 500MB/s" },
	{ "response", times, 0, 3660 * DAY_S, 0, false, "a time such as 10min, 4h or 2d" },
	{ "restock", times, 0, 3660 * DAY_S, 30 * DAY_S, false, "a time such as 30d" },
	{ "bit-errors", plain, 0, 1e-6, 1e-17, false, "a rate such as 1e-17" },
};

struct request {
	double inputs[INPUT_COUNT];
	const char *output_path;
	bool as_json, wants_help;
};

static int take_input(const struct form *form, double *value, struct error *error)
{
	if (parse_quantity(optarg, form->units, value) || *value < form->least ||
	    *value > form->most || (form->is_whole && parse_u64(optarg, &(uint64_t){ 0 })))
		return error_set(error, -EINVAL, "bad-value", "--%s cannot be '%.64s': write %s",
				 form->name, optarg, form->advice);
	return 0;
}

static int check_inputs(const double *inputs, struct error *error)
{
	for (enum input input = 0; input < INPUT_COUNT; input++)
		if (isnan(inputs[input]))
			return error_set(error, -EINVAL, "missing-option",
					 "estimate needs --%s: %s", forms[input].name,
					 forms[input].advice);
	if (inputs[INPUT_HOT_SPARES] + 2 > inputs[INPUT_DRIVES])
		return error_set(error, -EINVAL, "conflicting-options",
				 "--hot-spares must leave two of the --drives");
	return 0;
}

static int parse(int argc, char **argv, struct request *request, struct error *error)
{
	struct option options[INPUT_COUNT + 4] = {
		[INPUT_COUNT] = { "json", no_argument, NULL, OPTION_JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
	};
	int option, result = 0;

	for (int i = 0; i < INPUT_COUNT; i++) {
		options[i] = (struct option){ forms[i].name, required_argument, NULL,
					      FIRST_LONG_OPTION + i };
		request->inputs[i] = forms[i].usual;
	}
	while (!result &&
	       (option = next_option(argc, argv, "+:o:h", options, error)) != OPTION_END) {
		int input = option - FIRST_LONG_OPTION;

		if (option == 'h') {
			request->wants_help = true;
			return 0;
		}
		if (option == 'o')
			request->output_path = optarg;
		else if (option == OPTION_JSON)
			request->as_json = true;
		else if (input >= 0 && input < INPUT_COUNT)
			result = take_input(&forms[input], &request->inputs[input], error);
		else
			result = -EINVAL;
	}
	if (!result && optind < argc)
		return error_set(error, -EINVAL, "unexpected-argument",
				 "unexpected argument '%.64s'", argv[optind]);
	return result ? result : check_inputs(request->inputs, error);
}

static struct fleet fleet_of(const double *inputs)
{
	return (struct fleet){
		.drives = (uint64_t)inputs[INPUT_DRIVES],
		.hot_spares = (uint64_t)inputs[INPUT_HOT_SPARES],
		.drive_bytes = inputs[INPUT_SIZE],
		.failures_per_drive_year = inputs[INPUT_AFR],
		.price = inputs[INPUT_PRICE],
		.rebuild_bytes_per_s = inputs[INPUT_SPEED],
		.response_s = inputs[INPUT_RESPONSE],
		.restock_s = inputs[INPUT_RESTOCK],
		.errors_per_bit = inputs[INPUT_BIT_ERRORS],
	};
}

int array_run_estimate(int argc, char **argv)
{
	struct request request = { 0 };
	struct output output = { 0 };
	struct error error;
	struct fleet fleet;
	int result;

	if (parse(argc, argv, &request, &error))
		return fail_usage(&array_command, &error);
	if (request.wants_help)
		return print_help(&array_command);
	fleet = fleet_of(request.inputs);
	result = output_open_report(&output, request.output_path, &error);
	if (!result)
		result = output_flush(
			&output, estimate_print(output.stream, &fleet, request.as_json), &error);
	return output_close(&output, result, &error) ? fail(&error) : STATUS_OK;
}
