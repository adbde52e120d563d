// SPDX-License-Identifier: MIT
#include "plan/cmd_verb.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "filter/saved.h"
#include "util/file_options.h"
#include "util/parse.h"

int verb_dispatch(const struct command *command, const struct named_verb *verbs, int argc,
		  char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";
	char names[128] = "";
	struct error error;

	if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help"))
		return print_help(command);
	for (; verbs->name; verbs++) {
		if (!strcmp(name, verbs->name))
			return verbs->run(argc - 1, argv + 1);
		text_append(names, sizeof(names), "%s%s", names[0] ? ", " : "", verbs->name);
	}
	if (argc > 1)
		error_set(&error, -EINVAL, "unknown-command", "'%.64s' is not one of %s", name,
			  names);
	else
		error_set(&error, -EINVAL, "missing-argument", "%s needs one of %s", command->name,
			  names);
	return fail_usage(command, &error);
}

int absolute_path(const char *option, const char *text, struct path *path, struct error *error)
{
	struct path here = { "" };
	size_t length;

	if (!text_is_printable(text))
		return error_set(error, -EINVAL, "not-utf8", "%s: '%.200s' is not a line of UTF-8",
				 option, text);
	if (text[0] != '/' && !getcwd(here.text, sizeof(here.text)))
		return error_set(error, -errno, "cannot-read", "%s: cannot find the working folder",
				 option);
	*path = path_of("%s%s%s", here.text, here.text[0] && here.text[1] ? "/" : "", text);
	length = strlen(path->text);
	if (!text[0] || !length || length > PATH_MAX / 2)
		return error_set(error, -EINVAL, "bad-value", "%s: the path is empty or too long",
				 option);
	while (length > 1 && path->text[length - 1] == '/')
		path->text[--length] = '\0';
	return 0;
}

int take_count(const char *option, uint32_t least, uint32_t most, uint32_t *count,
	       struct error *error)
{
	uint64_t number;

	if (parse_u64(optarg, &number) || number < least || number > most)
		return error_set(error, -EINVAL, "bad-value",
				 "%s: '%.64s' is not a whole number from %u to %u", option, optarg,
				 least, most);
	*count = (uint32_t)number;
	return 0;
}

static int take_option(int option, const struct verb_form *form, void *own,
		       struct invocation *invocation)
{
	switch (option) {
	case OPTION_BAD:
		return -EINVAL;
	case VERB_JSON:
		invocation->as_json = true;
		return 0;
	case VERB_DRY_RUN:
		invocation->is_dry_run = true;
		return 0;
	case VERB_TOKEN:
		invocation->token = optarg;
		return 0;
	case 'o':
		invocation->output_path = optarg;
		return 0;
	case VERB_STATE_DIR:
		return absolute_path("--state-dir", optarg, &invocation->state_dir,
				     &invocation->error);
	default:
		return form->take(option, own, &invocation->error);
	}
}

#define WANTS_HELP 1

static int parse(int argc, char **argv, const struct verb_form *form, void *own,
		 struct invocation *invocation)
{
	struct strings *operands = &invocation->operands;
	struct error *error = &invocation->error;
	bool has_options = true;
	int result = 0;

	while (optind < argc && !result) {
		int option = OPTION_END;

		if (has_options && !strcmp(argv[optind], "--")) {
			has_options = false;
			invocation->passed_on = form->passes_on ? argv + optind + 1 : NULL;
			optind = form->passes_on ? argc : optind + 1;
			continue;
		}
		if (has_options)
			option = next_option(argc, argv, "+:o:h", form->options, error);
		if (option == 'h')
			return WANTS_HELP;
		if (option != OPTION_END)
			result = take_option(option, form, own, invocation);
		else if (operands->count == form->most)
			result = error_set(error, -EINVAL, "unexpected-argument",
					   "unexpected argument '%.64s'", argv[optind]);
		else if (strings_add(operands, argv[optind++]))
			result = error_no_memory(error);
	}
	for (size_t i = 0; i < operands->count; i++)
		note_file_operand(operands->items[i]);
	for (char **word = invocation->passed_on; word && *word; word++)
		note_file_operand(*word);
	if (!result && operands->count < form->least)
		return error_set(error, -EINVAL, "missing-argument", "%s needs %s", argv[0],
				 form->operands);
	return result;
}

int verb_run(int argc, char **argv, const struct verb_form *form, void *own,
	     int (*run)(struct invocation *invocation, void *own))
{
	struct invocation invocation = { .command = form->command,
					 .state_dir = { DEFAULT_STATE_DIR } };
	int result = parse(argc, argv, form, own, &invocation);

	invocation.is_usage_error = result < 0;
	if (!result)
		result = check_merged_files(&invocation.error);
	if (!result)
		result = run(&invocation, own);
	strings_free(&invocation.operands);
	if (result == WANTS_HELP)
		return print_help(form->command);
	if (invocation.is_usage_error)
		return fail_usage(form->command, &invocation.error);
	if (output_close(&invocation.output, result, &invocation.error))
		return fail(&invocation.error);
	return invocation.has_problem ? STATUS_PROBLEM : STATUS_OK;
}

int verb_refuse_usage(struct invocation *invocation, const char *id, const char *format, ...)
{
	struct error raw;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw.text, sizeof(raw.text), format, arguments);
	va_end(arguments);
	invocation->is_usage_error = true;
	return error_set(&invocation->error, -EINVAL, id, "%s", raw.text);
}

int verb_open_output(struct invocation *invocation, size_t *columns)
{
	struct output *output = &invocation->output;
	const char *path = invocation->output_path;
	struct error *error = &invocation->error;
	size_t lines;
	int result;

	if (!columns)
		return output->stream ? output_await_open(output, error)
				      : output_open(output, path, error);
	result = output->stream ? 0 : output_open_report(output, path, error);
	if (!result)
		output_screen_size(output, &lines, columns);
	return result;
}
