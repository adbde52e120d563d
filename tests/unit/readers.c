// SPDX-License-Identifier: MIT
#include "readers.h"

#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/destruction.h"
#include "array/drive_history.h"
#include "array/inventory.h"
#include "array/replacement.h"
#include "bench/input.h"
#include "bench/job_file.h"
#include "bench/print.h"
#include "checks/diagnose.h"
#include "commands.h"
#include "export/cmd_options.h"
#include "export/headers.h"
#include "fabric/export.h"
#include "fabric/old_keys.h"
#include "fabric/psk.h"
#include "fabric/saved_paths.h"
#include "filter/log_record.h"
#include "filter/policy_file.h"
#include "filter/saved.h"
#include "plan/journal.h"
#include "plan/print.h"
#include "record/history_format.h"
#include "tune/profile.h"
#include "util/file_options.h"
#include "util/parse.h"
#include "util/past_time.h"

#define MAX_WORDS 64
#define NOWHERE "/dev/null"

static struct error error;

/* It makes the directories between. */
static bool write_below(const char *dir, const char *path, const uint8_t *bytes, size_t size)
{
	bool is_written;
	int fd;

	for (const char *slash = path + strlen(dir); (slash = strchr(slash + 1, '/'));)
		mkdir(path_of("%.*s", (int)(slash - path), path).text, 0700);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	is_written = fd >= 0 && !file_write(fd, bytes, size);
	if (fd >= 0)
		close(fd);
	return is_written;
}

static bool runs(const struct command *command, const char *const *words)
{
	int count = 0, status;

	while (words[count])
		count++;
	status = command_run(command, count, (char **)words);
	return status == STATUS_OK || status == STATUS_PROBLEM;
}

#define READER(name)                                               \
	static bool name(__attribute__((unused)) const char *dir,  \
			 __attribute__((unused)) const char *path, \
			 __attribute__((unused)) char *text)

READER(read_policy)
{
	struct policy policy = { 0 }, again = { 0 };
	bool is_read = !policy_read_file(path, &policy, &error);
	char *saved = is_read ? policy_to_text(&policy) : NULL;

	if (saved && policy_read_text(saved, "saved", &again, &error))
		abort();
	free(saved);
	policy_free(&policy);
	policy_free(&again);
	return is_read;
}

READER(read_saved_filter)
{
	struct saved saved;
	bool is_read = !saved_read(dir, &saved, &error) && saved.policy.listener_count;

	saved_free(&saved);
	return is_read;
}

READER(read_filter_log)
{
	struct log_record record = { 0 };
	bool is_read = !log_record_read(path, &record, &error);

	log_record_free(&record);
	return is_read;
}

static int only_read_config(struct invocation *invocation, void *options)
{
	return export_options_complete(invocation, options);
}

READER(read_export_config)
{
	struct command command = export_command;

	command.run = only_read_config;
	return runs(&command, WORDS("export", "--config", path));
}

READER(read_mdstat)
{
	return runs(&array_command, WORDS("array", "status", "--root", dir, "-o", NOWHERE)) &&
	       runs(&audit_command, WORDS("audit", "--root", dir, "--json", "-o", NOWHERE));
}

READER(read_interrupts)
{
	return runs(&audit_command, WORDS("audit", "--root", dir, "--json", "-o", NOWHERE));
}

/* Lines of PATH=VALUE, below sys/block. */
READER(read_sysfs)
{
	for (char *value; (value = strsep(&text, "\n"));) {
		const char *name = strsep(&value, "=");

		if (value && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-/")] &&
		    strlen(name) < 64)
			write_below(dir, path_of("%s/sys/block/%s", dir, name).text,
				    (const uint8_t *)value, strlen(value));
	}
	return runs(&array_command, WORDS("array", "status", "--root", dir, "-o", NOWHERE)) &&
	       runs(&audit_command, WORDS("audit", "--root", dir, "--queues", "-o", NOWHERE));
}

