// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "array/cmd.h"
#include "array/drive_history.h"
#include "sys/drive.h"
#include "sys/slot_led.h"
#include "sys/sysfs.h"
#include "util/auto_close.h"

struct request {
	bool turns_off;
	char name[DISK_NAME_SIZE]; /* empty if the drive has vanished */
	struct identity identity;
};

static bool find_attached(int root, const char *serial, struct request *request)
{
	struct strings names;

	sysfs_list(root, "sys/block", &names);
	for (size_t i = 0; i < names.count && !request->name[0]; i++) {
		request->identity = identity_read(root, names.items[i]);
		if (serial[0] && !strcmp(request->identity.serial, serial))
			text_copy(request->name, sizeof(request->name), names.items[i]);
	}
	strings_free(&names);
	return request->name[0];
}

static bool is_attached(int root, const char *serial)
{
	return find_attached(root, serial, &(struct request){ .name = "" });
}

/* The LED is needed most for a drive that has vanished, and only the history has its slot. */
static bool find_vanished(int root, const char *argument, const char *state_dir,
			  struct request *request)
{
	const char *name = argument + (g_str_has_prefix(argument, "/dev/") ? strlen("/dev/") : 0);
	struct drive_history known;
	struct error ignored;
	size_t matches = 0;

	drive_history_read(state_dir, &known, &ignored);
	for (const struct remembered_drive *at = known.items;
	     known.count && at < known.items + known.count; at++) {
		if ((strcmp(at->name, name) != 0 && strcmp(at->identity.serial, argument) != 0) ||
		    (matches && !strcmp(at->identity.serial, request->identity.serial)) ||
		    is_attached(root, at->identity.serial))
			continue;
		request->identity = at->identity;
		matches++;
	}
	drive_history_free(&known);
	return matches == 1;
}

static int find_drive(int root, struct invocation *invocation, struct request *request)
{
	const char *argument = invocation->operands.items[0];
	struct drive drive = { .name = "" };
	int result = drive_find(argument, &drive, &invocation->error);

	/* A hung drive's settings cannot be read, but its identity can. */
	if (!result || (result == -EWOULDBLOCK && drive.name[0])) {
		text_copy(request->name, sizeof(request->name), drive.name);
		request->identity = drive.identity;
		return 0;
	}
	if (find_attached(root, argument, request) ||
	    find_vanished(root, argument, invocation->state_dir.text, request))
		return 0;
	return result;
}

static void print_heading(FILE *stream, const void *subject)
{
	const struct request *request = subject;
	const struct identity *identity = &request->identity;

	fprintf(stream, "%s: serial %s, bay %s\n\n",
		request->name[0] ? request->name : "A drive that has vanished",
		identity->serial[0] ? identity->serial : "-",
		identity->bay[0] ? identity->bay : "-");
}

static void add_heading(struct json document, const void *subject)
{
	const struct request *request = subject;

	json_add_unless_empty(document, "name", request->name);
	json_add_unless_empty(document, "serial", request->identity.serial);
	json_add_unless_empty(document, "bay", request->identity.bay);
	json_add_bool(document, "lit", !request->turns_off);
}

static int run(struct invocation *invocation, void *own)
{
	auto_close int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct request *request = own;
	const struct identity *identity = &request->identity;
	const struct plan_heading heading = { NULL, request, print_heading, add_heading };
	int result = find_drive(root, invocation, request);
	const char *subject = request->name[0] ? request->name : identity->serial;
	struct plan plan = { 0 };
	struct slot_led led;

	if (result)
		return result;
	if (!slot_led_find(root, request->name, identity, &led))
		return error_set(
			&invocation->error, -ENOTSUP, "no-slot-led",
			"the slot of %s has no LED that the kernel can light: find the drive by its serial %s, bay %s or PCI address %s",
			subject, identity->serial[0] ? identity->serial : "-",
			identity->bay[0] ? identity->bay : "-",
			identity->pci_address[0] ? identity->pci_address : "-");
	plan_add(&plan, &(struct step){ .kind = STEP_SET,
					.id = "led",
					.subject = subject,
					.path = plan_text(&plan, "/%s", led.attribute.text),
					.value = request->turns_off ? led.off : led.on });
	result = verb_finish(invocation, &plan, &heading);
	plan_free(&plan);
	return result;
}

#define OPTIONS_TYPE struct request
static const struct option_row option_rows[] = {
	OPT_FLAG("off", turns_off, "turn the LED off again"),
	OPT_DRY_RUN("only show what would change"),
	OPT_JSON_AND_OUTPUT,
	OPT_STATE_DIR,
	{ 0 },
};

const struct command array_locate_verb = {
	.name = "locate",
	.summary = "light the LED of a drive's slot",
	.description =
		"Lights the LED of the slot of DRIVE, a name or a serial, until --off. That also\n"
		"works for a member that has vanished.\n",
	.examples = "  nvmescope array locate S5XYNA0R123456\n",
	.options = option_rows,
	.operands = "DRIVE",
	.least = 1,
	.most = 1,
	.size = sizeof(struct request),
	.run = run,
};
