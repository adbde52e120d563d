// SPDX-License-Identifier: MIT
#include "tune/tuned_disks.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>

#include "sys/sysfs.h"
#include "util/file.h"
#include "util/paths.h"

/* 90-nvmescope-tune.rules tests for it, to leave the first disks to the boot's own run. */
#define FILE_NAME "tuned-disks"

/* The list has a space on both sides of each number. */
static GString *read_list(void)
{
	g_autofree char *text = NULL;
	struct error ignored;

	return g_string_new(file_read_text(LIMITS_DIR "/" FILE_NAME, &text, &ignored) ? " " : text);
}

static bool is_listed(const GString *list, const char *diskseq)
{
	return strstr(list->str, path_of(" %s ", diskseq).text);
}

/* Adds the diskseq of the step's disk, or of each namespace of its NVMe subsystem. */
static void find_disks(const struct step *step, struct strings *diskseqs)
{
	const struct path dir = path_of("/sys/class/nvme-subsystem/%s", step->subject);
	struct strings names;
	char diskseq[24];

	if (step->identity_check_path && g_str_has_suffix(step->identity_check_path, "/diskseq"))
		strings_add(diskseqs, step->identity_check);
	if (!g_str_has_prefix(step->subject, "nvme-subsys"))
		return;
	sysfs_list(AT_FDCWD, dir.text, &names);
	for (size_t i = 0; i < names.count; i++)
		if (!sysfs_read(AT_FDCWD, path_of("%s/%s/diskseq", dir.text, names.items[i]).text,
				diskseq, sizeof(diskseq)))
			strings_add(diskseqs, path_of("%s:%s", step->id, diskseq).text);
	strings_free(&names);
}

int tuned_disks_add(const struct plan *plan, struct error *error)
{
	g_autoptr(GString) list = read_list();
	struct strings diskseqs = { 0 };

	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].outcome != OUTCOME_PLANNED &&
		    plan->steps[i].outcome != OUTCOME_FAILED)
			find_disks(&plan->steps[i], &diskseqs);
	for (size_t i = 0; i < diskseqs.count; i++)
		if (!is_listed(list, diskseqs.items[i]))
			g_string_append_printf(list, "%s ", diskseqs.items[i]);
	strings_free(&diskseqs);
	return file_replace(LIMITS_DIR, FILE_NAME, list->str, error);
}

void tuned_disks_leave_alone(struct plan *plan)
{
	g_autoptr(GString) list = read_list();
	size_t kept = 0;

	for (size_t i = 0; i < plan->count; i++) {
		struct strings diskseqs = { 0 };
		bool is_new = false;

		find_disks(&plan->steps[i], &diskseqs);
		for (size_t j = 0; j < diskseqs.count; j++)
			is_new |= !is_listed(list, diskseqs.items[j]);
		strings_free(&diskseqs);
		if (is_new)
			plan->steps[kept++] = plan->steps[i];
		else
			step_free(&plan->steps[i]);
	}
	plan->count = kept;
}