READER(read_report)
{
	return runs(&report_command, WORDS("report", "-o", NOWHERE, path)) &&
	       runs(&report_command, WORDS("report", "--json", "-o", NOWHERE, "--html",
					   path_of("%s/page", dir).text, path));
}

READER(read_workloads)
{
	return runs(&bench_command, WORDS("bench", "list", "--workload-file", path, "-o", NOWHERE));
}

/* Without the command's processes, this is many times faster than read_report(). */
READER(read_fio_output)
{
	struct benchmarks benchmarks = { 0 };
	bool is_read = !benchmarks_read(&benchmarks, path, &error);
	FILE *nowhere = fopen(NOWHERE, "we");

	if (!nowhere)
		abort();
	if (is_read)
		benchmarks_print_text(nowhere, &benchmarks, 80);
	fclose(nowhere);
	benchmarks_free(&benchmarks);
	return is_read;
}

/* What fio is given names no file but the target, and no program or variable. */
static void check_job_file(const struct workload *workload)
{
	static const char *const forbidden[] = { "\nexec_", "\ndirectory", "\nopendir", "\ninclude",
						 "_log=",   "_iolog=",	   "$" };
	const struct bench_target target = { .fds = { &(int){ 0 }, 1 } };
	const struct job_order order = { workload,
					 &target,
					 { .name = "psync" },
					 .jobs = 1,
					 .runtime_ns = NS_PER_S,
					 .region_bytes = 1ULL << 40 };
	g_autofree char *text = job_file_text(&order, 0);

	for (size_t i = 0; i < G_N_ELEMENTS(forbidden); i++)
		if (strstr(text, forbidden[i]))
			abort();
	for (const char *at = text; (at = strstr(at, "\nfilename")); at++)
		if (!g_str_has_prefix(at, "\nfilename=/proc/"))
			abort();
}

READER(read_fio_jobs)
{
	workload_list workloads = { 0 };
	struct strings notes = { 0 };
	bool is_read = !workloads_add_file(&workloads, path, &notes, &error);

	for (size_t i = 0; is_read && i < workloads.count; i++)
		check_job_file(&workloads.items[i]);
	g_free(workloads.items);
	strings_free(&notes);
	return is_read;
}

READER(read_clients)
{
	client_list clients = { 0 };
	bool is_read = !clients_add_file(&clients, path, &error);

	g_free(clients.items);
	return is_read;
}

READER(read_journal)
{
	struct journal journal;
	bool is_read = !journal_read(&journal, dir, "tuning", &error) && journal.entries.count;
	FILE *nowhere = fopen(NOWHERE, "we");

	if (nowhere) {
		plan_print(nowhere, &journal.entries, SHOW_REVERTED, 80);
		fclose(nowhere);
	}
	journal_close(&journal);
	return is_read;
}

READER(read_profile)
{
	struct profile profile = profile_default();
	struct profile_text saved;

	if (profile_read_file(path, &profile, &error))
		return false;
	saved = profile_to_text(&profile);
	if (profile_read_text(saved.text, "saved", &profile, &error))
		abort();
	return true;
}

READER(read_target)
{
	struct target target, again = { 0 };
	bool is_read = !target_read_json(path, &target, &error);
	char *saved = is_read ? target_to_json(&target) : NULL;

	if (saved && (file_put(path, saved, 0600, &error) ||
		      target_read_json(path, &again, &error) || again.count != target.count))
		abort();
	free(saved);
	target_free(&target);
	target_free(&again);
	return is_read &&
	       runs(&fabric_command, WORDS("fabric", "status", "--config", path, "-o", NOWHERE));
}

READER(read_keys)
{
	bool is_read = false;

	for (enum key_kind kind = 0; kind < KEY_KINDS; kind++) {
		struct key_file file;

		if (!key_file_read(path, kind, &file, &error)) {
			is_read = true;
			if (kind == KEY_TLS && file.keys.items[0][0])
				psk_derive(file.keys.items[0], file.hosts.items[0], "a",
					   PSK_STANDARD);
		}
		key_file_free(&file);
	}
	return is_read;
}

