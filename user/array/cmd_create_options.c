// SPDX-License-Identifier: MIT
#include "array/cmd_create_options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "util/ini.h"
#include "util/parse.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define LEAST_NAME_LENGTH 3 /* mdadm reads /dev/md/d0 and /dev/md/md0 as numbers */
#define MAX_CHUNK_KIB (64 << 10)

static int parse_name(const struct option_value *value, struct error *error)
{
	const char *name = value->text;
	size_t length = strlen(name);

	*(const char **)value->field = name;
	if (length < LEAST_NAME_LENGTH || length > MAX_NAME_LENGTH ||
	    strspn(name, NAME_LETTERS) != length || !isalpha((unsigned char)name[0]))
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.64s' is not %d to %d lowercase letters, digits, '-' or '_', with a letter first",
			name, LEAST_NAME_LENGTH, MAX_NAME_LENGTH);
	return 0;
}

static int parse_chunk(const struct option_value *value, struct error *error)
{
	uint64_t *kib = value->field;

	if (parse_kib(value->text, kib) || *kib < 4 || *kib > MAX_CHUNK_KIB || *kib & (*kib - 1))
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not a power of two from 4K to 64M", value->text);
	return 0;
}

static int parse_bitmap(const struct option_value *value, struct error *error)
{
	bool *has_bitmap = value->field;

	*has_bitmap = !strcasecmp(value->text, "internal");
	if (!*has_bitmap && strcasecmp(value->text, "none") != 0)
		return error_set(error, -EINVAL, "bad-value", "'%.64s' is not internal or none",
				 value->text);
	return 0;
}

static int refuse_write_behind(const struct option_value *value, struct error *error)
{
	(void)value;
	return error_set(error, -EINVAL, "conflicting-options",
			 "md supports it only for RAID-1, and it is not a queue setting");
}

static int parse_domain(const struct option_value *value, struct error *error)
{
	size_t length = strcspn(value->text, "=");

	if (!length || !value->text[length] || length >= sizeof(((struct candidate *)0)->domain) ||
	    !text_is_printable(value->text))
		return error_set(error, -EINVAL, "bad-value",
				 "'%.64s' is not NAME=DEVICE,DEVICE...", value->text);
	return option_parse_list(value, error);
}

static int parse_scrape_target(const struct option_value *value, struct error *error)
{
	const char *target = value->text, *colon = strrchr(target, ':');
	uint64_t port;

	*(const char **)value->field = target;
	if (!colon || colon == target || parse_u64(colon + 1, &port) || !port ||
	    port > UINT16_MAX || !ini_is_word(target) || strchr(target, '/'))
		return error_set(error, -EINVAL, "bad-value", "'%.64s' is not HOST:PORT", target);
	return 0;
}

static int parse_label(const struct option_value *value, struct error *error)
{
	return registration_add_label(value->field, value->text, error);
}

static int parse_hook(const struct option_value *value, struct error *error)
{
	struct create_options *options = value->field;

	options->registration.hook = strchr(value->text, '/') ? options->hook.text : value->text;
	return option_read_path(value->text, &options->hook, error);
}

#define OPTIONS_TYPE struct create_options
/* clang-format off */
#define SHARED_ROWS \
	OPT_CUSTOM("name", layout.name, "NAME", parse_name, "name the arrays NAME0, NAME1... (default: data)"), \
	OPT_COUNT("set-size", layout.set_size, 2, MAX_LAYOUT_DRIVES, "the most drives in one array (default: 12)"), \
	OPT_COUNT("spares", layout.spares, 0, MAX_LAYOUT_DRIVES, \
		  "hot spares, shared by the arrays (default: one for each array, plus any drive left over)"), \
	OPT_COUNT("copies", layout.copies, 2, 3, "copies of each block: 2 or 3 (default: 2)"), \
	OPT_CUSTOM("chunk", layout.chunk_kib, "SIZE", parse_chunk, "md's chunk size (default: 512K)"), \
	OPT_CUSTOM("bitmap", layout.has_bitmap, "internal|none", parse_bitmap, \
		   "md's write-intent bitmap (default: internal)"), \
	OPT_FLAG("assume-clean", layout.assumes_clean, \
		 "skip the first resync; a later check will count mismatches"), \
	OPT_CUSTOM("domain", domains, "NAME=DEVICE,...", parse_domain, \
		   "drives that can fail together (default: by PCIe port)", .repeat = REPEAT_ADDS), \
	OPT_LIST("wipe", wipes, "DEVICE,...", \
		 "erase these drives' signatures; their data is lost. A drive in use is still refused"), \
	OPT_FLAG("no-fs", has_no_fs, "make no file system, for example on an array to be exported"), \
	OPT_PATH("mount-dir", mount_dir, "DIR", "mount on DIR/NAME0... (default: /srv)"), \
	OPT_CUSTOM("label", registration, "KEY=VALUE", parse_label, \
		   "a label for the inventory and for Prometheus", .repeat = REPEAT_ADDS), \
	OPT_PATH("inventory", registration.inventory, "FILE", \
		 "write the node's inventory here", .file = OPTION_MERGED_FILE), \
	OPT_PATH("file-sd", registration.file_sd, "FILE", \
		 "add the node to this Prometheus file_sd list", .file = OPTION_MERGED_FILE), \
	OPT_CUSTOM("scrape-target", registration.target, "HOST:PORT", parse_scrape_target, \
		   "the exporter's address in the file_sd list"), \
	OPT_WHOLE("hook", "PROGRAM", parse_hook, "run this program last, with the inventory's path as its argument", \
		  .file = OPTION_INPUT_FILE), \
	OPT_WHOLE("write-behind", "N", refuse_write_behind, NULL), \
	OPT_JSON_AND_OUTPUT, OPT_STATE_DIR
/* clang-format on */

const struct option_row array_plan_rows[] = {
	OPT_TEXT("script", script_path, "FILE",
		 "write the plan as a shell script with the same checks",
		 .file = OPTION_OUTPUT_FILE),
	OPT_DRY_RUN(NULL),
	SHARED_ROWS,
	{ 0 },
};

const struct option_row array_create_rows[] = {
	OPT_TOKEN("the plan's token; without it, create asks at a terminal"),
	OPT_DRY_RUN("only show the plan"),
	OPT_LOCK_TIMEOUT,
	SHARED_ROWS,
	{ 0 },
};

void create_options_set_defaults(void *options)
{
	((struct create_options *)options)->layout = (struct layout_options){
		.name = "data",
		.set_size = 12,
		.copies = 2,
		.spares = DEFAULT_SPARES,
		.chunk_kib = 512,
		.has_bitmap = true,
	};
}

int create_options_check(struct invocation *invocation, void *own)
{
	struct create_options *options = own;
	const struct registration *registration = &options->registration;

	if (options->has_no_fs && options->mount_dir.text[0])
		return command_refuse_usage(invocation, "conflicting-options",
					    "--mount-dir cannot be used with --no-fs");
	if (registration->target && !registration->file_sd.text[0])
		return command_refuse_usage(invocation, "conflicting-options",
					    "--scrape-target needs --file-sd");
	if (registration->file_sd.text[0] &&
	    !strcmp(registration->file_sd.text, registration->inventory.text))
		return command_refuse_usage(invocation, "conflicting-options",
					    "--inventory and --file-sd name the same file");
	if (!options->has_no_fs)
		options->layout.mount_dir =
			options->mount_dir.text[0] ? options->mount_dir.text : "/srv";
	return 0;
}

void create_options_free(void *own)
{
	struct create_options *options = own;

	strings_free(&options->domains);
	strings_free(&options->registration.labels);
}
