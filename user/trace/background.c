// SPDX-License-Identifier: MIT
#include "trace/background.h"

#include <errno.h>
#include <string.h>

#include "sys/symbols.h"
#include "trace/kernel.h"

static uint32_t level_bit(const char *level)
{
	return (strcmp(level, "raid1") == 0) | (uint32_t)(strcmp(level, "raid10") == 0) << 1;
}

static bool ends_background_bios(const char *name, const char *module)
{
	return g_str_has_prefix(name, "end_") && (!module[0] || level_bit(module)) &&
	       (!strcmp(name, "end_sync_read") || !strcmp(name, "end_sync_write") ||
		!strcmp(name, "end_reshape_read") || !strcmp(name, "end_reshape_write"));
}

static int explain(int result, struct error *error)
{
	if (result == -EPERM)
		return error_set(
			error, result, "no-kernel-symbols",
			"/proc/kallsyms hides its addresses; run as root or with CAP_SYSLOG, and set kernel.kptr_restrict below 2");
	return result ? error_set(error, result, "no-kernel-symbols",
				  "cannot use /proc/kallsyms: %s", strerror(-result))
		      : 0;
}

static bool starts_kernel_text(const char *name, const char *module)
{
	return !module[0] && !strcmp(name, "_stext");
}

int background_check(const struct host *host, struct error *error)
{
	uint64_t address;
	int count = symbols_find(host, starts_kernel_text, &address, 1);

	return count < 0 ? explain(count, error) : kernel_check_lockdown(error);
}

static int publish_ends(const struct host *host, const struct store *store, struct error *error)
{
	uint64_t addresses[MAX_BACKGROUND_ENDS];
	struct background_ends ends = { 0 };
	int count = symbols_find(host, ends_background_bios, addresses, MAX_BACKGROUND_ENDS);

	if (!count)
		return error_set(error, -ENOENT, "no-kernel-symbols",
				 "/proc/kallsyms does not have md's end_sync_read");
	for (int i = 0; i < count; i++)
		ends.addresses[i] = addresses[i];
	return explain(count < 0 ? count : store_set_background_ends(store, &ends), error);
}

int background_update(struct background *background, const struct host *host,
		      const struct store *store)
{
	uint32_t before = background->levels;

	background->levels = 0;
	for (size_t i = 0; i < host->disk_count; i++)
		background->levels |= level_bit(host->disks[i]->state.level);
	if (!(background->levels & ~before))
		return 0;
	background->failure.text[0] = '\0';
	return publish_ends(host, store, &background->failure);
}