READER(read_saved_paths)
{
	return runs(&fabric_command, WORDS("fabric", "connect", "--saved", "--dry-run",
					   "--state-dir", dir, "-o", NOWHERE));
}

READER(read_old_keys)
{
	struct old_keys old;
	bool is_read = !old_keys_read(dir, &old, &error);

	old_keys_forget(&old, "nqn.2026-01.example:host1");
	old_keys_free(&old);
	return is_read;
}

READER(read_creation)
{
	struct stored_creation stored;
	bool is_read = !stored_creation_read(dir, "data", &stored, &error);

	stored_creation_free(&stored);
	return is_read;
}

READER(read_replacement)
{
	struct replacement replacement = { .new_drive = { .drive.wwid = "eui.02",
							  .state_dir = dir } };

	return !rename(path, stored_path(dir, "replace",
					 replacement_id(&replacement.new_drive.drive).text)
				     .text) &&
	       !replacement_read_stored(&replacement, &error);
}

READER(read_destruction)
{
	struct destruction destruction;
	bool is_read = !destruction_resume(&destruction, "data0", dir, &error);

	destruction_free(&destruction);
	return is_read;
}

READER(read_inventory)
{
	struct inventory inventory;
	bool is_read = !inventory_open(&inventory, path, NULL, dir, &error);

	inventory_domain(&inventory, "wwid", "eui.01");
	inventory_move_spare(&inventory, "eui.01", "5f2a0c1e-7b1d-4c58-9d3e-0a6f4b2c8e11");
	inventory_remove_array(&inventory, "5f2a0c1e-7b1d-4c58-9d3e-0a6f4b2c8e11");
	inventory_close(&inventory);
	return is_read;
}

READER(read_why)
{
	return runs(&why_command,
		    WORDS("why", "--from", path, "-o", NOWHERE, "--timeline", "/dev/zero")) &&
	       runs(&why_command,
		    WORDS("why", "--from", path, "--from", path, "--json", "-o", NOWHERE));
}

/* The span is that of the stored files. */
READER(read_history)
{
#define SPAN "--history", dir, "--since", "2025-01-01", "--until", "2025-12-31"
	return runs(&history_command, WORDS("history", "list", SPAN, "-o", NOWHERE)) &&
	       runs(&history_command, WORDS("history", "save", NOWHERE, SPAN)) &&
	       runs(&diagnose_command, WORDS("diagnose", SPAN, "-o", NOWHERE)) &&
	       runs(&slow_command, WORDS("slow", SPAN, "-o", NOWHERE)) &&
	       runs(&why_command, WORDS("why", SPAN, "-o", NOWHERE)) &&
	       runs(&report_command, WORDS("report", SPAN, "--html", NOWHERE));
#undef SPAN
}

/* A topology, a line break and a step, which in the history a checksum keeps from a fuzzer. */
READER(read_history_step)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
	const size_t step_at = strcspn(text, "\n") + 1;
	g_autoptr(GString) topology = g_string_new_len(text, (gssize)step_at - 1);
	g_autoptr(GString) step = g_string_new(NULL);
	struct step_reader reader = { 0 };
	struct diagnosis diagnosis = { 0 };
	bool is_read;

	if (g_mapped_file_get_length(file) > step_at)
		g_string_append_len(step, g_mapped_file_get_contents(file) + step_at,
				    (gssize)(g_mapped_file_get_length(file) - step_at));
	is_read = !history_topology_read(&reader, topology, &error) &&
		  !history_step_read(&reader, step, 1, &error);
	if (is_read)
		diagnose(&reader.recording.line, &diagnosis);
	diagnosis_free(&diagnosis);
	step_reader_free(&reader);
	return is_read;
}

