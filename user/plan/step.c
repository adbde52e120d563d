// SPDX-License-Identifier: MIT
#include "plan/step.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plan/attribute.h"
#include "sys/sysfs.h"
#include "util/file.h"

void step_free(struct step *step)
{
	strings_free(&step->collateral);
	strings_free(&step->command);
	strings_free(&step->undo_command);
}

const char *step_kind_name(enum step_kind kind)
{
	static const char *const names[STEP_KINDS] = { "set",  "file", "line",	"folder",
						       "link", "run",  "action" };

	return names[kind];
}

const char *step_effect_name(enum step_effect effect)
{
	static const char *const names[STEP_EFFECTS] = { "live", "queue-freezing", "next-boot",
							 "destructive" };

	return names[effect];
}

const char *step_outcome_name(enum step_outcome outcome)
{
	static const char *const names[STEP_OUTCOMES] = { "planned", "unchanged", "begun",
							  "done",    "managed",	  "failed",
							  "undone",  "left",	  "gone" };

	return names[outcome];
}

void attribute_to_writable(char *text)
{
	char *open = strchr(text, '['), *close = open ? strchr(open, ']') : NULL;
	char *origin = strstr(text, " (");

	if (close) {
		*close = '\0';
		memmove(text, open + 1, (size_t)(close - open));
	} else if (origin && !strcmp(origin, " (system)")) {
		memcpy(text, "system", sizeof("system"));
	} else if (origin && !strcmp(origin, " (local)")) {
		*origin = '\0';
	}
}

/* Where `text` has that whole line, or NULL. */
static char *find_line(char *text, const char *line)
{
	size_t length = strlen(line);

	for (char *at = text; (at = strstr(at, line)); at++)
		if ((at == text || at[-1] == '\n') && (!at[length] || at[length] == '\n'))
			return at;
	return NULL;
}

static const char *line_of(const struct step *step)
{
	return step->line ? step->line : step->value;
}

static int read_file(const struct step *step, char **state, struct error *error)
{
	g_autofree char *text = NULL;
	int result = file_read_text(step->path, &text, error);

	if (result)
		return result == -ENOENT ? 0 : result;
	if (step->kind == STEP_FILE)
		*state = g_steal_pointer(&text);
	else if (find_line(text, line_of(step)))
		*state = g_strdup(line_of(step));
	return 0;
}

static int read_short(const struct step *step, char text[SYSFS_VALUE_SIZE])
{
	struct stat status;
	int result;

	if (step->kind == STEP_LINK)
		return readlink(step->path, text, SYSFS_VALUE_SIZE - 1) < 0 ? -errno : 0;
	if (step->kind == STEP_DIR)
		return stat(step->path, &status) ? -errno : S_ISDIR(status.st_mode) ? 0 : -EEXIST;
	result = attribute_read(step->path, text, SYSFS_VALUE_SIZE);
	if (g_str_has_prefix(step->path, "/sys/block/"))
		attribute_to_writable(text);
	return result;
}

int step_read(const struct step *step, char **state, struct error *error)
{
	char text[SYSFS_VALUE_SIZE] = "";
	int result;

	*state = NULL;
	if (step->kind == STEP_FILE || step->kind == STEP_LINE)
		return read_file(step, state, error);
	result = read_short(step, text);
	if (sysfs_is_absent(result))
		return 0;
	if (result)
		return error_set(error, result, "cannot-read", "cannot read %s: %s", step->path,
				 result == -EWOULDBLOCK ? "its drive may be hung"
							: strerror(-result));
	*state = g_strdup(text);
	return 0;
}

/* Reads the file again, to keep lines that others have added since the plan was made. */
static int write_line(const struct step *step, bool is_wanted, struct error *error)
{
	g_autofree char *old = NULL;
	int result = file_read_text(step->path, &old, error);
	g_autoptr(GString) text = g_string_new(old);
	const char *line = find_line(text->str, line_of(step));
	size_t length = strlen(line_of(step));

	if (result && result != -ENOENT)
		return result;
	if (is_wanted) {
		if (text->len && !g_str_has_suffix(text->str, "\n"))
			g_string_append_c(text, '\n');
		g_string_append_printf(text, "%s\n", line_of(step));
	} else if (line) {
		g_string_erase(text, line - text->str, (gssize)length + (line[length] == '\n'));
	}
	return file_put(step->path, text->str, step->mode, error);
}

int step_write(const struct step *step, const char *state, struct error *error)
{
	if (step->kind == STEP_LINE)
		return write_line(step, state, error);
	if (step->kind == STEP_FILE && state)
		return file_put(step->path, state, step->mode, error);
	if (step->kind == STEP_SET)
		return attribute_write(step->path, state ? state : "", step->is_unshown || !state,
				       error);
	if (!state)
		return entry_remove(step->path, step->kind == STEP_DIR, error);
	if (step->kind == STEP_DIR ? mkdir(step->path, step->mode) : symlink(state, step->path))
		return error_set(error, -errno, "cannot-write", "cannot make %s: %s", step->path,
				 strerror(errno));
	return 0;
}

int step_trigger(const struct step *step, struct error *error)
{
	return step_write(step, step->value, error);
}

bool step_states_match(const struct step *step, const char *a, const char *b)
{
	if (!a || !b)
		return a == b;
	/* configfs makes a link's target relative, and systemd goes by the link's name. */
	if (step->kind == STEP_LINK)
		return true;
	return !strcmp(a, b);
}
