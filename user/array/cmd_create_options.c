// SPDX-License-Identifier: MIT
#include "array/cmd_create_options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "util/ini.h"
#include "util/parse.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define LEAST_NAME_LENGTH 3 /* to mdadm, /dev/md/d0 and /dev/md/md0 are numbers */
#define MAX_CHUNK_KIB (64 << 10)

enum {
	OPTION_NAME = FIRST_VERB_OPTION,
	OPTION_SET_SIZE,
	OPTION_SPARES,
	OPTION_COPIES,
	OPTION_CHUNK,
	OPTION_BITMAP,
	OPTION_ASSUME_CLEAN,
	OPTION_NO_FS,
	OPTION_WRITE_BEHIND,
	OPTION_MOUNT_DIR,
	OPTION_DOMAIN,
	OPTION_WIPE,
	OPTION_SCRIPT,
	OPTION_LABEL,
	OPTION_INVENTORY,
	OPTION_FILE_SD,
	OPTION_TARGET,
	OPTION_HOOK,
};

static const struct option table[] = {
	VERB_OPTIONS,
	VERB_DRY_RUN_OPTION,
	VERB_TOKEN_OPTION,
	{ "name", required_argument, NULL, OPTION_NAME },
	{ "set-size", required_argument, NULL, OPTION_SET_SIZE },
	{ "spares", required_argument, NULL, OPTION_SPARES },
	{ "copies", required_argument, NULL, OPTION_COPIES },
	{ "chunk", required_argument, NULL, OPTION_CHUNK },
	{ "bitmap", required_argument, NULL, OPTION_BITMAP },
	{ "assume-clean", no_argument, NULL, OPTION_ASSUME_CLEAN },
	{ "no-fs", no_argument, NULL, OPTION_NO_FS },
	{ "write-behind", optional_argument, NULL, OPTION_WRITE_BEHIND },
	{ "mount-dir", required_argument, NULL, OPTION_MOUNT_DIR },
	{ "domain", required_argument, NULL, OPTION_DOMAIN },
	{ "wipe", required_argument, NULL, OPTION_WIPE },
	{ "script", required_argument, NULL, OPTION_SCRIPT },
	{ "label", required_argument, NULL, OPTION_LABEL },
	{ "inventory", required_argument, NULL, OPTION_INVENTORY },
	{ "file-sd", required_argument, NULL, OPTION_FILE_SD },
	{ "scrape-target", required_argument, NULL, OPTION_TARGET },
	{ "hook", required_argument, NULL, OPTION_HOOK },
	{ 0 },
};

static int take_name(struct layout_options *layout, struct error *error)
{
	size_t length = strlen(optarg);

	layout->name = optarg;
	if (length < LEAST_NAME_LENGTH || length > MAX_NAME_LENGTH ||
	    strspn(optarg, NAME_LETTERS) != length || !isalpha((unsigned char)optarg[0]))
		return error_set(
			error, -EINVAL, "bad-value",
			"--name: '%.64s' is not %d to %d small letters, digits, '-' or '_', with a letter first",
			optarg, LEAST_NAME_LENGTH, MAX_NAME_LENGTH);
	return 0;
}

static int take_chunk(uint64_t *kib, struct error *error)
{
	if (parse_kib(optarg, kib) || *kib < 4 || *kib > MAX_CHUNK_KIB || *kib & (*kib - 1))
		return error_set(error, -EINVAL, "bad-value",
				 "--chunk: '%.64s' is not a power of two from 4K to 64M", optarg);
	return 0;
}

static int take_geometry(int option, struct layout_options *layout, struct error *error)
{
	switch (option) {
	case OPTION_NAME:
		return take_name(layout, error);
	case OPTION_SET_SIZE:
		return take_count("--set-size", 2, MAX_LAYOUT_DRIVES, &layout->set_size, error);
	case OPTION_SPARES:
		return take_count("--spares", 0, MAX_LAYOUT_DRIVES, &layout->spares, error);
	case OPTION_COPIES:
		return take_count("--copies", 2, 3, &layout->copies, error);
	case OPTION_CHUNK:
		return take_chunk(&layout->chunk_kib, error);
	case OPTION_BITMAP:
		layout->has_bitmap = !strcasecmp(optarg, "internal");
		return layout->has_bitmap || !strcasecmp(optarg, "none")
			       ? 0
			       : error_set(error, -EINVAL, "bad-value",
					   "--bitmap: '%.64s' is not internal or none", optarg);
	case OPTION_ASSUME_CLEAN:
		layout->assumes_clean = true;
		return 0;
	case OPTION_NO_FS:
		layout->mount_dir = NULL;
		return 0;
	default:
		return error_set(
			error, -EINVAL, "conflicting-options",
			"--write-behind is for RAID-1 only, and has nothing to do with queues");
	}
}

