// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>

#include "array/cmd.h"
#include "array/print_estimate.h"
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

/* A unit is required wherever a bare number would be ambiguous. */
static const struct unit plain[] = { { "", 1 }, { 0 } }, percent_sign[] = { { "%", 0.01 }, { 0 } };
static const struct unit sizes[] = {
	{ "GB", 1e9 }, { "TB", 1e12 }, { "GiB", 0x1p30 }, { "TiB", 0x1p40 }, { 0 }
};
static const struct unit times[] = { { "s", 1 },    { "m", 60 },    { "min", 60 },
				     { "h", 3600 }, { "d", DAY_S }, { 0 } };

static const struct input_rule {
	const struct unit *units;
	double least, most, default_value; /* NAN if it must be given */
	bool is_whole;
	const char *expected;
} input_rules[INPUT_COUNT] = {
	{ plain, 2, 1e8, NAN, true, "a whole number from 2, such as 3381" },
	{ sizes, 1e6, 1e16, NAN, false, "a drive's size with GB, TB, GiB or TiB, such as 3.84TB" },
	{ percent_sign, 0, 1, NAN, false,
	  "a percentage up to 100%, with the % sign, such as 0.44%" },
	{ plain, 0, 1e12, 0, false, "a number with no currency, such as 399.50" },
	{ plain, 0, 1e8, 0, true, "a whole number" },
	{ sync_speed_units, 1024, 1e12, 200000 * 1024, false, "KiB/s, such as 200000, or 500MB/s" },
	{ times, 0, 3660 * DAY_S, 0, false, "a time such as 10min, 4h or 2d" },
	{ times, 0, 3660 * DAY_S, 30 * DAY_S, false, "a time such as 30d" },
	{ plain, 0, 1e-6, 1e-17, false, "a rate such as 1e-17" },
};

/* An option row's `least` holds its `enum input`, and its field is the array of all inputs. */
static int parse_input(const struct option_value *value, struct error *error)
{
	const struct input_rule *rule = &input_rules[value->row->least];
	double *input = (double *)value->field + value->row->least;

	if (parse_quantity(value->text, rule->units, input) || *input < rule->least ||
	    *input > rule->most || (rule->is_whole && parse_u64(value->text, &(uint64_t){ 0 })))
		return error_set(error, -EINVAL, "bad-value", "'%.64s' is not valid: expected %s",
				 value->text, rule->expected);
	return 0;
}

#define INPUT(input, name, argument, help) \
	OPT_WHOLE(name, argument, parse_input, help, .least = (input))

static const struct option_row option_rows[] = {
	INPUT(INPUT_DRIVES, "drives", "N", "the number of drives, including spares; required"),
	INPUT(INPUT_SIZE, "size", "SIZE", "the size of one drive: 3.84TB, 960GB, 2TiB; required"),
	INPUT(INPUT_AFR, "afr", "PERCENT", "annual failure rate, such as 0.44%; required"),
	INPUT(INPUT_PRICE, "price", "NUMBER", "the price of one drive"),
	INPUT(INPUT_HOT_SPARES, "hot-spares", "N",
	      "how many of the drives are spares (default: 0)"),
	INPUT(INPUT_SPEED, "speed", "KIB_PER_S",
	      "rebuild speed, in KiB/s or as 500MB/s (default: 200000)"),
	INPUT(INPUT_RESPONSE, "response", "TIME",
	      "time from a failure until its rebuild starts: 10min, 4h, 2d (default: 0s)"),
	INPUT(INPUT_RESTOCK, "restock", "TIME", "time until new drives arrive (default: 30d)"),
	INPUT(INPUT_BIT_ERRORS, "bit-errors", "RATE",
	      "unreadable sectors per bit read (default: 1e-17)"),
	OPT_JSON_AND_OUTPUT,
	{ 0 },
};

static void set_defaults(void *inputs)
{
	for (enum input input = 0; input < INPUT_COUNT; input++)
		((double *)inputs)[input] = input_rules[input].default_value;
}

static int check(struct invocation *invocation, void *options)
{
	const double *inputs = options;

	for (const struct option_row *row = option_rows; row->parse == parse_input; row++)
		if (isnan(inputs[row->least]))
			return command_refuse_usage(invocation, "missing-option",
						    "estimate needs --%s: %s", row->name,
						    input_rules[row->least].expected);
	if (inputs[INPUT_HOT_SPARES] + 2 > inputs[INPUT_DRIVES])
		return command_refuse_usage(invocation, "conflicting-options",
					    "--hot-spares must leave at least two of the --drives");
	return 0;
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

static int run(struct invocation *invocation, void *inputs)
{
	const struct fleet fleet = fleet_of(inputs);
	size_t columns;
	int result = command_open_output(invocation, &columns);

	if (result)
		return result;
	estimate_print(invocation->output.stream, &fleet, invocation->as_json);
	return command_flush(invocation);
}

const struct command array_estimate_verb = {
	.name = "estimate",
	.summary = "estimate a fleet's capacity, failures and risk of loss",
	.description =
		"Estimates the capacity, the failures, the spares needed and the chance of data\n"
		"loss for a fleet of two-way mirrors.\n",
	.examples =
		"  nvmescope array estimate --drives 3381 --size 3.84TB --afr 0.44% --price 400\n",
	.options = option_rows,
	.size = INPUT_COUNT * sizeof(double),
	.set_defaults = set_defaults,
	.check = check,
	.run = run,
};
