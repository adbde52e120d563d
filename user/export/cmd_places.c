// SPDX-License-Identifier: MIT
#include "export/cmd_places.h"

#include <string.h>

#include "sys/container.h"
#include "util/paths.h"

static struct path place_of(const char *given, const char *standard)
{
	return strcmp(given, standard) ? path_of("%s", given) : host_path(standard);
}

/* Mounted at its standard place, it is also found by `--since` inside the container. */
static struct path place_of_history(const char *given)
{
	const struct path place =
		container_owns(given) ? place_of(given, DEFAULT_HISTORY_DIR) : path_of("%s", given);
	struct error line;

	error_set_text(
		&line,
		"warning: the history in %s will end with this container; mount the node's " DEFAULT_HISTORY_DIR
		" there",
		place.text);
	if (container_owns(place.text))
		say(line.text);
	return place;
}

int places_find(const struct export_options *options, struct places *places, struct error *error)
{
	const char *root = options->host_root.text, *history = options->history_dir.text;
	const int result = container_examine(root[0] ? root : NULL, error);

	if (result)
		return result;
	places->pin_dir = place_of(options->places.pin_dir, DEFAULT_PIN_DIR);
	places->state_dir = place_of(options->places.state_dir, DEFAULT_STATE_DIR);
	places->history_dir = history[0] ? place_of_history(history) : options->history_dir;
	return 0;
}
