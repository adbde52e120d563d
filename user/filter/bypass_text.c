// SPDX-License-Identifier: MIT
#include "filter/bypass.h"

#define NAMES_SHOWN 3

const char *const bypass_reason_names[BYPASS_REASONS] = {
	[BYPASS_NOT_FIRST] = "not_first",     [BYPASS_SAVED] = "saved",
	[BYPASS_BOND_MEMBER] = "bond_member", [BYPASS_TUNNEL] = "tunnel",
	[BYPASS_ON_PATH] = "on_path",	      [BYPASS_OTHER_INTERFACE] = "other_interface",
};

static const char *const explanations[BYPASS_REASONS] = {
	[BYPASS_NOT_FIRST] =
		"has another tc program in front of the filter, which may let frames skip it",
	[BYPASS_SAVED] = "should have the saved filter, but does not",
	[BYPASS_BOND_MEMBER] = "has no filter, unlike another member of its bond",
	[BYPASS_TUNNEL] = "is a tunnel, and a filter on the interface below cannot see inside it",
	[BYPASS_ON_PATH] = "carries the target's traffic and has no filter",
	[BYPASS_OTHER_INTERFACE] =
		"has no filter, and Linux accepts the target's address there too",
};

struct error bypass_describe(const struct bypass *bypass)
{
	const char *explanation = explanations[bypass->reason];
	char word[8 * IF_NAMESIZE];
	struct error line;

	text_quote(word, sizeof(word), bypass->name);
	if (bypass->is_absent)
		error_set_text(
			&line,
			"%s should have the saved filter, but does not exist: if it was removed permanently, run 'nvmescope filter detach %s'",
			bypass->name, word);
	else if (bypass->reason == BYPASS_SAVED)
		error_set_text(&line, "%s %s: run 'nvmescope filter restore'", bypass->name,
			       explanation);
	else if (bypass->reason == BYPASS_NOT_FIRST)
		error_set_text(&line,
			       "%s %s: run 'nvmescope filter reload' to put the filter first",
			       bypass->name, explanation);
	else
		error_set_text(&line, "%s %s: run 'nvmescope filter attach %s%s'", bypass->name,
			       explanation, word, bypass->needs_tc ? " --tc" : "");
	return line;
}

void bypasses_summarize(const struct bypasses *list, char *to, size_t size)
{
	struct error line = { 0 };

	for (size_t i = 0; i < list->count && i < NAMES_SHOWN; i++)
		WRITE(line.text, "%s%s", i ? ", " : "", list->items[i].name);
	if (list->count > NAMES_SHOWN)
		WRITE(line.text, " and %zu more", list->count - NAMES_SHOWN);
	text_escape(to, size, line.text, ESCAPE_CONTROL);
}
