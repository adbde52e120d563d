// SPDX-License-Identifier: MIT
#include <errno.h>

#include "support.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"
#include "util/units.h"

static void whole_numbers_are_strict(void **state)
{
	static const char *const bad[] = {
		"", " 1", "1 ", "-1", "+1", "0x10", "1.0", "1e3", "1,000"
	};
	uint64_t value;

	(void)state;
	assert_int_equal(parse_u64("18446744073709551615", &value), 0);
	assert_true(value == UINT64_MAX);
	assert_int_equal(parse_u64("010", &value), 0);
	assert_int_equal(value, 10);
	assert_int_equal(parse_u64("18446744073709551616", &value), -ERANGE);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(parse_u64(bad[i], &value), -EINVAL);
}

static void durations_are_exact(void **state)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} good[] = {
		{ "1", NS_PER_S },
		{ "0.1", 100 * NS_PER_MS },
		{ ".5", 500 * NS_PER_MS },
		{ "2.", 2 * NS_PER_S },
		{ "250ms", 250 * NS_PER_MS },
		{ "1.5m", 90 * NS_PER_S },
		{ "2h", 7200 * NS_PER_S },
		{ "7us", 7000 },
		{ "0.9999999999999999999999", NS_PER_S - 1 },
	};
	static const char *const bad[] = { "",	  ".",	 "s",	"-1", "1,5",  "1e3",
					   "nan", "inf", "1 s", "1M", "1.2.3" };
	uint64_t ns;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_int_equal(parse_duration(good[i].text, &ns), 0);
		assert_int_equal(ns, good[i].ns);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(parse_duration(bad[i], &ns), -EINVAL);
	assert_int_equal(parse_duration("18446744074", &ns), -ERANGE);
}

static void lists_are_read_as_people_type_them(void **state)
{
	static const char *const names[] = { "device", "queue", "op" };
	struct error error;
	uint32_t bits = 0;

	(void)state;
	assert_int_equal(parse_name_list(" Device, OP,op,\r\n", names, 3, &bits, &error), 0);
	assert_int_equal(bits, 5);
	assert_int_equal(parse_name_list("op,que", names, 3, &bits, &error), -EINVAL);
	assert_string_equal(error.text, "'que' is not one of device, queue, op");
	assert_int_equal(parse_name_list(",", names, 3, &bits, &error), -EINVAL);
}

static void figures_keep_three_digits(void **state)
{
	(void)state;
	assert_string_equal(format_ns(59).text, "59ns");
	assert_string_equal(format_ns(999.6).text, "1.00us");
	assert_string_equal(format_ns(9996).text, "10.0us");
	assert_string_equal(format_ns(99960).text, "100us");
	assert_string_equal(format_ns(7200e9).text, "7200s");
	assert_string_equal(format_number(0.25).text, "0.25");
	assert_string_equal(format_number(2e6).text, "2.00M");
	assert_string_equal(format_count(99999).text, "99999");
	assert_string_equal(format_count(UINT64_MAX).text, "18.4E");
	assert_string_equal(format_bytes(4096).text, "4.00K");
	assert_string_equal(format_share(0.999999).text, "99.99%");
	assert_string_equal(format_time(86400 * NS_PER_S + 5 * NS_PER_MS).text,
			    "1970-01-02T00:00:00.005Z");
}

static void messages_stay_on_one_line_and_within_bounds(void **state)
{
	struct error error;
	char small[6];

	(void)state;
	assert_int_equal(error_set(&error, -EIO, "cannot-read", "no %s", "a\nb\x1b[2J \xc3\xa9"),
			 -EIO);
	assert_string_equal(error.text, "no a\\x0ab\\x1b[2J \xc3\xa9");
	error_set(&error, -EIO, error.id, "%s: %s", "file", error.text);
	assert_error(error, "cannot-read", "file: no a");
	text_escape(small, sizeof(small), "a\xff\xff", ESCAPE_NON_ASCII);
	assert_string_equal(small, "a\\xff");
	text_append(small, sizeof(small), "more");
	assert_string_equal(small, "a\\xff");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_numbers_are_strict),
		cmocka_unit_test(durations_are_exact),
		cmocka_unit_test(lists_are_read_as_people_type_them),
		cmocka_unit_test(figures_keep_three_digits),
		cmocka_unit_test(messages_stay_on_one_line_and_within_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
