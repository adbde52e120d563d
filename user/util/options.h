/* SPDX-License-Identifier: MIT */
/*
 * A command's options are a table, with a row for each. Parsing, --help, completion and export's
 * configuration file all read it. Define OPTIONS_TYPE as the struct that the rows fill.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"
#include "util/file.h"
#include "util/file_options.h"
#include "util/text.h"

struct option_row;

struct option_value {
	const struct option_row *row;
	char *text;  /* NULL for a switch; a parser may cut it up */
	void *field; /* the row's member of the struct */
};

/* The caller puts the option's name before an error. */
typedef int option_parser(const struct option_value *value, struct error *error);

enum option_repeat {
	REPEAT_REPLACES,
	REPEAT_ADDS,
	REPEAT_REFUSED,
};

struct option_row {
	const char *name;     /* without dashes; NULL ends a table */
	const char *argument; /* "FILE"; NULL for a switch */
	const char *help;     /* NULL for one that --help and completion leave out */
	option_parser *parse;
	size_t offset;
	uint64_t least, most;
	/* Appends the words that it takes, for the help. */
	void (*list_values)(char *text, size_t size);
	enum option_file file;
	enum option_repeat repeat;
	char letter;
	bool is_common;	 /* its field is in struct invocation */
	bool is_setting; /* a configuration file may set it, with its name as the key */
};

/* It does not compile if the member has another type. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be in parentheses
#define OPTION_OFFSET(member, type) \
	_Generic(&((OPTIONS_TYPE *)0)->member, type * : offsetof(OPTIONS_TYPE, member))
// NOLINTEND(bugprone-macro-parentheses)

/* clang-format off */
#define OPTION_ROW(name_, argument_, parse_, offset_, ...) \
	{ .name = (name_), .argument = (argument_), .parse = (parse_), .offset = (offset_), .help = __VA_ARGS__ }

/* Each ends with the help, and then any other members of the row, such as `.letter = 'i'`. */
#define OPT_FLAG(name, member, ...) \
	OPTION_ROW(name, NULL, option_parse_flag, OPTION_OFFSET(member, bool), __VA_ARGS__)
/* Any text but an empty one, which is most often an unset shell variable. */
#define OPT_TEXT(name, member, argument, ...) \
	OPTION_ROW(name, argument, option_parse_text, OPTION_OFFSET(member, const char *), __VA_ARGS__)
/* Made absolute, for a path that is stored or used later. */
#define OPT_PATH(name, member, argument, ...) \
	OPTION_ROW(name, argument, option_parse_path, OPTION_OFFSET(member, struct path), __VA_ARGS__)
/* Each use adds an item. The list is freed with the command. */
#define OPT_LIST(name, member, argument, ...) \
	OPTION_ROW(name, argument, option_parse_list, OPTION_OFFSET(member, struct strings), __VA_ARGS__, \
		   .repeat = REPEAT_ADDS)
#define OPT_COUNT(name, member, least_, most_, ...) \
	OPTION_ROW(name, "N", option_parse_count, OPTION_OFFSET(member, uint32_t), __VA_ARGS__, \
		   .least = (least_), .most = (most_))
#define OPT_NUMBER(name, member, least_, most_, ...) \
	OPTION_ROW(name, "N", option_parse_number, OPTION_OFFSET(member, uint64_t), __VA_ARGS__, \
		   .least = (least_), .most = (most_))
/* In nanoseconds, up to a year. A bare number is seconds. */
#define OPT_TIME(name, member, least_, ...) \
	OPTION_ROW(name, "TIME", option_parse_time, OPTION_OFFSET(member, uint64_t), __VA_ARGS__, \
		   .least = (least_))
/* Likewise, but the unit is required, because nobody means seconds for a latency. */
#define OPT_LATENCY(name, member, least_, ...) \
	OPTION_ROW(name, "TIME", option_parse_latency, OPTION_OFFSET(member, uint64_t), __VA_ARGS__, \
		   .least = (least_))
#define OPT_CUSTOM(name, member, argument, parse, ...) \
	OPTION_ROW(name, argument, parse, offsetof(OPTIONS_TYPE, member), __VA_ARGS__)
/* For a parser that sets several members, or none: its field is the whole struct. */
#define OPT_WHOLE(name, argument, parse, ...) OPTION_ROW(name, argument, parse, 0, __VA_ARGS__)
/* clang-format on */

option_parser option_parse_flag, option_parse_text, option_parse_path, option_parse_list;
option_parser option_parse_count, option_parse_number, option_parse_time, option_parse_latency;

/* For custom parsers. */
int option_read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
		       struct error *error);
int option_read_path(const char *text, struct path *path, struct error *error);

/* Parses one value into `options`. `name` is what the user typed, for an error. */
int option_apply(const struct option_row *row, const char *name, char *text, void *options,
		 struct error *error);
/* NULL if the table has no such row. */
const struct option_row *option_find(const struct option_row *table, const char *name,
				     size_t length);
