// SPDX-License-Identifier: MIT
#include "sys/target_settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/array_size.h"

#define FIRMWARE_BYTES 8
#define TCP_INLINE_PAGES 4

/* An attribute that is not listed defaults to 0, and may affect security. */
static const struct setting {
	const char *file;
	const char *initial; /* NULL if it is 0, or is not a constant */
	bool is_optional;
} settings[] = {
	{ "addr_treq", "not specified", false },
	{ "addr_tsas", "none", false },
	{ "ana_grpid", "1", false },
	{ "attr_cntlid_max", "65519", false },
	{ "attr_cntlid_min", "1", false },
	{ "attr_firmware", NULL, true },
	{ "attr_ieee_oui", NULL, true },
	{ "attr_model", "Linux", false },
	{ "attr_qid_max", "128", true },
	{ "attr_subsys_vendor_id", NULL, true },
	{ "attr_vendor_id", NULL, true },
	{ "attr_version", NULL, true },
	{ "device_nguid", "00000000-0000-0000-0000-000000000000", false },
	{ "dhchap_dhgroup", "null", false },
	{ "dhchap_hash", "hmac(sha256)", false },
	{ "p2pmem", NULL, true },
	{ "param_inline_data_size", "-1", true },
	{ "param_max_queue_size", "-1", true },
	{ "param_mdts", NULL, true },
};

static const struct setting *find_setting(const char *file)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (!strcmp(settings[i].file, file))
			return &settings[i];
	return NULL;
}

bool setting_is_known(const char *file, size_t *group)
{
	static const char *const plain[] = { "enable", "ana_grpid", "buffered_io", "p2pmem" };
	static const char *const groups[] = { "attr_", "device_", "addr_", "param_",
					      "ana_",  "dhchap_", "resv_" };

	*group = 0;
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (!strcmp(file, plain[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (g_str_has_prefix(file, groups[i]))
			*group = strlen(groups[i]) - 1;
	return *group && file[*group + 1] &&
	       !file[strspn(file, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

bool setting_is_secret(const char *file)
{
	return g_str_has_prefix(file, "dhchap_") && !find_setting(file);
}

bool setting_is_optional(const char *file)
{
	const struct setting *setting = find_setting(file);

	return setting && setting->is_optional;
}

/* These defaults depend on the kernel's release, and the kernel does not show them. */
static bool is_release_default(const char *file, const char *value)
{
	struct utsname kernel;

	if (uname(&kernel))
		return false;
	if (!strcmp(file, "attr_firmware"))
		return !strcmp(value, path_of("%.*s", FIRMWARE_BYTES, kernel.release).text);
	return !strcmp(value, strverscmp(kernel.release, "6.13") < 0 ? "1.3" : "2.1");
}

/* A port that opens replaces its -1 with the transport's choice. */
static bool is_tcp_default(const char *file, const char *value)
{
	if (!strcmp(file, "param_inline_data_size"))
		return !strcmp(value, path_of("%d", TCP_INLINE_PAGES * getpagesize()).text);
	return !strcmp(file, "param_max_queue_size") && !strcmp(value, "1024");
}

bool setting_is_default(const struct part *part, const char *file, const char *value)
{
	const struct setting *setting = find_setting(file);
	char *end;

	if (!value[0] || !strcmp(value, "-1"))
		return true;
	if (!strcmp(file, "attr_firmware") || !strcmp(file, "attr_version"))
		return is_release_default(file, value);
	if (!strcmp(file, "ana_state"))
		return !strcmp(value, strcmp(part->name, "1") ? "inaccessible" : "optimized");
	if (!strcmp(file, "attr_serial") || !strcmp(file, "addr_trsvcid"))
		return false;
	if (!strcmp(part_get(part, "addr_trtype"), "tcp") && is_tcp_default(file, value))
		return true;
	if (setting && setting->initial)
		return !strcmp(value, setting->initial);
	return !strtoull(value, &end, 0) && !*end;
}

bool setting_values_equal(const char *file, const char *a, const char *b)
{
	if (!strcmp(file, "device_uuid") || !strcmp(file, "device_nguid"))
		return !strcasecmp(a, b);
	return !strcmp(a, b);
}

void settings_in_order(const struct part *part, struct strings *files)
{
	/* Writing addr_trtype resets addr_tsas, and writing that resets addr_treq. */
	static const char *const last[] = { "addr_tsas", "addr_treq", "enable" };

	*files = (struct strings){ 0 };
	for (size_t i = 0; i < part->settings.count; i += 2)
		strings_add(files, part->settings.items[i]);
	for (size_t i = 0; i < ARRAY_SIZE(last); i++)
		if (strings_remove(files, last[i]))
			strings_add(files, last[i]);
}