READER(read_drive_history)
{
	struct drive_history drives;
	bool is_read = !drive_history_read(dir, &drives, &error) && drives.count;

	drive_history_free(&drives);
	return is_read;
}

READER(read_headers)
{
	bool wants_protobuf = headers_prefer_protobuf(text), wants_gzip = headers_accept_gzip(text);

	return headers_have_token(text, "secret") || wants_protobuf || wants_gzip;
}

static int do_nothing(struct invocation *invocation, void *own)
{
	(void)invocation;
	(void)own;
	return 0;
}

static bool parse_command(int count, char **words)
{
	struct command command = *command_find_verb(&array_command, "create");

	if (!strcmp(words[0], "trace"))
		command = trace_command;
	else if (!strcmp(words[0], "export"))
		command = export_command;
	else if (!strcmp(words[0], "filter"))
		command = *command_find_verb(&filter_command, "attach");
	else if (!strcmp(words[0], "bench"))
		command = *command_find_verb(&bench_command, "run");
	command.run = do_nothing;
	return command_run(&command, count, words) == STATUS_OK;
}

/* A word on each line. They are only parsed. */
READER(read_options)
{
	char *words[MAX_WORDS + 1] = { 0 };
	int count = 0;

	while (count < MAX_WORDS && text && *text)
		words[count++] = strsep(&text, "\n");
	for (int i = 0; i < count; i++) {
		fabric_address_parse(words[i], &(struct fabric_address){ .zone = "" }, &error);
		parse_time(words[i], &(uint64_t){ 0 });
		past_time_parse(words[i], UINT64_C(1) << 60, 0, &(uint64_t){ 0 }, &error);
	}
	return count && parse_command(count, words);
}

const struct reader readers[] = {
	{ "policy", "policy.ini", read_policy },
	{ "filter-log", "00000001.json", read_filter_log },
	{ "saved-filter", "filter.state", read_saved_filter },
	{ "export-config", "export.conf", read_export_config },
	{ "mdstat", "proc/mdstat", read_mdstat },
	{ "interrupts", "proc/interrupts", read_interrupts },
	{ "sysfs", "list", read_sysfs },
	{ "recording", "recording.jsonl", read_report },
	{ "why", "why.jsonl", read_why },
	{ "history", "history.db", read_history },
	{ "history-step", "step", read_history_step },
	{ "fio", "fio.json", read_report },
	{ "fio-text", "fio.txt", read_fio_output },
	{ "fio-terse", "fio.terse", read_fio_output },
	{ "fio-jobs", "job.fio", read_fio_jobs },
	{ "clients", "hosts", read_clients },
	{ "bench-results", "results.json", read_report },
	{ "workloads", "workloads.ini", read_workloads },
	{ "journal", "tuning.json", read_journal },
	{ "profile", "tune.conf", read_profile },
	{ "target", "fabric.json", read_target },
	{ "keys", "keys", read_keys },
	{ "connections", SAVED_PATHS, read_saved_paths },
	{ "old-keys", OLD_KEYS, read_old_keys },
	{ "creation", "arrays/create-data.json", read_creation },
	{ "replacement", "arrays/replace.json", read_replacement },
	{ "destruction", "arrays/destroy-data0.json", read_destruction },
	{ "inventory", "inventory.json", read_inventory },
	{ "register", "drives.json", read_drive_history },
	{ "headers", "header", read_headers },
	{ "options", "words", read_options },
	{ 0 },
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	return place->level ? remove(path) : 0;
}

bool reader_feed(const struct reader *reader, const char *dir, const uint8_t *bytes, size_t size)
{
	const struct path path = path_of("%s/%s", dir, reader->file);
	char *text = strndup((const char *)bytes, size);
	bool is_accepted;

	if (!text || !write_below(dir, path.text, bytes, size))
		abort();
	is_accepted = reader->accepts(dir, path.text, text);
	forget_noted_files();
	free(text);
	nftw(dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return is_accepted;
}