static int take_domain(struct strings *domains, struct error *error)
{
	size_t length = strcspn(optarg, "=");

	if (!length || !optarg[length] || length >= sizeof(((struct candidate *)0)->domain) ||
	    !text_is_printable(optarg))
		return error_set(error, -EINVAL, "bad-value",
				 "--domain: '%.64s' is not NAME=DEVICE,DEVICE...", optarg);
	return strings_add(domains, optarg) ? error_no_memory(error) : 0;
}

static int take_target(struct registration *registration, struct error *error)
{
	const char *colon = strrchr(optarg, ':');
	uint64_t port;

	registration->target = optarg;
	if (!colon || colon == optarg || parse_u64(colon + 1, &port) || !port ||
	    port > UINT16_MAX || !ini_is_word(optarg) || strchr(optarg, '/'))
		return error_set(error, -EINVAL, "bad-value",
				 "--scrape-target: '%.64s' is not HOST:PORT", optarg);
	return 0;
}

static int take(int option, void *own, struct error *error)
{
	struct create_options *options = own;
	struct registration *registration = &options->registration;

	switch (option) {
	case OPTION_MOUNT_DIR:
		if (options->layout.mount_dir)
			options->layout.mount_dir = options->mount_dir.text;
		return absolute_path("--mount-dir", optarg, &options->mount_dir, error);
	case OPTION_DOMAIN:
		return take_domain(&options->domains, error);
	case OPTION_WIPE:
		return strings_add(&options->wipes, optarg) ? error_no_memory(error) : 0;
	case OPTION_SCRIPT:
		options->script_path = optarg;
		return 0;
	case OPTION_LABEL:
		return registration_add_label(registration, optarg, error);
	case OPTION_INVENTORY:
		return absolute_path("--inventory", optarg, &registration->inventory, error);
	case OPTION_FILE_SD:
		return absolute_path("--file-sd", optarg, &registration->file_sd, error);
	case OPTION_TARGET:
		return take_target(registration, error);
	case OPTION_HOOK:
		registration->hook = strchr(optarg, '/') ? options->hook.text : optarg;
		return absolute_path("--hook", optarg, &options->hook, error);
	default:
		return take_geometry(option, &options->layout, error);
	}
}

const struct verb_form create_form = {
	&array_command,
	table,
	take,
	.least = 2,
	.most = MAX_LAYOUT_DRIVES,
	.operands = "two or more drives",
};

void create_options_begin(struct create_options *options, bool builds)
{
	*options = (struct create_options){
		.builds = builds,
		.layout = { .name = "data",
			    .set_size = 12,
			    .copies = 2,
			    .spares = USUAL_SPARES,
			    .chunk_kib = 512,
			    .has_bitmap = true,
			    .mount_dir = "/srv" },
	};
}

int create_options_check(struct invocation *invocation, const struct create_options *options)
{
	const struct registration *registration = &options->registration;

	if (options->builds && options->script_path)
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--script goes with 'array plan'");
	if (!options->builds && invocation->token)
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--token goes with 'array create'");
	if (!options->layout.mount_dir && options->mount_dir.text[0])
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--no-fs leaves nothing for --mount-dir");
	if (registration->target && !registration->file_sd.text[0])
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--scrape-target goes with --file-sd");
	if (registration->file_sd.text[0] &&
	    !strcmp(registration->file_sd.text, registration->inventory.text))
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--inventory and --file-sd name one file");
	return 0;
}

void create_options_free(struct create_options *options)
{
	strings_free(&options->wipes);
	strings_free(&options->domains);
	strings_free(&options->registration.labels);
}
