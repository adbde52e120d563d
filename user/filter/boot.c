// SPDX-License-Identifier: MIT
#include "filter/boot.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "filter/saved.h"
#include "util/child.h"

#define UNIT "nvmescope-filter.service"
#define SYSTEMCTL_LIMIT_S 30

static bool is_enabled(void)
{
	return !access("/etc/systemd/system/multi-user.target.wants/" UNIT, F_OK) &&
	       !access("/etc/systemd/system/nvmet.service.requires/nvmescope-filter-required.service",
		       F_OK);
}

static int enable(struct error *error)
{
	char program[] = "systemctl", verb[] = "enable", no_reload[] = "--no-reload", unit[] = UNIT;
	char *const words[] = { program, verb, no_reload, unit, NULL };

	if (access("/run/systemd/system", F_OK))
		return error_set(error, -ENOENT, "no-systemd", "systemd is not running");
	return child_run_within(words, SYSTEMCTL_LIMIT_S, NULL, error);
}

void boot_enable_unit(const struct filter_places *places, void (*warn)(const char *line))
{
	struct error why;

	if (strcmp(places->pin_dir, DEFAULT_PIN_DIR) != 0 ||
	    strcmp(places->state_dir, DEFAULT_STATE_DIR) != 0 || is_enabled())
		return;
	if (!enable(&why)) {
		warn("enabled " UNIT ", which restores the filter at boot");
		return;
	}
	error_set_text(
		&why,
		"warning: the filter will not be attached after a reboot unless something runs 'nvmescope filter restore': cannot enable " UNIT
		": %s",
		why.text);
	warn(why.text);
}
